package troupe

import (
	"cmp"
	"slices"
)

// A callState is a call with what the log says about it.
type callState struct {
	Call
	message *Event
	// filled holds the call with its bound values, if it has any.
	filled []Call
	start  *Event
	// wait is what the call needs now, and answer the first reply to that.
	wait, answer *Event
	// shown is set once a turn has ended on the wait, and declined once a message or
	// a cancel has overtaken it.
	shown, declined bool
	approved        bool
	result          *Event
}

// callsIn folds events into the calls that their messages make.
func callsIn(log []Event) []callState { return foldCalls(nil, log) }

// foldCalls is callsIn in the memory of an earlier fold, which it overwrites.
func foldCalls(earlier []callState, log []Event) []callState {
	calls := earlier[:0]
	for i := range log {
		e := &log[i]
		switch {
		case e.Type == EventTurnEnd || e.Type == EventCancel || e.has(opensTurn):
			declineWaits(calls, e)
		case e.Type == EventMessage:
			for _, call := range e.Calls {
				calls = append(calls, callState{Call: call, message: e})
			}
		default:
			if call := findCall(calls, e.CallID); call != nil && call.result == nil {
				call.apply(e)
			}
		}
	}
	return calls
}

// declineWaits applies an event that concerns all waiting calls. A message declines
// them only if it was sent with each in view, and none is for staff to decide.
func declineWaits(calls []callState, e *Event) {
	if e.has(opensTurn) && !e.cancels() && slices.ContainsFunc(calls, func(c callState) bool {
		return c.undecided() && (!c.shown || c.wait.Needs == NeedStaff)
	}) {
		return
	}
	for i := range calls {
		if call := &calls[i]; call.waits() {
			call.shown = call.shown || e.Type == EventTurnEnd
			call.declined = call.declined || e.Type != EventTurnEnd
		}
	}
}

func findCall(calls []callState, id string) *callState {
	for i := len(calls) - 1; i >= 0 && id != ""; i-- {
		if calls[i].ID == id {
			return &calls[i]
		}
	}
	return nil
}

// asRun returns the call as a person, a client or the tool gets it.
func (c *callState) asRun() Call {
	if len(c.filled) > 0 {
		return c.filled[0]
	}
	return c.Call
}

func (c *callState) apply(e *Event) {
	switch e.Type {
	case EventToolStart:
		c.start, c.wait, c.answer, c.filled = e, nil, nil, e.Calls
	case EventToolWait:
		c.wait, c.answer, c.shown, c.declined, c.filled = e, nil, false, false, e.Calls
	case EventDecision, EventClientResult:
		if c.accepts(e) {
			c.answer, c.approved = e, c.approved || e.Approve
		}
	case EventToolResult:
		c.result = e
	}
}

func (c *callState) waits() bool { return c.result == nil && c.wait != nil && c.answer == nil }

func (c *callState) undecided() bool { return c.waits() && !c.declined }

// accepts reports whether the call waits for this input. Any wait can be denied.
func (c *callState) accepts(e *Event) bool {
	if !c.undecided() {
		return false
	}
	if e.Type == EventDecision && !e.Approve {
		return true
	}
	return (c.wait.Needs == NeedResult) == (e.Type == EventClientResult)
}

func openCalls(log []Event) []callState {
	return slices.DeleteFunc(callsIn(log), func(c callState) bool { return c.result != nil })
}

// Waiting returns the [EventToolWait] of each call that waits for a decision or
// for a client's result. Its Calls holds that one call, with any bound values.
func Waiting(log []Event) []Event {
	var waits []Event
	for _, call := range openCalls(lastTurn(log)) {
		if call.undecided() {
			wait := *call.wait
			wait.Calls = []Call{call.asRun()}
			waits = append(waits, wait)
		}
	}
	return waits
}

// errorResult returns an error result that does not come from the tool.
func (c *callState) errorResult(outcome Outcome, text string) Event {
	event := Result{Text: text, Error: true}.event(c.Call)
	event.Outcome, event.Path, event.Agent = outcome, c.message.Path, c.message.Agent
	return event
}

// answered returns the result that a denial or a client has decided on, if any.
func (c *callState) answered() (Event, bool) {
	switch answer := c.answer; {
	case answer == nil || answer.Approve:
		return Event{}, false
	case answer.Type == EventDecision && c.start != nil && !c.start.ReadOnly:
		return c.errorResult(OutcomeUnknown, "The call was interrupted and then denied ("+cmp.Or(answer.Text, "no reason given")+"), so "+unknownOutcome), true
	case answer.Type == EventDecision:
		return c.errorResult(OutcomeDenied, "The call was denied and did not run. Reason: "+cmp.Or(answer.Text, "none given")), true
	}
	event := *c.answer
	event.Type, event.Seq, event.Credential = EventToolResult, 0, false
	event.Name, event.Path, event.Agent = c.Name, c.message.Path, c.message.Agent
	return event, true
}

const unknownOutcome = "its outcome is unknown: it may or may not have taken effect. Check before you repeat it."

// closeCalls gives every open call of the last turn a result. The reason completes
// "The call did not run, because".
func closeCalls(log []Event, reason string, waitingAs Outcome) []Event {
	var results []Event
	for _, call := range openCalls(lastTurn(log)) {
		result, ok := call.answered()
		switch {
		case ok:
		case call.start != nil:
			result = call.errorResult(OutcomeUnknown, "The call was stopped, because "+reason+", so "+unknownOutcome)
		case call.waits():
			result = call.errorResult(waitingAs, "The call did not run, because "+reason+".")
		default:
			result = call.errorResult(OutcomeNotRun, "The call did not run, because "+reason+".")
		}
		results = append(results, result)
	}
	return results
}
