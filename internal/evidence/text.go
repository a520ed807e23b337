package evidence

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	// connectors may be added between the user's words.
	connectors   = set("a an the and of to in on at for from with der die das und el la de y")
	placeholders = set("unknown none missing lost null")

	email  = regexp.MustCompile(`^\S+@\S+$`)
	scheme = regexp.MustCompile(`^https?://(www\.)?`)
)

func (k *checker) supportsText(text string, f field) bool {
	words := split(scheme.ReplaceAllString(text, ""))
	states := func(p *passage) bool {
		return p.writes(words) || len(words) == 0 && strings.Contains(p.text, text)
	}
	isNumeral := !strings.ContainsFunc(text, unicode.IsLetter)
	switch {
	case email.MatchString(text):
		return k.said(func(p *passage) bool { return p.writesEmail(words) })
	case f.isCode() && !strings.ContainsFunc(text, unicode.IsDigit) && (NamesOnly(text, f.name) || len(words) == 1 && placeholders[words[0].text]):
		return false
	case k.said(states), !f.isCode() && k.supportsAmount(text):
		return true
	case len(words) == 0, strings.Contains(text, "@"), strings.Contains(text, "://"):
		return false
	case f.isCode(), isNumeral && f.identifies():
		return k.isTypedInTwo(words)
	case len(words) == 1 && negations[words[0].text] && !f.identifies():
		return k.supportsAnswer(false, f)
	}
	terms := slices.DeleteFunc(termsOf(spoken(words)), func(term []word) bool { return connectors[joined(term)] && !term[0].capital })
	lacking := k.untyped(terms, !f.identifies())
	switch {
	case len(terms) > 0 && len(lacking) == 0:
		return true
	case len(terms) == 0 || f.identifies():
		return false
	case !slices.ContainsFunc(words[1:], isSpecific) && !words[0].digits && k.agreed(states):
		return true
	}
	return k.rewords(words, len(terms), lacking)
}

// termsOf keeps together the words that make one number, identifier or unspaced phrase.
func termsOf(words []word) (terms [][]word) {
	start := 0
	for i := 1; i <= len(words); i++ {
		last, w := words[i-1], at(words, i)
		together := w.gap == glued || w.gap == '\'' || w.unspaced && last.unspaced && w.gap == '_' ||
			w.gap != newClause && w.digits && last.digits || w.gap == '-' && (w.digits || last.digits && len(w.text) < 3)
		if !together {
			terms, start = append(terms, words[start:i]), i
		}
	}
	return terms
}

// untyped returns the terms that the user has not typed, or not as often. Files and
// results are left out, because a long one has the parts of almost any name.
func (k *checker) untyped(terms [][]word, inflected bool) (lacking [][]word) {
	key := func(w word) string {
		if inflected {
			return stem(w.text)
		}
		return w.text
	}
	messages := slices.DeleteFunc(slices.Clone(k.passages), func(p *passage) bool { return p.kind != typed })
	known, used := map[string]bool{}, map[string]int{}
	for _, p := range messages {
		for i, w := range p.words() {
			if !w.digits && startsWord(p.words(), i) && endsWord(p.words(), i+1) {
				known[key(w)] = true
			}
		}
	}
	const maxSearched = 50 // so that a long invention does not cost a search for each word
	for _, term := range terms {
		if len(term) == 1 && known[key(term[0])] {
			continue
		}
		found := 0
		for i := 0; i < len(messages) && len(lacking) < maxSearched; i++ {
			if messages[i].writes(term) {
				found += messages[i].count(term)
			}
		}
		if used[joined(term)]++; found < used[joined(term)] && (len(lacking) >= maxSearched || !k.isTypedInTwo(term)) {
			lacking = append(lacking, term)
		}
	}
	return lacking
}

func isSpecific(w word) bool { return w.capital && w.text != "i" && w.gap != newClause || w.digits }

// rewords reports whether a value says in other words what its quote says. Its numbers and
// names must be the user's, apart from initials that are written out and slips of spelling.
// In a sentence, up to half of the other words may be new, or a third if there is no quote.
func (k *checker) rewords(words []word, terms int, lacking [][]word) bool {
	var quoted []word
	expanded, share := k.expansions(words), 3
	if k.quote != nil {
		quoted, share = k.quote.spoken(), 2
	}
	isSentence := terms > share && (!at(words, 1).capital || connectors[words[0].text])
	added := 0
	for _, term := range lacking {
		w := term[0]
		isName := w.capital && (isSpecific(w) || !isSentence)
		switch {
		case slices.ContainsFunc(term, func(w word) bool { return w.digits }):
			if len(term) > 1 || !slices.Contains(numbersIn(quoted), w.number()) || w.number() < 0 {
				return false
			}
		case expanded[w.text], len(term) == 1 && slices.ContainsFunc(quoted, w.corrects):
		case isName:
			return false
		case !slices.ContainsFunc(quoted, w.resembles) && (!isSentence || !fillers[w.text]):
			added++
		}
	}
	return added == 0 || isSentence && added*share <= terms
}

// expansions returns the words whose initials are an abbreviation such as "SF", in the quote or else in the last message.
func (k *checker) expansions(words []word) map[string]bool {
	var initials []byte
	for _, w := range words {
		initials = append(initials, w.text[0])
	}
	expanded, text := map[string]bool{}, ""
	for _, p := range k.passages {
		if p.kind == typed {
			text = p.text
		}
	}
	if k.quote != nil {
		text = k.quote.text
	}
	for abbreviation := range strings.FieldsFuncSeq(strings.ReplaceAll(text, ".", ""), func(r rune) bool { return !unicode.IsLetter(r) }) {
		lower := strings.ToLower(abbreviation)
		if len(lower) == len(words)+1 && abbreviation == strings.ToUpper(lower) { // "NYC" for New York
			lower, abbreviation = lower[:len(words)], abbreviation[:min(len(words), len(abbreviation))]
		}
		i := strings.Index(string(initials), lower)
		if i < 0 || len(lower) < 2 || fillers[lower] || yeses[lower] || abbreviation != strings.ToUpper(lower) && (k.quote == nil || len(lower) != len(words)) {
			continue
		}
		for _, w := range words[i : i+len(lower)] {
			expanded[w.text] = true
		}
	}
	return expanded
}

// corrects reports whether a long word is another with a slip of spelling mended.
func (w word) corrects(typed word) bool {
	a, b := w.text, typed.text
	if len(a) < 6 || len(b) < 6 || a[0] != b[0] || typed.digits {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && b == a[1:]+a[:1]
}
