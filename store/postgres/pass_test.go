package postgres

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/troupe/troupe"
)

func TestWorkFor(t *testing.T) {
	together(t, map[string]scenario{
		"work waits for a process that has its agent": testPassing,
		"Pass ends a credential's head start":         testPassEndsHeadStart,
		"an adopted run that panics is tried again":   testAdoptedPanic,
	})
}

// workFor is work for the conversations of some agents.
func workFor(t *testing.T, s *Store, has func(string) bool, before func()) <-chan string {
	answered := make(chan string, 1000)
	var working sync.WaitGroup
	t.Cleanup(working.Wait)
	working.Go(func() {
		d := &troupe.Dispatcher{Store: s, Limit: 2, Has: has, Logger: s.logger, Run: func(ctx context.Context, id string) error {
			before()
			err := answer(ctx, s, id)
			if err == nil {
				answered <- id
			}
			return err
		}}
		_ = d.Work(t.Context())
	})
	return answered
}

func sayTo(t *testing.T, s *Store, agent, id string) {
	check(t, errOf(s.Create(t.Context(), troupe.Conversation{ID: id, Agent: agent})))
	check(t, say(t.Context(), s, id))
}

func testPassing(t *testing.T, url string) {
	const total = 30
	s := open(t, url)
	var gained atomic.Bool
	old := workFor(t, s, func(agent string) bool { return agent == "old" || agent == "later" && gained.Load() }, func() {})
	for i := range total {
		sayTo(t, s, "new", fmt.Sprint(i))
	}
	sayTo(t, s, "later", "later")
	sayTo(t, s, "old", "old")
	if id := next(t, "the answer of the agent that is here", old); id != "old" {
		t.Fatalf("a process ran %q without its agent", id)
	}
	rows := func(from string) (n int) {
		check(t, s.db.row(t.Context(), nil, []any{&n}, `SELECT count(*) FROM troupe.`+from))
		return n
	}
	eventually(t, "the rest to be passed on", func() bool { return rows(`conversations WHERE passed`) == total+1 })
	check(t, s.db.pool.exec(t.Context(), `DELETE FROM troupe.river_job`))
	check(t, (&worker{Store: s, jobs: s.db.pool}).sweep(t.Context()))
	if n := rows(turnJobs); n > 0 {
		t.Errorf("work that nobody can do got %d more jobs", n)
	}

	answered := workFor(t, open(t, url), func(agent string) bool { return agent == "new" }, func() {})
	for seen := map[string]bool{}; len(seen) < total; {
		seen[next(t, "an answer from the new process", answered)] = true
	}
	gained.Store(true)
	if id := next(t, "an answer from the agent that was added", old); id != "later" {
		t.Errorf("a process ran %q without its agent", id)
	}
}

func testPassEndsHeadStart(t *testing.T, url string) {
	s, conn, input := open(t, url), connect(t, url), user("hello")
	input.Credential = true
	check(t, errOf(s.Create(t.Context(), troupe.Conversation{ID: "c"})))
	check(t, errOf(s.Submit(t.Context(), "c", "", input)))
	execute(t, conn, `UPDATE conversations SET due = now() + '1 hour'`)
	check(t, s.Pass(t.Context(), "c"))
	next(t, "an answer", work(t, s, 1, nil))
}

func testAdoptedPanic(t *testing.T, url string) {
	s := open(t, url)
	sayTo(t, s, "new", "c")
	check(t, s.Pass(t.Context(), "c"))
	execute(t, connect(t, url), `DELETE FROM river_job`)
	var calls atomic.Int64
	next(t, "an answer", workFor(t, s, func(string) bool { return true }, func() {
		if calls.Add(1) == 1 {
			panic("never")
		}
	}))
}
