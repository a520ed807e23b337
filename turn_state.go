package troupe

import "slices"

// A turnState is where a log stands between, or inside, its turns.
type turnState struct {
	// origin is the turn_start that last took messages, or nil.
	origin *Event
	// opened is the seq at which that turn last started or resumed.
	opened int64
	// end closed the turn. It is nil while the turn is open.
	end *Event
	// pending holds the messages that no turn has taken.
	pending []*Event
	// cancel is the seq of a cancel that came after the turn's messages, or 0.
	cancel int64
	// claims counts the runs that took the turn up since it last made progress.
	claims int
	// due is the seq of the oldest input that calls for a run, or 0.
	due int64
	// resumes says that this run would continue the turn, not start another.
	resumes bool
}

// turnStateOf reads only the last turn, so its cost does not grow with the log.
func turnStateOf(log []Event) turnState {
	s := turnState{origin: originOf(log)}
	var taken, started int64
	if s.origin != nil {
		taken, started = s.origin.Takes[len(s.origin.Takes)-1], s.origin.Seq
	}
	recent := after(log, taken)
	for i := range recent {
		switch e := &recent[i]; {
		case e.Wakes():
			if e.has(opensTurn) {
				s.pending = append(s.pending, e)
			}
			if e.cancels() {
				s.cancel = e.Seq
			}
		case e.Seq < started || e.has(byCaller):
		case e.Type == EventTurnStart || e.Type == EventTurnResume:
			s.opened, s.end = e.Seq, nil
			s.claims++
		case e.Type == EventTurnEnd:
			s.end, s.claims = e, 0
		case e.Type != EventToolStart: // a tool that kills its process starts every time
			s.claims = 0
		}
	}
	s.due, s.resumes = s.work(after(log, started))
	return s
}

func originOf(log []Event) *Event {
	for i := len(log) - 1; i >= 0; i-- {
		if log[i].Type == EventTurnStart && len(log[i].Takes) > 0 {
			return &log[i]
		}
	}
	return nil
}

func (s *turnState) waits() bool { return s.end != nil && s.end.Status == StatusWaiting }

func (s *turnState) work(turn []Event) (due int64, resumes bool) {
	if s.origin != nil && s.end == nil {
		return s.origin.Takes[0], true
	}
	if s.waits() {
		if s.cancel > 0 {
			return s.cancel, true
		}
		calls := openCalls(turn)
		for _, call := range calls {
			// An older answer was seen by the last run, and is held up by another call.
			if call.answer != nil && call.answer.Seq > s.opened {
				return call.answer.Seq, true
			}
		}
		if slices.ContainsFunc(calls, func(c callState) bool { return c.undecided() }) {
			return 0, false
		}
	}
	if len(s.pending) > 0 {
		return s.pending[0].Seq, false
	}
	return 0, false
}

// takes returns the messages for the next turn. A turn has one answer, so it
// stops at a message that prescribes that answer's form.
func (s *turnState) takes() []int64 {
	seqs := make([]int64, 0, len(s.pending))
	for _, message := range s.pending {
		seqs = append(seqs, message.Seq)
		if message.Output != nil {
			break
		}
	}
	return seqs
}

// StatusOf folds a log into [StatusIdle], [StatusRunning] or [StatusWaiting].
func StatusOf(log []Event) Status {
	switch s := turnStateOf(log); {
	case s.due > 0:
		return StatusRunning
	case s.waits():
		return StatusWaiting
	}
	return StatusIdle
}

// lastTurn returns the events since a turn last took messages.
func lastTurn(log []Event) []Event {
	if origin := originOf(log); origin != nil {
		return after(log, origin.Seq)
	}
	return log
}
