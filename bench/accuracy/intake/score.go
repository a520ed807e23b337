package main

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/troupe/troupe"
)

// A user's Truth lacks a field that they never give. Its reason is a word that the answer must hold.
type user struct {
	Says  []string
	Truth json.RawMessage
}

func readUsers(lines string) (users []user, err error) {
	for line := range strings.Lines(lines) {
		var u user
		if err := json.Unmarshal([]byte(line), &u); err != nil {
			return nil, fmt.Errorf("user %d: %w", len(users)+1, err)
		}
		users = append(users, u)
	}
	return users, nil
}

type score struct {
	intakes, inBudget, valid          int
	fields, right, blank              int
	turns, failedTurns, calls, closes int
}

// add counts an intake, and returns the fields that it got wrong.
func (s *score) add(form *troupe.Schema, u user, got outcome) (wrong []string) {
	s.intakes++
	s.turns, s.failedTurns, s.calls = s.turns+got.Turns, s.failedTurns+got.failedTurns, s.calls+got.calls
	if got.Ended {
		s.closes++
	}
	if got.Ended && got.Turns <= turns {
		s.inBudget++
	}
	if _, err := form.Check(string(got.Artifact)); err == nil {
		s.valid++
	}
	var schema struct{ Properties map[string]any }
	_ = json.Unmarshal(form.JSON(), &schema) // a Schema is valid JSON
	truth, answers := inLowerCase(u.Truth), inLowerCase(got.Artifact)
	for field := range schema.Properties {
		s.fields++
		if isRight(field, answers[field], truth[field]) {
			s.right++
			continue
		}
		if wrong = append(wrong, field); answers[field] == nil {
			s.blank++
		}
	}
	return wrong
}

func inLowerCase(object json.RawMessage) (fields map[string]any) {
	_ = json.Unmarshal([]byte(strings.ToLower(string(object))), &fields) // no form has no fields
	return fields
}

func isRight(field string, answer, truth any) bool {
	if text, ok := answer.(string); ok && field == "reason" {
		return strings.Contains(text, fmt.Sprint(truth))
	}
	return reflect.DeepEqual(answer, truth)
}

func (s score) String() string {
	return fmt.Sprintf("%d intakes: %d ended within budget, %d with a valid form that has every required field\n", s.intakes, s.inBudget, s.valid) +
		fmt.Sprintf("%d of %d fields right, %d blank, %d wrong\n", s.right, s.fields, s.blank, s.fields-s.right-s.blank) +
		fmt.Sprintf("%d model calls for %d turns (and %d that failed): %.2f a turn, apart from %d closing passes",
			s.calls, s.turns, s.failedTurns, float64(s.calls-s.closes)/float64(s.turns), s.closes)
}
