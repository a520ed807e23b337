package conversations

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/logs"
)

// Answer stores decisions and results, if the caller may give them. If they only
// repeat earlier ones, it returns the seq that those had.
func (s *Service) Answer(r *api.Request, answers ...troupe.Event) (int64, error) {
	log, err := s.logWithCalls(r, answers)
	if err != nil {
		return 0, err
	}
	inputs := make([]troupe.Input, len(answers))
	earlier, waiting, wakes := make([]int64, len(answers)), troupe.Waiting(log), false
	for i, answer := range answers {
		if earlier[i], err = mayAnswer(r, log, answer.CallID); err != nil {
			return 0, err
		}
		inputs[i] = answer
		wakes = wakes || slices.ContainsFunc(waiting, func(wait troupe.Event) bool { return wait.CallID == answer.CallID })
	}
	if !wakes { // it is a repeat or a conflict, whatever the limits
		seq, err := s.Accept(r, "", true, inputs...)
		return cmp.Or(slices.Max(earlier), seq), err
	}
	if err := s.Agents.CheckStillOpen(r); err != nil {
		return 0, err
	}
	done, err := s.Limits.Admit(r)
	if err != nil {
		return 0, err
	}
	defer done()
	return s.Accept(r, "", true, inputs...)
}

// logWithCalls returns the recent log or, if an answer is for a call that is not in it, the whole log.
func (s *Service) logWithCalls(r *api.Request, answers []troupe.Event) ([]troupe.Event, error) {
	log, err := s.Logs.Recent(r)
	if err != nil || logs.LastSeq(log) == int64(len(log)) {
		return log, err
	}
	for _, answer := range answers {
		if !slices.ContainsFunc(log, func(e troupe.Event) bool { return makesCall(&e, answer.CallID) }) {
			return s.Logs.Whole(r)
		}
	}
	return log, nil
}

func makesCall(e *troupe.Event, id string) bool {
	return e.Type == troupe.EventMessage && slices.ContainsFunc(e.Calls, func(call troupe.Call) bool { return call.ID == id })
}

// mayAnswer refuses a call that has not waited yet, since nobody can tell whom it will wait for.
// earlier is the seq of the first answer to its wait, or 0.
func mayAnswer(r *api.Request, log []troupe.Event, id string) (earlier int64, err error) {
	for _, e := range slices.Backward(log) {
		switch {
		case makesCall(&e, id):
			return 0, api.Refuse(http.StatusConflict, "the call %q does not wait for an answer", id)
		case e.CallID != id:
		case e.Type == troupe.EventDecision || e.Type == troupe.EventClientResult:
			earlier = e.Seq
		case e.Type != troupe.EventToolWait:
		case e.Needs == troupe.NeedStaff && !r.Caller.Admin:
			return 0, api.Forbidden("only staff may decide on this call")
		case e.Needs == troupe.NeedStaff && r.Owns():
			return 0, api.Forbidden("this is your own conversation, so another admin must decide")
		default:
			return earlier, nil
		}
	}
	return 0, api.Refuse(http.StatusNotFound, "there is no call %.80q", id)
}
