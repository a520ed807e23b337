package evidence

import (
	"slices"
	"strings"
	"time"
)

// A moment is a value that is a date, a time of day, or both.
type moment struct {
	time.Time
	dated, timed bool
}

func readMoment(text string) (moment, bool) {
	if len(text) > len(time.RFC3339Nano) || !strings.ContainsAny(text, "0123456789") {
		return moment{}, false
	}
	for _, layout := range []string{
		time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", "January 2, 2006", "2 January 2006", "Jan 2, 2006",
		"15:04", time.TimeOnly, "15:04:05Z07:00", "3:04 PM", "3:04PM", "3 PM", "3PM",
	} {
		if t, err := time.Parse(layout, strings.ReplaceAll(strings.ToUpper(text), ".M.", "M")); err == nil {
			return moment{t, strings.Contains(layout, "2006"), strings.ContainsAny(layout, "34")}, true
		}
	}
	return moment{}, false
}

var (
	// months are in English, French, German, Spanish, Italian and Portuguese.
	//nolint:misspell // French, without its accents
	months = positions(`january jan janvier januar enero gennaio janeiro, february feb fevrier februar febrero febbraio fevereiro,
		march mar mars marz marzo marco, april apr avril abril aprile, may mai mayo maggio maio, june jun juin juni junio giugno junho,
		july jul juillet juli julio luglio julho, august aug aout agosto, september sep sept septembre septiembre settembre setembro,
		october oct octobre oktober octubre ottobre outubro, november nov novembre noviembre novembro,
		december dec decembre dezember diciembre dicembre dezembro`)
	weekdays = positions("sunday sun, monday mon, tuesday tue tues, wednesday wed, thursday thu thur thurs, friday fri, saturday sat")
	dayWords = map[string]int{"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1, "overmorrow": 2}
	spans    = map[string]int{"day": 1, "days": 1, "night": 1, "nights": 1, "晚": 1, "week": 7, "weeks": 7}
	dateGlue = set("of the de del 年 月 日 号")
	until    = set("to till until through and bis al au 到 至")
	// vague words tell a date or a time that only a reader can work out.
	vagueDates = set("next last coming ago week weekend fortnight month year day days weeks months eve christmas easter halloween thanksgiving now asap")
	vagueTimes = set("morning afternoon evening night lunch lunchtime dinner breakfast hour hours minutes now")

	corrections = set("meant mean sorry actually oops correction typo make instead no")

	beforeHour = set("at around about between by from until till to after before um las")
	afterHour  = set("am pm a p o oclock h uhr heures 点 時")
	mornings   = set("am morning")
	evenings   = set("pm afternoon evening tonight night")
)

// positions numbers groups of words from 1.
func positions(groups string) map[string]int {
	all := map[string]int{}
	for i, group := range strings.Split(groups, ",") {
		for word := range strings.FieldsSeq(group) {
			all[word] = i + 1
		}
	}
	return all
}

func (k *checker) supportsMoment(m moment, f field) bool {
	if m.dated && !k.supportsDate(m, f) {
		return false
	}
	tells := func(p *passage) bool { return m.isTimeIn(p.spoken()) }
	if !m.timed || m.dated && m.Hour()+m.Minute() == 0 || k.said(tells) || k.agreed(tells) {
		return true
	}
	if !k.quote.tells(f) {
		return false
	}
	words := k.quote.spoken()
	if numbers := numbersIn(words); len(numbers) > 0 { // "halb 7" is 6:30
		return !k.quote.english && slices.ContainsFunc(numbers, func(n int) bool {
			return n%12 == m.Hour()%12 || m.Minute() >= 30 && n%12 == (m.Hour()+1)%12
		}) && (len(numbers) == 1 || slices.Contains(numbers, m.Minute()))
	}
	return k.quote.mayTell(f) || has(words, vagueTimes) && (m.Hour() >= 12 || !has(words, evenings))
}

func (k *checker) supportsDate(m moment, f field) bool {
	isBirth := f.isBirth()
	isNear := func(p *passage) bool { return !isBirth && m.Year() >= p.time.Year()-1 && m.Year() <= p.time.Year()+1 }
	yearSaid := k.said(func(p *passage) bool { return p.kind == typed && slices.Contains(numbersIn(p.spoken()), m.Year()) })
	tells := func(p *passage) bool {
		yearFits := func(stated int) bool {
			return stated == m.Year() || stated == m.Year()%100 || stated < 0 && (yearSaid || isNear(p))
		}
		return m.isNamedIn(p.spoken(), yearFits) || !isBirth && p.arguments == nil && m.isRelativeIn(p.spoken(), p.time)
	}
	if k.said(tells) || k.agreed(func(p *passage) bool { return isNear(p) && tells(p) }) {
		return true
	}
	if k.correctsDate(m) || !isBirth && k.endsStay(m) {
		return true
	}
	if !k.quote.tells(f) {
		return false
	}
	words := k.quote.spoken()
	numbers := numbersIn(words)
	contradicts := slices.ContainsFunc(words, func(w word) bool {
		_, isDay := dayWords[w.text]
		return isDay || months[w.text] > 0 && months[w.text] != int(m.Month()) || weekdays[w.text] > 0 && weekdays[w.text] != int(m.Weekday())+1 ||
			w.number() > 31 && w.number() != m.Year() && w.number() != m.Year()%100
	})
	switch {
	case contradicts, (m.daysAfter(k.quote.time) > 21 || m.daysAfter(k.quote.time) < -21) && len(numbers) == 0 &&
		slices.ContainsFunc(words, func(w word) bool { return weekdays[w.text] > 0 || w.text == "week" || w.text == "weekend" }) &&
		!slices.ContainsFunc(words, func(w word) bool { return months[w.text] > 0 || w.text == "month" }):
		return false
	case k.quote.english:
		return isNear(k.quote.passage) && has(words, vagueDates) && !slices.ContainsFunc(words, func(w word) bool { return w.ordinal && w.number() != m.Day() })
	case len(numbers) == 0:
		return isNear(k.quote.passage) && (k.quote.mayTell(f) || has(words, vagueDates))
	}
	return len(numbers) < 3 && slices.Contains(numbers, m.Day()) && (slices.Contains(numbers, m.Year()) || isNear(k.quote.passage)) ||
		len(numbers) == 1 && isNear(k.quote.passage) && slices.Contains([]int{numbers[0], numbers[0] * 7}, m.daysAfter(k.quote.time))
}

// endsStay reads "for 2 nights", after the date on which they start.
func (k *checker) endsStay(m moment) bool {
	const maxTried = 8
	var starts []moment
	for _, p := range slices.Backward(k.passages) {
		for i := 0; p.kind == typed && i < len(p.spoken()) && len(starts) < maxTried; i++ {
			if days := p.spoken()[i].number() * spans[at(p.spoken(), i+1).text]; days > 0 && days < 366 {
				starts = append(starts, moment{Time: m.AddDate(0, 0, -days)})
			}
		}
	}
	return slices.ContainsFunc(starts, func(start moment) bool {
		return k.said(func(p *passage) bool {
			return p.kind == typed && (start.isRelativeIn(p.spoken(), p.time) || start.isNamedIn(p.spoken(), func(year int) bool {
				return year == start.Year() || year < 0 && start.daysAfter(p.time) >= 0 && start.daysAfter(p.time) < 366
			}))
		})
	})
}

// correctsDate reads "I meant 1973" and "sorry, the 18th", after a date that differs only in that.
func (k *checker) correctsDate(m moment) bool {
	var year, day bool
	for _, p := range slices.Backward(k.passages) {
		if p.kind != typed {
			continue
		}
		if year && m.isNamedIn(p.spoken(), func(stated int) bool { return stated >= 0 }) {
			return true
		}
		for other := 1; day && other <= 31; other++ {
			if (moment{Time: m.AddDate(0, 0, other-m.Day())}).isNamedIn(p.spoken(), func(stated int) bool {
				return stated == m.Year() || stated < 0 && m.daysAfter(p.time) >= 0 && m.daysAfter(p.time) < 366
			}) {
				return true
			}
		}
		if has(p.words(), corrections) {
			year = year || slices.Contains(numbersIn(p.spoken()), m.Year())
			day = day || slices.ContainsFunc(p.spoken(), func(w word) bool { return w.ordinal && w.number() == m.Day() })
		}
	}
	return false
}

// isNamedIn finds the day next to its month. yearFits is given the year beside them, or -1.
func (m moment) isNamedIn(words []word, yearFits func(int) bool) bool {
	words = slices.DeleteFunc(slices.Clone(words), func(w word) bool { return dateGlue[w.text] })
	day, month := m.Day(), int(m.Month())
	for i, a := range words {
		b, before, after := at(words, i+1), at(words, i-1), at(words, i+2)
		named := months[a.text] == month && b.number() == day || a.number() == day && months[b.text] == month
		if other, skip := rangeAt(words, i+1); other == day && (months[a.text] == month || a.number() == month && b.gap == '_') {
			named, after = true, at(words, i+1+skip) // "May 3 to 7"
		} else if other, skip = rangeAt(words, i); other > day && a.number() == day && months[at(words, i+skip).text] == month {
			named, after = true, at(words, i+1+skip) // "3-7 May"
		}
		numeric := a.number() == month && b.number() == day || a.number() == day && b.number() == month
		if !named && !numeric {
			continue
		}
		year := -1
		switch century, rest := after.number(), at(words, i+3); {
		case len(before.text) == 4 && before.digits && (named || a.number() == month):
			year = before.number()
		case before.digits && numeric && strings.ContainsRune("/.-", a.gap):
			continue
		case (century == 19 || century == 20) && rest.digits && rest.gap == space: // "nineteen ninety"
			if year = century*100 + rest.number(); rest.text == "0" {
				year += at(words, i+4).number()
			}
		case len(after.text) == 4 && century > 1800, len(after.text) == 2 && (numeric && after.gap == b.gap || century > 31 || after.gap == '\''):
			year = century
		}
		if (named || year >= 0 || strings.ContainsRune("/._", b.gap)) && yearFits(year) {
			return true
		}
	}
	return false
}

// rangeAt returns the end of the range of numbers that starts at a word, or -1, and how many words the range has.
func rangeAt(words []word, i int) (end, length int) {
	switch next := at(words, i+1); {
	case !at(words, i).digits:
	case next.gap == '-' || next.gap == '–' || next.gap == minus:
		return next.number(), 2
	case until[next.text]:
		return at(words, i+2).number(), 3
	}
	return -1, 0
}

func (m moment) daysAfter(t time.Time) int {
	midnight := func(t time.Time) int64 { return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC).Unix() }
	return int((midnight(m.Time) - midnight(t)) / (24 * 60 * 60))
}

// isRelativeIn reads "tomorrow", "Friday", "in two weeks" and "the 9th", as of the time said.
func (m moment) isRelativeIn(words []word, said time.Time) bool {
	days := m.daysAfter(said)
	for i, w := range words {
		before, next := at(words, i-1), at(words, i+1)
		offset, isDay := dayWords[w.text]
		if at(words, i-2).text == "day" && (before.text == "after" || before.text == "before") || before.text == "pasado" || before.text == "apres" {
			offset *= 2
		}
		count := before.number()
		if before.text == "a" {
			count = 1
		}
		if next.text == "ago" {
			count = -count
		}
		hasMonth := months[before.text]+months[next.text]+months[at(words, i-2).text]+months[at(words, i+2).text] > 0
		switch {
		case isDay && days == offset,
			before.text == "this" && days == 0 && (mornings[w.text] || evenings[w.text]),
			weekdays[w.text] == int(m.Weekday())+1 && days >= -7 && days <= 14 && (days >= 0 || before.text != "next") && !hasMonth,
			spans[w.text] > 0 && days == count*spans[w.text] && (before.digits || before.text == "a") && (next.text == "ago" || next.text == "from" || at(words, i-2).text == "in"),
			w.ordinal && w.number() == m.Day() && days >= -31 && days <= 62 && before.text == "the" && !hasMonth:
			return true
		}
	}
	return false
}

// isTimeIn reads "18:30", "6.30 pm", "six thirty", "half past six", "at 6" and "noon".
func (m moment) isTimeIn(words []word) bool {
	want := m.Hour()*60 + m.Minute()
	for i, w := range words {
		if (w.text == "noon" || w.text == "midday") && want == 12*60 || w.text == "midnight" && want == 0 {
			return true
		}
		hour, minutes, end := w.number(), 0, i+1
		before, next := at(words, i-1), at(words, i+1)
		amount := map[string]int{"half": 30, "quarter": 15}[at(words, i-2).text]
		switch {
		case hour < 0 || w.ordinal || before.digits && w.gap == ':' || (next.text == "past" || next.text == "to") && at(words, i+2).digits && hour%5 == 0 && hour > 12:
			continue
		case len(w.text) > 2 && len(w.text) < 5 && (afterHour[next.text] || beforeHour[before.text]):
			hour, minutes = hour/100, hour%100
		case next.digits && len(next.text) == 2 && strings.ContainsRune(":. ", next.gap):
			minutes, end = next.number(), i+2
		case (next.text == "h" || next.text == "0" || next.unspaced && afterHour[next.text]) && at(words, i+2).digits:
			minutes, end = at(words, i+2).number(), i+3
		case before.text == "half" || next.unspaced && at(words, i+2).text == "半":
			minutes = 30
		case (before.text == "past" || before.text == "after") && max(amount, at(words, i-2).number()) > 0:
			minutes = max(amount, at(words, i-2).number())
		case before.text == "to" && amount > 0:
			minutes = -amount
		case before.text == "to" && at(words, i-2).number()%5 == 0 && at(words, i-2).number() == 60-m.Minute():
			minutes = m.Minute() - 60
		case !beforeHour[before.text] && !afterHour[next.text] && len(words) > 2 && !has(words[end:min(end+3, len(words))], vagueTimes) && (next.gap != '-' || !afterHour[at(words, i+2).text]),
			spans[next.text] > 0:
			continue
		}
		around := slices.Clone(words[end:min(end+3, len(words))])
		if at(around, 1).text == "m" { // "p.m."
			around[0].text += "m"
		}
		got := hour*60 + minutes
		switch {
		case hour > 24:
		case hour > 12 || hour == 0 || w.text[0] == '0' && !has(around, evenings):
			if got%(24*60) == want {
				return true
			}
		case (got+720)%720 == want%720 && !has(around, map[bool]map[string]bool{true: mornings, false: evenings}[want >= 720]):
			return true
		}
	}
	return false
}
