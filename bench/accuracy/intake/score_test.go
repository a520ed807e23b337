package main

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/agenttest"
)

func TestScoring(t *testing.T) {
	example, err := loadGuide(t.Context(), "../../../examples/patient-intake")
	if err != nil {
		t.Fatal(err)
	}
	users, err := readUsers(measuredUsers + tuningUsers)
	if err != nil {
		t.Fatal(err)
	}
	var perfect score
	for _, u := range users {
		perfect.add(example.Artifact, u, outcome{Progress: guide.Progress{Artifact: u.Truth, Ended: true, Turns: turns}})
	}
	agenttest.Equal(t, []int{perfect.valid, perfect.inBudget, perfect.right}, []int{13, 13, 13 * 6})

	var poor score
	form := json.RawMessage(`{"name":"MARIA OKAFOR","phone":"415-555-0000","reason":"A bad cough","smoker":false,"medications":[{"name":"metformin"}]}`)
	wrong := poor.add(example.Artifact, users[0], outcome{Progress: guide.Progress{Artifact: form, Ended: true, Turns: turns + 1}})
	slices.Sort(wrong)
	agenttest.Equal(t, wrong, []string{"date_of_birth", "medications", "phone"})
	agenttest.Equal(t, []int{poor.valid, poor.inBudget, poor.right, poor.blank}, []int{0, 0, 3, 1})
}
