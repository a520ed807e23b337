// Package shell turns a command with {{placeholders}} into a bash script in which
// a value is only ever data.
//
//	text := shell.Param{Name: "text", Variable: "ARGS_TEXT"}
//	script, err := shell.Compile("grep -c -e {{text}} notes", []shell.Param{text}, shell.Bash)
//	...
//	source, err := script.Source(map[string]string{"ARGS_TEXT": value}, shell.Site{Dir: dir})
//	// grep -c -e "${ARGS_TEXT-}" notes
//
// Three things keep that promise. Values travel in the environment, and each
// placeholder becomes a quoted expansion (rewrite.go). Compile follows each value
// through variables, pipes and programs, and fails if one would be read as code
// (flow.go). What depends on the value, such as a leading dash, is checked for
// each call (guard.go), and so are the files that it names (folder.go, files.go).
package shell

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// MaxParams is the number of bits in a set.
	MaxParams  = 64
	maxCommand = 32 << 10
)

// A Dialect is the shell that will run a script.
type Dialect int

const (
	// Bash is the program of that name.
	Bash Dialect = iota
	// Interpreter is mvdan.cc/sh's, which ignores quotes in a few places.
	Interpreter
	// Windows is Interpreter with backslashes kept in bare paths.
	Windows
)

// A Param is what a placeholder can name.
type Param struct {
	Name string
	// Variable is the environment variable that holds the value.
	Variable string
	// Numeric values may be part of a sed, awk or SQL script.
	Numeric   bool
	AllowDash bool
	// Choices, if set, are the only values. The author wrote them, so they may be code.
	Choices []string
}

// A Script is a checked command. It is safe for concurrent use.
type Script struct {
	findings
	marked  string
	params  []Param
	dialect Dialect
}

// findings are what the reading of a command has shown.
type findings struct {
	// Warnings are things that work, though perhaps not as the author means.
	Warnings []string
	// Programs are those that it names outright.
	Programs []string

	guards []guard
	// moves are the arguments of cd, scripts the files that it runs, and outputs those that it writes.
	moves, scripts, outputs []word
}

// Compile checks a command. It takes at most MaxParams parameters.
func Compile(command string, params []Param, dialect Dialect) (*Script, error) {
	switch {
	case len(command) > maxCommand:
		return nil, fmt.Errorf("the command is longer than %d bytes; move it to a script beside the manifest", maxCommand)
	case strings.ContainsFunc(command, func(r rune) bool { return r == 0 || isMarker(r) }):
		return nil, errors.New("the command holds a NUL or a reserved character; remove it")
	}
	s := &Script{params: params, dialect: dialect}
	var err error
	if s.marked, err = mark(command, params); err != nil {
		return nil, err
	}
	file, err := parse(s.marked)
	if err != nil {
		return nil, s.syntaxError(err)
	}
	if len(file.Stmts) == 0 {
		return nil, errors.New("the command is empty; write what to run")
	}
	for _, variablesToo := range []bool{false, true} {
		if s.findings, err = analyse(file, params, dialect, variablesToo); err != nil {
			return nil, err
		}
	}
	source, err := s.render(func(int) bool { return true })
	if err != nil {
		return nil, err
	}
	if _, err := parse(source); err != nil {
		return nil, s.syntaxError(err)
	}
	return s, nil
}

// Source returns the script for one call, or says why a value is refused. The
// values are keyed by variable, and the script expects them in its environment.
// Its text depends only on which of them are present.
func (s *Script) Source(values map[string]string, site Site) (string, error) {
	call := call{params: s.params, values: values, dialect: s.dialect, site: site}
	call.callers = call.whereabouts(s.moves)
	for _, check := range s.guards {
		if err := check(call); err != nil {
			return "", err
		}
	}
	return s.render(call.has)
}

func (s *Script) render(present func(param int) bool) (string, error) {
	file, err := parse(s.marked)
	if err != nil {
		return "", err
	}
	(&rewriter{s.params, s.dialect, present}).rewrite(file)
	var out strings.Builder
	if err := syntax.NewPrinter().Print(&out, file); err != nil {
		return "", err
	}
	// The rewriter leaves a marker wherever it knows no safe form.
	if left := markersIn(out.String()); left != 0 {
		p := s.params[left.first()]
		return "", fmt.Errorf("{{%s}} stands where a value cannot be kept as plain text; use the variable $%s there instead", p.Name, p.Variable)
	}
	return out.String(), nil
}

func (s *Script) syntaxError(err error) error {
	problem, advice := err.Error(), "check its quotes and brackets"
	if failure, ok := errors.AsType[syntax.ParseError](err); ok {
		problem = failure.Text
		if at := min(int(failure.Pos.Offset()), len(s.marked)); strings.Contains(s.marked, "\n") {
			problem += fmt.Sprintf(", on its line %d", 1+strings.Count(s.marked[:at], "\n"))
		}
	}
	if used := markersIn(s.marked); used != 0 {
		advice += fmt.Sprintf("; where a name or an operator must stand, use a variable such as $%s", s.params[used.first()].Variable)
	}
	return fmt.Errorf("the command is not valid bash (%s); %s", unmark(problem, s.params), advice)
}

func parse(text string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(text), "")
}
