package conversation

import (
	"context"
	"errors"
	"iter"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/database"
)

// countingStore counts the events that a session reads.
type countingStore struct {
	database.Store
	read int
}

func (c *countingStore) Read(ctx context.Context, id string, after int64, limit int) ([]troupe.Event, error) {
	events, err := c.Store.Read(ctx, id, after, limit)
	c.read += len(events)
	return events, err
}

func TestALongConversationIsNotReadWhole(t *testing.T) {
	s, _, stderr := newTestSession(locator())
	for range 200 { // each message declines the call that waits
		if err := s.send(t.Context(), troupe.User("Where?")); !errors.Is(err, troupe.ErrWaiting) {
			t.Fatal(err)
		}
	}
	store := &countingStore{Store: s.store}
	s.store, s.display = store, newDisplay(s.Console)
	stderr.Reset()
	if err := s.readEarlier(t.Context()); err != nil || s.display.calls[s.waits[0].ID].Name != "locate" {
		t.Fatalf("got %v, and the calls %v", err, s.display.calls)
	}
	if err := s.runOnce(t.Context(), nil); !errors.Is(err, troupe.ErrWaiting) || !strings.Contains(stderr.String(), "needs a result: locate") {
		t.Errorf("got %v, and on stderr %q", err, stderr)
	}
	if store.read > 300 || s.lastSeq() < 1000 {
		t.Errorf("it read %d of %d events", store.read, s.lastSeq())
	}
}

func TestAnAgentOpensOnlyIfItHasNeverAnswered(t *testing.T) {
	for _, answered := range []bool{false, true} {
		speaks := answered
		s, _, _ := newTestSession(troupe.NewAgent(troupe.Profile{Name: "host", SpeaksFirst: true}, func(context.Context, *troupe.Turn) iter.Seq2[troupe.Event, error] {
			return func(yield func(troupe.Event, error) bool) {
				if speaks {
					speaks = false
					yield(troupe.Say("Welcome."), nil)
				}
			}
		}))
		for range 100 { // enough to push the answer out of the recent log
			if err := s.send(t.Context(), troupe.User("Hello?")); err != nil {
				t.Fatal(err)
			}
		}
		if err := s.readEarlier(t.Context()); err != nil || s.agentOpens == answered {
			t.Errorf("answered %v: got %v, and agentOpens %v", answered, err, s.agentOpens)
		}
	}
}
