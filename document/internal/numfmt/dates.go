package numfmt

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	// lastDay is 31 December 9999.
	lastDay = 2_958_465
)

// findLayout works out which parts of a date and a time the section shows.
func (s *section) findLayout() {
	var fields []string
	for _, t := range s.tokens {
		if t.isField() {
			fields = append(fields, t.symbol)
		}
	}
	var year, month, monthName, day, weekday, hour, minute, second bool
	for i, field := range fields {
		if field[0] == '[' {
			s.elapsed = field[1]
			field = strings.Trim(field, "[]")
		}
		switch field[0] {
		case 'y', 'e', 'b':
			year = true
		case 'd', 'a':
			day, weekday = day || len(field) < 3, weekday || len(field) >= 3
		case 'h':
			hour = true
		case 's':
			second = true
		case 'm': // minutes next to hours or seconds, and otherwise a month
			if len(field) < 3 && (s.elapsed != 0 || i > 0 && fields[i-1][0] == 'h' || i+1 < len(fields) && fields[i+1][0] == 's') {
				minute = true
			} else {
				month, monthName = true, len(field) >= 3
			}
		}
	}
	if slices.ContainsFunc(s.tokens, token.isDigit) && !second {
		s.elapsed = 0
		return // a number whose unit has no quotes
	}
	date := firstOf(choice{day && month, time.DateOnly}, choice{year && monthName, "Jan 2006"}, choice{year && month, "2006-01"},
		choice{year, "2006"}, choice{monthName, "January"}, choice{month, "1"}, choice{day, "2"})
	clock := firstOf(choice{hour && second, time.TimeOnly}, choice{hour, "15:04"}, choice{minute, "04:05"}, choice{second, "05"})
	if second && slices.Contains(s.tokens, token{symbol: "0"}) {
		clock += ".999"
	}
	s.layout = strings.Join(strings.Fields(firstOf(choice{weekday, "Monday"})+" "+date+" "+clock), " ")
	s.findLabels(date != "" || weekday)
}

type choice struct {
	fits   bool
	layout string
}

func firstOf(choices ...choice) string {
	for _, c := range choices {
		if c.fits {
			return c.layout
		}
	}
	return ""
}

// milliseconds rounds days to what the layout shows of a second.
func (s *section) milliseconds(days float64) int64 {
	if strings.HasSuffix(s.layout, ".999") {
		return int64(math.Round(days * secondsPerDay * 1000))
	}
	return int64(math.Round(days*secondsPerDay)) * 1000
}

func (s *section) date(days float64, from1904 bool) string {
	if math.Abs(days) >= lastDay+1 {
		return general(days)
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case days < 0 && strings.HasPrefix(s.layout, "15"):
		return "-" + s.date(-days, from1904)
	case from1904:
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case days >= 0 && days < 60 && s.layout != "Monday": // Excel counts a 29 February 1900
		days++
	}
	return time.UnixMilli(epoch.UnixMilli() + s.milliseconds(days)).UTC().Format(s.layout)
}

func (s *section) duration(days float64) string {
	if days < 0 {
		return "-" + s.duration(-days)
	} else if days > lastDay {
		return general(days)
	}
	ms := s.milliseconds(days)
	// The layout starts with the largest unit, which here does not wrap around.
	total := ms / 1000 / map[byte]int64{'h': 3600, 'm': 60, 's': 1}[s.elapsed]
	return fmt.Sprint(total, time.UnixMilli(ms).UTC().Format(s.layout[2:]))
}
