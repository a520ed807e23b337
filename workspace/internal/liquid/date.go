package liquid

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/itlightning/dateparse"

	"github.com/troupe/troupe/internal/zone"
)

const (
	longestDate = 100
	// Smaller numbers are likelier a year or a date in digits than seconds since 1970, and larger ones milliseconds.
	fewestSeconds, mostSeconds = 1e8, 1e11
)

var (
	// yearLast matches a date in numbers whose order only custom tells.
	yearLast = regexp.MustCompile(`(^|[\s,])(\d\d?)([./-]) ?(\d\d?)[./-] ?(\d{4}|\d\d?)\b`)
	// dateWord matches the words that a date may have beside the name of its zone.
	dateWord = regexp.MustCompile(`(?i)^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]*$|^([ap]m|t|z|at|st|nd|rd|th)$`)
	letters  = regexp.MustCompile(`\b(?:GMT|UTC) ?[+-]\d\d?(?::?\d\d)?\b|[A-Za-z]+(?:/[A-Za-z_-]+)+|[A-Za-z]+`)
	// ownOffset matches a time that has its offset in digits, and the name that may repeat it.
	ownOffset = regexp.MustCompile(`(:\d\d(?:\.\d+)?(?: ?[AaPp][Mm])? ?)(?:GMT|UTC)?([+-]\d\d:?\d\d)(?: [A-Z]{2,5}| \([^)]*\))?`)
	utcOffset = regexp.MustCompile(`^(?:GMT|UTC) ?([+-])(\d\d?):?(\d\d)?$`)
)

// zoneHours leaves out the names that several zones share, such as CST, IST and BST.
var zoneHours = map[string]int{
	"UTC": 0, "GMT": 0, "UT": 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
	"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}

// date makes "now" the rendering's time, so that a prompt repeats exactly. It reports
// false for all that has no sure meaning. monthFirst says that 3/4/2026 has one.
func (r *rendering) date(value any, monthFirst bool) (time.Time, bool) {
	switch value := value.(type) {
	case time.Time:
		return value, true
	case int, int64, float64, string:
		written := strings.TrimSpace(text(value))
		if written == "now" || written == "today" {
			return r.now, true
		}
		if number, err := strconv.ParseFloat(written, 64); err == nil {
			return dateInDigits(number, r.now.Location())
		}
		if len(written) <= longestDate {
			return parseDate(written, monthFirst, r.now.Location())
		}
	}
	return time.Time{}, false
}

func dateInDigits(number float64, local *time.Location) (time.Time, bool) {
	if size := math.Abs(number); size == 0 || fewestSeconds <= size && size < mostSeconds {
		return time.UnixMilli(int64(math.Round(number * 1000))).In(local), true
	}
	for _, layout := range []string{"20060102", "200601021504", "20060102150405"} {
		if t, err := time.ParseInLocation(layout, strconv.FormatFloat(number, 'f', -1, 64), local); err == nil && 1900 <= t.Year() && t.Year() < 2200 {
			return t, true
		}
	}
	return time.Time{}, false
}

// parseDate settles the zone and the order of day and month itself, since the library guesses at both.
func parseDate(written string, monthFirst bool, local *time.Location) (time.Time, bool) {
	written, location := cutZone(written, local)
	if location == nil {
		return time.Time{}, false
	}
	if m := yearLast.FindStringSubmatch(written); m != nil {
		month, day, year := m[2], m[4], m[5]
		first, _ := strconv.Atoi(month)
		second, _ := strconv.Atoi(day)
		switch separator := m[3]; {
		case len(year) == 1, len(year) == 2 && separator != "." && (first > 12 || separator == "-"): // The year may be first.
			return time.Time{}, false
		case separator == "." || first > 12:
			month, day = day, month
		case second <= 12 && first != second && (separator == "-" || !monthFirst):
			return time.Time{}, false
		}
		written = strings.Replace(written, m[0], m[1]+month+"/"+day+"/"+year, 1)
	}
	for _, layout := range []string{"20060102T150405Z0700", "20060102T150405"} {
		if t, err := time.ParseInLocation(layout, written, location); err == nil {
			return t, true
		}
	}
	t, err := dateparse.ParseIn(written, location)
	return t, err == nil && t.Year() > 0
}

// cutZone takes a zone's name out of a date. The zone is nil if the date has a word that is not known.
func cutZone(written string, local *time.Location) (string, *time.Location) {
	written, location, known := ownOffset.ReplaceAllString(written, "$1$2"), local, true
	written = letters.ReplaceAllStringFunc(written, func(word string) string {
		if hours, ok := zoneHours[strings.ToUpper(word)]; ok {
			location = time.FixedZone(strings.ToUpper(word), hours*3600)
		} else if m := utcOffset.FindStringSubmatch(word); m != nil {
			hours, _ := strconv.Atoi(m[1] + m[2])
			minutes, _ := strconv.Atoi(m[1] + m[3])
			location = time.FixedZone("", hours*3600+minutes*60)
		} else if dateWord.MatchString(word) {
			return word
		} else if named, err := zone.Load(word); err == nil && strings.Contains(word, "/") {
			location = named
		} else {
			known = false
		}
		return ""
	})
	if !known {
		return "", nil
	}
	return strings.Join(strings.Fields(strings.NewReplacer("()", "", "[]", "").Replace(written)), " "), location
}
