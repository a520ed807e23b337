package storetest

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"github.com/troupe/troupe"
)

func optionalTests() []test {
	return []test{
		{"Size counts what is stored", testSize},
		{"Size misses no concurrent write", testSizeConcurrently},
		{"OwnerSize sums an owner's conversations", testOwnerSize},
		{"ReadPage stops at its bytes", testReadPage},
		{"Writable changes nothing", testWritable},
	}
}

// optional returns one of the store's extras, or skips the test if the store lacks it.
func optional[T comparable](f *fixture, extra T) T {
	var none T
	if extra == none {
		f.Skip("the store lacks this optional method")
	}
	return extra
}

// bulk has many times the bytes that a store may add to an event. Its letters have two each.
var bulk = strings.Repeat("é", 5000)

func (f *fixture) hasSize(what string, size int64, bulks int) {
	f.Helper()
	if least := int64(bulks * len(bulk)); size < least || size > least+least/10 {
		f.Errorf("%s: the size is %d, want %d or up to a tenth more", what, size, least)
	}
}

func testSize(f *fixture) {
	optional(f, troupe.ExtrasOf(f.store).OwnerSizer)
	f.hasSize("Create", f.createAs(troupe.Conversation{ID: "c", Size: 7}).Size, 0)
	lease, object := f.claim("c", long), json.RawMessage(`{"bulk":"`+bulk+`"}`)
	appending := func(message troupe.Message) func() {
		return func() { f.append(lease, troupe.Event{Type: troupe.EventMessage, Message: message}) }
	}
	for _, step := range []struct {
		name  string
		bulks int
		do    func()
	}{
		{"Submit", 2, func() { f.submitKeyed("c", "key", user(bulk), user(bulk)) }},
		{"a duplicate", 0, func() { _, _ = f.store.Submit(f.ctx, "c", "key", user(bulk)) }},
		{"state", 1, func() { f.submit("c", troupe.SetState(troupe.State{"note": bulk})) }},
		{"data", 1, func() { f.submit("c", troupe.Event{Type: "custom", Data: object}) }},
		{"parts", 1, appending(troupe.User("", troupe.Part{Text: bulk}))},
		{"reasoning", 1, appending(troupe.Message{Reasoning: bulk})},
		{"calls", 1, appending(troupe.Message{Calls: []troupe.Call{{Arguments: object}}})},
		{"a provider's record", 1, appending(troupe.Message{Native: &troupe.Native{Data: object}})},
		{"PutBlob", 1, func() { f.putBlob("c", []byte(bulk)) }},
		{"the same blob", 0, func() { f.putBlob("c", []byte(bulk)) }},
		{"Release", 0, func() { f.release(lease, troupe.StatusIdle, 0) }},
		{"a lost lease", 0, func() { _, _ = f.store.Append(f.ctx, lease, reply(bulk)) }},
	} {
		before := f.get("c").Size
		step.do()
		f.hasSize("what "+step.name+" adds", f.get("c").Size-before, step.bulks)
	}
	equal(f, "the size in a list", f.list(troupe.Query{})[0].Size, f.get("c").Size)
	f.delete("c")
	f.hasSize("Create after Delete", f.create("c").Size, 0)
}

func testSizeConcurrently(f *fixture) {
	optional(f, troupe.ExtrasOf(f.store).OwnerSizer)
	f.create("c")
	const writers, files = 16, 4
	var writing sync.WaitGroup
	for i := range writers {
		writing.Go(func() {
			_, _ = f.store.PutBlob(f.ctx, "c", append([]byte(bulk), byte(i%files)))
			_, _ = f.store.Submit(f.ctx, "c", "", user(bulk))
		})
	}
	writing.Wait()
	f.hasSize("the conversation", f.get("c").Size, writers+files)
}

func testOwnerSize(f *fixture) {
	store := optional(f, troupe.ExtrasOf(f.store).OwnerSizer)
	wantBulks := func(want map[string]int) {
		f.Helper()
		for owner, bulks := range want {
			size, err := store.OwnerSize(f.ctx, owner)
			f.ok("OwnerSize", err)
			f.hasSize("the owner "+owner, size, bulks)
		}
	}
	for id, owner := range map[string]string{"a": "ann", "b": "ann", "c": "Ann", "d": ""} {
		f.createAs(troupe.Conversation{ID: id, Owner: owner})
		f.submit(id, user(bulk))
	}
	f.putBlob("a", []byte(bulk))
	wantBulks(map[string]int{"ann": 3, "Ann": 1, "": 1, "bob": 0, "%": 0, "ann\x00": 0})
	f.delete("a")
	f.delete("c")
	wantBulks(map[string]int{"ann": 1, "Ann": 0, "": 1})
}

func testReadPage(f *fixture) {
	store := optional(f, troupe.ExtrasOf(f.store).PageReader)
	f.create("c")
	f.submit("c", user(bulk), user("small"), user(bulk), user(bulk), user("small"))
	for _, c := range []struct{ after, limit, maxBytes, want int }{
		{0, 0, 1, 1},
		{-1, 0, len(bulk) * 3 / 2, 3},
		{1, 0, len(bulk) / 2, 2},
		{0, 2, len(bulk) * 3 / 2, 2},
		{0, 4, len(bulk) * 3 / 2, 3},
		{0, 0, len(bulk) * 9, 5},
		{0, 0, 0, 5},
		{4, 9, len(bulk), 1},
		{5, 0, 1, 0},
		{9, 0, 1, 0},
	} {
		page, err := store.ReadPage(f.ctx, "c", int64(c.after), c.limit, c.maxBytes)
		if f.ok("ReadPage", err); len(page) != c.want {
			f.Errorf("ReadPage with %+v: got %d events", c, len(page))
		} else if c.want > 0 {
			equal(f, "the page", page, f.read("c", int64(c.after), c.want))
		}
	}
	f.fails("ReadPage of a missing conversation", errOf(store.ReadPage(f.ctx, "missing", 0, 0, 1)), troupe.ErrNotFound)
}

func testWritable(f *fixture) {
	store := optional(f, troupe.ExtrasOf(f.store).WriteChecker)
	c := f.create("c")
	f.ok("Writable", store.Writable(f.ctx))
	equal(f, "the conversations", f.list(troupe.Query{}), []troupe.Conversation{c})
	ended, end := context.WithCancel(f.ctx)
	end()
	f.fails("Writable with an ended context", store.Writable(ended), context.Canceled)
}
