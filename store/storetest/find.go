package storetest

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/troupe/troupe"
)

func findTests() []test {
	return []test{
		{"a filter of events loses no conversation", testFilterLosesNothing},
		{"FindEvents and List select by type and agent", testFindEvents},
	}
}

func authored(kind troupe.EventType, agent string) troupe.Event {
	return troupe.Event{Type: kind, Path: `a","agent":"b`, Message: troupe.Message{Agent: agent}, Data: json.RawMessage(`{"inner":{"type":"inner","agent":"inner"}}`)}
}

func testFilterLosesNothing(f *fixture) {
	names := []string{"form", "message", "summary", `a"b\`, "客服 É", "a\x00<b>", strings.Repeat("long", 15) + "est", strings.Repeat("long", 900)}
	f.create("c")
	var events []troupe.Event
	for i, name := range names {
		event := authored(troupe.EventType(name), names[(i+3)%len(names)])
		event.Data = nil
		events = append(events, event, authored("note", name))
	}
	f.append(f.claim("c", long), events...)
	for i, event := range events {
		for _, agent := range []string{"", event.Agent, strings.ToUpper(event.Agent), strings.ToLower(event.Agent)} {
			filter := troupe.EventFilter{Type: event.Type, Agent: agent}
			equal(f, "the conversations with "+string(event.Type), f.listIDs(troupe.Query{Event: filter}), []string{"c"})
			if finder := troupe.ExtrasOf(f.store).EventFinder; finder != nil {
				seqs, err := finder.FindEvents(f.ctx, "c", filter)
				if f.ok("FindEvents", err); !slices.Contains(seqs, int64(i+1)) || !slices.IsSorted(seqs) {
					f.Errorf("FindEvents with %.80q gave %v, which lacks %d or is not in order", filter, seqs, i+1)
				}
			}
		}
	}
}

func testFindEvents(f *fixture) {
	finder := optional(f, troupe.ExtrasOf(f.store).EventFinder)
	for _, id := range []string{"none", "other", "both", "deleted"} {
		f.createAs(troupe.Conversation{ID: id, Owner: "ann"})
		f.submit(id, user(`{"type":"form","agent":"intake"}`), authored("forms", "intake"))
	}
	f.submit("other", authored("form", "survey"))
	f.append(f.claim("both", long), authored("form", "survey"), authored("form", "Intake"), reply("hi"), authored("form", "Intake"))
	f.submit("deleted", authored("form", "intake"))
	f.delete("deleted")
	f.create("deleted")

	forms, intake := troupe.EventFilter{Type: "form"}, troupe.EventFilter{Type: "form", Agent: "INTAKE"}
	equal(f, "the conversations with a form", slices.Sorted(slices.Values(f.pages(troupe.Query{Event: forms, Limit: 1}, 4))), []string{"both", "other"})
	equal(f, "those with one agent's", f.listIDs(troupe.Query{Event: intake, Owner: "ann"}), []string{"both"})
	equal(f, "those of another owner", f.listIDs(troupe.Query{Event: intake, Owner: "bob"}), nil)
	for filter, want := range map[troupe.EventFilter][]int64{forms: {3, 4, 6}, intake: {4, 6}, {Type: "inner"}: nil} {
		seqs, err := finder.FindEvents(f.ctx, "both", filter)
		if f.ok("FindEvents", err); !slices.Equal(seqs, want) {
			f.Errorf("FindEvents with %q gave %v, want %v", filter, seqs, want)
		}
	}
	f.fails("FindEvents in a missing conversation", errOf(finder.FindEvents(f.ctx, "missing", forms)), troupe.ErrNotFound)
}
