package storetest

import (
	"context"
	"strings"
	"time"

	"github.com/troupe/troupe"
)

func conversationTests() []test {
	return []test{
		{"Create takes four fields and sets the rest", testCreate},
		{"Create leaves a taken ID alone", testCreateTaken},
		{"IDs are exact", testExactIDs},
		{"a missing one is not found", testMissing},
		{"Rename sets only the title", testRename},
		{"Updated follows the events", testUpdated},
		{"Delete removes everything", testDelete},
		{"Delete spares the others", testDeleteSpares},
		{"an ended context changes nothing", testEndedContext},
	}
}

func testCreate(f *fixture) {
	old := time.Unix(1e9, 0)
	got := f.createAs(troupe.Conversation{
		ID: "c", Agent: "helper", Owner: "ann", Title: "Orders",
		UID: "chosen", Status: troupe.StatusWaiting, Seq: 7, Created: old, Updated: old,
	})
	equal(f, "the new conversation", got, troupe.Conversation{
		ID: "c", Agent: "helper", Owner: "ann", Title: "Orders",
		UID: got.UID, Status: troupe.StatusIdle, Created: got.Created, Updated: got.Created,
	})
	if len(got.UID) < 16 || got.UID == f.create("other").UID {
		f.Errorf("the UID %q is not new and random", got.UID)
	}
	if time.Since(got.Created).Abs() > 10*time.Minute {
		f.Errorf("Created is %v, want now", got.Created)
	}
	equal(f, "Get", f.get("c"), got)
	equal(f, "its log", f.texts("c"), nil)
}

func testCreateTaken(f *fixture) {
	f.createAs(troupe.Conversation{ID: "c", Agent: "helper", Owner: "ann", Title: "Orders"})
	f.submit("c", user("hello"))
	lease, want := f.claim("c", long), f.get("c")
	tick()
	equal(f, "Create", f.createAs(troupe.Conversation{ID: "c", Agent: "other", Owner: "bob", Title: "Mine"}), want)
	equal(f, "Get", f.get("c"), want)
	f.append(lease, reply("hi"))
	equal(f, "its log", f.texts("c"), []string{"hello", "hi"})
}

func testExactIDs(f *fixture) {
	ids := []string{
		"a", "A", "a ", " a", "a%", "a_", "%", "1", "01", "1.0", "null", "\u00e9", "e\u0301", "客服", "😀",
		"a/b", `a\b`, "../a", `it's "quoted"; --`, "$1", "?", strings.Repeat("x", 200), strings.Repeat("x", 199) + "y",
	}
	for _, id := range ids {
		equal(f, "the new ID", f.create(id).ID, id)
		signals := f.watch(id)
		f.submit(id, user(id))
		f.awaitSignal(signals, "Submit to "+id)
	}
	for _, id := range ids {
		equal(f, "the log of "+id, f.texts(id), []string{id})
	}
}

func testMissing(f *fixture) {
	f.create("c")
	hash := f.putBlob("c", []byte("a file"))
	c := f.get("c")
	// An ID from a URL can be any bytes.
	for _, id := range []string{"missing", "", "C", "%", "c\x00", "c\xff", strings.Repeat("c", 10_000)} {
		f.allFail("of a missing conversation", f.callAll(f.ctx, id, hash), troupe.ErrNotFound)
	}
	equal(f, "the conversations", f.list(troupe.Query{}), []troupe.Conversation{c})
}

func testRename(f *fixture) {
	other := f.create("other")
	f.create("c")
	f.submit("c", user("hello"))
	want := f.get("c")
	tick()
	for _, want.Title = range []string{"Orders", "Orders", ""} {
		f.ok("Rename", f.store.Rename(f.ctx, "c", want.Title))
		equal(f, "after Rename", f.get("c"), want)
	}
	equal(f, "another conversation", f.get("other"), other)
}

func testUpdated(f *fixture) {
	last := f.create("c")
	var lease troupe.Lease
	for _, step := range []struct {
		name  string
		moves bool
		do    func()
	}{
		{"Submit", true, func() { f.submitKeyed("c", "key", user("hello")) }},
		{"a duplicate", false, func() { _, _ = f.store.Submit(f.ctx, "c", "key", user("hello")) }},
		{"Submit that does not wake", true, func() { f.submit("c", setting()) }},
		{"Submit of nothing", false, func() { f.submit("c") }},
		{"Claim", false, func() { lease = f.claim("c", long) }},
		{"Append", true, func() { f.append(lease, reply("hi")) }},
		{"Append of nothing", false, func() { f.append(lease) }},
		{"Renew", false, func() { f.ok("Renew", f.store.Renew(f.ctx, lease, long)) }},
		{"PutBlob", false, func() { f.putBlob("c", []byte("a file")) }},
		{"Release", false, func() { f.release(lease, troupe.StatusIdle, 3) }},
	} {
		tick()
		step.do()
		now := f.get("c")
		if now.Updated.After(last.Updated) != step.moves || now.Updated.Before(last.Updated) {
			f.Errorf("%s took Updated from %v to %v; should it move? %t", step.name, last.Updated, now.Updated, step.moves)
		}
		equal(f, "Created after "+step.name, now.Created, last.Created)
		last = now
	}
}

func testDelete(f *fixture) {
	old := f.create("c")
	f.submitKeyed("c", "key", user("hello"), user("again"))
	hash, lease := f.putBlob("c", []byte("a file")), f.claim("c", long)
	f.delete("c")
	f.allFail("after Delete", f.callAll(f.ctx, "c", hash), troupe.ErrNotFound)
	f.allFail("after Delete", f.useLease(f.ctx, lease), troupe.ErrLeaseLost)
	equal(f, "the conversations", f.listIDs(troupe.Query{}), nil)

	again := f.create("c")
	if again.UID == old.UID || again.Seq != 0 || again.Status != troupe.StatusIdle {
		f.Errorf("the new conversation %+v inherits from %+v", again, old)
	}
	f.fails("Blob of the old conversation", errOf(f.store.Blob(f.ctx, "c", hash)), troupe.ErrNotFound)
	fresh := f.claim("c", long) // its epoch may well be the old lease's
	f.allFail("in the new conversation", f.useLease(f.ctx, lease), troupe.ErrLeaseLost)
	f.release(fresh, troupe.StatusWaiting, 0)
	equal(f, "the status, which old inputs must not hold", f.get("c").Status, troupe.StatusWaiting)
	equal(f, "the seq under an old key", f.submitKeyed("c", "key", user("new")), 1)
	equal(f, "the new log", f.texts("c"), []string{"new"})
}

func testDeleteSpares(f *fixture) {
	file := []byte("the same file")
	for _, id := range []string{"before", "c", "c2"} {
		f.create(id)
		f.submitKeyed(id, "key", user(id))
		f.putBlob(id, file)
	}
	leases := []troupe.Lease{f.claim("before", long), f.claim("c2", long)}
	f.delete("c")
	for _, lease := range leases {
		f.append(lease, reply("hi"))
		f.fails("Submit with a known key", errOf(f.store.Submit(f.ctx, lease.ID, "key", user("x"))), troupe.ErrDuplicate)
		equal(f, "the log", f.texts(lease.ID), []string{lease.ID, "hi"})
		f.hasBlob(lease.ID, file)
	}
}

func testEndedContext(f *fixture) {
	f.create("c")
	hash, lease, want := f.putBlob("c", []byte("a file")), f.claim("c", long), f.get("c")
	ended, cancel := context.WithCancel(f.ctx)
	cancel()
	errs := f.callAll(ended, "c", hash)
	errs["Create"] = errOf(f.store.Create(ended, troupe.Conversation{ID: "new"}))
	errs["List"] = errOf(f.store.List(ended, troupe.Query{}))
	f.allFail("with an ended context", errs, context.Canceled)
	f.allFail("with an ended context", f.useLease(ended, lease), context.Canceled)
	equal(f, "the conversations", f.list(troupe.Query{}), []troupe.Conversation{want})
	equal(f, "the next seq", f.append(lease, reply("hi")), 1)
}
