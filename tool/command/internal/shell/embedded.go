package shell

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parameterOf returns the parameter whose variable a piece is, or -1.
func parameterOf(p piece, params []Param) int {
	return slices.IndexFunc(params, func(param Param) bool { return param.Variable == p.variable })
}

// isWhole reports whether a word is $ARGS_NAME and nothing else. As a program's whole
// text, that has no quotes to break out of: the author has chosen to run the model's code.
func (j *judge) isWhole(w word) bool {
	w = slices.DeleteFunc(slices.Clone(w), func(p piece) bool { return p.kind == literal && strings.TrimSpace(p.text) == "" })
	return len(w) == 1 && parameterOf(w[0], j.params) >= 0
}

// spliced returns the values of a program's text, unless one is the whole of it.
func (j *judge) spliced(text ...word) set {
	if len(text) == 1 && j.isWhole(text[0]) {
		return 0
	}
	return valuesOf(text)
}

// printsWhole reports whether a command prints $ARGS_NAME and nothing else.
func (f *flow) printsWhole(command syntax.Command) bool {
	call, ok := command.(*syntax.CallExpr)
	if !ok || len(call.Args) < 2 {
		return false
	}
	var start []string
	for _, node := range call.Args[:len(call.Args)-1] {
		start = append(start, f.word(node, 0).outline("$"))
	}
	return slices.Contains([]string{"echo", "printf %s", `printf %s\n`}, strings.Join(start, " ")) && f.isWhole(f.word(call.Args[len(call.Args)-1], 0))
}

var sqlStatement = regexp.MustCompile(`(?is)^\s*(select\s.+\sfrom\s.+\swhere\s|insert\s+into\s|update\s+\S+\s+set\s|delete\s+from\s+\S+\s+where\s)`)

// refuseSQL looks for a query among the arguments of a program that is not known.
func (j *judge) refuseSQL(args []word) {
	for _, arg := range args {
		text := arg.outline("?")
		if arg.isOption() {
			_, text, _ = strings.Cut(text, "=")
		}
		if sqlStatement.MatchString(text) {
			j.codeValues(program{name: "SQL", takesNumbers: true}, arg.values(), "part of an SQL statement")
		}
	}
}

// guardMinus refuses a negative number after a minus sign, which starts a comment in SQL.
func (j *judge) guardMinus(text word) {
	for i := 1; i < len(text); i++ {
		if strings.HasSuffix(text[i-1].text, "-") {
			j.guardValues(text[i].values, "follows a minus sign, so it cannot be negative", func(value string) bool { return strings.HasPrefix(value, "-") })
		}
	}
}

var jsonStart = regexp.MustCompile(`^(--[\w-]+=|-d)?[\s\[]*\{\s*"`)

// guardJSON refuses a value that would add fields to a JSON text of the author's.
func (j *judge) guardJSON(w word) {
	if prefix, _ := w.prefix(); !jsonStart.MatchString(prefix) {
		return
	}
	quotes := 0
	for _, p := range w {
		quotes += strings.Count(p.text, `"`) - strings.Count(p.text, `\"`)
		switch {
		case p.kind != placeholder && parameterOf(p, j.params) < 0:
		case quotes%2 == 1:
			j.guardValues(p.values, `is part of a JSON string, so write its quotes, backslashes and line breaks as \", \\ and \n`, func(value string) bool {
				return !json.Valid([]byte(`"` + value + `"`))
			})
		default:
			j.guardValues(p.values, "is part of a JSON text, so it must be one JSON value", func(value string) bool { return !json.Valid([]byte(value)) })
		}
	}
}
