package mcp

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/internal/protect"
	"github.com/troupe/troupe/internal/textfile"
)

// ReadConfig reads an mcp.json, as desktop clients and VS Code write it. It returns
// the servers that are sound, even beside an error, which names the file and line
// of each fault. Servers that are disabled are left out.
//
// getenv fills ${VAR} and ${VAR:-default}; nil means [os.Getenv]. What is merely
// odd goes to warn, which may be nil. Commands run in the file's folder, or in the
// one above it if that is an editor's, such as .vscode.
func ReadConfig(path string, getenv func(string) string, warn func(error)) ([]Config, error) {
	text, err := textfile.Read(path, maxConfigBytes)
	if err != nil {
		return nil, unreadable(path, err)
	}
	protect.Set(path, protect.Private(path))
	f := &file{path: path, getenv: getenv, warn: warn, inputs: map[string]string{}}
	if getenv == nil {
		f.getenv = os.Getenv
	}
	if f.dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return nil, unreadable(path, err)
	}
	if slices.Contains([]string{".vscode", ".cursor", ".roo", ".gemini"}, filepath.Base(f.dir)) {
		f.dir = filepath.Dir(f.dir)
	}

	if strings.TrimSpace(text) == "" {
		f.report(conf.Fault{Line: 1, Warning: true, Message: `the file is empty; write {"mcpServers": {...}}, or remove it`})
	}

	var configs []Config
	lines := map[string]int{}
	for _, entry := range f.entries(conf.ParseJSON(text, conf.Source{FirstLine: 1, Report: f.report})) {
		config, ok := f.server(entry)
		if first, taken := lines[strings.ToLower(config.Name)]; ok && taken {
			entry.Errorf("there is already a server %q on line %d; rename one of them", config.Name, first)
		} else if ok {
			lines[strings.ToLower(config.Name)] = entry.Line()
			configs = append(configs, config)
		}
	}
	return configs, errors.Join(f.errors...)
}

func unreadable(path string, err error) error {
	line := 0
	if encoding, ok := errors.AsType[*textfile.EncodingError](err); ok {
		line = encoding.Line
	}
	return fault.At(path, line, "%v", err)
}

// A file is an mcp.json that is being read.
type file struct {
	path, dir string
	getenv    func(string) string
	warn      func(error)
	errors    []error
	// inputs holds the defaults of VS Code's ${input:ID}.
	inputs map[string]string
	// unexpanded is that of the server that is being read.
	unexpanded map[string]string
}

func (f *file) report(found conf.Fault) {
	err := fault.At(f.path, found.Line, "%s", found.Message)
	if !found.Warning {
		f.errors = append(f.errors, err)
	} else if f.warn != nil {
		f.warn(err)
	}
}

// entries finds the servers. Clients keep their other settings beside them.
func (f *file) entries(root *conf.Value) []*conf.Value {
	if root.IsSet() && !root.IsMapping() {
		root.Want(`an object, such as {"mcpServers": {"NAME": {"command": "..."}}}`)
		return nil
	}
	top := root.Section()
	for _, input := range top.Get("inputs").List() {
		keys := input.Section()
		f.inputs[variableOf(keys.Get("id").Word())] = keys.Get("default").Text()
	}
	var entries []*conf.Value
	found := false
	for _, key := range []string{"mcpServers", "servers"} {
		servers := top.Get(key)
		entries, found = append(entries, servers.Pairs()...), found || servers != nil
	}
	if found {
		return entries
	}
	if nested := top.Get("mcp"); nested.IsMapping() && !isServer(nested) { // VS Code's settings.json
		return f.entries(nested)
	}
	if isServer(root) {
		root.Errorf(`the server has no name; write {"mcpServers": {"NAME": {...}}}`)
		return nil
	}
	if slices.ContainsFunc(root.Pairs(), isServer) { // a bare map of servers
		return slices.DeleteFunc(slices.Clone(root.Pairs()), func(v *conf.Value) bool { return !v.IsMapping() })
	}
	top.Get("$schema")
	top.Unknown((*conf.Value).Warnf)
	if slices.ContainsFunc(root.Pairs(), (*conf.Value).IsMapping) {
		root.Errorf(`no servers were found; list them under "mcpServers"`)
	}
	return nil
}

func isServer(v *conf.Value) bool {
	return v.IsMapping() && slices.ContainsFunc(v.Pairs(), func(key *conf.Value) bool {
		return !key.IsMapping() && slices.Contains([]string{"command", "url", "serverurl", "httpurl"}, strings.ToLower(key.Key()))
	})
}

func (f *file) server(entry *conf.Value) (config Config, ok bool) {
	if !entry.IsMapping() {
		if name := entry.Key(); !strings.HasPrefix(name, "//") && !strings.HasPrefix(name, "_") && !strings.HasPrefix(name, "$") {
			entry.Errorf(`the server %q must be an object with a "command" or a "url"`, name)
		}
		return config, false
	}
	before := len(f.errors)
	keys := entry.Section()
	// either returns the value of a key that clients spell in several ways.
	either := func(names ...string) (value *conf.Value) {
		for _, name := range names {
			value = cmp.Or(value, keys.Get(name))
		}
		return value
	}
	if enabled := keys.Get("enabled"); keys.Get("disabled").Bool() || enabled.IsSet() && !enabled.Bool() {
		return config, false
	}
	f.unexpanded = map[string]string{}
	config = Config{
		Name:                 strings.TrimSpace(entry.Key()),
		Description:          keys.Get("description").Word(),
		URL:                  strings.TrimSpace(f.text(either("url", "serverUrl", "httpUrl"))),
		Headers:              f.pairs(keys.Get("headers")),
		ForwardAuthorization: keys.Get("forwardAuthorization").Bool(),
		Include:              toolNames(either("include", "includeTools", "tools")),
		Exclude:              toolNames(either("exclude", "excludeTools", "disabledTools")),
		Timeout:              timeout(keys.Get("timeout")),
		StartTimeout:         timeout(keys.Get("startTimeout")),
	}
	f.readCommand(&config, keys)
	checkTransport(either("type", "transport", "transportType"))
	either("autoApprove", "alwaysAllow", "trust", "name", "version", "gallery", "dev", "comment") // for other clients
	keys.Unknown((*conf.Value).Warnf)
	if len(f.unexpanded) > 0 {
		config.unexpanded = f.unexpanded
	}
	if len(f.errors) == before {
		if err := config.check(); err != nil {
			entry.Errorf("server %q: %v", config.Name, err)
		}
	}
	return config, len(f.errors) == before
}

func (f *file) readCommand(config *Config, keys *conf.Section) {
	command, args := keys.Get("command"), keys.Get("args")
	var words []string
	if command.IsSet() && !command.IsList() && len(args.List()) == 0 {
		words = f.splitLine(command)
	} else {
		for _, word := range command.List() {
			words = append(words, f.expand(word, word.Word()))
		}
	}
	if args.IsSet() && !args.IsList() && (args.IsMapping() || strings.Contains(args.Word(), " ")) {
		args.Errorf(`args must be a list, such as ["-y", "some-server"]`)
		return
	}
	for _, word := range args.List() {
		words = append(words, f.text(word))
	}
	cwd, envFile, env := keys.Get("cwd"), keys.Get("envFile"), keys.Get("env")
	if !command.IsSet() || len(words) == 0 {
		return
	}
	config.Command, config.Args = f.home(words[0]), slices.Clip(words[1:])
	config.Dir = within(f.dir, f.home(f.text(cwd)))
	config.Env = f.envFile(envFile, f.pairs(env))
}

// splitLine reads a command that has its arguments in it, as some clients allow.
// A path is left whole, as it may hold spaces, and so is anything with quotes.
func (f *file) splitLine(command *conf.Value) []string {
	line := command.Word()
	words := strings.Fields(line)
	if len(words) == 0 || strings.ContainsAny(words[0], `/\$`) || strings.ContainsAny(line, `"'`) {
		words = []string{line}
	}
	for i, word := range words {
		words[i] = f.expand(command, word)
	}
	return words
}

func (f *file) pairs(v *conf.Value) map[string]string {
	var pairs map[string]string
	for _, pair := range v.Pairs() {
		if pairs == nil {
			pairs = map[string]string{}
		}
		if pair.IsSet() {
			pairs[pair.Key()] = f.text(pair)
		}
	}
	return pairs
}

func toolNames(list *conf.Value) (names []string) {
	for _, name := range list.List() {
		names = append(names, name.Word())
	}
	return names
}

// timeout reads a time. Some clients count seconds, up to an hour, and others milliseconds.
func timeout(v *conf.Value) time.Duration {
	if v.IsSet() && !v.IsList() && !v.IsMapping() {
		if n, err := strconv.ParseInt(v.Word(), 10, 32); err == nil && (n > 3600 || n == 0) {
			return time.Duration(n) * time.Millisecond
		}
	}
	return v.Duration()
}

// checkTransport only refuses: a command or a url says the rest.
func checkTransport(v *conf.Value) {
	switch strings.ToLower(strings.NewReplacer("-", "", "_", "", " ", "").Replace(v.Word())) {
	case "", "stdio", "local", "http", "https", "streamablehttp", "streamable", "sse", "remote":
	default:
		v.Want("stdio, http or sse")
	}
}
