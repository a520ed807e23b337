package storetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe/troupe"
)

func concurrencyTests() []test {
	return []test{
		{"one Create wins", testRaceCreate},
		{"one Claim wins", testRaceClaim},
		{"one use of a key wins", testRaceKey},
		{"writes stay whole and a follower misses none", testRaceWrites},
		{"a loser writes nothing after a takeover", testRaceTakeOver},
		{"no input is lost to Release", testRaceRelease},
		{"Delete leaves nothing of writes in flight", testRaceDelete},
		{"a caller that gives up harms no other", testRaceCancel},
	}
}

const racers = 8

// together starts n workers at once and waits for them.
func (f *fixture) together(n int, work func(worker int) error) {
	f.Helper()
	var workers sync.WaitGroup
	start, errs := make(chan struct{}), make([]error, n)
	for i := range n {
		workers.Go(func() {
			<-start
			errs[i] = work(i)
		})
	}
	close(start)
	workers.Wait()
	f.ok("a worker", errors.Join(errs...))
}

func unless(expected, err error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

func testRaceCreate(f *fixture) {
	for round := range 10 {
		id, got := fmt.Sprint(round), make([]troupe.Conversation, racers)
		f.together(racers, func(i int) (err error) {
			if got[i], err = f.store.Create(f.ctx, troupe.Conversation{ID: id, Owner: fmt.Sprint(i)}); err != nil {
				return err
			}
			return errOf(f.store.PutBlob(f.ctx, id, []byte("the same file")))
		})
		want := f.get(id)
		for _, c := range got {
			c.Size = want.Size // which depends on whether the file was there yet
			equal(f, "Create", inUTC(c), want)
		}
	}
}

func testRaceClaim(f *fixture) {
	for round := range 10 {
		id := f.create(fmt.Sprint(round)).ID
		var winners atomic.Int64
		f.together(racers, func(int) error {
			_, err := f.store.Claim(f.ctx, id, long)
			if err == nil {
				winners.Add(1)
			}
			return unless(troupe.ErrBusy, err)
		})
		equal(f, "the number of holders", winners.Load(), 1)
	}
}

func testRaceKey(f *fixture) {
	f.create("c")
	for round := range int64(10) {
		var winners atomic.Int64
		seqs := make([]int64, racers)
		f.together(racers, func(i int) (err error) {
			if seqs[i], err = f.store.Submit(f.ctx, "c", fmt.Sprint(round), user("hello")); err == nil {
				winners.Add(1)
			}
			return unless(troupe.ErrDuplicate, err)
		})
		equal(f, "the number of first uses", winners.Load(), 1)
		equal(f, "the seqs", seqs, slices.Repeat([]int64{round + 1}, racers))
	}
	equal(f, "the log's length", len(f.texts("c")), 10)
}

func testRaceWrites(f *fixture) {
	const writes, batch = 15, 3
	f.create("c")
	lease, signals := f.claim("c", long), f.watch("c")
	want := make([]string, racers*writes*batch)
	var mu sync.Mutex
	write := func(worker, n int) (err error) {
		var seq int64
		text := fmt.Sprint(worker, "/", n)
		if events := slices.Repeat([]troupe.Event{user(text)}, batch); worker%2 == 0 {
			seq, err = f.store.Submit(f.ctx, "c", text, events...)
		} else {
			seq, err = f.store.Append(f.ctx, lease, events...)
		}
		if err != nil || seq < batch || seq > int64(len(want)) {
			return errors.Join(err, fmt.Errorf("a write returned the seq %d", seq))
		}
		mu.Lock()
		defer mu.Unlock()
		copy(want[seq-batch:], slices.Repeat([]string{text}, batch))
		return nil
	}
	var followed []string
	f.together(racers+1, func(worker int) (err error) {
		if worker == racers {
			followed, err = f.follow("c", signals, len(want), batch)
			return err
		}
		for n := 0; n < writes && err == nil; n++ {
			err = write(worker, n)
		}
		return err
	})
	equal(f, "the log, against the seqs that the writes returned", f.texts("c"), want)
	equal(f, "what the follower read", followed, want)
}

// follow reads a log as it grows, only when signalled, and expects whole batches.
func (f *fixture) follow(id string, signals <-chan struct{}, total, batch int) (texts []string, err error) {
	for len(texts) < total {
		select {
		case <-signals:
		case <-time.After(f.patience):
			return nil, fmt.Errorf("no signal came for the events after %d", len(texts))
		}
		events, err := f.store.Read(f.ctx, id, int64(len(texts)), 0)
		if err != nil {
			return nil, err
		}
		for _, event := range events {
			if texts = append(texts, event.Text); event.Seq != int64(len(texts)) {
				return nil, fmt.Errorf("Read gave seq %d in place of %d", event.Seq, len(texts))
			}
		}
		if len(texts)%batch != 0 {
			return nil, fmt.Errorf("Read showed part of a write, up to seq %d", len(texts))
		}
	}
	return texts, nil
}

// Every lease lapses at once, so the workers keep taking the conversation from each other.
func testRaceTakeOver(f *fixture) {
	f.create("c")
	var appended atomic.Int64
	deadline := time.Now().Add(f.patience)
	f.together(4, func(int) error {
		for appended.Load() < 50 && time.Now().Before(deadline) {
			lease, err := f.store.Claim(f.ctx, "c", time.Microsecond)
			for i := 0; i < 3 && err == nil; i++ {
				if _, err = f.store.Append(f.ctx, lease, troupe.Event{Type: "mark", Before: lease.Epoch}); err == nil {
					appended.Add(1)
				}
			}
			if errors.Is(err, troupe.ErrLeaseLost) {
				time.Sleep(brief / 2) // or nobody would get a word in
			} else if unless(troupe.ErrBusy, err) != nil {
				return err
			}
		}
		return nil
	})
	var epochs []int64
	for _, event := range f.read("c", 0, 0) {
		epochs = append(epochs, event.Before)
	}
	if len(epochs) == 0 || int64(len(epochs)) != appended.Load() || !slices.IsSorted(epochs) {
		f.Errorf("%d appends succeeded, and the log has them under the epochs %v", appended.Load(), epochs)
	}
}

func testRaceRelease(f *fixture) {
	f.create("c")
	for round := range 40 {
		lease, seen := f.claim("c", long), f.get("c").Seq
		f.together(2, func(i int) error {
			if i == round%2 {
				return errOf(f.store.Submit(f.ctx, "c", "", user("hello")))
			}
			return f.store.Release(f.ctx, lease, troupe.StatusIdle, seen)
		})
		equal(f, "the status", f.get("c").Status, troupe.StatusRunning)
	}
}

func testRaceDelete(f *fixture) {
	file := []byte("a file")
	for round := range 12 {
		f.create("c")
		lease := f.claim("c", long)
		calls := []func() error{
			func() error { return f.store.Delete(f.ctx, "c") },
			func() error { return unless(troupe.ErrLeaseLost, errOf(f.store.Append(f.ctx, lease, reply("hi")))) },
			func() error { return errOf(f.store.Submit(f.ctx, "c", "key", user("hello"))) },
			func() error { return errOf(f.store.PutBlob(f.ctx, "c", file)) },
			func() error { return errOf(f.store.Read(f.ctx, "c", 0, 0)) },
			func() error { return errOf(f.store.Watch(f.ctx, "c")) },
			func() error { return errOf(f.store.List(f.ctx, troupe.Query{})) },
		}
		f.together(len(calls), func(i int) error { return unless(troupe.ErrNotFound, calls[(i+round)%len(calls)]()) })
		f.create("c")
		f.fails("Blob", errOf(f.store.Blob(f.ctx, "c", troupe.BlobHash(file))), troupe.ErrNotFound)
		f.submitKeyed("c", "key", user("new"))
		equal(f, "the new log", f.texts("c"), []string{"new"})
		f.delete("c")
	}
}

// A write that is cancelled on its way may or may not happen, but only as a whole.
func testRaceCancel(f *fixture) {
	const writes = 25
	for worker := range racers {
		f.create(fmt.Sprint(worker))
	}
	f.together(racers, func(worker int) error {
		id := fmt.Sprint(worker)
		for n := range writes {
			key, events := fmt.Sprint(n), []troupe.Event{user("first"), user("second")}
			hasty, cancel := context.WithTimeout(f.ctx, time.Duration(n*n)*2*time.Microsecond)
			_, _ = f.store.Read(hasty, id, 0, 0)
			_, _ = f.store.Submit(hasty, id, key, events...)
			cancel()
			if err := unless(troupe.ErrDuplicate, errOf(f.store.Submit(f.ctx, id, key, events...))); err != nil {
				return err
			}
			if got, err := f.store.Read(f.ctx, id, 0, 0); err != nil || len(got) != 2*(n+1) {
				return errors.Join(err, fmt.Errorf("the log has %d events, want %d", len(got), 2*(n+1)))
			}
		}
		return nil
	})
}
