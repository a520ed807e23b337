package pdf

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/bidi"
)

// A PDF has the glyphs of a line from left to right. This file undoes Unicode's
// bidirectional algorithm, to get the order in which Hebrew or Arabic was typed.

const opening, closing = "([{«‹", ")]}»›"

// class returns the direction of the first letter, or else the class of the first character.
func class(text string) bidi.Class {
	first := bidi.ON
	for i, r := range text {
		properties, _ := bidi.LookupRune(r)
		if c := properties.Class(); c == bidi.L || isRight(c) {
			return c
		} else if i == 0 {
			first = c
		}
	}
	return first
}

func isRight(c bidi.Class) bool  { return c == bidi.R || c == bidi.AL }
func isNumber(c bidi.Class) bool { return c == bidi.EN || c == bidi.AN }

// ligatureInOrder takes the characters of one glyph. PDFium reverses those of a right-to-left
// ligature, unless it has split a presentation form into them.
func ligatureInOrder(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == len(text) || !isRight(class(text)) {
		return text
	}
	runes := []rune(text)
	last := runes[len(runes)-1]
	if unicode.IsMark(last) && !unicode.IsMark(first) || first == 'ل' && strings.ContainsRune("اأإآ", last) || strings.HasSuffix(text, "لله") {
		return text
	}
	slices.Reverse(runes)
	return string(runes)
}

// typedOrder reorders the glyphs and spaces of a line.
func typedOrder(line []glyph, pageRunsLeft bool) []glyph {
	classes := make([]bidi.Class, len(line))
	for i, g := range line {
		classes[i] = class(g.text)
	}
	if !slices.ContainsFunc(classes, isRight) {
		return line
	}
	if runsLeft(line, classes, pageRunsLeft) {
		reverse(line, classes)
		return pairBrackets(line)
	}
	for start := 0; start < len(line); start++ {
		if !isRight(classes[start]) {
			continue
		}
		end := start
		for i := start; i < len(line) && classes[i] != bidi.L; i++ {
			if isRight(classes[i]) {
				end = i + 1
			}
		}
		start, end = withBracket(line, start, end)
		reverse(line[start:end], classes[start:end])
		start = end - 1
	}
	return pairBrackets(line)
}

// runsLeft guesses the direction of a line's paragraph.
func runsLeft(line []glyph, classes []bidi.Class, pageRunsLeft bool) bool {
	const stops = ".,:!?؟،"
	if left, right := strings.Contains(stops, line[0].text), strings.Contains(stops, line[len(line)-1].text); left != right {
		return left
	}
	letters := slices.DeleteFunc(slices.Clone(classes), func(c bidi.Class) bool { return c != bidi.L && !isRight(c) })
	startsRight, endsRight := isRight(letters[0]), isRight(letters[len(letters)-1])
	if startsRight == endsRight {
		return startsRight || pageRunsLeft && 2*len(slices.DeleteFunc(letters, isRight)) < len(letters)
	}
	return pageRunsLeft
}

// reverse turns a right-to-left stretch around, but for the numbers and the Latin phrases in it.
func reverse(line []glyph, classes []bidi.Class) {
	// After Arabic letters, digits do not hold on to signs such as "%" and "-".
	arabic := false
	for i, c := range slices.Backward(classes) {
		if c == bidi.L || isRight(c) {
			arabic = c == bidi.AL
		} else if c == bidi.EN && arabic && !followsLatin(classes[max(0, i-40):i]) {
			classes[i] = bidi.AN
		}
	}
	for start, done := 0, 0; start < len(line); start++ {
		end := start
		switch {
		case classes[start] == bidi.L:
			for i := start; i < len(line) && !isRight(classes[i]) && classes[i] != bidi.AN; i++ {
				if classes[i] == bidi.L || classes[i] == bidi.EN || classes[i] == bidi.ET && i == end {
					end = i + 1
				}
			}
			if first, last := withBracket(line, start, end); first >= done {
				start, end = first, last
			}
		case isNumber(classes[start]):
			for start > done && classes[start-1] == bidi.ET && classes[end] == bidi.EN {
				start--
			}
			end = numberEnd(classes, end)
		default:
			continue
		}
		turnAround(line[start:end])
		done, start = end, end-1
	}
	turnAround(line)
}

func turnAround(line []glyph) {
	slices.Reverse(line)
	for i, g := range line {
		if g.asShown {
			line[i].text = mirrored[g.text]
		}
	}
}

func followsLatin(before []bidi.Class) bool {
	for _, c := range slices.Backward(before) {
		if c == bidi.L || isRight(c) {
			return c == bidi.L
		}
	}
	return false
}

// numberEnd returns the end of a number with its separators and signs, and any letters that touch it.
func numberEnd(classes []bidi.Class, start int) int {
	european, end := classes[start] == bidi.EN, start
	for ; end < len(classes); end++ {
		c := classes[end]
		separates := (c == bidi.CS || c == bidi.ES && european) && end+1 < len(classes) && isNumber(classes[end+1])
		if !isNumber(c) && c != bidi.L && !separates && (c != bidi.ET || !european) {
			break
		}
	}
	return end
}

// withBracket widens a stretch to the bracket next to it, if it holds the other one.
func withBracket(line []glyph, start, end int) (int, int) {
	isBracket := func(i int) bool { return i >= 0 && i < len(line) && strings.ContainsAny(line[i].text, opening+closing) }
	inside := 0
	for i := start; i < end; i++ {
		if isBracket(i) {
			inside++
		}
	}
	switch {
	case inside%2 == 0:
	case isBracket(end):
		end++
	case isBracket(start - 1):
		start--
	}
	return start, end
}

// pairBrackets makes each bracket open or close by where it stands. Some files have a
// bracket's meaning and some its mirrored shape, and PDFium mirrors some again.
func pairBrackets(line []glyph) []glyph {
	text, opens, closes := []rune{' '}, []rune(opening), []rune(closing)
	for _, g := range line {
		text = append(text, []rune(g.text)...)
	}
	text = append(text, ' ')
	depth := 0
	for i, r := range text {
		kind := max(slices.Index(opens, r), slices.Index(closes, r))
		if kind < 0 {
			continue
		}
		freeBefore := text[i-1] == ' ' || slices.Contains(opens, text[i-1])
		freeAfter := strings.ContainsRune(" .,:;!?؟،؛", text[i+1])
		if freeBefore && !freeAfter || freeBefore == freeAfter && depth == 0 {
			text[i], depth = opens[kind], depth+1
		} else {
			text[i], depth = closes[kind], max(0, depth-1)
		}
	}
	text = text[1:]
	for i, g := range line {
		count := utf8.RuneCountInString(g.text)
		line[i].text, text = string(text[:count]), text[count:]
	}
	return line
}
