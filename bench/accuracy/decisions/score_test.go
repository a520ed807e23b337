package main

import (
	"encoding/json"
	"testing"

	"github.com/troupe/troupe"
)

func TestLabelsFitTheToolsAndTuningIsApart(t *testing.T) {
	seen := map[string]bool{}
	for tuning, want := range map[bool]score{false: {40, 40, 40, 40, 40, 20, 20}, true: {8, 8, 8, 8, 8, 8, 8}} {
		tools, requests, err := load(tuning)
		if err != nil {
			t.Fatal(err)
		}
		var got score
		for _, r := range requests {
			reply := troupe.Message{Text: "So."}
			if r.Tool != "" {
				reply.Calls = []troupe.Call{{Name: r.Tool, Arguments: r.Arguments.Append(nil)}}
			}
			if got.add(tools, r, reply); seen[r.Text] {
				t.Errorf("%q is asked twice", r.Text)
			}
			seen[r.Text] = true
		}
		if got != want {
			t.Errorf("the labels score\n%v", got)
		}
	}
}

func TestVerdicts(t *testing.T) {
	tools, _, _ := load(false)
	var timer request
	if err := json.Unmarshal([]byte(`{"tool":"set_timer","arguments":{"minutes":5}}`), &timer); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		request
		name, arguments, verdict string
		valid                    int
	}{
		{timer, "set_timer", `{"minutes": 5}`, "right", 1},
		{timer, "set_timer", `{"minutes":6}`, "ARGUMENTS", 1},
		{timer, "set_timer", `{"minutes":"5"}`, "WRONG", 0},
		{timer, "set_timer", `{"minutes":5`, "WRONG", 0},
		{timer, "timer", `{"minutes":5}`, "WRONG", 0},
		{timer, "get_weather", `{"city":"Oslo"}`, "WRONG", 1},
		{request{}, "set_timer", `{"minutes":5}`, "WRONG", 1},
	} {
		var s score
		reply := troupe.Message{Calls: []troupe.Call{{Name: test.name, Arguments: json.RawMessage(test.arguments)}}}
		if got := s.add(tools, test.request, reply); got != test.verdict || s.valid != test.valid {
			t.Errorf("%+v: got %s with %d valid", test, got, s.valid)
		}
	}
}
