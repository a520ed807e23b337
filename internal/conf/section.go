package conf

import (
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/suggest"
)

// A Section is a mapping whose keys are troupe's. They match in any letter case,
// with or without "_" and "-". The keys that Get is asked for are the known ones.
type Section struct {
	// values are those that Get has not been asked for, and taken the others.
	values, taken []*Value
	known         []string
}

// Section reads a mapping as a section. A missing value is an empty one.
func (v *Value) Section() *Section {
	s := &Section{}
	firstLines := map[string]int{}
	for _, item := range v.Pairs() {
		key := foldKey(item.key)
		if first, seen := firstLines[key]; seen {
			item.duplicate(first)
			continue
		}
		firstLines[key] = item.line
		s.values = append(s.values, item)
	}
	return s
}

// Get returns the value of a key, or nil.
func (s *Section) Get(key string) *Value {
	s.known = append(s.known, key)
	wanted := foldKey(key)
	isWanted := func(v *Value) bool { return foldKey(v.key) == wanted }
	if i := slices.IndexFunc(s.taken, isWanted); i >= 0 {
		return s.taken[i]
	}
	i := slices.IndexFunc(s.values, isWanted)
	if i < 0 {
		return nil
	}
	value := s.values[i]
	s.values, s.taken = slices.Delete(s.values, i, i+1), append(s.taken, value)
	return value
}

// Unknown reports each key that Get was not asked for, with [Value.Warnf] or
// [Value.Errorf].
func (s *Section) Unknown(report func(v *Value, format string, args ...any)) {
	for _, v := range s.values {
		v.unknownKey = v.key
		advice := suggest.Hint(v.key, s.known)
		if name, _, glued := strings.Cut(v.key, ":"); glued {
			report(v, "unknown key %.60q; put a space after the colon", name+":...")
			continue
		}
		if advice == "" {
			advice = "; remove it" + s.alternatives()
		}
		report(v, "unknown key %.60q%s", v.key, advice)
	}
}

// Peek returns a key's value, or nil, and leaves the key unknown.
func (s *Section) Peek(key string) *Value {
	for _, v := range slices.Concat(s.values, s.taken) {
		if SameKey(v.key, key) {
			return v
		}
	}
	return nil
}

// alternatives lists the known keys, if they are few enough to read in a line.
func (s *Section) alternatives() string {
	const most = 24
	known := slices.Compact(slices.Sorted(slices.Values(s.known)))
	if len(known) == 0 || len(known) > most {
		return ""
	}
	return ", or choose from " + strings.Join(known, ", ")
}

func foldKey(key string) string {
	return strings.ToLower(strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, key))
}
