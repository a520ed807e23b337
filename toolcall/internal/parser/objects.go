package parser

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

const codeFence = "```"

// fence takes the start of a code fence, and reports whether there was one.
func (p *Parser) fence() bool {
	if p.next() != '`' || !p.accept(codeFence) {
		return false
	}
	// In ```f(a=1)``` the word is no language.
	if n := p.past(0, maxName, isWordByte); p.at(n) != '(' {
		p.take(n)
	}
	return true
}

func (p *Parser) unfence(fenced bool) {
	if !fenced || p.broken {
		return
	}
	if gap := p.gap(0); p.endsWithin(gap, []string{codeFence}) {
		p.take(len(p.rest))
	} else {
		p.accept(codeFence)
	}
}

// objects reads calls that are JSON objects: one, a list, or several in a row.
func (p *Parser) objects() {
	defer p.unfence(p.fence())
	if p.next() == '[' {
		p.sequence(']', func(int) { p.callObject() })
		return
	}
	for p.callObject(); !p.broken; p.callObject() {
		next := p.gap(0)
		separator := p.at(next)
		if separator == ';' || separator == ',' {
			next = p.gap(next + 1)
		}
		if p.at(next) != '{' {
			if separator == ';' || separator == ',' && (!p.has(next) || p.markerAt(next, p.markup.Call.Close) != "") {
				p.take(p.gap(0) + 1)
			}
			return
		}
		p.take(next)
	}
}

// An envelope is what has been seen of the object around a call's arguments.
type envelope struct {
	named, hasArguments, nested bool
	// labels are keys that may describe the call, and strangers are all other unknown ones.
	labels, strangers []string
}

func (p *Parser) callObject() {
	if p.begin(); p.next() != '{' {
		p.expected("a JSON object")
		return
	}
	var e envelope
	p.envelope(&e)
	if i := slices.IndexFunc(e.labels, p.declared().Has); i >= 0 && !e.hasArguments {
		e.strangers = append(e.strangers, e.labels[i])
	}
	if p.broken || len(e.strangers) == 0 {
		return
	}
	// Leaving out what may be an argument would be a guess.
	i := slices.IndexFunc(e.strangers, p.declared().Has)
	switch {
	case p.tentative && p.calls == 0 && i < 0 && !e.hasArguments:
		p.refute()
	case e.named && (i >= 0 || !e.hasArguments):
		p.fault(fmt.Sprintf("%.40q stands outside of its arguments", e.strangers[max(i, 0)]))
	}
}

func (p *Parser) envelope(e *envelope) {
	p.members(func(_ int, key string) {
		switch {
		case key == "function" && p.at(0) == '{' && !e.nested:
			e.nested = true
			p.envelope(e)
		case (key == "name" || key == "function") && p.atString():
			name := p.text()
			if e.named && name != p.call.name {
				p.fault("it has two names")
			} else if !p.broken {
				p.setName(name)
			}
			e.named = true
		case holdsArguments(key):
			if e.hasArguments {
				p.fault("it has two sets of arguments")
			}
			e.hasArguments = true
			p.arguments()
		case (key == "id" || key == "type") && p.atString():
			e.labels = append(e.labels, key)
			p.ignoreValue()
		case p.doubtful():
			p.refute()
		default:
			e.strangers = append(e.strangers, key)
			p.ignoreValue()
		}
	})
}

func holdsArguments(key string) bool {
	return key == "arguments" || key == "args" || key == "parameters"
}

func (p *Parser) ignoreValue() {
	p.call.muted = true
	p.value(1)
	p.call.muted = false
}

// arguments reads an object, a string that holds one, or null.
func (p *Parser) arguments() {
	switch {
	case p.next() == '{':
		p.object(1)
	case p.atString():
		if text := p.text(); !p.broken {
			p.writeArguments(text)
		}
	case p.accept("null", "None"):
	default:
		if p.ignoreValue(); !p.broken {
			p.fault("its arguments must be a JSON object")
		}
	}
}

// writeArguments takes the arguments from their whole text.
func (p *Parser) writeArguments(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	switch strict, err := jsonx.Mend(text); {
	case err != nil:
		p.fault(err.Error())
	case strict[0] == '{':
		p.write(string(strict))
	case string(strict) != "null":
		p.fault("its arguments must be a JSON object")
	}
}
