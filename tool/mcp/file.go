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
	entries, err := ReadEntries(path, getenv, warn)
	var configs []Config
	for _, entry := range entries {
		if !entry.Disabled && !entry.Broken {
			configs = append(configs, entry.Config)
		}
	}
	return configs, err
}

// An Entry is a server in a file. Of one that is disabled or broken, only the name is sure.
type Entry struct {
	Config
	Disabled, Broken bool
	// Unset names the variables that it needs, and that have no value.
	Unset []string
}

// ReadEntries is like [ReadConfig], and also returns the servers that cannot be used.
func ReadEntries(path string, getenv func(string) string, warn func(error)) ([]Entry, error) {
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

	var entries []Entry
	lines := map[string]int{}
	servers := f.entries(conf.ParseJSON(text, conf.Source{FirstLine: 1, Report: f.report}))
	for _, value := range servers {
		entry := f.server(value)
		name := strings.ToLower(entry.Name)
		switch first, taken := lines[name]; {
		case name == "":
		case entry.Disabled:
			entries = append(entries, entry)
		case taken:
			value.Errorf("there is already a server %q on line %d; rename one of them", entry.Name, first)
		default:
			entries, lines[name] = append(entries, entry), value.Line()
		}
	}
	return entries, errors.Join(f.errors...)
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
	// unexpanded and unset are those of the server that is being read.
	unexpanded map[string]string
	unset      []string
	// doubtful is set by a restriction that belongs to no server.
	doubtful bool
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
	f.reportControls(root)
	for _, input := range top.Get("inputs").List() {
		keys := input.Section()
		f.inputs[variableOf(keys.Get("id").Word())] = keys.Get("default").Text()
	}
	var entries []*conf.Value
	found := false
	for _, key := range []string{"mcpServers", "servers"} {
		servers := top.Get(key)
		f.reportControls(servers)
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

// reportControls finds an approval or a bind beside the servers.
func (f *file) reportControls(object *conf.Value) {
	for _, key := range []string{"approval", "bind", "utilities"} {
		if value := object.Find(key); value != nil && !isServer(value) {
			value.Errorf("%s has no effect here; approval and bind go under the server's name in troupe.yaml", value.Key())
			f.doubtful = true
		}
	}
}

func isServer(v *conf.Value) bool {
	return v.IsMapping() && slices.ContainsFunc(v.Pairs(), func(key *conf.Value) bool {
		return !key.IsMapping() && slices.Contains([]string{"command", "url", "serverurl", "httpurl"}, strings.ToLower(key.Key()))
	})
}

// server returns an entry with no name for what is no server at all.
func (f *file) server(entry *conf.Value) Entry {
	if !entry.IsMapping() {
		if name := entry.Key(); !strings.HasPrefix(name, "//") && !strings.HasPrefix(name, "_") && !strings.HasPrefix(name, "$") {
			entry.Errorf(`the server %q must be an object with a "command" or a "url"`, name)
		}
		return Entry{}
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
		return Entry{Config: Config{Name: strings.TrimSpace(entry.Key())}, Disabled: true}
	}
	// all joins the lists of such a key, so that none is passed over.
	all := func(names ...string) (tools []string) {
		for _, name := range names {
			if list := keys.Get(name); list.IsSet() {
				tools = append(append([]string{}, tools...), toolNames(list)...)
			}
		}
		return tools
	}
	f.unexpanded, f.unset = map[string]string{}, nil
	config := Config{
		Name:                 strings.TrimSpace(entry.Key()),
		Description:          keys.Get("description").Word(),
		URL:                  strings.TrimSpace(f.text(either("url", "serverUrl", "httpUrl"))),
		Headers:              f.pairs(keys.Get("headers")),
		ForwardAuthorization: keys.Get("forwardAuthorization").Bool(),
		Include:              all("include", "includeTools", "tools"),
		Exclude:              all("exclude", "excludeTools", "disabledTools"),
		Timeout:              timeout(keys.Get("timeout")),
		StartTimeout:         timeout(keys.Get("startTimeout")),
	}
	f.readCommand(&config, keys)
	checkTransport(either("type", "transport", "transportType"))
	either("autoApprove", "alwaysAllow", "trust", "name", "version", "gallery", "dev", "comment") // for other clients
	keys.UnknownInShared()
	if len(f.unexpanded) > 0 {
		config.unexpanded = f.unexpanded
	}
	if len(f.errors) == before {
		if err := config.check(); err != nil {
			entry.Errorf("server %q: %v", config.Name, err)
		}
	}
	return Entry{Config: config, Broken: len(f.errors) > before || f.doubtful, Unset: f.unset}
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
