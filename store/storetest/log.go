package storetest

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/troupe/troupe"
)

func logTests() []test {
	return []test{
		{"each log counts from 1", testNumbering},
		{"the store numbers its own copies", testOwnCopies},
		{"a write is all or none", testAllOrNone},
		{"only inputs that wake set it running", testWaking},
		{"a key is used once", testKeys},
		{"keys are exact", testExactKeys},
		{"Read pages", testReadPages},
		{"no limit means all", testReadAll},
		{"a reader may append to its slice", testReadAppend},
	}
}

func testNumbering(f *fixture) {
	for _, id := range []string{"a", "b"} {
		f.create(id)
		lease := f.claim(id, long)
		equal(f, "Submit", f.submit(id, user("1")), 1)
		equal(f, "Append", f.append(lease, reply("2"), reply("3")), 3)
		equal(f, "Submit during a run", f.submit(id, user("4"), user("5")), 5)
		equal(f, "Append after an input that the run has not read", f.append(lease, reply("6")), 6)
		equal(f, "Submit of nothing", f.submit(id), 6)
		equal(f, "Append of nothing", f.append(lease), 6)
		equal(f, "the conversation's Seq", f.get(id).Seq, 6)
		equal(f, "the log", f.texts(id), []string{"1", "2", "3", "4", "5", "6"})
	}
}

func testOwnCopies(f *fixture) {
	f.create("c")
	lease := f.claim("c", long)
	events := []troupe.Event{user("first"), user("second")}
	events[1].Seq = 99
	given := slices.Clone(events)
	f.submit("c", events...)
	f.append(lease, events...)
	equal(f, "the caller's events", events, given)
	clear(events)
	f.hasEvents("c", slices.Concat(given, given))
}

func testAllOrNone(f *fixture) {
	f.create("c")
	lease, want := f.claim("c", long), f.get("c")
	for _, data := range []string{`{"cut":`, `[1]`, `{"seq":"one of Event's own"}`} {
		events := []troupe.Event{user("good"), {Type: "custom", Data: json.RawMessage(data)}, user("good")}
		if errOf(f.store.Submit(f.ctx, "c", "key", events...)) == nil {
			f.Errorf("Submit took an event with the Data %s", data)
		}
		if errOf(f.store.Append(f.ctx, lease, events...)) == nil {
			f.Errorf("Append took an event with the Data %s", data)
		}
	}
	equal(f, "the conversation", f.get("c"), want)
	equal(f, "its log", f.texts("c"), nil)
	equal(f, "the seq under a key that only failed", f.submitKeyed("c", "key", user("hello")), 1)
}

func testWaking(f *fixture) {
	for i, test := range []struct {
		events []troupe.Event
		wakes  bool
	}{
		{[]troupe.Event{user("hello")}, true},
		{[]troupe.Event{{Type: troupe.EventBegin}}, true},
		{[]troupe.Event{{Type: troupe.EventDecision}}, true},
		{[]troupe.Event{{Type: troupe.EventClientResult}}, true},
		{[]troupe.Event{{Type: troupe.EventCancel}}, true},
		{[]troupe.Event{setting(), user("hello"), setting()}, true},
		{[]troupe.Event{setting(), {Type: troupe.EventSwitch}}, false},
		{[]troupe.Event{reply("seeded")}, false},
		{nil, false},
	} {
		for _, want := range []troupe.Status{troupe.StatusIdle, troupe.StatusWaiting} {
			id := fmt.Sprint(want, i)
			f.create(id)
			f.release(f.claim(id, long), want, 0)
			f.submit(id, test.events...)
			if test.wakes {
				want = troupe.StatusRunning
			}
			equal(f, "the status of "+id, f.get(id).Status, want)
		}
	}
}

func testKeys(f *fixture) {
	f.create("c")
	equal(f, "the first use", f.submitKeyed("c", "key", user("1"), user("2")), 2)
	f.submit("c", user("3"))
	f.submit("c", user("4"))
	f.release(f.claim("c", long), troupe.StatusIdle, 4)
	want := f.get("c")
	for range 2 {
		seq, err := f.store.Submit(f.ctx, "c", "key", user("different"))
		f.fails("Submit with a known key", err, troupe.ErrDuplicate)
		equal(f, "its seq", seq, 2)
	}
	equal(f, "the conversation", f.get("c"), want)
	equal(f, "its log", f.texts("c"), []string{"1", "2", "3", "4"})
	f.create("other")
	equal(f, "the key in another conversation", f.submitKeyed("other", "key", user("1")), 1)
}

func testExactKeys(f *fixture) {
	f.create("c")
	var huge strings.Builder // and incompressible, so that it fits in no index entry
	for i := range 200 {
		huge.WriteString(troupe.BlobHash([]byte{byte(i)}))
	}
	keys := []string{"k", "K", "k ", "k\x00", "k\x00x", "k\xfe", "k\xff", "%", "1", "01", huge.String() + "a", huge.String() + "b"}
	for _, key := range keys {
		f.submitKeyed("c", key, user("hello"))
	}
	for i, key := range keys {
		seq, err := f.store.Submit(f.ctx, "c", key, user("hello"))
		f.fails(fmt.Sprintf("Submit with the key %.20q", key), err, troupe.ErrDuplicate)
		equal(f, "its seq", seq, int64(i+1))
	}
}

func testReadPages(f *fixture) {
	f.create("c")
	f.submit("c", user("a"), user("b"), user("c"))
	f.submit("c", user("d"), user("e"))
	for _, test := range []struct {
		after int64
		limit int
		want  string
	}{
		{0, 0, "1a2b3c4d5e"}, {0, 1, "1a"}, {0, 5, "1a2b3c4d5e"}, {0, math.MaxInt, "1a2b3c4d5e"},
		{2, 0, "3c4d5e"}, {2, 2, "3c4d"}, {4, 2, "5e"}, {-1, 2, "1a2b"},
		{5, 0, ""}, {6, 1, ""}, {math.MaxInt64, math.MaxInt, ""},
	} {
		got := ""
		for _, event := range f.read("c", test.after, test.limit) {
			got += fmt.Sprint(event.Seq, event.Text)
		}
		equal(f, fmt.Sprintf("Read after %d, at most %d", test.after, test.limit), got, test.want)
	}
}

func testReadAll(f *fixture) {
	f.create("c")
	events := make([]troupe.Event, 2500)
	for i := range events {
		events[i] = user(fmt.Sprint(i))
	}
	f.submit("c", events...)
	f.hasEvents("c", events)
}

func testReadAppend(f *fixture) {
	f.create("c")
	for _, text := range []string{"1", "2", "3"} {
		f.submit("c", user(text))
	}
	part, whole := append(f.read("c", 0, 1), user("mine")), append(f.read("c", 0, 0), user("mine"))
	f.submit("c", user("4"))
	equal(f, "the log", f.texts("c"), []string{"1", "2", "3", "4"})
	equal(f, "what readers appended", part[len(part)-1].Text+whole[len(whole)-1].Text, "minemine")
}
