package artifacts_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/artifacts"
)

// A busyStore is changed by others after each page of a listing.
type busyStore struct {
	troupe.Store
	meanwhile func()
}

func (s busyStore) List(ctx context.Context, query troupe.Query) ([]troupe.Conversation, error) {
	defer s.meanwhile()
	return s.Store.List(ctx, query)
}

func TestRowsOfAStoreInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, store := t.Context(), troupe.NewMemoryStore()
		fill := func(id, owner, name string) {
			time.Sleep(time.Second)
			data := fmt.Sprintf(`{"artifact":{"name":%q},"fields":["name"],"turns":2}`, name)
			if _, err := store.Create(ctx, troupe.Conversation{ID: id, Owner: owner}); err != nil {
				t.Fatal(err)
			}
			if _, err := store.Submit(ctx, id, "", troupe.Event{Type: guide.EventGuide, Message: troupe.Message{Agent: "Intake"}, Data: json.RawMessage(data)}); err != nil {
				t.Fatal(err)
			}
		}
		for _, id := range []string{"a", "b", "c", "d"} {
			fill(id, "me", "="+id)
		}
		fill("e", "you", "e")
		pages := 0
		rows, err := artifacts.Rows(ctx, busyStore{store, func() {
			if pages++; pages == 1 {
				fill("a", "me", "later")
				_ = store.Delete(ctx, "d")
			}
		}}, troupe.Query{Owner: "me", Limit: 2}, "intake")
		if err != nil {
			t.Fatal(err)
		}
		for i := range rows {
			rows[i].Updated = time.Time{}
		}
		var out strings.Builder
		want := strings.ReplaceAll("conversation,updated,ended,name,missing\na@later,\nb@'=b,\nc@'=c,\n", "@", ",0001-01-01T00:00:00Z,false,")
		if err := artifacts.WriteCSV(&out, rows); err != nil || out.String() != want {
			t.Errorf("got %q, %v", out.String(), err)
		}
	})
}

func TestTheCSVNamesWhatIsMissing(t *testing.T) {
	ctx, store := t.Context(), troupe.NewMemoryStore()
	data := `{"artifact":{"missing":"a cat"},"fields":["=day","name","missing"],"missing":["=day","name"],"ended":true}`
	if _, err := store.Create(ctx, troupe.Conversation{ID: "a"}); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Submit(ctx, "a", "", troupe.Event{Type: guide.EventGuide, Message: troupe.Message{Agent: "intake"}, Data: json.RawMessage(data)}); err != nil {
		t.Fatal(err)
	}
	rows, err := artifacts.Rows(ctx, store, troupe.Query{}, "intake")
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err = artifacts.WriteCSV(&out, rows)
	if got := out.String(); err != nil || !strings.Contains(got, ",name,artifact.missing,missing\n") || !strings.HasSuffix(got, `,true,,,a cat,"'=day, name"`+"\n") {
		t.Errorf("got %q, %v", got, err)
	}
}

// A countingStore counts the events that it reads, by conversation.
type countingStore struct {
	troupe.Store
	read map[string]int
}

func (s countingStore) Read(ctx context.Context, id string, after int64, limit int) ([]troupe.Event, error) {
	events, err := s.Store.Read(ctx, id, after, limit)
	s.read[id] += len(events)
	return events, err
}

func TestOnlyTheGuidesEventsAreRead(t *testing.T) {
	ctx, store := t.Context(), troupe.NewMemoryStore()
	turn := func(agent string, turns int) troupe.Event {
		data, _ := json.Marshal(guide.Progress{Artifact: json.RawMessage(fmt.Sprintf(`{"turn":%d}`, turns)), Turns: turns})
		return troupe.Event{Type: guide.EventGuide, Path: "desk/" + agent, Message: troupe.Message{Agent: agent}, Data: data}
	}
	hello := troupe.Say("Hello")
	for id, events := range map[string][]troupe.Event{
		"never reached": {hello},
		"other guide":   {hello, turn("survey", 1)},
		"one form":      {turn("intake", 1), hello, turn("intake", 2), turn("intake", 3), hello},
		"two forms":     {turn("intake", 1), hello, turn("intake", 2), turn("survey", 1), turn("intake", 1)},
	} {
		_, _ = store.Create(ctx, troupe.Conversation{ID: id, Agent: "desk"})
		if _, err := store.Submit(ctx, id, "", events...); err != nil {
			t.Fatal(err)
		}
	}
	indexed, plain := countingStore{store, map[string]int{}}, countingStore{store, map[string]int{}}
	for _, c := range []struct {
		store troupe.Store
		read  map[string]int
		want  string
	}{
		{troupe.Wrap(store, func(troupe.Store) troupe.Store { return indexed }), indexed.read, "map[one form:1 two forms:3]"},
		{plain, plain.read, "map[one form:5 two forms:5]"},
	} {
		rows, err := artifacts.Rows(ctx, c.store, troupe.Query{}, "intake")
		forms := map[string]string{}
		for _, row := range rows {
			forms[row.Conversation] += string(row.Artifact)
		}
		if got := fmt.Sprint(forms); err != nil || got != `map[one form:{"turn":3} two forms:{"turn":2}{"turn":1}]` || fmt.Sprint(c.read) != c.want {
			t.Errorf("got %s and %v, after reading %v", got, err, c.read)
		}
	}
}
