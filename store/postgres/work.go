package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/troupe/troupe"
)

const (
	jobConnections = 4
	sweepInterval  = 2 * time.Second
	retryInterval  = time.Second
	checkInterval  = time.Second
	// leaderPatience is well over the time that River needs for an election.
	leaderPatience = 15 * time.Second
	// What a crash undoes of a job's progress, the sweep makes up for. River has its own timeouts.
	jobSetup = `SET synchronous_commit = off; SET statement_timeout = 0;`
)

// Work calls run for conversations that have pending work, sharing them with the
// other processes that call Work on the database. run should do all of that work,
// as [troupe.Runner.Resume] does, and may take any time. At most limit calls, which
// is from 1 to 10,000, run at once, and no two for the same conversation. Another
// process may be calling for it, though, and then the lease decides.
//
// When ctx ends, Work makes no more calls, waits for those that are running, whose
// contexts it never cancels, and returns nil. [troupe.Runner.Work] and [troupe.Dispatcher]
// share work in the same way, and also suit a process that has only some of the agents.
func (s *Store) Work(ctx context.Context, limit int, run func(ctx context.Context, id string) error) error {
	if err := checkLimit(limit); err != nil {
		return err
	}
	d := &troupe.Dispatcher{Store: s, Run: run, Limit: limit, Drain: math.MaxInt64, Logger: slog.New(troubleOnly{s.logger.Handler(), slog.LevelError})}
	return d.Work(ctx)
}

func checkLimit(limit int) error {
	if limit < 1 || limit > river.QueueNumWorkersMax {
		return fmt.Errorf("the limit on turns at once is %d; choose one from 1 to %d", limit, river.QueueNumWorkersMax)
	}
	return nil
}

// WorkFor implements [troupe.WorkSharer], and outlasts any outage. If run fails, it is called
// again after a second or two. It is also called within a few seconds for a conversation that
// is running while its lease is free or has lapsed. That takes up to 25 seconds if the
// process that looked for those has died.
func (s *Store) WorkFor(ctx context.Context, limit int, has func(agent string) bool, run func(ctx context.Context, id string) error) error {
	if err := checkLimit(limit); err != nil {
		return err
	}
	jobs, err := s.db.newJobPool()
	if err != nil {
		return s.db.explain(err)
	}
	defer jobs.close()
	w := &worker{Store: s, jobs: jobs, has: has, run: run, slots: make(chan struct{}, limit)}
	defer w.finish()
	ctx, stop := context.WithCancel(ctx)
	var adopting sync.WaitGroup
	defer adopting.Wait()
	defer stop()
	adopting.Go(func() { w.adopt(ctx) })

	// After an outage a River client may back off for minutes, so a new one takes over.
	for ctx.Err() == nil {
		if s.life.Err() != nil {
			return s.db.explain(errClosed)
		}
		if err := w.shift(ctx); err != nil {
			s.logger.Debug("waiting for the database before taking more work", "error", s.db.explain(err))
			jobs.Reset()
			rest(ctx, reconnectInterval)
		}
	}
	return nil
}

// A worker is one call of WorkFor.
type worker struct {
	*Store
	jobs    *pool
	has     func(agent string) bool
	run     func(ctx context.Context, id string) error
	slots   chan struct{} // holds the limit while one client's jobs overlap the next one's
	clients sync.WaitGroup
}

// shift runs one River client until ctx ends or the database fails a check.
// The client's jobs go on after that.
func (w *worker) shift(ctx context.Context) error {
	if _, err := w.check(ctx); err != nil {
		return err
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	newJobs := make(chan struct{}, 1)
	defer w.jobHearers.join(newJobs)()
	client, err := w.newClient(ctx, newJobs)
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	stopped := client.Stopped()
	w.clients.Go(func() { <-stopped })
	for lastLed := time.Now(); rest(ctx, checkInterval) && w.life.Err() == nil; {
		switch led, err := w.check(ctx); {
		case err != nil:
			return err
		case led:
			lastLed = time.Now()
		case time.Since(lastLed) > leaderPatience:
			return errors.New("the job queue elects no leader")
		}
	}
	return nil
}

// checkStatement ends the sessions of stores that were paused in the middle of an
// exchange while they held locks, which none of PostgreSQL's timeouts covers.
const checkStatement = `
	SELECT EXISTS (SELECT FROM troupe.river_leader WHERE expires_at > now()), count(pg_terminate_backend(pid))
	FROM pg_stat_activity
	WHERE datname = current_database() AND usename = current_user AND application_name = '` + application + `'
		AND backend_xid IS NOT NULL AND wait_event_type = 'Client' AND state = 'active' AND query_start < now() - interval '3s'`

// check reports whether River has a leader, without which nothing is swept.
func (w *worker) check(ctx context.Context) (led bool, err error) {
	err = w.jobs.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		return conn.QueryRow(ctx, checkStatement).Scan(&led, nil)
	})
	return led, err
}

func (w *worker) newClient(shift context.Context, newJobs <-chan struct{}) (*river.Client[pgx.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[turnJob]) error {
		// River would back off for ever longer, and store the error's text.
		if w.take(shift, context.WithoutCancel(ctx), job.Args.Conversation) != nil {
			return river.JobSnooze(retryInterval)
		}
		return nil
	}))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[sweepJob]) error {
		if err := w.sweep(ctx); err != nil && ctx.Err() == nil {
			w.logger.Warn("cannot look for abandoned turns", "error", err)
		}
		return nil
	}))
	return river.NewClient(riverDriver{riverpgxv5.New(w.jobs.Pool), newJobs, w.db.pooled}, &river.Config{
		ID:      rand.Text(), // River would use the host's name, and announces it when a leader resigns
		Schema:  schema,
		Logger:  slog.New(troubleOnly{w.logger.Handler(), slog.LevelWarn}),
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			turns:  {MaxWorkers: cap(w.slots)},
			sweeps: {MaxWorkers: 1},
		},
		FetchCooldown:     5 * time.Millisecond,
		FetchPollInterval: 500 * time.Millisecond,
		JobTimeout:        -1,
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(sweepInterval),
			func() (river.JobArgs, *river.InsertOpts) { return sweepJob{}, nil }, &river.PeriodicJobOpts{RunOnStart: true})},
	})
}

// take runs a job's conversation, if that still has work, or passes it on.
func (w *worker) take(shift, ctx context.Context, number int64) error {
	var id, agent string
	err := w.db.row(shift, troupe.ErrNotFound, []any{text(&id), text(&agent)},
		`SELECT id, agent FROM troupe.conversations WHERE number = $1 AND status = 'running' AND due <= now()`, number)
	switch {
	case errors.Is(err, troupe.ErrNotFound):
		return nil
	case err != nil:
		return err
	case !w.has(agent):
		return w.pass(ctx, `UPDATE troupe.conversations SET passed = true WHERE id = $1`, id)
	}
	select {
	case w.slots <- struct{}{}:
		defer func() { <-w.slots }()
	case <-shift.Done():
	}
	if err := shift.Err(); err != nil {
		return err
	}
	return w.run(ctx, id)
}

// finish waits for the runs, and then briefly for River to record their ends.
func (w *worker) finish() {
	for range cap(w.slots) {
		w.slots <- struct{}{}
	}
	defer time.AfterFunc(closeGrace, w.jobs.close).Stop()
	w.clients.Wait()
}

// troubleOnly leaves out the reports that are below a level.
type troubleOnly struct {
	slog.Handler
	least slog.Level
}

func (h troubleOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= h.least && h.Handler.Enabled(ctx, level)
}
