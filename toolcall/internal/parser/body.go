package parser

import "github.com/troupe/troupe/internal/callsyntax"

// A bodyReader reads the name and the arguments of a call, in each family of formats.
type bodyReader struct{ valueReader }

// body reads what stands between the markers of a call.
func (r *bodyReader) body() {
	switch family := r.markup.Family; {
	case r.config.Read != nil:
		r.custom()
	case family == callsyntax.Expressions:
		r.expressions()
	case family == callsyntax.Tagged:
		r.tagged()
	case family == callsyntax.Named, family == callsyntax.ObjectsOrNamed && isNameByte(r.next()):
		r.named()
	default:
		r.objects()
	}
}

const codeFence = "```"

// fence takes the start of a code fence, and reports whether there was one.
func (r *bodyReader) fence() bool {
	if r.next() != '`' || !r.accept(codeFence) {
		return false
	}
	// In ```f(a=1)``` the word is no language.
	if n := r.past(0, maxName, isWordByte); r.at(n) != '(' {
		r.take(n)
	}
	return true
}

func (r *bodyReader) unfence(fenced bool) {
	if !fenced || r.broken {
		return
	}
	if gap := r.gap(0); r.endsWithin(gap, []string{codeFence}) {
		r.take(len(r.rest))
	} else {
		r.accept(codeFence)
	}
}
