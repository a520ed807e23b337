package parser

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/jsonx"
)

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

func (p *Parser) begin() {
	p.finish()
	p.call, p.start = call{open: true}, p.taken
}

func (p *Parser) finish() {
	if !p.call.open {
		return
	}
	if p.checkSize(); p.call.name == "" {
		p.fault("it has no name")
	}
	if len(p.call.arguments) == 0 {
		p.write("{}")
	} else if p.call.problem == "" {
		// This finds a key that was given two values.
		if _, err := jsonx.Mend(string(p.call.arguments)); err != nil {
			p.fault(err.Error())
		}
	}
	p.flush()
	p.call, p.calls = call{}, p.calls+1
}

func (p *Parser) setName(name string) {
	switch {
	case p.doubtful() && !p.offered(name):
		p.refute()
	case len(name) > maxName:
		p.fault(fmt.Sprintf("its name is longer than %d bytes", maxName))
	default:
		p.call.name, p.recognised = name, true
	}
}

// word reads a name or a key that has no quotes. At the end of the reply it may
// not be whole, so it is empty.
func (p *Parser) word() string {
	p.next()
	word := p.take(p.past(0, maxName+1, isNameByte))
	if !p.has(0) {
		return ""
	}
	return word
}

func (p *Parser) offered(name string) bool {
	return slices.ContainsFunc(p.config.Tools, func(tool *troupe.Tool) bool { return tool.Name == name })
}

// declared returns the parameters of the tool that is called.
func (p *Parser) declared() callsyntax.Parameters {
	name := p.call.name
	parameters, known := p.parameters[name]
	if !known && p.offered(name) {
		if p.parameters == nil {
			p.parameters = map[string]callsyntax.Parameters{}
		}
		parameters = callsyntax.ParametersOf(p.config.Tools, name)
		p.parameters[name] = parameters
	}
	return parameters
}

func (c *call) writable() bool { return c.problem == "" && !c.muted }

// write adds JSON to the arguments.
func (p *Parser) write(json string) {
	if p.call.writable() {
		p.call.arguments = append(p.call.arguments, json...)
	}
}

// writeEscaped adds a piece of a string's text to the arguments.
func (p *Parser) writeEscaped(text string) {
	if c := &p.call; c.writable() && text != "" {
		n := len(c.arguments)
		c.arguments = jsonx.AppendString(c.arguments, text)
		c.arguments = append(c.arguments[:n], c.arguments[n+1:len(c.arguments)-1]...) // without the quotes
	}
}

func (p *Parser) writeString(text string) {
	p.write(`"`)
	p.writeEscaped(text)
	p.write(`"`)
}

// writeKey begins the object's member of that index.
func (p *Parser) writeKey(index int, key string) {
	if index == 0 {
		p.write("{")
	} else {
		p.write(",")
	}
	p.writeString(key)
	p.write(":")
}

// writeEnd ends an object of so many members.
func (p *Parser) writeEnd(members int) {
	if members == 0 {
		p.write("{")
	}
	p.write("}")
}

// fault keeps the call from running. The reading goes on.
func (p *Parser) fault(reason string) {
	if !p.call.open {
		p.call = call{open: true}
	}
	if p.call.problem == "" {
		p.call.problem = "The call could not be read: " + reason + ".\nIt did not run. Write it again, in the format that you were given."
	}
}

// fail is a fault after which the reading cannot go on.
func (p *Parser) fail(reason string) {
	p.fault(reason)
	p.broken = true
}

func (p *Parser) expected(what string) {
	if !p.has(0) {
		p.fail(cutOff)
		return
	}
	found, _ := utf8.DecodeRuneInString(p.rest)
	p.fail(fmt.Sprintf("expected %s but found %q", what, found))
}

// checkSize ends the reply at a call that is too large.
func (p *Parser) checkSize() {
	if !p.inBlock || p.silent || p.taken-p.start <= MaxCall {
		return
	}
	p.call.arguments, p.call.sent, p.tentative = nil, 0, false
	p.fail(fmt.Sprintf("it is larger than the limit of %d MiB", MaxCall>>20))
	p.flush()
	p.silent, p.full, p.ended = true, true, true
}

// flush emits what is new of the call.
func (p *Parser) flush() {
	if p.silent || p.doubtful() {
		return
	}
	if !p.tentative && len(p.tape) > 0 {
		if p.config.Source {
			p.emit(Source, string(p.tape))
		}
		p.tape = p.tape[:0]
	}
	c := &p.call
	piece := troupe.CallChunk{Index: p.calls}
	if c.name != "" {
		if !c.nameSent {
			piece.Name, c.nameSent = c.name, true
		}
		piece.Arguments, c.sent = string(c.arguments[c.sent:]), len(c.arguments)
	}
	if c.problem != "" && !c.problemSent {
		piece.Problem, c.problemSent = c.problem, true
	}
	if piece != (troupe.CallChunk{Index: p.calls}) {
		p.found = append(p.found, Piece{Kind: Call, Call: new(piece)})
	}
}
