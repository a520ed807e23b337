//go:build linux

package cluster

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/troupe/troupe"
)

// A question is a conversation with one accepted message.
type question struct {
	id       string
	accepted map[string]int64
}

func ask(tb testing.TB, n *node, name string) question {
	tb.Helper()
	id, err := n.create(tb.Context(), name)
	must(tb, err)
	seq, err := n.send(tb.Context(), id, name)
	must(tb, err)
	return question{id, map[string]int64{name: seq}}
}

func (q question) wantAnswered(tb testing.TB, n *node, resumes int) []troupe.Event {
	tb.Helper()
	log := wantAnswered(tb, n, q.id, q.accepted)
	if got := countOf(log, troupe.EventTurnResume); got != resumes {
		tb.Errorf("the turn was resumed %d times, want %d:\n%s", got, resumes, show(log))
	}
	return log
}

func wantCleanExit(t *testing.T, n *node) {
	t.Helper()
	if receive(t, n.exited, "the exit"); !n.command.ProcessState.Success() {
		t.Errorf("%s ended with %v", n.name, n.command.ProcessState)
	}
}

func TestSIGTERMLetsATurnFinish(t *testing.T) {
	onEachStore(t, func(t *testing.T, kind storeKind) {
		gate := newGate((*exchange).answer)
		c := newCluster(t, kind, "drain: 10m", gate.model)
		n := c.start()
		q := ask(t, n, "m-first")
		receive(t, gate.reached, "the model call")
		stream, err := n.listen(deadlineFor(t), q.id, 0)
		must(t, err)

		n.signal(syscall.SIGTERM)
		eventually(t, func() error {
			if err := n.ready(t.Context()); !isUnavailable(err) {
				return errors.Join(errors.New("readiness is not 503"), err)
			}
			return nil
		})
		if _, err := n.send(t.Context(), q.id, "m-late"); !isUnavailable(err) {
			t.Errorf("a message during the drain got %v, want 503", err)
		}
		gate.open()
		heard, err := hearTurn(stream, func() {})
		must(t, err)
		wantCleanExit(t, n)
		if diff := cmp.Diff(show(q.wantAnswered(t, c.start(), 0)), show(heard.stored)); diff != "" {
			t.Errorf("-stored +heard:\n%s", diff)
		}
	})
}

func TestARestartFinishesTurnsUnasked(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"after a drain": syscall.SIGTERM, "after a kill": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			onEachStore(t, func(t *testing.T, kind storeKind) {
				// Only a killed node on PostgreSQL may keep a conversation until its lease lapses.
				lease := "1h"
				if kind == onPostgres && signal == syscall.SIGKILL {
					lease = "3s"
				}
				gate := newGate((*exchange).answer)
				c := newCluster(t, kind, "drain: 100ms, lease: "+lease, gate.model)
				n := c.start()
				var questions []question
				for i := range 5 {
					questions = append(questions, ask(t, n, fmt.Sprint("m-", i)))
					receive(t, gate.reached, "the model call")
				}
				if n.signal(signal); signal == syscall.SIGTERM {
					wantCleanExit(t, n)
				}
				receive(t, n.exited, "the exit")

				n = c.start()
				for range questions {
					receive(t, gate.reached, "a turn to resume")
				}
				gate.open()
				for _, q := range questions {
					q.wantAnswered(t, n, 1)
				}
			})
		})
	}
}

func TestAListenerOnAnotherNodeGetsEventsAndDeltas(t *testing.T) {
	t.Parallel()
	gate := newGate((*exchange).answer)
	c := newCluster(t, onPostgres, "", gate.model)
	runner, other := c.start(), c.start()
	q := ask(t, runner, "m-first")
	if receive(t, gate.reached, "the model call") == other.name {
		runner, other = other, runner
	}
	stream, err := other.listen(deadlineFor(t), q.id, 0)
	must(t, err)
	heard, err := hearTurn(stream, sync.OnceFunc(gate.open))
	must(t, err)
	if diff := cmp.Diff(show(q.wantAnswered(t, runner, 0)), show(heard.stored)); diff != "" {
		t.Errorf("-stored +heard:\n%s", diff)
	}
	// The last deltas may lose the race with the stored message.
	if heard.draft == "" || !strings.HasPrefix(heard.answer, heard.draft) {
		t.Errorf("the deltas spell %q, and the answer is %q", heard.draft, heard.answer)
	}
}

func TestAPausedNodeStartsNoCall(t *testing.T) {
	t.Parallel()
	gate := newGate(callThenAnswer("ledger_add"))
	c := newCluster(t, onPostgres, "lease: 3s", gate.model)
	paused, other := c.start(), c.start()
	q := ask(t, paused, "m-first")
	if receive(t, gate.reached, "the model call") == other.name {
		paused, other = other, paused
	}
	paused.signal(syscall.SIGSTOP)
	receive(t, gate.reached, "the other node to take the turn up")
	gate.open() // the paused node will wake to a reply that calls the tool
	before := q.wantAnswered(t, other, 1)

	paused.signal(syscall.SIGCONT)
	eventually(t, func() error {
		if turns, err := paused.metric(t.Context(), "troupe_turns_running"); err != nil || turns > 0 {
			return errors.Join(errors.New("the woken node still runs the turn"), err)
		}
		return nil
	})
	if diff := cmp.Diff(show(before), show(q.wantAnswered(t, paused, 1))); diff != "" {
		t.Errorf("the woken node changed the log:\n%s", diff)
	}
	if ledger := c.mock.entries(); len(ledger) != 1 {
		t.Errorf("the ledger has %v, want one call", ledger)
	}
}
