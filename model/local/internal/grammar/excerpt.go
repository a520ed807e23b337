package grammar

import (
	"regexp"
	"slices"

	"github.com/troupe/troupe/internal/jsonx"
)

// maxExcerptWords bounds the text of an excerpt. llama.cpp follows each place at which one could start.
const maxExcerptWords = 500

// excerptWord takes each character of a script without spaces for a word.
var excerptWord = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]|[#+$€£]?(?:[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}]|[\p{N}\p{M}])+(?:[:'’][\p{Latin}\p{N}]+)*[%+#]*`)

// excerpt matches a JSON string that is a run of whole words from a text.
func (v *values) excerpt(text string) string {
	words := excerptWord.FindAllStringIndex(text, maxExcerptWords+1)
	if len(words) == 0 || len(words) > maxExcerptWords || v.notation != (notation{}) {
		return v.string()
	}
	escaped := func(piece string) string {
		quoted := jsonx.NewString(piece).String()
		return literal(quoted[1 : len(quoted)-1])
	}
	var starts []string
	for i, word := range slices.Backward(words) {
		rest := nothing
		if len(starts) > 0 {
			rest = v.optional(escaped(text[word[1]:words[i+1][0]]), starts[len(starts)-1])
		}
		starts = append(starts, v.rule(seq(escaped(text[word[0]:word[1]]), rest)))
	}
	return seq(literal(`"`), v.rule(starts...), literal(`"`))
}
