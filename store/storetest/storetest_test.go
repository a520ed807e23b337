package storetest

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
)

// A new field of Event must join fullEvent, or stores could drop it unnoticed.
func TestTheFullEventSetsEveryField(t *testing.T) {
	var walk func(name string, value reflect.Value)
	walk = func(name string, value reflect.Value) {
		switch {
		case name == ".Seq", name == ".Message.Ephemeral":
		case value.IsZero():
			t.Errorf("Event%s is not set", name)
		case name == ".Meta.Checkpoint.Kept": // they are events again
		case value.Kind() == reflect.Pointer:
			walk(name, value.Elem())
		case value.Kind() == reflect.Slice && value.Type().Elem().Kind() == reflect.Struct:
			walk(name, value.Index(0))
		case value.Kind() == reflect.Struct:
			for field, value := range value.Fields() {
				if field.IsExported() {
					walk(name+"."+field.Name, value)
				}
			}
		}
	}
	walk("", reflect.ValueOf((&fixture{T: t}).fullEvent("text")))
}

// faulty is a memory store with one fault that a real store might have.
type faulty struct {
	troupe.Store
	fault string
}

func (s faulty) Submit(ctx context.Context, id, key string, events ...troupe.Event) (seq int64, err error) {
	switch s.fault {
	case "ignores keys":
		key = ""
	case "cuts keys at NUL":
		key, _, _ = strings.Cut(key, "\x00")
	case "writes one event at a time":
		for ; len(events) > 1 && err == nil; events = events[1:] {
			_, err = s.Store.Submit(ctx, id, "", events[0])
		}
		if err != nil {
			return 0, err
		}
	}
	return s.Store.Submit(ctx, id, key, events...)
}

func (s faulty) Append(ctx context.Context, lease troupe.Lease, events ...troupe.Event) (int64, error) {
	if c, err := s.Get(ctx, lease.ID); err == nil && s.fault == "ignores the UID" {
		lease.UID = c.UID
	}
	seq, err := s.Store.Append(ctx, lease, events...)
	if errors.Is(err, troupe.ErrLeaseLost) && s.fault == "ignores epochs" {
		return s.Submit(ctx, lease.ID, "", events...)
	}
	return seq, err
}

func (s faulty) Read(ctx context.Context, id string, after int64, limit int) ([]troupe.Event, error) {
	if limit == 0 && s.fault == "has a default limit" {
		limit = 1000
	}
	events, err := s.Store.Read(ctx, id, after, limit)
	events = slices.Clone(events)
	for i := range events {
		var members map[string]json.RawMessage
		switch event := &events[i]; {
		case s.fault == "rounds times":
			event.Time = event.Time.Round(time.Microsecond)
		case s.fault == "drops NUL":
			event.Text = strings.ReplaceAll(event.Text, "\x00", "")
		case s.fault == "sorts JSON" && json.Unmarshal(event.Data, &members) == nil:
			event.Data, err = json.Marshal(members)
		}
	}
	return events, err
}

func (s faulty) Renew(ctx context.Context, lease troupe.Lease, ttl time.Duration) error {
	if s.fault == "never shortens a lease" {
		ttl = long
	}
	return s.Store.Renew(ctx, lease, ttl)
}

func (s faulty) Release(ctx context.Context, lease troupe.Lease, status troupe.Status, seen int64) error {
	if s.fault == "ignores unseen inputs" {
		seen = 1 << 40
	}
	return s.Store.Release(ctx, lease, status, seen)
}

func (s faulty) List(ctx context.Context, query troupe.Query) ([]troupe.Conversation, error) {
	if query.After != nil && s.fault == "pages by time alone" {
		query.After = &troupe.Conversation{Updated: query.After.Updated}
	}
	return s.Store.List(ctx, query)
}

func (s faulty) Watch(ctx context.Context, id string) (<-chan struct{}, error) {
	if s.fault == "signals only once" {
		signals := make(chan struct{}, 1)
		signals <- struct{}{}
		return signals, nil
	}
	return s.Store.Watch(ctx, id)
}

func (s faulty) Tally(ctx context.Context, key string, day time.Time, n int64) (int64, error) {
	if s.fault == "counts by local days" {
		day = time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, time.UTC)
	}
	return s.Store.Tally(ctx, key, day, n)
}

// Each fault runs in a process of its own, since it must fail the suite.
func TestTheSuiteFindsFaults(t *testing.T) {
	const variable = "TROUPE_STORETEST_FAULT"
	if fault := os.Getenv(variable); fault != "" {
		run(t, func(*testing.T) troupe.Store { return faulty{troupe.NewMemoryStore(), fault} }, 100*time.Millisecond)
		return
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for fault, finder := range map[string]string{
		"ignores keys":               "Concurrency/one_use_of_a_key_wins",
		"cuts keys at NUL":           "Log/keys_are_exact",
		"writes one event at a time": "Log/a_write_is_all_or_none",
		"has a default limit":        "Log/no_limit_means_all",
		"ignores the UID":            "Conversations/Delete_removes_everything",
		"ignores epochs":             "Leases/a_lapsed_lease_can_be_taken_over",
		"never shortens a lease":     "Leases/Renew_counts_from_now",
		"ignores unseen inputs":      "Leases/Release_keeps_unseen_work_running",
		"rounds times":               "Content/every_field_comes_back",
		"drops NUL":                  "Content/odd_text_comes_back",
		"sorts JSON":                 "Content/JSON_keeps_its_order_and_digits",
		"pages by time alone":        "List/equal_times_fall_by_ID",
		"signals only once":          "Watch/each_change_signals_each_watcher",
		"counts by local days":       "Tally/a_day_is_one_of_UTC",
	} {
		name := t.Name() + "/" + finder
		command := exec.CommandContext(t.Context(), self, "-test.run", name)
		command.Env = append(os.Environ(), variable+"="+fault)
		if output, err := command.CombinedOutput(); err == nil || !strings.Contains(string(output), "--- FAIL: "+name) {
			t.Errorf("%s passes a store that %s:\n%s", finder, fault, output)
		}
	}
}
