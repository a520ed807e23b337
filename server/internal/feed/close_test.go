package feed_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/feed"
)

func TestCloseGivesListenersTheRestFirst(t *testing.T) {
	for range 50 { // a listener that wakes to several things picks one at random
		hub, store := feed.New(nil), troupe.NewMemoryStore()
		c, err := store.Create(t.Context(), troupe.Conversation{ID: "c"})
		if err != nil {
			t.Fatal(err)
		}
		var heard []string
		var closed bool
		for event, err := range hub.Follow(t.Context(), feed.StoredLog{Store: store, ID: c.ID}, c, 0) {
			switch {
			case err != nil && !errors.Is(err, feed.ErrClosed):
				t.Fatal(err)
			case event != nil:
				heard = append(heard, event.Text)
			case !closed:
				run := hub.Begin(c.ID)
				run.Publish(&troupe.Event{Type: troupe.EventNotice, Message: troupe.Message{Text: "passing"}})
				run.End()
				if _, err := store.Submit(t.Context(), c.ID, "", troupe.Event{Type: troupe.EventMessage, Message: troupe.User("stored")}); err != nil {
					t.Fatal(err)
				}
				hub.Close()
				closed = true
			}
		}
		if want := []string{"passing", "stored"}; !slices.Equal(heard, want) {
			t.Fatalf("heard %q, want %q", heard, want)
		}
	}
}
