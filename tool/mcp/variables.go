package mcp

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/protect"
	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/internal/textfile"
)

func (f *file) text(v *conf.Value) string { return f.expand(v, v.Text()) }

// expand fills the variables of a text at v. The file is parsed without them, so
// that a fault belongs to one server and a disabled server needs none.
func (f *file) expand(v *conf.Value, written string) string {
	if !strings.Contains(written, "${") {
		return written
	}
	editors := regexp.MustCompile(`\$?\$\{(?:env:|input:[^}]*|/\})`)
	plain := editors.ReplaceAllStringFunc(written, func(found string) string {
		id, isInput := strings.CutPrefix(found, "${input:")
		switch {
		case strings.HasPrefix(found, "$$"):
			return found
		case isInput:
			return "${" + variableOf(id)
		case found == "${/}":
			return "${pathSeparator}"
		}
		return "${"
	})
	pair := jsonx.NewObject(jsonx.Member{Name: v.Key(), Value: jsonx.NewString(plain)})
	expanded := conf.ParseJSON(pair.String(), conf.Source{FirstLine: v.Line(), Getenv: f.variable, Report: f.report}).Pairs()[0]
	f.unset = append(f.unset, expanded.Unset((*conf.Value).Errorf)...)
	text := expanded.Text()
	if text != "" && text != written {
		f.unexpanded[text] = written
	}
	return text
}

func (f *file) variable(name string) string {
	switch name {
	case "workspaceFolder", "workspaceRoot":
		return f.dir
	case "workspaceFolderBasename":
		return filepath.Base(f.dir)
	case "userHome":
		return cmp.Or(f.getenv("HOME"), f.getenv("USERPROFILE"))
	case "pathSeparator":
		return string(filepath.Separator)
	}
	return cmp.Or(f.getenv(name), f.inputs[name])
}

// variableOf names the variable that stands for an input which VS Code would ask for.
func variableOf(id string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '_'
		}
		return unicode.ToUpper(r)
	}, id)
}

// home expands a leading "~" in a path.
func (f *file) home(path string) string {
	home := f.variable("userHome")
	if home != "" && (path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`)) {
		return filepath.Join(home, path[1:])
	}
	return path
}

// envFile adds to env the lines of NAME=value in the file that v names. Those of env win.
func (f *file) envFile(v *conf.Value, env map[string]string) map[string]string {
	name := f.text(v)
	if name == "" {
		return env
	}
	path := within(f.dir, f.home(name))
	protect.Set(path, protect.Private(path))
	text, err := textfile.Read(path, maxConfigBytes)
	if err != nil {
		v.Errorf("envFile: %s: %v", path, err)
	}
	all := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, value, isPair := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		value, closed := unquote(value)
		if !isPair || !closed {
			v.Errorf("envFile: %s:%d: write NAME=value, on one line", path, i+1)
		}
		all[strings.TrimSpace(name)] = value
		secret.Variable(name, value)
	}
	for name, value := range env {
		all[name] = value
	}
	return all
}

// unquote reads the value on a line of an env file.
func unquote(written string) (value string, closed bool) {
	switch trimmed := strings.TrimSpace(written); {
	case strings.HasPrefix(trimmed, "'"):
		value, _, closed = strings.Cut(trimmed[1:], "'")
		return value, closed
	case strings.HasPrefix(trimmed, `"`):
		// A text file holds no NUL, so one can stand for an escaped quote.
		value, _, closed = strings.Cut(strings.NewReplacer(`\\`, `\`, `\"`, "\x00", `\n`, "\n").Replace(trimmed[1:]), `"`)
		return strings.ReplaceAll(value, "\x00", `"`), closed
	}
	value, _, _ = strings.Cut(written, " #")
	return strings.TrimSpace(value), true
}
