package sqlite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
)

// queueUp, in a bubble, has all of the calls wait for the writer and then lets it go.
func queueUp(t *testing.T, s *Store, calls ...func() error) []error {
	locker, disconnect := outsider(t, s.name)
	defer disconnect()
	check(t, locker.exec(`BEGIN IMMEDIATE`))
	var callers sync.WaitGroup
	errs := make([]error, len(calls))
	for i, call := range calls {
		callers.Go(func() { errs[i] = call() })
		synctest.Wait()
	}
	check(t, locker.exec(`ROLLBACK`))
	callers.Wait()
	return errs
}

func submitting(t *testing.T, s *Store, id, key, text string) func() error {
	return func() error { return errOf(s.Submit(t.Context(), id, key, user(text))) }
}

func TestWaitingWritesShareOneCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, newPath(t))
		var calls []func() error
		for i := range 100 {
			check(t, errOf(s.Create(t.Context(), troupe.Conversation{ID: fmt.Sprint(i)})))
			calls = append(calls, submitting(t, s, fmt.Sprint(i), "", "hello"))
		}
		check(t, s.writer.emptyLog(t.Context(), lockDeadline()))
		check(t, errors.Join(queueUp(t, s, calls...)...))
		if commits := commitsInLog(t, s.name); commits != 1 {
			t.Errorf("100 writes took %d commits, want 1", commits)
		}
	})
}

// commitsInLog counts the frames of the write-ahead log that end a transaction.
func commitsInLog(t *testing.T, path string) (commits int) {
	const logHeader, frame = 32, 24 + 4096
	log := readFile(t, path+"-wal")
	for at := logHeader; at < len(log); at += frame {
		if string(log[at+4:at+8]) != "\x00\x00\x00\x00" {
			commits++
		}
	}
	return commits
}

func TestEachWriteOfACommitHasItsOwnOutcome(t *testing.T) {
	for name, large := range map[string]string{"with room": "", "on a full disk": "free some space"} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := open(t, newPath(t))
				check(t, say(t.Context(), s, "c", "hello"))
				if large != "" {
					check(t, s.writer.exec(`PRAGMA max_page_count = 50`))
				}
				errs := queueUp(t, s,
					submitting(t, s, "c", "key", "one"),
					submitting(t, s, "c", "key", "again"),
					submitting(t, s, "missing", "", "lost"),
					func() error { return errOf(s.PutBlob(t.Context(), "c", make([]byte, 1<<20))) },
					submitting(t, s, "c", "", "two"))
				if large != "" {
					wantLine(t, errs[3], s.name, large)
					errs[3] = nil
				}
				for i, want := range []error{nil, troupe.ErrDuplicate, troupe.ErrNotFound, nil, nil} {
					if !errors.Is(errs[i], want) {
						t.Errorf("write %d gave %v, want %v", i, errs[i], want)
					}
				}
				wantLog(t, s, "c", "hello one two")
			})
		})
	}
}

func TestAFullDatabaseRefusesWholeWritesAndRecovers(t *testing.T) {
	ctx, s := t.Context(), open(t, newPath(t))
	check(t, say(ctx, s, "c", "hello"))
	check(t, s.writer.exec(`PRAGMA max_page_count = 50`))
	events := []troupe.Event{user("small"), user(strings.Repeat("x", 1<<20))}
	wantLine(t, errOf(s.Submit(ctx, "c", "key", events...)), s.name, "free some space")
	wantLog(t, s, "c", "hello")
	check(t, s.writer.exec(`PRAGMA max_page_count = 5000`))
	if seq, err := s.Submit(ctx, "c", "key", events...); seq != 3 || err != nil {
		t.Errorf("with room again, Submit gave %d, %v", seq, err)
	}
}

func TestAStuckProcessGivesAnErrorAndNotAHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, path := t.Context(), newPath(t)
		s := open(t, path)
		check(t, say(ctx, s, "c", "hello"))
		stuck, _ := outsider(t, path)
		check(t, stuck.exec(`BEGIN IMMEDIATE`))
		wantLog(t, open(t, path), "c", "hello") // opening and reading need no lock

		start := time.Now()
		var writers sync.WaitGroup
		for range 5 {
			writers.Go(func() { wantLine(t, say(ctx, s, "c", "lost"), path, "keeps the database locked") })
		}
		synctest.Wait()
		hasty, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if err := say(hasty, s, "c", "lost"); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second {
			t.Errorf("a write with a second to spare gave %v after %v", err, time.Since(start))
		}
		writers.Wait()
		if waited := time.Since(start); waited.Round(time.Second) != lockTimeout {
			t.Errorf("the writers gave up after %v, want %v", waited, lockTimeout)
		}

		writers.Go(func() { wantLine(t, say(ctx, s, "c", "lost"), path, "closed") })
		synctest.Wait()
		check(t, s.Close())
		writers.Wait()
		check(t, stuck.exec(`ROLLBACK`))
		s = open(t, path)
		check(t, say(ctx, s, "c", "again"))
		wantLog(t, s, "c", "hello again")
	})
}

// Whether a write is cancelled or cut off by Close, its caller knows what happened.
func TestAWriteIsStoredExactlyIfItSaysSo(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	var (
		writers sync.WaitGroup
		stored  [8][]string
	)
	for i := range stored {
		check(t, errOf(s.Create(t.Context(), troupe.Conversation{ID: fmt.Sprint(i)})))
	}
	for i := range stored {
		writers.Go(func() {
			for n := 0; ; n++ {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(n%20)*100*time.Microsecond)
				_, err := s.Submit(ctx, fmt.Sprint(i), "", user(fmt.Sprint(n)))
				_, _ = s.List(ctx, troupe.Query{})
				cancel()
				switch {
				case err == nil:
					stored[i] = append(stored[i], fmt.Sprint(n))
				case !errors.Is(err, context.DeadlineExceeded):
					wantLine(t, err, path, "closed")
					return
				}
				if len(stored[i]) == 50 {
					_ = s.Close() // checked when the test ends
				}
			}
		})
	}
	writers.Wait()
	s = open(t, path)
	for i, want := range stored {
		wantLog(t, s, fmt.Sprint(i), strings.Join(want, " "))
	}
}
