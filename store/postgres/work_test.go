package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troupe/troupe"
)

// answer does a conversation's pending work.
func answer(ctx context.Context, s *Store, id string) error {
	lease, err := s.Claim(ctx, id, time.Minute)
	if err != nil {
		return err
	}
	seq, err := s.Append(ctx, lease, troupe.Event{Type: "answer"})
	if err != nil {
		return err
	}
	return s.Release(ctx, lease, troupe.StatusIdle, seq)
}

// work runs Work until the test ends, and reports each conversation that it has
// answered. If before is not nil, it comes first in each call.
func work(tb testing.TB, s *Store, limit int, before func(id string) error) <-chan string {
	answered := make(chan string, 10_000)
	var working sync.WaitGroup
	tb.Cleanup(working.Wait)
	working.Go(func() {
		err := s.Work(tb.Context(), limit, func(ctx context.Context, id string) (err error) {
			if before != nil {
				err = before(id)
			}
			if err == nil {
				err = answer(ctx, s, id)
			}
			if err == nil {
				answered <- id
			}
			return err
		})
		if err != nil {
			tb.Error(err)
		}
	})
	return answered
}

func TestWork(t *testing.T) {
	together(t, map[string]scenario{
		"only an input that wakes makes a job":      testJobs,
		"a credential gives its node a head start":  testHeadStart,
		"a thousand run at once, and no more":       testLimit,
		"an input during a run is not lost":         testInputDuringRun,
		"stopping waits and cancels nothing":        testStop,
		"a run that fails or panics is tried again": testRetry,
		"a dead leader's turn goes on elsewhere":    testDeadLeader,
		"a long run outlives its job":               testLongRun,
		"the sweep piles up no jobs":                testSweep,
	})
}

const turnJobs = `river_job WHERE kind = 'turn'`

func testJobs(t *testing.T, url string) {
	ctx, s, conn := t.Context(), open(t, url), connect(t, url)
	check(t, errOf(s.Create(ctx, troupe.Conversation{ID: "c\x00"})))
	check(t, errOf(s.Submit(ctx, "c\x00", "", troupe.Event{Type: troupe.EventSwitch})))
	announced := make(chan struct{}, 1)
	open(t, url).jobHearers.join(announced)
	check(t, errOf(s.Submit(ctx, "c\x00", "key", user("hello"))))
	wantError(t, errOf(s.Submit(ctx, "c\x00", "key", user("hello"))), troupe.ErrDuplicate.Error())
	if n := count(t, conn, turnJobs); n != 1 {
		t.Errorf("there are %d jobs, want 1", n)
	}
	next(t, "the job to be announced", announced)

	execute(t, conn, `ALTER TABLE river_job ADD CONSTRAINT refuse CHECK (false) NOT VALID`)
	if errOf(s.Submit(ctx, "c\x00", "", user("hello"))) == nil || count(t, conn, `events`) != 2 {
		t.Error("an input was stored without its job")
	}
	execute(t, conn, `ALTER TABLE river_job DROP CONSTRAINT refuse`)
	if id := next(t, "an answer", work(t, open(t, url), 1, nil)); id != "c\x00" {
		t.Errorf("Work ran %q", id)
	}
	for _, limit := range []int{0, 10_001} {
		wantError(t, s.Work(ctx, limit, nil), "from 1 to 10000")
	}
}

func testHeadStart(t *testing.T, url string) {
	s, input := open(t, url), user("hello")
	input.Credential = true
	check(t, say(t.Context(), s, "c")) // whose job must not take the next input either
	submitted := time.Now()
	check(t, errOf(s.Submit(t.Context(), "c", "", input)))
	next(t, "the backstop", work(t, s, 1, nil))
	if early := credentialHeadStart - time.Since(submitted); early > 0 {
		t.Errorf("the turn was taken %v early", early)
	}
}

func testLimit(t *testing.T, url string) {
	const limit, total = 1000, 1050
	s, gate := open(t, url), make(chan struct{})
	release := sync.OnceFunc(func() { close(gate) })
	defer release()
	var begun atomic.Int64
	answered := work(t, s, limit, func(string) error {
		begun.Add(1)
		<-gate
		return nil
	})
	for i := range total {
		check(t, say(t.Context(), s, fmt.Sprint(i)))
	}
	eventually(t, "the limit to be reached", func() bool { return begun.Load() >= limit })
	time.Sleep(time.Second)
	if n := begun.Load(); n != limit {
		t.Errorf("%d calls run at once, want %d", n, limit)
	}
	release()
	for seen := map[string]bool{}; len(seen) < total; {
		seen[next(t, "an answer", answered)] = true
	}
}

func testInputDuringRun(t *testing.T, url string) {
	s, conn := open(t, url), connect(t, url)
	execute(t, conn, `INSERT INTO river_leader (leader_id, elected_at, expires_at) VALUES ('who never sweeps', now(), now() + '1 hour')`)
	calls := make(chan chan struct{}, 10)
	var working sync.WaitGroup
	t.Cleanup(working.Wait)
	working.Go(func() {
		_ = s.Work(t.Context(), 5, func(context.Context, string) error {
			done := make(chan struct{})
			calls <- done
			select {
			case <-done:
			case <-t.Context().Done():
			}
			return nil
		})
	})
	check(t, say(t.Context(), s, "c"))
	first := next(t, "a call", calls)
	check(t, say(t.Context(), s, "c"))
	eventually(t, "the second job to end", func() bool { return count(t, conn, turnJobs+` AND state = 'completed'`) == 1 })
	if len(calls) > 0 {
		t.Error("two calls run for one conversation")
	}
	close(first)
	next(t, "a second call", calls)
}

func testStop(t *testing.T, url string) {
	s, running, gate, returned := open(t, url), make(chan context.Context, 2), make(chan struct{}), make(chan error)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() {
		returned <- s.Work(ctx, 5, func(ctx context.Context, id string) error {
			running <- ctx
			<-gate
			return answer(ctx, s, id)
		})
	}()
	check(t, say(t.Context(), s, "early"))
	runs := next(t, "a call", running)
	stop()
	check(t, say(t.Context(), s, "late"))
	select {
	case <-returned:
		t.Fatal("Work did not wait for its call")
	case <-running:
		t.Error("Work made a call after its context ended")
	case <-runs.Done():
		t.Error("Work cancelled its call")
	case <-time.After(2 * closeGrace):
	}
	if _, has := runs.Deadline(); has {
		t.Error("a call has a deadline")
	}
	close(gate)
	check(t, next(t, "Work to return", returned))
	if id := next(t, "an answer", work(t, open(t, url), 1, nil)); id != "late" {
		t.Errorf("the next node ran %q", id)
	}
}

func testRetry(t *testing.T, url string) {
	s := open(t, url)
	var calls atomic.Int64
	answered := work(t, s, 1, func(string) error {
		switch calls.Add(1) {
		case 1, 2, 3, 4: // after which River's own pauses would add up to minutes
			return errors.New("not now")
		case 5:
			panic("never")
		}
		return nil
	})
	check(t, say(t.Context(), s, "c"))
	next(t, "an answer", answered)
}

func testDeadLeader(t *testing.T, url string) {
	ctx, s, conn := t.Context(), open(t, url), connect(t, url)
	check(t, say(ctx, s, "c"))
	lease, err := s.Claim(ctx, "c", 2*time.Second)
	check(t, err)
	execute(t, conn, `
		UPDATE river_job SET state = 'running', attempt = 1, attempted_at = now() - interval '55s';
		INSERT INTO river_leader (leader_id, elected_at, expires_at) VALUES ('dead', now(), now() + '2s')`)
	next(t, "an answer", work(t, open(t, url), 1, nil))
	if err := errOf(s.Append(ctx, lease, user("too late"))); !errors.Is(err, troupe.ErrLeaseLost) {
		t.Errorf("the old holder's Append gave %v", err)
	}
	eventually(t, "the jobs to be cleaned", func() bool { return count(t, conn, turnJobs) == 0 })
}

func testLongRun(t *testing.T, url string) {
	log, gate := new(syncBuffer), make(chan struct{})
	release := sync.OnceFunc(func() { close(gate) })
	defer release()
	s, conn := open(t, url, WithLogger(slog.New(slog.NewTextHandler(log, nil)))), connect(t, url)
	answered := work(t, s, 1, func(string) error {
		<-gate
		return nil
	})
	check(t, say(t.Context(), s, "long"))
	eventually(t, "the job to begin", func() bool { return count(t, conn, turnJobs+` AND state = 'running'`) == 1 })
	execute(t, conn, `UPDATE river_job SET attempted_at = now() - interval '2 minutes'`)
	eventually(t, "the job to be dropped", func() bool { return count(t, conn, turnJobs+` AND state = 'running'`) == 0 })
	release()
	next(t, "the answer", answered)
	check(t, say(t.Context(), s, "next"))
	next(t, "the next answer", answered)
	eventually(t, "the jobs to be cleaned", func() bool { return count(t, conn, turnJobs) == 0 })
	if log.String() != "" {
		t.Errorf("the log has:\n%s", log)
	}
}

func testSweep(t *testing.T, url string) {
	ctx, s, conn := t.Context(), open(t, url), connect(t, url)
	for _, id := range []string{"never claimed", "lapsed", "held", "answered"} {
		check(t, say(ctx, s, id))
	}
	check(t, errOf(s.Claim(ctx, "lapsed", time.Microsecond)))
	check(t, errOf(s.Claim(ctx, "held", time.Hour)))
	check(t, answer(ctx, s, "answered"))
	execute(t, conn, `DELETE FROM river_job`)
	check(t, say(ctx, s, "queued"))
	for range 3 {
		check(t, (&worker{Store: s, jobs: s.db.pool}).sweep(ctx))
	}
	var queued string
	check(t, conn.QueryRow(ctx, `SELECT string_agg(encode(c.id, 'escape'), ', ' ORDER BY number)
		FROM river_job JOIN conversations c ON args = `+jobArgs).Scan(&queued))
	if want := "never claimed, lapsed, queued"; queued != want {
		t.Errorf("there are jobs for %q, want %q", queued, want)
	}
}
