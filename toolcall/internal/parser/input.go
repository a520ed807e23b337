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
	// wait returns when more text has come, or the reply has ended.
	wait  func()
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
func (in *input) has(i int) bool {
	for i >= len(in.rest) {
		if in.wait(); in.ended {
			return false
		}
	}
	return true
}

// at returns the byte at offset i, or 0 after the end.
func (in *input) at(i int) byte {
	if !in.has(i) {
		return 0
	}
	return in.rest[i]
}

// markerAt returns the marker at offset i, if any.
func (in *input) markerAt(i int, lists ...[]string) string {
	for _, markers := range lists {
		marker, undecided := match(in.rest[i:], markers, in.ended)
		for undecided {
			in.wait()
			marker, undecided = match(in.rest[i:], markers, in.ended)
		}
		if marker != "" {
			return marker
		}
	}
	return ""
}

// endsWithin reports whether the reply ends at offset i, or inside a marker that starts there.
func (in *input) endsWithin(i int, markers []string) bool {
	return !in.has(i) || in.markerAt(i, markers) == "" && in.ended &&
		slices.ContainsFunc(markers, func(marker string) bool { return strings.HasPrefix(marker, in.rest[i:]) })
}

// past returns the offset after the run of bytes at offset i, of at most limit.
func (in *input) past(i, limit int, belongs func(byte) bool) int {
	for limit += i; i < limit && in.has(i) && belongs(in.rest[i]); {
		i++
	}
	return i
}

// gap returns the offset after the white space at offset i.
func (in *input) gap(i int) int { return in.past(i, maxGap, isSpace) }

// accept takes one of markers, and the white space before it, if they come next.
func (in *input) accept(markers ...string) bool {
	if len(markers) == 0 {
		return false
	}
	gap := in.gap(0)
	marker := in.markerAt(gap, markers)
	if marker != "" {
		in.take(gap + len(marker))
	}
	return marker != ""
}

// next takes white space and returns the byte after it.
func (in *input) next() byte {
	for isSpace(in.at(0)) {
		in.take(1)
	}
	return in.at(0)
}

// acceptByte takes white space, and then c if it comes next.
func (in *input) acceptByte(c byte) bool {
	if in.next() != c {
		return false
	}
	in.take(1)
	return true
}

// while hands on the run of bytes that comes next, in pieces.
func (in *input) while(belongs func(byte) bool, use func(string)) {
	for in.has(0) {
		n := 0
		for n < len(in.rest) && belongs(in.rest[n]) {
			n++
		}
		if use(in.take(n)); in.rest != "" {
			return
		}
	}
}

// until hands on the text before the next marker, in pieces, and returns the
// marker without taking it. At the end of the reply it returns "".
func (in *input) until(set *markerSet, use func(string)) string {
	for {
		at, marker := set.find(in.rest, in.ended)
		if use(in.take(at)); marker != "" || in.ended {
			return marker
		}
		in.wait()
	}
}

// gather returns all that read hands on.
func gather(read func(use func(string))) string {
	var text strings.Builder
	read(func(piece string) { text.WriteString(piece) })
	return text.String()
}

func discard(string) {}

// word reads a name or a key that has no quotes. At the end of the reply it may
// not be whole, so it is empty.
func (in *input) word() string {
	in.next()
	word := in.take(in.past(0, maxName+1, isNameByte))
	if !in.has(0) {
		return ""
	}
	return word
}
