// Package rank finds the documents that best match some words, by BM25 over weighted fields.
//
//	index := rank.New([][]rank.Field{{{Text: "listPets", Weight: 2}}})
//	best := index.Search("list all pets", 5)
package rank

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
)

// BM25's constants: how soon repeats stop counting, and how much a long field weakens a word.
const (
	saturation   = 4
	lengthEffect = 0.9
)

// A Field is a part of a document. All documents have their fields in one order.
type Field struct {
	Text   string
	Weight float64
}

// An Index is safe for concurrent use.
type Index struct {
	size     int
	postings map[string][]posting
}

type posting struct {
	document int
	weight   float64
}

// New indexes documents, which are known by their position.
func New(documents [][]Field) *Index {
	words := make([][][]string, len(documents))
	total, filled := map[int]float64{}, map[int]float64{}
	for d, fields := range documents {
		for f, field := range fields {
			found := Words(field.Text)
			if words[d] = append(words[d], found); found != nil {
				total[f], filled[f] = total[f]+float64(len(found)), filled[f]+1
			}
		}
	}
	x := &Index{size: len(documents), postings: map[string][]posting{}}
	for d, fields := range documents {
		weights := map[string]float64{}
		for f, found := range words[d] {
			for _, word := range slices.Compact(slices.Sorted(slices.Values(found))) {
				weights[word] += fields[f].Weight / (1 - lengthEffect + lengthEffect*float64(len(found))*filled[f]/total[f])
			}
		}
		for word, weight := range weights {
			x.postings[word] = append(x.postings[word], posting{d, weight / (weight + saturation)})
		}
	}
	return x
}

// Search returns at most limit documents, the best first.
func (x *Index) Search(query string, limit int) []int {
	scores := map[int]float64{}
	for _, word := range slices.Compact(slices.Sorted(slices.Values(Words(query)))) {
		postings := x.postings[word]
		rarity := math.Log(2 + (float64(x.size-len(postings))+0.5)/(float64(len(postings))+0.5))
		for _, p := range postings {
			scores[p.document] += rarity * p.weight
		}
	}
	found := slices.SortedFunc(maps.Keys(scores), func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	return found[:min(len(found), limit)]
}

// Words splits text at signs and at the humps of camelCase, and gives each word's
// stem. In scripts without spaces, each character is a word.
func Words(text string) (words []string) {
	runes := []rune(text)
	start := 0
	flush := func(end int) {
		switch word := strings.ToLower(string(runes[start:end])); word {
		case "", "a", "an", "the", "of", "for", "to", "in", "on", "by", "and", "or", "my", "with", "from", "is":
		default:
			words = append(words, stem(word))
		}
		start = end
	}
	for i, r := range runes {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			flush(i)
			start++
		case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			flush(i)
			flush(i + 1)
		case i > start && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])):
			flush(i)
		}
	}
	flush(len(runes))
	return words
}

// stem makes the forms of an English word equal: create, creates, created, creating.
func stem(word string) string {
	if !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us") {
		word = cut(word, "s")
	}
	if shorter := cut(word, "ing"); shorter != word {
		word = shorter
	} else {
		word = cut(word, "ed")
	}
	if word = cut(word, "e"); len(word) > 3 && strings.HasSuffix(word, "y") {
		return word[:len(word)-1] + "i"
	}
	return word
}

func cut(word, suffix string) string {
	if shorter, ok := strings.CutSuffix(word, suffix); ok && len(shorter) >= 3 {
		return shorter
	}
	return word
}
