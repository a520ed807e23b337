package postgres

import (
	"context"

	"github.com/riverqueue/river"
)

// A job only points at work: the conversation's status says whether there is any,
// and its lease who does it. So a job may be lost or run twice.
type turnJob struct {
	// Conversation is a number, so that nothing of a deleted one stays behind.
	Conversation int64 `json:"conversation"`
}

type sweepJob struct{}

// Each kind of job has a queue of the same name, so that no backlog delays the sweep.
const (
	turns  = "turn"
	sweeps = "sweep"
)

func (turnJob) Kind() string  { return turns }
func (sweepJob) Kind() string { return sweeps }

func (sweepJob) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: sweeps, MaxAttempts: 1} }

// Jobs are inserted in SQL and announced by the outbox. River's InsertTx would hold
// the conversation's lock over several round trips, and skips some announcements.
const (
	jobArgs    = `jsonb_build_object('conversation', number)`
	insertJobs = `INSERT INTO troupe.river_job (kind, queue, max_attempts, args, scheduled_at)
		SELECT '` + turns + `', '` + turns + `', 1, ` + jobArgs + `, greatest(due, now())`
)

// requeue leaves out a conversation whose job is waiting, or has only just begun,
// and one that was passed on.
const requeue = insertJobs + ` FROM (
		SELECT number FROM troupe.conversations WHERE ` + byStatus + ` AND status = 'running' AND NOT passed AND ` + leaseIsFree + `
		EXCEPT
		SELECT (args->'conversation')::bigint FROM troupe.river_job WHERE queue = '` + turns + `'
			AND (state IN ('available', 'scheduled') OR state = 'running' AND attempted_at > now() - interval '5s')
	) AS neglected JOIN troupe.conversations USING (number) LIMIT 10000`

// dropOldJobs need not tell a dead process's job from a long one, whose run goes
// on without its row.
const dropOldJobs = `DELETE FROM troupe.river_job WHERE id = ANY(ARRAY(
	SELECT id FROM troupe.river_job
	WHERE state IN ('completed', 'cancelled', 'discarded') OR state = 'running' AND attempted_at < now() - interval '1 minute'
	LIMIT 20000 FOR UPDATE SKIP LOCKED))`

// sweep enqueues the conversations that have work and nobody to do it. River itself
// would rescue a dead process's jobs only after an hour.
func (w *worker) sweep(ctx context.Context) error {
	if err := w.jobs.exec(ctx, requeue); err != nil {
		return w.db.explain(err)
	}
	w.outbox.announceJobs()
	return w.db.explain(w.jobs.exec(ctx, dropOldJobs))
}
