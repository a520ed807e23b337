package evidence

import (
	"math"
	"regexp"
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

	meaningOne   = set("a an me myself alone only just single solo once ein eine einen allein un una une sola seul")
	meaningMore  = map[string]float64{"couple": 2, "pair": 2, "both": 2, "twice": 2, "twins": 2, "weekend": 2, "week": 7, "weeks": 7, "fortnight": 14}
	smallerUnits = map[string]float64{"hour": 60, "week": 7, "year": 12}
	calendar     = set("am pm uhr 月 日 号 点")
	timeFields   = set("day date hour time month")
	joining      = set("and with plus und mit y con et avec 和")
	speakers     = set("me my myself us our ich meine mein yo mi moi 我")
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
	words = translated(words)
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
		w.spelled = w.spelled || w.digits && !words[i].digits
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
		before := at(words, i-1)
		text, glue := first.text, first.gap == glued && len(before.text) < 3 && before.text != "x" || first.gap == '-' && before.capital && len(before.text) < 4
		for next := at(words, i+1); next.digits && strings.ContainsRune(".,'-/:", next.gap); next = at(words, i+1) {
			if len(text) < 40 {
				text += string(next.gap) + next.text
			}
			i++
		}
		if glue || first.ordinal || len(first.text) > 3 && first.text[0] == '0' {
			continue
		}
		factors := []float64{1}
		if factor := multiples[at(words, i+1).text]; factor > 0 {
			factors = append(factors, factor)
		}
		if before.text == "a" && at(words, i-2).text == "half" {
			factors = []float64{0.5}
		}
		if first.gap == minus {
			factors = append(factors, -1)
		}
		for _, factor := range factors {
			if low, high, _ := strings.Cut(text, "-"); len(low) == len(high) && low < high && (len(low) < 3 || strings.HasSuffix(low, "0")) { // a range
				add(low, factor)
				add(high, factor)
			}
			if len(before.text) < 4 && before.digits && first.gap == space && len(first.text) == 3 { // "1 250,50"
				add(before.text+strings.Replace(text, ",", ".", 1), factor)
			}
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
		if f.isCode() {
			return p.writes(split(text))
		}
		return regrouped && p.writes(split(text)) ||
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
		return slices.ContainsFunc(withoutOthers(words, f), func(w word) bool { return w.ordinal && float64(w.number()) == n }) ||
			len(numbers) > 1 && n == sum || accompanied && (n == sum+1 || n == sum+2) || k.quote.lasts(n)
	case k.quote.mayTell(f):
		return true
	case n == 0:
		return isNegative(words)
	case n <= 1:
		return has(words, meaningOne) || n == 0.5 && k.quote.count(split("half")) > 0
	}
	return accompanied && n <= float64(len(words)) || slices.ContainsFunc(words, func(w word) bool { return meaningMore[w.text] == n })
}

// lasts reports whether a quote gives a length of time: "May 3 to May 7", "since 2019", or "2 hours" in minutes.
func (q *quotation) lasts(n float64) bool {
	words := q.spoken()
	days := slices.DeleteFunc(numbersIn(words), func(day int) bool { return day > 31 })
	for i, w := range words {
		if w.digits && (float64(w.number())*smallerUnits[stem(at(words, i+1).text)] == n && n > 0 || w.number() > 1900 && float64(q.time.Year()-w.number()) == n) ||
			months[w.text] > 0 && len(days) == 2 && float64(days[1]-days[0]) == n {
			return true
		}
	}
	return false
}

var amount = regexp.MustCompile(`^\p{Sc}? ?[\d,.]+ ?(\p{Sc}|[A-Z]{3})?$`)

// supportsAmount finds an amount that a text lays out in another way, as "$85,000" does for "85k".
func (k *checker) supportsAmount(text string) bool {
	if !amount.MatchString(text) {
		return false
	}
	readings := quantities(split(text))
	return len(readings) > 0 && k.said(func(p *passage) bool { return slices.Contains(quantities(p.spoken()), slices.Max(readings)) })
}

// withoutOthers blanks the numbers that count another field, as "3 stars" does for rooms,
// those of a date or a time, and those that are denied.
func withoutOthers(words []word, f field) []word {
	own, others := f.topic(), []word{{text: "way"}} // "one way"
	for name := range f.root.Get("properties").All() {
		others = append(others, field{name: name}.topic()...)
	}
	rest := slices.Clone(words)
	for i, w := range words {
		before, next := at(words, i-1), at(words, i+1)
		isDay := func(j int) bool { return at(words, j).digits && at(words, j).number() <= 31 }
		dates := isDay(i) && (months[before.text] > 0 && w.gap == space && !isDay(i-2) && !dateGlue[at(words, i-2).text] || months[next.text] > 0 && next.gap == space && !isDay(i+2))
		times := calendar[next.text] && !isDay(i+2) && weekdays[at(words, i+2).text] == 0 || next.unspaced && calendar[next.text] // "2 am Freitag" is no time
		if w.digits && denials[before.text] && w.gap == space || w.digits && (dates || times) && !has(own, timeFields) {
			rest[i] = word{gap: w.gap}
		} else if w.digits && !denials[next.text] && (next.gap == space || next.gap == '-') && slices.ContainsFunc(others, next.inflects) && !slices.ContainsFunc(own, next.resembles) &&
			!slices.ContainsFunc(split(f.get("description").Text), next.inflects) {
			rest[i] = word{gap: w.gap}
		}
	}
	return rest
}
