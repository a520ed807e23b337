package parser

import "strings"

// named reads a call whose name stands before its arguments.
func (p *Parser) named() {
	p.begin()
	if p.name(); !p.broken {
		p.namedArguments()
	}
}

// name reads the name of a call, and what stands between it and the arguments.
func (p *Parser) name() {
	m := p.markup
	var name string
	if m.Attribute {
		name = p.tag().name
	} else {
		name = p.word()
		if m.CallID != "" && p.accept(m.CallID) {
			p.word()
		}
		// DeepSeek V3 has the type of the call before the separator.
		if p.accept(m.NameEnd...) && name == "function" && isNameByte(p.next()) {
			name = p.word()
		}
	}
	name = strings.TrimPrefix(name, m.NamePrefix)
	if i := strings.LastIndexByte(name, ':'); p.layout.Numbered && i >= 0 {
		name = name[:i]
	}
	switch {
	case p.broken:
	case name == "":
		p.expected("a tool's name")
	default:
		p.setName(name)
	}
}

func (p *Parser) namedArguments() {
	// The arguments are absent only if the call is seen to end, or the next to begin.
	ends := p.markup.Call.Close
	if len(ends) == 0 {
		ends = p.markup.Call.Open
	}
	if p.next(); p.markerAt(0, ends) != "" {
		return
	}
	defer p.unfence(p.fence())
	switch c := p.next(); {
	case c == '{' && p.layout.Wrapper != "":
		p.wrappedArguments()
	case c == '{' || c == 'n' || p.atString():
		p.arguments()
	default:
		p.expected("the arguments")
	}
}

// wrappedArguments reads arguments that may stand under a key such as "args".
func (p *Parser) wrappedArguments() {
	wrapped := false
	count := p.members(func(index int, key string) {
		switch {
		case index == 0 && holdsArguments(key) && !p.declared().Has(key) && p.at(0) != '[':
			wrapped = true
			p.arguments()
		case wrapped:
			p.fault("a key stands outside of its arguments")
			p.value(1)
		default:
			p.writeKey(index, key)
			p.value(1)
		}
	})
	if !wrapped {
		p.writeEnd(count)
	}
}
