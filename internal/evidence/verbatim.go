package evidence

import (
	"slices"
	"strings"
)

// writes reports whether a passage has a value's words, with no number cut short or made of two.
func (p *passage) writes(value []word) bool {
	return p.hasWhere(value, func(words []word, start, end int, value []word) bool {
		return !isCut(words, start, end) && !joinsNumbers(words[start:end], value)
	})
}

// writesEmail reports whether a passage has the whole of an address, with the same marks.
func (p *passage) writesEmail(value []word) bool {
	isMark := func(w word) bool { return strings.ContainsRune(".-_+", w.gap) }
	spelling := func(words []word) string {
		text := words[0].text
		for _, w := range words[1:] {
			if isMark(w) {
				text += string(w.gap)
			}
			text += w.text
		}
		return text
	}
	return p.hasWhere(value, func(words []word, start, end int, value []word) bool {
		before, after := at(words, start-1), at(words, end)
		return spelling(words[start:end]) == spelling(value) && (!isMark(words[start]) || before.unspaced) && (!isMark(after) || after.unspaced)
	})
}

func (p *passage) hasWhere(value []word, fits func(words []word, start, end int, value []word) bool) bool {
	in := func(words, value []word) bool {
		for start, end := range places(words, joined(value)) {
			if fits(words, start, end, value) {
				return true
			}
		}
		return false
	}
	return in(p.words(), value) || in(p.spoken(), spoken(value))
}

// isCut reports whether words[start:end] begins or ends inside a number. It may leave out a country code.
func isCut(words []word, start, end int) bool {
	const shortestPhone = 7
	isShort := len(joined(words[start:end])) < shortestPhone
	isSpaced := slices.ContainsFunc(words[start+1:end], func(w word) bool { return w.digits && w.gap == space }) && words[start].digits && words[end-1].digits
	continues := func(a, b word) bool {
		shorter, longer := min(len(a.text), len(b.text)), max(len(a.text), len(b.text))
		switch {
		case !a.digits || !b.digits:
			return false
		case b.gap == '-': // but not a range of days, or the extension of a ZIP code
			return (longer > 2 || len(numbersIn(words[start:end])) > 1) && (len(a.text) != 5 || len(b.text) != 4 || end-start > 1 || b == words[start])
		case b.gap == ',':
			return isShort && longer <= 3
		}
		return b.gap == '.' || b.gap == space && (isShort || isSpaced) && shorter >= 3 && longer <= 4
	}
	before := at(words, start-1)
	return continues(before, words[start]) && (isShort || !before.plus && before.text != "1") || continues(words[end-1], at(words, end))
}

// joinsNumbers reports whether a value runs together what was an amount, a time or a list, as 1234 does for "12.34".
func joinsNumbers(source, value []word) bool {
	breaks, offset := map[int]bool{}, 0
	for _, w := range value {
		breaks[offset] = true
		offset += len(w.text)
	}
	offset = 0
	for i, w := range source {
		isDecimal := w.gap == '.' && len(source) == 2 && len(w.text) <= 2
		if w.digits && at(source, i-1).digits && !w.spelled && !breaks[offset] && (isDecimal || strings.ContainsRune(",:\n", w.gap)) {
			return true
		}
		offset += len(w.text)
	}
	return false
}

var prefixes = set("area country prefix rest remaining vorwahl prefijo indicatif 区")

// isTypedInTwo finds a number that came in two messages, as after "And the area code?", or
// a phrase in two pieces, in a script without spaces.
func (k *checker) isTypedInTwo(term []word) bool {
	const least, longest = 2, 40
	letters := strings.Split(joined(term), "")

	if !term[0].digits && !term[0].unspaced || len(letters) > longest {
		return false
	}
	typedIn := func(piece []string) *passage {
		words := split(strings.Join(piece, ""))
		for _, p := range slices.Backward(k.passages) {
			if p.kind == typed && p.writes(words) {
				return p
			}
		}
		return nil
	}
	completes := func(p *passage) bool {
		return has(p.words(), prefixes) || p.question != nil && has(p.question.words(), prefixes)
	}
	for cut := least; cut <= len(letters)-least; cut++ {
		first := typedIn(letters[:cut])
		if first == nil && term[0].unspaced {
			break
		} else if first == nil {
			continue
		}
		if second := typedIn(letters[cut:]); second != nil && (term[0].unspaced || first != second && (completes(first) || completes(second))) {
			return true
		}
	}
	return false
}
