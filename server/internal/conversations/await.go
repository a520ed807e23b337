package conversations

import (
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
)

// Await passes on the events of the turn that deals with the input at seq, on whichever
// node that runs, and returns the recent log at its end. hear gets nil when there is a pause.
func (s *Service) Await(r *api.Request, seq int64, hear func(*troupe.Event)) ([]troupe.Event, error) {
	log, err := s.Logs.UpTo(r, seq)
	// A message may be held, behind a call that staff must decide.
	if err != nil || troupe.StatusOf(log) != troupe.StatusRunning {
		return log, err
	}
	input := log[len(log)-1].Type
	isAnswer, ours := input != troupe.EventMessage && input != troupe.EventBegin, false
	for event, err := range s.Logs.Follow(r, seq) {
		if err != nil {
			return nil, err
		} else if event == nil {
			hear(nil)
			continue
		}
		ours = ours || isAnswer || slices.Contains(event.Takes, seq)
		if seen := r.View.Of(event); ours && seen != nil {
			hear(seen)
		}
		if event.Seq > 0 {
			log = append(log, *event)
		}
		switch {
		case event.Type != troupe.EventTurnEnd:
		case ours:
			return log, api.FailureOf(r.View.Of(event))
		case troupe.StatusOf(log) != troupe.StatusRunning:
			return log, nil
		}
	}
	return log, nil
}
