// Package suggest finds the name that someone probably meant.
//
//	fmt.Errorf("unknown utility %q%s", name, suggest.Hint(name, names))
package suggest

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxName is the longest name, in bytes, that is compared.
const maxName = 256

// Hint returns ` (did you mean "x"?)`, or "" if no known name is near.
func Hint(name string, known []string) string {
	if near := Closest(name, known); near != "" {
		return " (did you mean " + strconv.Quote(near) + "?)"
	}
	return ""
}

// Closest returns the known name nearest to name, or "" if none is near. Letter
// case and punctuation do not count. A name is near if it is a few typing slips
// away or, failing that, if one name starts or ends with the other, as when a
// tool's prefix is left out. The first wins a tie; name itself is never returned.
func Closest(name string, known []string) string {
	if len(name) > maxName {
		return ""
	}
	given := letters(name)
	best, bestCost := "", 0
	for _, candidate := range known {
		if candidate == name || len(candidate) > maxName {
			continue
		}
		if cost, near := compare(given, letters(candidate)); near && (best == "" || cost < bestCost) {
			best, bestCost = candidate, cost
		}
	}
	return best
}

// Mistypes reports whether name is one of the known ones, but for a few typing slips.
func Mistypes(name string, known ...string) bool {
	return len(name) <= maxName && slices.ContainsFunc(known, func(candidate string) bool {
		cost, near := compare(letters(name), letters(candidate[:min(len(candidate), maxName)]))
		return near && cost < maxName
	})
}

func compare(a, b []rune) (cost int, near bool) {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(a) == 0 {
		return 0, false
	}
	slips, extra := min(len(b)/3, 3), len(b)-len(a)
	if extra <= slips {
		if d := distance(a, b); d <= slips {
			return d, true
		}
	}
	short, long := string(a), string(b)
	return maxName + extra, len(a) >= 4 && (strings.HasPrefix(long, short) || strings.HasSuffix(long, short))
}

func letters(name string) []rune {
	kept := make([]rune, 0, len(name))
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			kept = append(kept, unicode.ToLower(r))
		}
	}
	return kept
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b []rune) int {
	var rows [3][maxName + 1]int
	older, last, row := &rows[0], &rows[1], &rows[2]
	for j := range len(b) + 1 {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			replace := last[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}

// Advice ends a message about an unknown name: with a [Hint], or else with the names to choose from.
func Advice(name string, known []string) string {
	if hint := Hint(name, known); hint != "" {
		return hint
	}
	return "; choose from " + SomeOf(known)
}

// SomeOf lists up to ten names, and counts the rest.
func SomeOf(names []string) string {
	const most = 10
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + strconv.Itoa(len(names)-most) + " more"
	}
	return strings.Join(names, ", ")
}
