package storetest

import (
	"context"
	"time"

	"github.com/troupe/troupe"
)

func watchTests() []test {
	return []test{
		{"each change signals each watcher", testWatchChanges},
		{"a change right after Watch is heard", testWatchAtOnce},
		{"a deaf watcher holds nobody up", testWatchDeaf},
		{"the channel outlives its context", testWatchEnds},
	}
}

func (f *fixture) watch(id string) <-chan struct{} {
	f.Helper()
	signals, err := f.store.Watch(f.ctx, id)
	f.ok("Watch", err)
	return signals
}

func (f *fixture) awaitSignal(signals <-chan struct{}, after string) {
	f.Helper()
	select {
	case _, open := <-signals:
		if !open {
			f.Fatalf("the channel was closed after %s", after)
		}
	case <-time.After(f.patience):
		f.Fatalf("no signal within %v of %s", f.patience, after)
	}
}

// settle discards late and spurious signals, so that the next has a new cause.
func (f *fixture) settle(watchers ...<-chan struct{}) {
	f.Helper()
	time.Sleep(5 * brief)
	for _, signals := range watchers {
		for range cap(signals) + 1 {
			select {
			case _, open := <-signals:
				if !open {
					f.Fatal("the channel was closed")
				}
			default:
			}
		}
	}
}

func testWatchChanges(f *fixture) {
	f.create("c")
	lease := f.claim("c", long)
	watchers := []<-chan struct{}{f.watch("c"), f.watch("c")}
	for _, change := range []struct {
		name string
		do   func()
	}{
		{"Submit", func() { f.submit("c", user("hello")) }},
		{"Submit that does not wake", func() { f.submit("c", setting()) }},
		{"Append", func() { f.append(lease, reply("hi")) }},
		{"Release that leaves the status", func() { f.release(lease, troupe.StatusIdle, 0) }},
		{"Claim and Release", func() { f.release(f.claim("c", long), troupe.StatusIdle, 0) }},
		{"Delete", func() { f.delete("c") }},
	} {
		f.settle(watchers...)
		change.do()
		for _, signals := range watchers {
			f.awaitSignal(signals, change.name)
		}
	}
	f.settle(watchers...)
}

func testWatchAtOnce(f *fixture) {
	f.create("c")
	for range 10 {
		ctx, cancel := context.WithCancel(f.ctx)
		signals, err := f.store.Watch(ctx, "c")
		f.ok("Watch", err)
		f.submit("c", user("hello"))
		f.awaitSignal(signals, "Submit")
		cancel()
	}
}

func testWatchDeaf(f *fixture) {
	f.create("c")
	signals, done := f.watch("c"), make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 100 && err == nil; i++ {
			_, err = f.store.Submit(f.ctx, "c", "", user("hello"))
		}
		done <- err
	}()
	select {
	case err := <-done:
		f.ok("Submit", err)
	case <-time.After(f.patience):
		f.Fatal("a watcher that does not listen holds up Submit")
	}
	f.awaitSignal(signals, "many inputs")
}

func testWatchEnds(f *fixture) {
	f.create("c")
	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	ended, err := f.store.Watch(ctx, "c")
	f.ok("Watch", err)
	other := f.watch("c")
	cancel()
	f.settle(ended, other)
	f.submit("c", user("hello"))
	f.awaitSignal(other, "another watcher left")
	f.settle(ended)
}
