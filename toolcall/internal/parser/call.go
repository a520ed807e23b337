package parser

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/jsonx"
)

// A callWriter turns what is read into the pieces of calls, and keeps their faults.
type callWriter struct {
	input
	config Config
	markup *callsyntax.Markup
	layout *callsyntax.Layout
	found  []Piece

	block
	calls      int
	parameters map[string]callsyntax.Parameters
	// silent drops the rest of the reply, and full says that a limit is the reason.
	silent, full bool
}

// A block is a run of calls with no text between them.
type block struct {
	inBlock bool
	call    call
	// start is how much had been taken when the block or its latest call began.
	start int
	// broken unwinds the descent after a fault that leaves the syntax unknown.
	broken bool
	// A tentative block has no marker. It is recognised once it names an offered
	// tool, and refuted by what shows that it is text after all.
	tentative, recognised, refuted bool
}

// A call is the one being read. It stays open until the next begins or its block
// ends, since what follows it can still show that it is broken.
type call struct {
	open          bool
	name, problem string
	// arguments is strict JSON, of which sent bytes have been emitted.
	arguments []byte
	sent      int
	// muted is set while a value is read that is no argument.
	muted                 bool
	nameSent, problemSent bool
}

const cutOff = "it is cut off before its end"

func (w *callWriter) begin() {
	w.finish()
	w.call, w.start = call{open: true}, w.taken
}

func (w *callWriter) finish() {
	if !w.call.open {
		return
	}
	if w.checkSize(); w.call.name == "" {
		w.fault("it has no name")
	}
	if len(w.call.arguments) == 0 {
		w.write("{}")
	} else if w.call.problem == "" {
		// This finds a key that was given two values.
		if _, err := jsonx.Mend(string(w.call.arguments)); err != nil {
			w.fault(err.Error())
		}
	}
	w.flush()
	w.call, w.calls = call{}, w.calls+1
}

func (w *callWriter) setName(name string) {
	switch {
	case w.doubtful() && !w.offered(name):
		w.refute()
	case len(name) > maxName:
		w.fault(fmt.Sprintf("its name is longer than %d bytes", maxName))
	default:
		w.call.name, w.recognised = name, true
	}
}

func (w *callWriter) offered(name string) bool {
	return slices.ContainsFunc(w.config.Tools, func(tool *troupe.Tool) bool { return tool.Name == name })
}

// declared returns the parameters of the tool that is called.
func (w *callWriter) declared() callsyntax.Parameters {
	name := w.call.name
	parameters, known := w.parameters[name]
	if !known && w.offered(name) {
		if w.parameters == nil {
			w.parameters = map[string]callsyntax.Parameters{}
		}
		parameters = callsyntax.ParametersOf(w.config.Tools, name)
		w.parameters[name] = parameters
	}
	return parameters
}

func (c *call) writable() bool { return c.problem == "" && !c.muted }

// write adds JSON to the arguments.
func (w *callWriter) write(json string) {
	if w.call.writable() {
		w.call.arguments = append(w.call.arguments, json...)
	}
}

// writeEscaped adds a piece of a string's text to the arguments.
func (w *callWriter) writeEscaped(text string) {
	if c := &w.call; c.writable() && text != "" {
		n := len(c.arguments)
		c.arguments = jsonx.AppendString(c.arguments, text)
		c.arguments = append(c.arguments[:n], c.arguments[n+1:len(c.arguments)-1]...) // without the quotes
	}
}

func (w *callWriter) writeString(text string) {
	w.write(`"`)
	w.writeEscaped(text)
	w.write(`"`)
}

// writeKey begins the object's member of that index.
func (w *callWriter) writeKey(index int, key string) {
	if index == 0 {
		w.write("{")
	} else {
		w.write(",")
	}
	w.writeString(key)
	w.write(":")
}

// writeEnd ends an object of so many members.
func (w *callWriter) writeEnd(members int) {
	if members == 0 {
		w.write("{")
	}
	w.write("}")
}

// fault keeps the call from running. The reading goes on.
func (w *callWriter) fault(reason string) {
	if !w.call.open {
		w.call = call{open: true}
	}
	if w.call.problem == "" {
		w.call.problem = "The call could not be read: " + reason + ".\nIt did not run. Write it again, in the format that you were given."
	}
}

// fail is a fault after which the reading cannot go on.
func (w *callWriter) fail(reason string) {
	w.fault(reason)
	w.broken = true
}

func (w *callWriter) expected(what string) {
	if !w.has(0) {
		w.fail(cutOff)
		return
	}
	found, _ := utf8.DecodeRuneInString(w.rest)
	w.fail(fmt.Sprintf("expected %s but found %q", what, found))
}

// checkSize ends the reply at a call that is too large.
func (w *callWriter) checkSize() {
	if !w.inBlock || w.silent || w.taken-w.start <= MaxCall {
		return
	}
	w.call.arguments, w.call.sent, w.tentative = nil, 0, false
	w.fail(fmt.Sprintf("it is larger than the limit of %d MiB", MaxCall>>20))
	w.flush()
	w.silent, w.full, w.ended = true, true, true
}

// flush emits what is new of the call.
func (w *callWriter) flush() {
	if w.silent || w.doubtful() {
		return
	}
	if !w.tentative && len(w.tape) > 0 {
		if w.config.Source {
			w.emit(Source, string(w.tape))
		}
		w.tape = w.tape[:0]
	}
	c := &w.call
	piece := troupe.CallChunk{Index: w.calls}
	if c.name != "" {
		if !c.nameSent {
			piece.Name, c.nameSent = c.name, true
		}
		piece.Arguments, c.sent = string(c.arguments[c.sent:]), len(c.arguments)
	}
	if c.problem != "" && !c.problemSent {
		piece.Problem, c.problemSent = c.problem, true
	}
	if piece != (troupe.CallChunk{Index: w.calls}) {
		w.found = append(w.found, Piece{Kind: Call, Call: new(piece)})
	}
}

func (w *callWriter) emit(kind Kind, text string) {
	if text != "" && !w.silent {
		w.found = append(w.found, Piece{Kind: kind, Text: text})
	}
}

func (w *callWriter) enter(tentative bool) {
	w.block = block{inBlock: true, start: w.taken, tentative: tentative}
	w.taping = tentative || w.config.Source
}

func (w *callWriter) leave() {
	w.finish()
	w.tentative = false
	w.flush()
	w.block, w.taping, w.tape = block{}, false, nil
}

// refute ends a tentative block as text.
func (w *callWriter) refute() { w.refuted, w.broken = true, true }

// doubtful reports whether the text so far may still be no call at all.
func (w *callWriter) doubtful() bool { return w.tentative && !w.recognised }
