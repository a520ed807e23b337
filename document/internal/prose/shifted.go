package prose

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ordinals are raised after a number, as in 1st, and read best without a mark.
var ordinals = strings.Fields("st nd rd th e er re ère ème o a º ª")

// IsOrdinal reports whether text is the ending of an ordinal number.
func IsOrdinal(text string) bool {
	return slices.Contains(ordinals, strings.ToLower(strings.TrimSpace(text)))
}

// Shifted writes text that is above the line if offset is positive, and below it if that is negative.
// It adds a mark where the text would be misread, so that neither 10² nor 10₂ reads as 102.
func (w *Writer) Shifted(text string, offset int) {
	if offset == 0 || strings.TrimSpace(text) == "" {
		w.Write(text)
		return
	}
	first, _ := utf8.DecodeRuneInString(text)
	isNumber := unicode.IsDigit(first) || first == '-' || first == '−'
	goesOn := w.shiftedTo > 0 && w.shiftedTo == len(w.text) && w.raised == (offset > 0)
	joins := w.EndsWithDigit() && (isNumber || unicode.IsLetter(first) || strings.ContainsRune("+.,", first))
	switch w.shiftedTo = 0; {
	case goesOn:
	case offset > 0 && (isNumber || joins && !IsOrdinal(text)):
		w.Write("^")
	case offset < 0 && joins:
		w.Write("_")
	}
	w.Write(text)
	w.shiftedTo, w.raised = len(w.text), offset > 0
}

// EndsWithDigit reports whether a digit that came next would change a number.
func (w *Writer) EndsWithDigit() bool {
	last, _ := utf8.DecodeLastRune(w.text)
	return unicode.IsDigit(last)
}

// StartsWithDigit reports whether text does.
func StartsWithDigit(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsDigit(first)
}
