package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
)

type testCase struct {
	ID, Task string
	Fields   json.RawMessage
	Says     []string
	// Truth has the accepted spellings of each field that was stated.
	Truth map[string][]string
}

type outcome struct {
	Form     map[string]string
	Messages []string
	Ended    bool
	Time     time.Duration
}

type score struct {
	stated, right, others, filled, ended, turns int
	time                                        time.Duration
}

func (s *score) add(c testCase, o outcome) (faults []string) {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(c.Fields, &fields) // the guide has read them
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value, filled := o.Form[name]
		accepted, stated := c.Truth[name]
		switch {
		case stated && slices.ContainsFunc(accepted, func(spelling string) bool { return matches(value, spelling) }):
			s.stated, s.right = s.stated+1, s.right+1
		case stated:
			s.stated, faults = s.stated+1, append(faults, fmt.Sprintf("%s is %q, not %q", name, value, accepted[0]))
		case filled:
			s.others, s.filled, faults = s.others+1, s.filled+1, append(faults, fmt.Sprintf("%s is %q, but was not stated", name, value))
		default:
			s.others++
		}
	}
	if o.Ended {
		s.ended, faults = s.ended+1, append(faults, "the guide ended")
	}
	s.turns, s.time = s.turns+len(o.Messages), s.time+o.Time
	return faults
}

func (s score) String() string {
	return fmt.Sprintf("stated fields right: %d of %d\nother fields filled: %d of %d\nconversations ended: %d\nmean time of a turn: %v\n",
		s.right, s.stated, s.filled, s.others, s.ended, (s.time / time.Duration(max(s.turns, 1))).Round(100*time.Millisecond))
}

// matches reports whether either text holds the other as whole words.
func matches(value, spelling string) bool {
	a, b := words(value), words(spelling)
	return a != "" && b != "" && (strings.Contains(" "+a+" ", " "+b+" ") || strings.Contains(" "+b+" ", " "+a+" "))
}

func words(text string) string {
	all := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != ':' })
	return strings.Join(slices.DeleteFunc(all, func(word string) bool { return slices.Contains([]string{"the", "a", "at", "in", "on"}, word) }), " ")
}
