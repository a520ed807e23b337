package tape

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func TestOnlyTheTimeMayDiffer(t *testing.T) {
	then := time.Date(2025, 3, 3, 9, 5, 7, 0, time.FixedZone("", 3600))
	now := time.Date(2026, 12, 25, 23, 40, 0, 0, time.UTC)
	for _, layout := range []string{"Jan 02, 2006", "03:04 PM", "Monday", "2 January 06", "1/2/2006 15:04:05", "Jan _2", time.RFC3339, time.RFC1123Z} {
		if was, is := "Open Monday. It is "+then.Format(layout), "Open Monday. It is "+now.Format(layout); !sameButForTime(was, is, then, now) {
			t.Errorf("%q and %q count as different", was, is)
		}
	}
	for was, is := range map[string]string{"Open Monday": "Open Tuesday", "since 2025": "since 2024", "at 09:05": "at 09:06", "3 items": "3 items more"} {
		if sameButForTime(was, is, then, now) {
			t.Errorf("%q and %q count as the same", was, is)
		}
	}
}

// The file is as the first release wrote it, and users' repositories hold such files.
func TestFormatOneReplays(t *testing.T) {
	played, err := Open(filepath.Join("testdata", "format1.json"))
	if err != nil {
		t.Fatal(err)
	}
	ask := func(messages ...troupe.Message) (*troupe.Reply, error) {
		request := &troupe.Request{Instruction: []troupe.Section{{Text: "Be\nbrief."}}, Tools: []*troupe.Tool{{Name: "find"}}, Messages: messages}
		return troupe.Collect(Model(modeltest.New()).Generate(With(t.Context(), played), request))
	}
	hi := troupe.User("hi")
	reply, err := ask(hi)
	if err != nil {
		t.Fatal(err)
	}
	want := []troupe.Call{{Name: "find", Arguments: []byte(`{"n":1.50}`)}, {Name: "find", Arguments: []byte(`{"n":`)}}
	if diff := cmp.Diff(want, reply.Message().Calls); diff != "" || reply.Finish != troupe.FinishLength {
		t.Error(diff, reply.Finish)
	}
	if _, err := ask(hi, reply.Message(), troupe.Message{Role: troupe.RoleTool, Name: "find", Text: "no", Error: true}); !errors.Is(err, troupe.ErrContextExceeded) {
		t.Errorf("got %v", err)
	}
	if err := played.Finish(); err != nil {
		t.Error(err)
	}
}

func TestTheEndOfALongMessageCounts(t *testing.T) {
	long := strings.Repeat("é", 3*maxMessage)
	if a, b := shorten(long+"a"), shorten(long+"b"); a == b || len(a) > len(long)/2 {
		t.Errorf("got %d bytes; the same: %v", len(a), a == b)
	}
}

func FuzzDecode(f *testing.F) {
	sample, _ := os.ReadFile(filepath.Join("testdata", "format1.json"))
	f.Add(string(sample))
	f.Add(`{"format":1,"requests":[{"kept":9}]}`)
	f.Add(`{"format":1,"requests":[{"tools":[""]}]}`)
	f.Add(`{"format":1,"results":[{"tool":"pay","arguments":{"a":1},"parts":[{"data":"AA=="}]},{}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		first, err := decode(text)
		if err != nil {
			return
		}
		data, err := encode(first)
		if err != nil {
			return
		}
		second, err := decode(string(data))
		if err != nil || len(second.Requests) != len(first.Requests) {
			t.Fatalf("got %d of %d requests, and %v", len(second.Requests), len(first.Requests), err)
		}
		for i := range first.Requests {
			if !sameExchange(first.Requests[i], second.Requests[i]) {
				t.Errorf("request %d changed from %v to %v", i, first.Requests[i], second.Requests[i])
			}
		}
	})
}
