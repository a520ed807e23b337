package storetest

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/troupe/troupe"
)

func contentTests() []test {
	return []test{
		{"every field comes back", testEveryField},
		{"zero fields stay zero", testZeroFields},
		{"JSON keeps its order and digits", testRawJSON},
		{"odd text comes back", testOddText},
		{"broken UTF-8 loses nothing else", testBrokenText},
		{"a large event comes back", testLargeEvent},
	}
}

// hasEvents checks a whole log against the events that were given for it.
func (f *fixture) hasEvents(id string, want []troupe.Event) {
	f.Helper()
	got := f.read(id, 0, 0)
	if len(got) != len(want) {
		f.Fatalf("the log has %d events, want %d", len(got), len(want))
	}
	for i, want := range want {
		got, what := got[i], fmt.Sprint("event ", i+1)
		want.Seq = int64(i + 1)
		got.Time, want.Time = got.Time.UTC(), want.Time.UTC()
		if got.Output != nil && want.Output != nil {
			equal(f, what+"'s Output", string(got.Output.JSON()), string(want.Output.JSON()))
			got.Output = want.Output
		}
		if equal(f, what, got, want); f.Failed() {
			return
		}
	}
}

// roundTrip stores events both ways and reads them back.
func (f *fixture) roundTrip(events ...troupe.Event) {
	f.Helper()
	f.create("submitted")
	f.submit("submitted", events...)
	f.hasEvents("submitted", events)
	f.create("appended")
	f.append(f.claim("appended", long), events...)
	f.hasEvents("appended", events)
}

// fullEvent sets every field that is stored, with text wherever text can go.
func (f *fixture) fullEvent(text string) troupe.Event {
	f.Helper()
	quoted, err := json.Marshal(text)
	f.ok("quoting", err)
	object := json.RawMessage(`{"z":` + string(quoted) + `,"a":[1,null]}`)
	output, err := troupe.ParseSchema([]byte(`{"type":"object","properties":{"reason":{"description":` + string(quoted) + `},"answer":{}}}`))
	f.ok("ParseSchema", err)
	menu := &troupe.Menu{Title: text, Text: text, Buttons: []troupe.Button{{Label: text, Reply: text, URL: text}}, Multiple: true}
	return troupe.Event{
		Time: time.Date(2031, 2, 3, 4, 5, 6, 123456789, time.FixedZone("", 5*3600+1800)),
		Type: "custom", Path: "desk/#c1/" + text,
		Message: troupe.Message{
			Role: troupe.RoleAssistant, Agent: text, CallID: text, Name: text, Text: text, Reasoning: text, Error: true,
			Parts: []troupe.Part{
				{Text: text, MediaType: "image/png", Name: text, URL: text, Data: []byte{0, 0xff}, Blob: troupe.BlobHash(nil), Size: 2, Scaled: text, ScaledSize: 1, UnseenPages: 1, Menu: menu},
				{Text: "between", Menu: menu},
			},
			Calls:  []troupe.Call{{ID: "c2", Name: text, Arguments: object, Bound: map[string]string{text: text}, Problem: text}, {ID: "c1", Arguments: quoted}},
			Native: &troupe.Native{Provider: text, Model: text, Data: object},
		},
		Takes: []int64{3, 1, 1<<53 + 1}, Resumes: 4, Before: 5,
		Status: troupe.StatusWaiting, Needs: troupe.NeedStaff, Outcome: troupe.OutcomeUnknown, End: troupe.EndQuietly,
		Reveal: []string{text, "a"}, State: troupe.State{text: text, "removed": ""}, Switches: map[string]bool{text: true, "off": false},
		Output: output, Usage: &troupe.Usage{Model: text, Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4, Reasoning: 5},
		ReadOnly: true, Idempotent: true, Approve: true, Credential: true,
		Meta: troupe.Meta{
			Activates: true, Public: true, Contained: true,
			By: text, Finish: troupe.FinishStopped, Untrusted: true, Lasting: true, Omits: []string{text}, Source: text,
			Learned:    &troupe.Learned{Model: text, Tokens: 1, Files: 2, FileBytes: 4, Tools: 3, RefusedTools: []string{text}, NoImages: true, NoPDFs: true},
			Checkpoint: &troupe.Checkpoint{From: 6, Kept: []troupe.Event{{Seq: 2, Type: "kept", State: troupe.State{text: text}, Data: object}}, Calls: []byte{0, 0xff}},
		},
		Data: object,
	}
}

func testEveryField(f *fixture) {
	builtIn := f.fullEvent("text")
	builtIn.Type, builtIn.Data = troupe.EventMessage, nil
	f.roundTrip(f.fullEvent("text"), builtIn)
}

func testZeroFields(f *fixture) {
	f.roundTrip(
		troupe.Event{Type: troupe.EventMessage},
		troupe.Event{Type: troupe.EventToolResult},
		troupe.Event{Type: troupe.EventDecision},
		troupe.Event{Type: troupe.EventSummary, Usage: &troupe.Usage{}},
		troupe.Event{Type: "custom"},
	)
}

// Providers cache by a request's bytes, and sign some of them.
func testRawJSON(f *fixture) {
	var events []troupe.Event
	for _, text := range []string{
		`{"zebra":1,"apple":{"y":2,"x":3},"m":[]}`,
		`{"id":12345678901234567890123,"price":1.10,"tiny":1e-400,"zero":-0}`,
		`{"html":"<a href='x'>&</a>","escaped":"\u00e9\/\u0000","half":"\ud800"}`,
		`{"artifact":{"type":"inner","seq":null},"":false,"a.b":{},"客服":""}`,
		`{"deep":` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + `}`,
	} {
		raw := json.RawMessage(text)
		events = append(events, troupe.Event{Type: "guide", Data: raw, Message: troupe.Message{
			Calls: []troupe.Call{{ID: "c1", Arguments: raw}}, Native: &troupe.Native{Data: raw},
		}})
	}
	f.roundTrip(events...)
}

func testOddText(f *fixture) {
	var events []troupe.Event
	for i, text := range []string{
		"\x00", "before\x00after", `\u0000`, `\x00\`, " padded ", "line\r\nbreak\r\n", "\x01\x1b[31m\x7f",
		`it's "quoted"; -- $1 ? %s`, "<b>&amp;</b>", "\ufeff\u2028\u202e\ufffd\uffff", "e\u0301 客服 👩‍👧 \U0010ffff", "007", "null",
	} {
		events = append(events, f.fullEvent(text))
		id := fmt.Sprint(i)
		f.createAs(troupe.Conversation{ID: id, Agent: text, Owner: text, Title: text})
		c := f.get(id)
		equal(f, "the agent, owner and title", []string{c.Agent, c.Owner, c.Title}, []string{text, text, text})
		f.ok("Rename", f.store.Rename(f.ctx, id, text+text))
		equal(f, "the new title", f.get(id).Title, text+text)
	}
	f.roundTrip(events...)
}

// A tool's output, or a title cut in the middle of a letter, need not be UTF-8.
func testBrokenText(f *fixture) {
	const text = "caf\xe9 \x00 \xff end"
	f.createAs(troupe.Conversation{ID: "c", Title: text})
	f.submit("c", user(text))
	want := strings.ToValidUTF8(text, "\ufffd")
	equal(f, "the title", strings.ToValidUTF8(f.get("c").Title, "\ufffd"), want)
	equal(f, "the text", strings.ToValidUTF8(strings.Join(f.texts("c"), "|"), "\ufffd"), want)
}

func testLargeEvent(f *fixture) {
	f.create("c")
	events := []troupe.Event{user(strings.Repeat("0123456789abcdé", 1<<18)), user("after")}
	f.submit("c", events...)
	f.hasEvents("c", events)
}
