package troupe_test

import (
	"testing"
	"testing/synctest"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/store/storetest"
)

func TestMemoryStore(t *testing.T) {
	storetest.Run(t, func(*testing.T) troupe.Store { return troupe.NewMemoryStore() })
}

// In a bubble the clock stands still, so all of the times are equal.
func TestMemoryStoreListsEqualTimesByFallingID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := troupe.NewMemoryStore()
		for _, id := range []string{"b", "Z", "c", "a"} {
			if _, err := store.Create(t.Context(), troupe.Conversation{ID: id}); err != nil {
				t.Fatal(err)
			}
		}
		query := troupe.Query{Limit: 1}
		for _, want := range []string{"c", "b", "a", "Z"} {
			page, err := store.List(t.Context(), query)
			if err != nil || len(page) != 1 || page[0].ID != want {
				t.Fatalf("got the page %+v, %v; want %s", page, err, want)
			}
			query.After = &page[0]
		}
	})
}
