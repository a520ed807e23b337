package parser

import (
	"slices"
	"strings"
)

// input is the text that has come and is not yet read. The methods below wait
// for as much of it as they need.
type input struct {
	rest  string
	ended bool
	taken int
	// tape records what is taken while taping is set.
	tape   []byte
	taping bool
}

func (in *input) take(n int) (text string) {
	text, in.rest, in.taken = in.rest[:n], in.rest[n:], in.taken+n
	if in.taping {
		in.tape = append(in.tape, text...)
	}
	return text
}

// has reports whether the reply has a byte at offset i.
func (p *Parser) has(i int) bool {
	for i >= len(p.rest) {
		if !p.more() {
			return false
		}
	}
	return true
}

// at returns the byte at offset i, or 0 after the end.
func (p *Parser) at(i int) byte {
	if !p.has(i) {
		return 0
	}
	return p.rest[i]
}

// markerAt returns the marker at offset i, if any.
func (p *Parser) markerAt(i int, lists ...[]string) string {
	for _, markers := range lists {
		marker, undecided := match(p.rest[i:], markers, p.ended)
		for undecided {
			p.more()
			marker, undecided = match(p.rest[i:], markers, p.ended)
		}
		if marker != "" {
			return marker
		}
	}
	return ""
}

// endsWithin reports whether the reply ends at offset i, or inside a marker that starts there.
func (p *Parser) endsWithin(i int, markers []string) bool {
	return !p.has(i) || p.markerAt(i, markers) == "" && p.ended &&
		slices.ContainsFunc(markers, func(marker string) bool { return strings.HasPrefix(marker, p.rest[i:]) })
}

// past returns the offset after the run of bytes at offset i, of at most limit.
func (p *Parser) past(i, limit int, in func(byte) bool) int {
	for limit += i; i < limit && p.has(i) && in(p.rest[i]); {
		i++
	}
	return i
}

// gap returns the offset after the white space at offset i.
func (p *Parser) gap(i int) int { return p.past(i, maxGap, isSpace) }

// accept takes one of markers, and the white space before it, if they come next.
func (p *Parser) accept(markers ...string) bool {
	if len(markers) == 0 {
		return false
	}
	gap := p.gap(0)
	marker := p.markerAt(gap, markers)
	if marker != "" {
		p.take(gap + len(marker))
	}
	return marker != ""
}

// next takes white space and returns the byte after it.
func (p *Parser) next() byte {
	for isSpace(p.at(0)) {
		p.take(1)
	}
	return p.at(0)
}

// acceptByte takes white space, and then c if it comes next.
func (p *Parser) acceptByte(c byte) bool {
	if p.next() != c {
		return false
	}
	p.take(1)
	return true
}

// while hands on the run of bytes that comes next, in pieces.
func (p *Parser) while(in func(byte) bool, use func(string)) {
	for p.has(0) {
		n := 0
		for n < len(p.rest) && in(p.rest[n]) {
			n++
		}
		if use(p.take(n)); p.rest != "" {
			return
		}
	}
}

// until hands on the text before the next marker, in pieces, and returns the
// marker without taking it. At the end of the reply it returns "".
func (p *Parser) until(set *markerSet, use func(string)) string {
	for {
		at, marker := set.find(p.rest, p.ended)
		if use(p.take(at)); marker != "" || p.ended {
			return marker
		}
		p.more()
	}
}

// pass is until for text that is only emitted.
func (p *Parser) pass(kind Kind, set *markerSet) string {
	p.watched, p.passing = set, kind
	marker := p.until(set, func(text string) { p.emit(kind, text) })
	p.watched = nil
	return marker
}

// gather returns all that read hands on.
func gather(read func(use func(string))) string {
	var text strings.Builder
	read(func(piece string) { text.WriteString(piece) })
	return text.String()
}

func discard(string) {}
