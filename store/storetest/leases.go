package storetest

import (
	"errors"
	"time"

	"github.com/troupe/troupe"
)

func leaseTests() []test {
	return []test{
		{"one holder at a time", testOneHolder},
		{"epochs rise and a released lease is lost", testEpochs},
		{"a lapsed lease can be taken over", testTakeOver},
		{"a lapsed lease holds until it is claimed", testLapsedHolds},
		{"Renew counts from now", testRenew},
		{"a lease that was never granted is lost", testForgedLease},
		{"Release sets the status", testReleaseStatus},
		{"Release keeps unseen work running", testReleaseUnseen},
	}
}

func (f *fixture) isBusy(id string) {
	f.Helper()
	f.fails("Claim of a held conversation", errOf(f.store.Claim(f.ctx, id, long)), troupe.ErrBusy)
}

func (f *fixture) takeOver(id string) (lease troupe.Lease) {
	f.Helper()
	var err error
	f.eventually("the lease to lapse", func() bool {
		lease, err = f.store.Claim(f.ctx, id, long)
		return !errors.Is(err, troupe.ErrBusy)
	})
	f.ok("Claim", err)
	return lease
}

func testOneHolder(f *fixture) {
	c := f.create("c")
	lease := f.claim("c", long)
	equal(f, "the lease", lease, troupe.Lease{ID: "c", UID: c.UID, Epoch: lease.Epoch})
	f.isBusy("c")
	f.isBusy("c")
	equal(f, "the conversation", f.get("c"), c)
	f.append(lease, reply("still mine"))
	f.create("other")
	f.claim("other", long)
}

func testEpochs(f *fixture) {
	f.create("c")
	var released []troupe.Lease
	for range 3 {
		lease := f.claim("c", long)
		for _, old := range released {
			if lease.Epoch <= old.Epoch {
				f.Errorf("epoch %d follows %d", lease.Epoch, old.Epoch)
			}
			f.allFail("with an earlier lease", f.useLease(f.ctx, old), troupe.ErrLeaseLost)
		}
		f.release(lease, troupe.StatusIdle, 0)
		f.allFail("after Release", f.useLease(f.ctx, lease), troupe.ErrLeaseLost)
		released = append(released, lease)
	}
	equal(f, "the log", f.texts("c"), nil)
	equal(f, "the status", f.get("c").Status, troupe.StatusIdle)
}

func testTakeOver(f *fixture) {
	f.create("c")
	f.submit("c", user("hello"))
	old := f.claim("c", brief)
	lease := f.takeOver("c")
	if lease.Epoch <= old.Epoch {
		f.Errorf("epoch %d follows %d", lease.Epoch, old.Epoch)
	}
	f.allFail("after a takeover", f.useLease(f.ctx, old), troupe.ErrLeaseLost)
	f.fails("Append of nothing after a takeover", errOf(f.store.Append(f.ctx, old)), troupe.ErrLeaseLost)
	f.isBusy("c")
	f.append(lease, reply("hi"))
	equal(f, "the log", f.texts("c"), []string{"hello", "hi"})
	equal(f, "the status", f.get("c").Status, troupe.StatusRunning)
}

// A laptop that wakes from sleep carries on, if nobody took its place.
func testLapsedHolds(f *fixture) {
	f.create("renewed")
	f.create("released")
	renewed, released := f.claim("renewed", brief), f.claim("released", brief)
	time.Sleep(3 * brief)
	f.append(renewed, reply("still mine"))
	f.ok("Renew", f.store.Renew(f.ctx, renewed, long))
	f.isBusy("renewed")
	f.release(released, troupe.StatusIdle, 0)
}

func testRenew(f *fixture) {
	f.create("c")
	lease := f.claim("c", brief)
	f.ok("Renew", f.store.Renew(f.ctx, lease, long))
	time.Sleep(3 * brief)
	f.isBusy("c")
	f.ok("Renew", f.store.Renew(f.ctx, lease, brief))
	f.takeOver("c")
}

func testForgedLease(f *fixture) {
	c, free := f.create("c"), f.create("free")
	lease := f.claim("c", long)
	for _, forged := range []troupe.Lease{
		{},
		{ID: "c", UID: c.UID, Epoch: lease.Epoch + 1},
		{ID: "c", UID: free.UID, Epoch: lease.Epoch},
		{ID: "free", UID: free.UID},
		{ID: "free", UID: free.UID, Epoch: lease.Epoch},
	} {
		f.allFail("with a lease that was never granted", f.useLease(f.ctx, forged), troupe.ErrLeaseLost)
	}
	equal(f, "the first seq", f.append(lease, reply("hi")), 1)
	equal(f, "the free conversation", f.get("free"), free)
}

func testReleaseStatus(f *fixture) {
	f.create("c")
	for _, status := range []troupe.Status{troupe.StatusWaiting, troupe.StatusRunning, troupe.StatusIdle} {
		seen := f.submit("c", user("hello"))
		f.release(f.claim("c", long), status, seen)
		equal(f, "the status", f.get("c").Status, status)
	}
	f.release(f.claim("c", long), troupe.StatusRunning, 3)
	equal(f, "the status of an idle conversation, released as running", f.get("c").Status, troupe.StatusRunning)
}

func testReleaseUnseen(f *fixture) {
	for _, test := range []struct {
		name                string
		submitted, appended []troupe.Event // from seq 2 on
		seen                int64
		want                troupe.Status
	}{
		{"an input from before the claim", nil, nil, 0, troupe.StatusRunning},
		{"an unseen message", []troupe.Event{user("more")}, nil, 1, troupe.StatusRunning},
		{"an unseen message under the run's events", []troupe.Event{user("more")}, []troupe.Event{reply("hi")}, 1, troupe.StatusRunning},
		{"the second of two messages", []troupe.Event{user("one"), user("two")}, nil, 2, troupe.StatusRunning},
		{"a message after a setting", []troupe.Event{setting(), user("more")}, nil, 2, troupe.StatusRunning},
		{"a seen message before a setting", []troupe.Event{user("more"), setting()}, nil, 2, troupe.StatusWaiting},
		{"an unseen setting", []troupe.Event{setting()}, nil, 1, troupe.StatusWaiting},
		{"a user's message that the run appended", nil, []troupe.Event{user("a branch's input")}, 1, troupe.StatusWaiting},
	} {
		f.create(test.name)
		f.submit(test.name, user("hello"))
		lease := f.claim(test.name, long)
		f.submit(test.name, test.submitted...)
		f.append(lease, test.appended...)
		f.release(lease, troupe.StatusWaiting, test.seen)
		equal(f, "the status after "+test.name, f.get(test.name).Status, test.want)
		f.claim(test.name, long) // it is given up either way
	}
}
