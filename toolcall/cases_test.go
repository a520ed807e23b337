package toolcall

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/troupe/troupe"
)

// A sample is a line of testdata/cases.jsonl, whose values are model-labelled.
type sample struct {
	ID, Format, Input, Text, Reasoning string
	Calls                              []troupe.Call
	Malformed                          int
}

func samples(t testing.TB) (all []sample) {
	t.Helper()
	data, err := os.ReadFile("testdata/cases.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var s sample
		if err := json.Unmarshal(line, &s); err != nil {
			t.Fatal(err)
		}
		all = append(all, s)
	}
	return all
}

func TestEveryCaseAtEveryChunkSize(t *testing.T) {
	tools := testTools(t)
	for _, want := range samples(t) {
		t.Run(want.ID, func(t *testing.T) {
			format, err := Lookup(want.Format)
			if err != nil {
				t.Fatal(err)
			}
			for size := 1; size <= len(want.Input); size++ {
				got := collect(t, format.Parse(chunked(want.Input, size), tools))
				good := slices.DeleteFunc(slices.Clone(got.Calls), func(c troupe.Call) bool { return c.Problem != "" })
				if collapse(got.Text) != collapse(want.Text) || collapse(got.Reasoning) != collapse(want.Reasoning) ||
					brief(good) != brief(want.Calls) || len(got.Calls)-len(good) != want.Malformed {
					t.Fatalf("%q in chunks of %d: text %q, reasoning %q, calls %s", want.Input, size, got.Text, got.Reasoning, brief(got.Calls))
				}
			}
		})
	}
}
