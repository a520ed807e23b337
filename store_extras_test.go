package troupe_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

// A shoutingStore changes the events that it reads.
type shoutingStore struct{ troupe.Store }

func (s shoutingStore) Read(ctx context.Context, id string, after int64, limit int) ([]troupe.Event, error) {
	events, err := s.Store.Read(ctx, id, after, limit)
	events = slices.Clone(events)
	for i := range events {
		events[i].Text = strings.ToUpper(events[i].Text)
	}
	return events, err
}

type unwrappingStore struct{ shoutingStore }

func (s unwrappingStore) Unwrap() troupe.Store { return s.Store }

func (unwrappingStore) OwnerSize(context.Context, string) (int64, error) { return 7, nil }

// An embeddingStore gets ReadPage from a field, as one that embeds *sqlite.Store does.
type embeddingStore struct {
	shoutingStore
	troupe.PageReader
}

func TestExtrasOfAWrappedStore(t *testing.T) {
	ctx, inner := t.Context(), troupe.NewMemoryStore()
	submitTo(t, troupe.NewRunner(slowAgent("a"), troupe.WithStore(inner)), "c", "c")
	shouting := shoutingStore{inner}
	if extras := troupe.ExtrasOf(shouting); extras != (troupe.StoreExtras{}) {
		t.Errorf("a wrapper without Unwrap has the extras %+v", extras)
	}
	for name, store := range map[string]troupe.Store{
		"Unwrap":    unwrappingStore{shouting},
		"Wrap":      troupe.Wrap(inner, func(troupe.Store) troupe.Store { return shouting }),
		"embedding": &embeddingStore{shouting, troupe.ExtrasOf(inner).PageReader},
	} {
		page, err := troupe.ExtrasOf(store).PageReader.ReadPage(ctx, "c", 0, 0, 1)
		if err != nil || len(page) != 1 || page[0].Text != "HELLO" {
			t.Errorf("%s: the page is %+v, %v", name, page, err)
		}
	}
	extras := troupe.ExtrasOf(troupe.Wrap(inner, func(troupe.Store) troupe.Store { return unwrappingStore{shouting} }))
	if size, _ := extras.OwnerSizer.OwnerSize(ctx, ""); size != 7 || extras.WriteChecker == nil || extras.WorkSharer != nil {
		t.Errorf("the extras are %+v, and the size is %d instead of the wrapper's", extras, size)
	}
}
