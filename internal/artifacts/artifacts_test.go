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
