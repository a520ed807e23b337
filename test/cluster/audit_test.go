//go:build linux

package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
)

// checkAnswers holds a settled log to the promise of a 202. accepted has the seq that
// each message was given, by its name, and the log may have no other message.
func checkAnswers(log []troupe.Event, accepted map[string]int64) error {
	stored, taken := map[string]int64{}, map[int64]bool{}
	var turn, answers []string // the open turn's messages, and what its answers name
	for i, e := range log {
		if e.Seq != int64(i+1) {
			return fmt.Errorf("event %d has the seq %d", i+1, e.Seq)
		}
		switch {
		case e.Type == troupe.EventState:
		case e.Role == troupe.RoleUser:
			if stored[nameOf(e.Text)] != 0 {
				return fmt.Errorf("%s is stored twice", nameOf(e.Text))
			}
			stored[nameOf(e.Text)] = e.Seq
		case (e.Type == troupe.EventTurnStart) != (turn == nil):
			return fmt.Errorf("event %d is outside a turn, or begins one inside another", e.Seq)
		case e.Type == troupe.EventTurnStart:
			for _, seq := range e.Takes {
				if seq >= e.Seq || log[seq-1].Role != troupe.RoleUser || taken[seq] {
					return fmt.Errorf("event %d takes %d, which is no pending message", e.Seq, seq)
				}
				turn, taken[seq] = append(turn, nameOf(log[seq-1].Text)), true
			}
		case e.IsAnswer():
			answers = append(answers, strings.Join(messageName.FindAllString(e.Text, -1), " "))
		case e.Type == troupe.EventTurnEnd:
			if e.Status != troupe.StatusDone || !slices.Equal(answers, []string{strings.Join(turn, " ")}) {
				return fmt.Errorf("the turn for %q ends at %d as %s, with answers to %q", turn, e.Seq, e.Status, answers)
			}
			turn, answers = nil, nil
		}
	}
	switch {
	case !maps.Equal(stored, accepted):
		return fmt.Errorf("these messages were accepted:\n%v\nbut these are stored:\n%v", accepted, stored)
	case turn != nil || len(taken) != len(stored):
		return errors.New("a message is left unanswered")
	}
	return nil
}

// wantAnswered waits for a conversation to settle, and returns its log.
func wantAnswered(tb testing.TB, n *node, id string, accepted map[string]int64) []troupe.Event {
	tb.Helper()
	log, err := n.settled(tb.Context(), id)
	must(tb, err)
	if err := checkAnswers(log, accepted); err != nil {
		tb.Fatalf("%v\n%s", err, show(log))
	}
	return log
}

func countOf(log []troupe.Event, kind troupe.EventType) (n int) {
	for i := range log {
		if log[i].Type == kind {
			n++
		}
	}
	return n
}

// A fault is the time for which a node, or else the database, was out of order.
type fault struct {
	kind         faultKind
	node         string
	began, ended time.Time
}

// A loggedCall is what a log says of a call.
type loggedCall struct {
	entry string
	// node made the start. It is empty if the log does not tell.
	node          string
	start, result *troupe.Event
	// resumed is when the turn was first taken up again while the call was in flight.
	resumed time.Time
}

func callsIn(log []troupe.Event) ([]*loggedCall, error) {
	var calls []*loggedCall
	byID := map[string]*loggedCall{}
	for i, e := range log {
		for _, made := range e.Calls {
			arguments, err := decode[struct{ Entry string }](made.Arguments, nil)
			if err != nil {
				return nil, err
			}
			byID[made.ID] = &loggedCall{entry: arguments.Entry, node: strings.Split(arguments.Entry, "/")[1]}
			calls = append(calls, byID[made.ID])
		}
		switch call := byID[e.CallID]; {
		case e.Type == troupe.EventTurnResume:
			for _, call := range calls {
				if call.start == nil {
					call.node = ""
				} else if call.result == nil && call.resumed.IsZero() {
					call.resumed = e.Time
				}
			}
		case e.CallID == "":
		case call == nil || call.result != nil || (e.Type == troupe.EventToolStart) != (call.start == nil):
			return nil, fmt.Errorf("event %d is not the one start of a call, or its one result after that", e.Seq)
		case e.Type == troupe.EventToolStart:
			call.start = &log[i]
		default:
			call.result = &log[i]
		}
	}
	return calls, nil
}

// check holds a call to its runs in the tool's own ledger.
func (c *loggedCall) check(runs []toolRun, faults []fault) error {
	switch {
	case c.result == nil:
		return fmt.Errorf("%s has no result", c.entry)
	case len(runs) > 1:
		return fmt.Errorf("%s ran %d times: %v", c.entry, len(runs), runs)
	case len(runs) == 1 && runs[0].began.Before(c.start.Time):
		return fmt.Errorf("%s ran before its start", c.entry)
	case c.result.Outcome != troupe.OutcomeUnknown:
		if c.result.Error || len(runs) == 0 || !strings.Contains(c.result.Text, "added "+c.entry) {
			return fmt.Errorf("%s ran %d times, and has the result %q", c.entry, len(runs), c.result.Text)
		}
		return nil
	}
	node := c.node
	if len(runs) == 1 {
		node = runs[0].node
	}
	if !slices.ContainsFunc(faults, func(f fault) bool {
		return (f.node == node || f.node == "" || node == "") && f.began.Before(c.resumed) && f.ended.After(c.start.Time)
	}) {
		return fmt.Errorf("the outcome of %s is unknown, though no fault hit %s while it was in flight", c.entry, node)
	}
	return nil
}
