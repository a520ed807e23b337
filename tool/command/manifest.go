package command

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/tool/command/internal/sandbox"
	"github.com/troupe/troupe/tool/command/internal/shell"
)

const defaultTimeout = 10 * time.Second

// A manifest is a file that is being read.
type manifest struct {
	path, folder string
	config       Config
	engine       engine
	faults       []error
	// keyFaults counts the faults that are unknown or repeated keys.
	keyFaults int
}

func (m *manifest) report(f conf.Fault) {
	switch err := fault.At(m.path, f.Line, "%s", f.Message); {
	case !f.Warning:
		m.faults = append(m.faults, err)
	case m.config.Warn != nil:
		m.config.Warn(err)
	}
}

func (m *manifest) read(text string) *troupe.Utility {
	utility := &troupe.Utility{Name: m.config.Name}
	root := conf.ParseJSON(text, conf.Source{FirstLine: 1, Report: m.report})
	if root != nil {
		m.keyFaults = len(m.faults) // A file that was parsed has no faults but repeated keys.
	}
	var functions *conf.Value
	if root.IsMapping() {
		keys := m.section(root)
		functions, utility.Description = keys.Get("functions"), keys.Get("description").Word()
		m.config.Sandbox = keys.Get("sandbox").Bool() || m.config.Sandbox
		for _, ignored := range []string{"$schema", "name", "version", "author"} {
			keys.Get(ignored)
		}
		m.unknown(keys)
	}
	switch {
	case m.otherFaults() > 0: // The fault may be in a key that should confine every function.
		return utility
	case !functions.IsSet() && m.keyFaults > 0: // It is misspelt.
	case !functions.IsSet():
		m.report(conf.Fault{Line: max(root.Line(), 1), Message: `the manifest has no functions; write {"functions": [{"name": ..., "command": ...}]}`})
	case len(functions.List()) == 0:
		functions.Warnf("the list of functions is empty")
	}

	lines := map[string]int{}
	var names []string
	var loaded []*function
	for _, item := range functions.List() {
		f, tool := m.function(item)
		if tool == nil {
			continue
		}
		if first, taken := lines[tool.Name]; taken {
			item.Errorf("the function on line %d is also offered as %s; rename one of them", first, tool.Name)
			continue
		}
		lines[tool.Name], names = item.Line(), append(names, f.name)
		loaded = append(loaded, f)
		utility.Tools, utility.Access = append(utility.Tools, tool), append(utility.Access, f.access())
	}
	m.protect(loaded)
	if m.keyFaults > 0 {
		withhold(utility)
	}
	if len(names) == 1 {
		utility.Description = cmp.Or(utility.Description, utility.Tools[0].Description)
	}
	utility.Description = cmp.Or(utility.Description, "Commands: "+strings.Join(names, ", ")+".")
	return utility
}

// function returns nil for a function with a fault.
func (m *manifest) function(item *conf.Value) (*function, *troupe.Tool) {
	if !item.IsMapping() {
		item.Want(`a list of objects such as {"name": ..., "command": ...}`)
		return nil, nil
	}
	faults := m.otherFaults()
	keys := m.section(item)
	command, confine := keys.Get("command"), keys.Get("sandbox")
	f := &function{
		name:    keys.Get("name").Word(),
		command: command.Text(),
		params:  m.parameters(keys.Get("parameters")),
		timeout: cmp.Or(keys.Get("timeout").Duration(), defaultTimeout),
		dir:     m.directory(keys.Get("workingDirectory")),
		folder:  m.folder, config: m.config, engine: m.engine,
	}
	f.config.Sandbox = confine.Bool() || m.config.Sandbox
	f.privileged = keys.Get("privileged").Bool()
	tool := &troupe.Tool{
		Name:        toolname.Make(m.config.Name, f.name),
		Description: keys.Get("description").Word(),
		Run:         f.run,
		Timeout:     -1, // The function has its own, and keeps the output so far.
		ReadOnly:    keys.Get("readOnly").Bool(),
		Idempotent:  keys.Get("idempotent").Bool(),
		Approval:    approval(keys.Get("approval")),
		Indication:  keys.Get("indication").Word(),
	}
	tool.Description = toolname.Describe(tool.Name, f.name, "", tool.Description)
	m.unknown(keys)
	if m.otherFaults() > faults {
		return nil, nil
	}
	var err error
	switch {
	case f.name == "":
		item.Errorf(`the function has no name; add "name"`)
	case !command.IsSet():
		item.Errorf(`%s has no command; add "command"`, f.name)
	default:
		f.compile(command)
		if tool.Parameters, err = schemaOf(f.params); err != nil {
			item.Errorf("%s: %v", f.name, err)
		}
	}
	if m.otherFaults() > faults {
		return nil, nil
	}
	if f.config.Sandbox && !sandbox.Available() {
		item.Warnf("every call of %s will fail here: %v", f.name, sandbox.ErrUnavailable)
	}
	return f, tool
}

func (f *function) compile(command *conf.Value) {
	var params []shell.Param
	for _, p := range f.params {
		params = append(params, p.Param)
		if strings.Contains(strings.ToUpper(f.command), "%"+p.Variable+"%") {
			command.Warnf("%s: only cmd expands %%%s%%; write {{%s}}", f.name, p.Variable, p.Name)
		}
	}
	var err error
	if f.script, err = shell.Compile(f.command, params, f.engine.dialect); err != nil {
		command.Errorf("%s: %v", f.name, err)
		return
	}
	f.privileged = f.privileged || slices.ContainsFunc(f.script.Programs, f.gainsRights)
	for _, warning := range f.script.Warnings {
		command.Warnf("%s: %s", f.name, warning)
	}
}

func approval(value *conf.Value) troupe.Need {
	if strings.EqualFold(string(value.JSON()), `"staff"`) {
		return troupe.NeedStaff
	}
	if value.Bool() {
		return troupe.NeedApproval
	}
	return ""
}

func (m *manifest) directory(value *conf.Value) string {
	dir := filepath.FromSlash(strings.ReplaceAll(value.Word(), `\`, "/"))
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(filepath.ToSlash(dir)+"/", "~/") {
		dir = home + dir[1:]
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(m.folder, dir)
	}
	if strings.Contains(value.Word(), "{{") {
		value.Errorf("%s cannot hold a placeholder; start the command with cd -- {{NAME}} &&", value.Key())
	} else if err := checkDirectory(dir); err != nil && value != nil {
		value.Warnf("%v; create it before the function is called", err)
	}
	return dir
}

func checkDirectory(dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("the working directory %s is not a folder", dir)
	}
	return nil
}

// access shows the command on one line, with nothing that could hide a part of it.
func (f *function) access() string {
	line := "runs " + strings.TrimSpace(f.command)
	if f.dir != f.folder {
		line += " (in " + f.dir + ")"
	}
	if f.config.Sandbox {
		line = "in a sandbox, " + line
	}
	var out strings.Builder
	for _, r := range line {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
