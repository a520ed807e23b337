package server

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe"
)

// sendOrJoin is send for callers who wait for the answer, and who repeat a request when its
// connection breaks. The same message as the one that is being answered is such a repeat.
func (s *Server) sendOrJoin(r *request, key string, message troupe.Event, before ...troupe.Input) (int64, error) {
	if key == "" && r.conversation.Status == troupe.StatusRunning {
		log, err := s.log(r)
		if err != nil {
			return 0, err
		}
		if last := lastWaking(log); last != nil && troupe.StatusOf(log) == troupe.StatusRunning && last.By == r.caller.Sender() && sameMessage(last, &message) {
			r.acted = true
			return last.Seq, nil
		}
	}
	return s.send(r, key, message, before...)
}

// lastWaking returns the latest input that gave the runner work, or nil.
func lastWaking(log []troupe.Event) *troupe.Event {
	for i := len(log) - 1; i >= 0; i-- {
		if log[i].Wakes() {
			return &log[i]
		}
	}
	return nil
}

// await passes on the events of the turn that deals with the input at seq, on whichever
// node that runs, and returns the log at its end. hear gets nil when there is a pause.
func (s *Server) await(r *request, seq int64, hear func(*troupe.Event)) ([]troupe.Event, error) {
	log, err := s.logUpTo(r, seq)
	// A message may be held, behind a call that staff must decide.
	if err != nil || troupe.StatusOf(log) != troupe.StatusRunning {
		return log, err
	}
	isAnswer, ours := log[seq-1].Type != troupe.EventMessage && log[seq-1].Type != troupe.EventBegin, false
	for event, err := range s.follow(r, seq) {
		if err != nil {
			return nil, err
		} else if event == nil {
			hear(nil)
			continue
		}
		ours = ours || isAnswer || slices.Contains(event.Takes, seq)
		if seen := r.view.Of(event); ours && seen != nil {
			hear(seen)
		}
		if event.Seq > 0 {
			log = append(log, *event)
		}
		switch {
		case event.Type != troupe.EventTurnEnd:
		case ours:
			return log, failureOf(r.view.Of(event))
		case troupe.StatusOf(log) != troupe.StatusRunning:
			return log, nil
		}
	}
	return log, nil
}

// explain says what a conversation waits for, to a client that has only text.
func (w waits) explain(id string) string {
	if w.TakenOverBy != "" {
		return "(A person has taken this conversation over, and will answer in it.)"
	}
	var lines []string
	for _, call := range w.Waiting {
		needs := "approval"
		switch call.Needs {
		case troupe.NeedStaff:
			needs = "staff to approve it"
		case troupe.NeedResult:
			needs = "its result"
		}
		lines = append(lines, fmt.Sprintf("(The call to %s waits for %s, on the web page or at /api/conversations/%s/calls/%s.%s)",
			call.Name, needs, id, call.ID, strings.TrimRight(" "+call.Text, " ")))
	}
	return strings.Join(lines, "\n")
}
