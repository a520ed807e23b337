package evidence

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A word is a run of letters or of digits, in lower case and without accents. In a
// script that has no spaces, it is one character.
type word struct {
	text string
	// gap is the one mark that stands before the word, or a constant below.
	gap                       rune
	capital, digits, unspaced bool
	// ordinal is set in spoken words, such as the 3 of "third" and "3rd".
	ordinal bool
	// spelled is set for digits that were words, and plus for a word after a plus sign.
	spelled, plus bool
}

const (
	glued     = 0
	space     = ' '
	newClause = '\n'
	minus     = '−'
)

var (
	fillers = set(`a an the and or of to in on at for from by with is are am was be it its this that i m s my me we our you your
		has have had do does can could would will d ll want need like please hello hi hey thanks thank there so well um hm
		hola bonjour hallo ciao ola merci gracias danke ich bin heisse soy llamo 我 叫 你 您`)
	englishWords = set("the my and you your it with what which when how would hello hi hey please thanks want need have yes")
	// asRead also drops the zero that a phone number lacks when it is dialled from abroad.
	asRead = strings.NewReplacer("@", " at ", "(0)", " ")
	// unaccented has the letters that Unicode does not take apart.
	unaccented = strings.NewReplacer("ß", "ss", "ø", "o", "ł", "l", "đ", "d", "ı", "i", "æ", "ae", "œ", "oe", "ς", "σ")
)

func set(words string) map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		all[word] = true
	}
	return all
}

func has(words []word, among map[string]bool) bool {
	return slices.ContainsFunc(words, func(w word) bool { return among[w.text] })
}

// at returns an empty word beyond either end.
func at(words []word, i int) word {
	if i < 0 || i >= len(words) {
		return word{gap: newClause}
	}
	return words[i]
}

func joined(words []word) string {
	var text strings.Builder
	for _, w := range words {
		text.WriteString(w.text)
	}
	return text.String()
}

func split(text string) []word {
	words := []word{}
	var letters []byte
	var current word
	marks := []rune{newClause}
	flush := func() {
		if len(letters) > 0 {
			if current.text = string(letters); utf8.RuneCount(letters) < len(letters) {
				current.text = unaccented.Replace(current.text)
			}
			words, letters = append(words, current), letters[:0]
		}
	}
	for _, r := range norm.NFKD.String(asRead.Replace(text)) {
		digit := unicode.IsDigit(r)
		switch {
		case unicode.Is(unicode.Cf, r), unicode.IsMark(r) && (r < 0x900 || r >= 0xFE00): // accents, and what has no width
		case unicode.IsMark(r) && len(letters) > 0:
			letters = utf8.AppendRune(letters, r)
		case !digit && !unicode.IsLetter(r):
			flush()
			marks = append(marks, r)
		default:
			unspaced := !digit && r >= 0xE00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
			if len(letters) == 0 || digit != current.digits || unspaced || current.unspaced {
				flush()
				gap := gapOf(marks)
				if gap == glued && (unspaced || current.unspaced) {
					gap = '_'
				}
				current, marks = word{gap: gap, capital: unicode.IsUpper(r), digits: digit, unspaced: unspaced, plus: slices.Contains(marks, '+')}, marks[:0]
			}
			if digit {
				r = asciiDigit(r)
			}
			letters = utf8.AppendRune(letters, unicode.ToLower(r))
		}
	}
	flush()
	return words
}

func gapOf(marks []rune) rune {
	switch n := len(marks); {
	case n == 0:
		return glued
	case marks[n-1] == '’' && n == 1:
		return '\''
	case marks[n-1] == '-' && n > 1:
		return minus
	case n == 1:
		return marks[0]
	case strings.ContainsAny(string(marks), ",.;!?\n。"):
		return newClause
	}
	return space
}

// asciiDigit relies on Unicode keeping each script's digits in order, from zero.
func asciiDigit(r rune) rune {
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}

// inflects reports whether two words differ at most by an English ending.
func (w word) inflects(other word) bool { return stem(w.text) == stem(other.text) }

func stem(text string) string {
	for _, ending := range []string{"s", "ing", "ed", "e"} {
		if rest, ok := strings.CutSuffix(text, ending); ok && len(rest) >= 3 {
			text = rest
		}
	}
	return text
}

// resembles reports whether two words start alike, as "smoker" and "smoking" do.
func (w word) resembles(other word) bool {
	a, b := stem(w.text), stem(other.text)
	n := min(len(a), len(b), 5)
	return a == b || n >= 4 && !w.digits && a[:n] == b[:n]
}

// clauses splits words at punctuation and at "but".
func clauses(words []word) (all [][]word) {
	start := 0
	for i := 1; i <= len(words); i++ {
		if w := at(words, i); w.gap == newClause || w.gap == ',' || w.text == "but" || w.text == "and" {
			all, start = append(all, words[start:i]), i
		}
	}
	return all
}
