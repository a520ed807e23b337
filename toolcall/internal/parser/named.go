package parser

import "strings"

// named reads a call whose name stands before its arguments.
func (r *bodyReader) named() {
	r.begin()
	if r.name(); !r.broken {
		r.namedArguments()
	}
}

// name reads the name of a call, and what stands between it and the arguments.
func (r *bodyReader) name() {
	m := r.markup
	var name string
	if m.Attribute {
		name = r.tag().name
	} else {
		name = r.word()
		if m.CallID != "" && r.accept(m.CallID) {
			r.word()
		}
		// DeepSeek V3 has the type of the call before the separator.
		if r.accept(m.NameEnd...) && name == "function" && isNameByte(r.next()) {
			name = r.word()
		}
	}
	name = strings.TrimPrefix(name, m.NamePrefix)
	if i := strings.LastIndexByte(name, ':'); r.layout.Numbered && i >= 0 {
		name = name[:i]
	}
	switch {
	case r.broken:
	case name == "":
		r.expected("a tool's name")
	default:
		r.setName(name)
	}
}

func (r *bodyReader) namedArguments() {
	// The arguments are absent only if the call is seen to end, or the next to begin.
	ends := r.markup.Call.Close
	if len(ends) == 0 {
		ends = r.markup.Call.Open
	}
	if r.next(); r.markerAt(0, ends) != "" {
		return
	}
	defer r.unfence(r.fence())
	switch c := r.next(); {
	case c == '{' && r.layout.Wrapper != "":
		r.wrappedArguments()
	case c == '{' || c == 'n' || r.atString():
		r.arguments()
	default:
		r.expected("the arguments")
	}
}

// wrappedArguments reads arguments that may stand under a key such as "args".
func (r *bodyReader) wrappedArguments() {
	wrapped := false
	count := r.members(func(index int, key string) {
		switch {
		case index == 0 && holdsArguments(key) && !r.declared().Has(key) && r.at(0) != '[':
			wrapped = true
			r.arguments()
		case wrapped:
			r.fault("a key stands outside of its arguments")
			r.value(1)
		default:
			r.writeKey(index, key)
			r.value(1)
		}
	})
	if !wrapped {
		r.writeEnd(count)
	}
}
