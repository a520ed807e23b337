package toolcall

import (
	"errors"
	"fmt"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/suggest"
)

// A Format is a way to write calls in text. [Lookup] returns a built-in one.
// For JSON between two tags of your own, set only Open and Close.
//
// The functions are optional, and must be safe for concurrent use.
type Format struct {
	// ID names the format in messages.
	ID string
	// Open and Close stand around a call. Changing them in a built-in format makes it one of your own.
	Open, Close string

	// Read turns the text between Open and Close into calls. Its error goes to the
	// model. Without it that text is JSON: {"name": "f", "arguments": {...}}.
	Read func(text string) ([]troupe.Call, error)
	// Write is the reverse of Read, and is needed with it. It writes earlier calls
	// into the history, and the example into the instruction.
	Write func(call troupe.Call) string
	// Instruction replaces the prompt that lists the tools and teaches the format.
	Instruction func(tools []*troupe.Tool) string
	// ResultOpen and ResultClose, if set, replace the tags around a tool's result.
	ResultOpen, ResultClose string

	// Show decides what people see of a reply. The default is [Hide].
	Show Formatter
	// OpenReasoning says that the chat template ends its prompt with <think>, so
	// that a reply is reasoning until </think>. It has no effect on a reply whose
	// reasoning the server has set apart.
	OpenReasoning bool

	builtin *callsyntax.Syntax
	// switchable says that the template opens no reasoning when that is turned off.
	switchable bool
}

// IDs lists the built-in formats.
func IDs() []string {
	var ids []string
	for _, syntax := range callsyntax.All() {
		if syntax.Variant == "" {
			ids = append(ids, syntax.ID)
		}
	}
	return ids
}

// Lookup returns a built-in format. Letter case does not count.
func Lookup(id string) (Format, error) {
	if name := strings.ToLower(strings.TrimSpace(id)); callsyntax.Find(name, "") != nil {
		return builtin(name, ""), nil
	}
	hint := suggest.Hint(id, IDs())
	if hint == "" {
		hint = " (choose from " + strings.Join(IDs(), ", ") + ")"
	}
	return Format{}, fmt.Errorf("unknown tool format %.80q%s", id, hint)
}

func builtin(id, variant string) Format {
	syntax := callsyntax.Find(id, variant)
	return Format{ID: id, Open: syntax.Opener(), Close: syntax.Closer(), builtin: syntax}
}

// syntax returns the format as the parser and the writer need it.
func (f *Format) syntax() (*callsyntax.Syntax, error) {
	var s callsyntax.Syntax
	opener, closer := strings.TrimSpace(f.Open), strings.TrimSpace(f.Close)
	switch {
	case (f.Read == nil) != (f.Write == nil):
		return nil, errors.New("toolcall: a format that has Read or Write needs both")
	case (strings.TrimSpace(f.ResultOpen) == "") != (strings.TrimSpace(f.ResultClose) == ""):
		return nil, errors.New("toolcall: a format that has ResultOpen or ResultClose needs both")
	case f.builtin != nil && f.Read == nil && f.Open == f.builtin.Opener() && f.Close == f.builtin.Closer():
		s = *f.builtin
	case opener == "" || closer == "":
		return nil, errors.New("toolcall: the format needs Open and Close; set them, or get a format from Lookup")
	default:
		s = *callsyntax.Between(f.Open, f.Close)
		s.ID, s.Markup.Call = f.ID, callsyntax.Pair{Open: []string{opener}, Close: []string{closer}}
	}
	if opener, closer := strings.TrimSpace(f.ResultOpen), strings.TrimSpace(f.ResultClose); opener != "" {
		s.Result = callsyntax.Result{Open: f.ResultOpen, Close: f.ResultClose, Markers: []string{opener, closer}}
	}
	return &s, nil
}
