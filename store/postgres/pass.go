package postgres

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/troupe/troupe"
)

// adoptInterval is how late a process may notice that it has gained an agent.
const adoptInterval = time.Second

// Work that was passed on has no job, since River would hand that to any process.
// It costs nothing until a process that has its agent adopts it.
const (
	isPassed = `passed AND status = 'running'`
	// passedAgents steps from one agent to the next in the index, however much work each has.
	passedAgents = `WITH RECURSIVE agents AS (
			(SELECT agent FROM troupe.conversations WHERE ` + isPassed + ` ORDER BY agent LIMIT 1)
			UNION ALL
			SELECT (SELECT agent FROM troupe.conversations WHERE ` + isPassed + ` AND agent > agents.agent ORDER BY agent LIMIT 1)
			FROM agents WHERE agent IS NOT NULL)
		SELECT ARRAY(SELECT agent FROM agents WHERE agent IS NOT NULL)`
	adoptPassed = `WITH adopted AS (
			UPDATE troupe.conversations SET passed = false WHERE number = ANY(ARRAY(
				SELECT number FROM troupe.conversations WHERE ` + isPassed + ` AND agent = $1 AND due <= now() AND ` + leaseIsFree + `
				ORDER BY due LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED))
			RETURNING number)
		SELECT ARRAY(SELECT number FROM adopted)`
)

// Pass offers a conversation's pending work at once to the processes that have its agent.
// Call it after [Store.Submit] if an input has a credential and you will not run the turn.
func (s *Store) Pass(ctx context.Context, id string) error {
	return s.pass(ctx, `UPDATE troupe.conversations SET passed = true, due = least(due, now()) WHERE id = $1`, id)
}

func (s *Store) pass(ctx context.Context, statement, id string) error {
	err := s.db.change(ctx, troupe.ErrNotFound, statement+` AND status = 'running'`, []byte(id))
	if errors.Is(err, troupe.ErrNotFound) {
		return nil
	}
	s.outbox.announcePassed()
	return err
}

// adopt runs the work that was passed on and whose agents are here, until ctx ends.
// What it adopts and then fails to finish is left to the sweep.
func (w *worker) adopt(ctx context.Context) {
	wake := make(chan struct{}, 1)
	defer w.passHearers.join(wake)()
	places := make(chan struct{}, cap(w.slots))
	var runs sync.WaitGroup
	defer runs.Wait()
	for ctx.Err() == nil {
		// Even a full process gets in line with one, or its jobs could always come first.
		room := min(cap(places)-len(places), max(1, cap(w.slots)-len(w.slots)))
		numbers, err := w.findPassed(ctx, room)
		if err != nil {
			w.logger.Debug("cannot look for work that was passed on", "error", err)
		}
		for _, number := range numbers {
			places <- struct{}{}
			runs.Go(func() {
				defer func() { <-places; nudge(wake) }()
				_ = w.take(ctx, context.WithoutCancel(ctx), number)
			})
		}
		select {
		case <-wake:
			rest(ctx, shortestLook)
		case <-time.After(adoptInterval):
		case <-ctx.Done():
		}
	}
}

// findPassed adopts up to room conversations, the oldest of each agent first.
func (w *worker) findPassed(ctx context.Context, room int) (adopted []int64, err error) {
	var agents [][]byte
	if err := w.db.row(ctx, nil, []any{&agents}, passedAgents); err != nil {
		return nil, err
	}
	rand.Shuffle(len(agents), func(i, j int) { agents[i], agents[j] = agents[j], agents[i] }) // so that none starves another
	for _, agent := range agents {
		if len(adopted) == room || !w.has(string(agent)) {
			continue
		}
		var numbers []int64
		if err := w.db.row(ctx, nil, []any{&numbers}, adoptPassed, agent, room-len(adopted)); err != nil {
			return adopted, err
		}
		adopted = append(adopted, numbers...)
	}
	return adopted, nil
}
