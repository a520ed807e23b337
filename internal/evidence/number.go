package evidence

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// maxReading is the largest number that may be read from words that the rules do not know.
const maxReading = 999

var (
	cardinals = numbered(`zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
		seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety`)
	ordinals = numbered(`zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
		fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth`)
	scales         = map[string]int{"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6}
	multiples      = map[string]float64{"k": 1e3, "grand": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "billion": 1e9, "hundred": 100, "dozen": 12, "万": 1e4}
	repeats        = map[string]int{"double": 2, "triple": 3}
	ordinalEndings = set("st nd rd th er")
	spokenMarks    = map[string]rune{"dot": '.', "point": '.', "dash": '-', "hyphen": '-', "underscore": '_', "slash": '/', "minus": minus, "negative": minus}

	meaningOne  = set("a an me myself alone only just single solo once")
	meaningMore = set("couple pair both twice twins week weekend fortnight")
	joining     = set("and with plus")
	speakers    = set("me my myself us our")
)

// numbered counts in ones up to twenty, and then in tens.
func numbered(words string) map[string]int {
	values := map[string]int{}
	for i, word := range strings.Fields(words) {
		values[word] = max(i, (i-18)*10)
	}
	return values
}

// spoken returns words with English numbers as digits, and "dot" and "dash" as marks.
func spoken(words []word) []word {
	out := make([]word, 0, len(words))
	for i := 0; i < len(words); {
		w := words[i]
		if mark, ok := spokenMarks[w.text]; ok && i+1 < len(words) {
			i++
			w = words[i]
			w.gap = mark
		}
		last, next := at(out, len(out)-1), at(words, i+1)
		digit, isDigit := cardinals[next.text]
		value, length, ordinal := numberAt(words[i:])
		switch {
		case w.digits && next.gap == glued && ordinalEndings[next.text]:
			w.ordinal, length = true, 2
		case repeats[w.text] > 0 && (isDigit || next.text == "oh"):
			w.text, w.digits, length = strings.Repeat(strconv.Itoa(digit), repeats[w.text]), true, 2
		case (w.text == "oh" || w.text == "o") && isDigit, w.text == "oh" && last.digits:
			w.text, w.digits = "0", true
		case length > 0 && (scales[w.text] == 0 || !last.digits):
			w.text, w.digits, w.ordinal = strconv.Itoa(value), true, ordinal
		default:
			length = 1
		}
		out, i = append(out, w), i+max(length, 1)
	}
	return out
}

// numberAt reads the English number that words start with. Its length is 0 if there is none.
func numberAt(words []word) (value, length int, ordinal bool) {
	group, room, limit := 0, 100, math.MaxInt // room is what the next word must be less than, and limit the next scale
	for i, w := range words {
		n, small := cardinals[w.text]
		if nth, ok := ordinals[w.text]; ok {
			n, small, ordinal = nth, true, nth < room
		}
		switch scale := scales[w.text]; {
		case i > 0 && w.gap == newClause:
			return value + group, length, false
		case small && n < room && (n > 0 || i == 0):
			if group, room = group+n, 0; n >= 20 && !ordinal {
				room = 10
			}
		case scale > 0 && scale <= 100 && group < 100 && (i == 0 || group > 0):
			group, room = max(group, 1)*scale, 100
		case scale > 100 && scale < limit:
			value, group, room, limit = value+max(group, 1)*scale, 0, 100, scale
		case w.text == "and" && room == 100 && i > 0 && i == length:
			continue
		default:
			return value + group, length, false
		}
		if length = i + 1; ordinal {
			break
		}
	}
	return value + group, length, ordinal
}

// quantities returns the amounts in spoken words, read in each country's way. The parts
// of a date, a time or an identifier are none.
func quantities(words []word) (all []float64) {
	add := func(text string, factor float64) {
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			all = append(all, n*factor)
		}
	}
	for i := 0; i < len(words); i++ {
		first := words[i]
		if !first.digits {
			continue
		}
		text, glue := first.text, first.gap == glued && len(at(words, i-1).text) < 3
		for next := at(words, i+1); next.digits && strings.ContainsRune(".,'-/:", next.gap); next = at(words, i+1) {
			if len(text) < 40 {
				text += string(next.gap) + next.text
			}
			i++
		}
		if glue || first.ordinal || len(first.text) > 2 && first.text[0] == '0' {
			continue
		}
		factors := []float64{1}
		if factor := multiples[at(words, i+1).text]; factor > 0 {
			factors = append(factors, factor)
		}
		if first.gap == minus {
			factors = append(factors, -1)
		}
		for _, factor := range factors {
			for _, marks := range [][2]string{{",", "."}, {".", ","}} {
				whole, fraction, _ := strings.Cut(strings.ReplaceAll(text, "'", ""), marks[1])
				if i := strings.LastIndex(whole, marks[0]); i < 0 || len(whole)-i == 4 {
					add(strings.ReplaceAll(whole, marks[0], "")+"."+fraction, factor)
				}
			}
		}
		if at(words, i+1).text == "and" && at(words, i+3).text == "half" {
			add(text+".5", 1)
		}
	}
	return all
}

// numbersIn returns every run of digits in spoken words.
func numbersIn(words []word) (all []int) {
	for _, w := range words {
		if w.digits {
			all = append(all, w.number())
		}
	}
	return all
}

// number is -1 for a word that is none.
func (w word) number() int {
	if !w.digits || len(w.text) > 9 {
		return -1
	}
	n, _ := strconv.Atoi(w.text)
	return n
}

func (k *checker) supportsNumber(text string, f field) bool {
	n, _ := strconv.ParseFloat(text, 64)
	exact := math.Abs(n) < 1e15 // longer identifiers differ in digits that a float lacks
	regrouped := !strings.ContainsAny(text, ".-eE") && (len(text) > 3 || len(text) > 2 && f.identifies())
	states := func(p *passage) bool {
		return regrouped && p.count(split(text)) > 0 ||
			exact && slices.ContainsFunc(quantities(withoutOthers(p.spoken(), f)), func(q float64) bool { return math.Abs(q-n) <= math.Abs(n)*1e-15 })
	}
	switch {
	case k.said(states):
		return true
	case n < 0 || n > maxReading || f.identifies():
		return false
	case k.agreed(states), n == 0 && k.said(func(p *passage) bool { return p.answers(false, f) }):
		return true
	case k.quote == nil:
		return false
	}
	words := k.quote.spoken()
	numbers, sum := numbersIn(words), 0.0
	for _, q := range numbers {
		sum += float64(q)
	}
	accompanied := has(words, joining) && has(words, speakers)
	switch {
	case len(numbers) > 0: // "the 2nd floor", "2 adults and 1 child", "me and 2 friends"
		return slices.ContainsFunc(words, func(w word) bool { return w.ordinal && float64(w.number()) == n }) ||
			len(numbers) > 1 && n == sum && has(words, joining) || accompanied && (n == sum+1 || n == sum+2)
	case !k.quote.english:
		return k.quote.tells(f)
	case n == 0:
		return isNegative(words)
	case n <= 1:
		return has(words, meaningOne) || n == 0.5 && k.quote.count(split("half")) > 0
	}
	return n <= 14 && (accompanied || has(words, meaningMore))
}

// withoutOthers blanks the numbers that count another field, as "3 stars" does for rooms.
func withoutOthers(words []word, f field) []word {
	own, others := f.topic(), []word{{text: "way"}} // "one way"
	for name := range f.root.Get("properties").All() {
		others = append(others, field{name: name}.topic()...)
	}
	words = slices.Clone(words)
	for i, w := range words {
		next := at(words, i+1)
		if w.digits && (next.gap == space || next.gap == '-') && slices.ContainsFunc(others, next.inflects) && !slices.ContainsFunc(own, next.resembles) &&
			!slices.ContainsFunc(split(f.get("description").Text), next.inflects) {
			words[i] = word{gap: w.gap}
		}
	}
	return words
}
