package storetest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/troupe/troupe"
)

const (
	long  = time.Hour
	brief = 10 * time.Millisecond
)

// A fixture is one test's store, with shorthands that end the test on an error.
// Only the test's own goroutine may use those.
type fixture struct {
	*testing.T
	ctx   context.Context
	store troupe.Store
	// patience is how long "soon" may take on a busy machine.
	patience time.Duration
}

func (f *fixture) ok(call string, err error) {
	f.Helper()
	if err != nil {
		f.Fatalf("%s: %v", call, err)
	}
}

func (f *fixture) fails(call string, err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Errorf("%s: got the error %v, want %q", call, err, want)
	}
}

func equal[T any](f *fixture, what string, got, want T) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("%s:\n got %.2000q\nwant %.2000q", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func errOf[T any](_ T, err error) error { return err }

func (f *fixture) eventually(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(f.patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("waited %v for %s", f.patience, what)
		}
	}
}

// tick lets even a coarse clock move on.
func tick() { time.Sleep(2 * time.Millisecond) }

func inUTC(c troupe.Conversation) troupe.Conversation {
	c.Created, c.Updated = c.Created.UTC(), c.Updated.UTC()
	return c
}

func (f *fixture) createAs(c troupe.Conversation) troupe.Conversation {
	f.Helper()
	c, err := f.store.Create(f.ctx, c)
	f.ok("Create", err)
	return inUTC(c)
}

func (f *fixture) create(id string) troupe.Conversation {
	f.Helper()
	return f.createAs(troupe.Conversation{ID: id, Agent: "helper"})
}

func (f *fixture) get(id string) troupe.Conversation {
	f.Helper()
	c, err := f.store.Get(f.ctx, id)
	f.ok("Get", err)
	return inUTC(c)
}

func (f *fixture) list(query troupe.Query) (found []troupe.Conversation) {
	f.Helper()
	page, err := f.store.List(f.ctx, query)
	f.ok("List", err)
	for _, c := range page {
		found = append(found, inUTC(c))
	}
	return found
}

func (f *fixture) listIDs(query troupe.Query) (ids []string) {
	f.Helper()
	for _, c := range f.list(query) {
		ids = append(ids, c.ID)
	}
	return ids
}

func (f *fixture) submit(id string, events ...troupe.Event) int64 {
	f.Helper()
	return f.submitKeyed(id, "", events...)
}

func (f *fixture) submitKeyed(id, key string, events ...troupe.Event) int64 {
	f.Helper()
	seq, err := f.store.Submit(f.ctx, id, key, events...)
	f.ok("Submit", err)
	return seq
}

func (f *fixture) append(lease troupe.Lease, events ...troupe.Event) int64 {
	f.Helper()
	seq, err := f.store.Append(f.ctx, lease, events...)
	f.ok("Append", err)
	return seq
}

func (f *fixture) read(id string, after int64, limit int) []troupe.Event {
	f.Helper()
	events, err := f.store.Read(f.ctx, id, after, limit)
	f.ok("Read", err)
	return events
}

// texts returns the text of each event in a log, and checks that it has no gap.
func (f *fixture) texts(id string) (texts []string) {
	f.Helper()
	for i, event := range f.read(id, 0, 0) {
		equal(f, "an event's seq", event.Seq, int64(i+1))
		texts = append(texts, event.Text)
	}
	return texts
}

func (f *fixture) claim(id string, ttl time.Duration) troupe.Lease {
	f.Helper()
	lease, err := f.store.Claim(f.ctx, id, ttl)
	f.ok("Claim", err)
	return lease
}

func (f *fixture) release(lease troupe.Lease, status troupe.Status, seen int64) {
	f.Helper()
	f.ok("Release", f.store.Release(f.ctx, lease, status, seen))
}

func (f *fixture) delete(id string) {
	f.Helper()
	f.ok("Delete", f.store.Delete(f.ctx, id))
}

func (f *fixture) putBlob(id string, data []byte) string {
	f.Helper()
	hash, err := f.store.PutBlob(f.ctx, id, data)
	f.ok("PutBlob", err)
	return hash
}

// callAll calls each method that names a conversation, and returns their errors.
func (f *fixture) callAll(ctx context.Context, id, hash string) map[string]error {
	return map[string]error{
		"Get":     errOf(f.store.Get(ctx, id)),
		"Rename":  f.store.Rename(ctx, id, "renamed"),
		"Submit":  errOf(f.store.Submit(ctx, id, "key", user("hello"))),
		"Read":    errOf(f.store.Read(ctx, id, 0, 0)),
		"Watch":   errOf(f.store.Watch(ctx, id)),
		"Claim":   errOf(f.store.Claim(ctx, id, long)),
		"PutBlob": errOf(f.store.PutBlob(ctx, id, []byte("another file"))),
		"Blob":    errOf(f.store.Blob(ctx, id, hash)),
		"Delete":  f.store.Delete(ctx, id),
	}
}

// useLease calls each method that takes a lease, and returns their errors.
func (f *fixture) useLease(ctx context.Context, lease troupe.Lease) map[string]error {
	return map[string]error{
		"Append":  errOf(f.store.Append(ctx, lease, reply("too late"))),
		"Renew":   f.store.Renew(ctx, lease, long),
		"Release": f.store.Release(ctx, lease, troupe.StatusWaiting, 1<<40),
	}
}

func (f *fixture) allFail(when string, errs map[string]error, want error) {
	f.Helper()
	for call, err := range errs {
		f.fails(call+" "+when, err, want)
	}
}

func user(text string) troupe.Event {
	return troupe.Event{Type: troupe.EventMessage, Message: troupe.User(text)}
}

func reply(text string) troupe.Event {
	return troupe.Event{Type: troupe.EventMessage, Message: troupe.Message{Role: troupe.RoleAssistant, Text: text}}
}

// setting returns an input that does not wake.
func setting() troupe.Event {
	return troupe.Event{Type: troupe.EventState, State: troupe.State{"colour": "red"}}
}
