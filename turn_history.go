package troupe

import (
	"cmp"
	"encoding/json"
	"slices"
)

// Providers want a user's message first, and between two of the assistant's.
const (
	beginText    = "(The conversation begins. Speak first.)"
	continueText = "(Continue.)"
)

const (
	summaryLabel = "Summary of the conversation so far:\n"
	stoppedText  = "(The user stopped the request above before it was finished. Do not carry on with it unless they ask again.)"
	droppedText  = "(Some earlier messages are left out here. If you need them, say so; do not guess what they said.)"
)

// History returns the conversation as this agent's model sees it: the user's
// messages where a turn took them, the agent's own with their results in call
// order, and other agents' answers as named text. Turns that were summarised are
// replaced by their summary, and what a provider refused by a remark. Files are not loaded: see [Turn.Open].
func (t *Turn) History() []Message { return t.history(nil, 0, everything) }

// takesAhead is how far before its start a turn's messages usually are.
const takesAhead = 8

// unsummarised returns the agent's last summary, or nil, and the events that it does not cover.
func (t *Turn) unsummarised() (log span, summary *Event) {
	switch {
	case t.view != nil:
		log[1] = t.view(t.Log())
		return log, t.summaryIn(log[1])
	case t.branch != nil:
		return t.run.spanAfter(t.branch.floor), nil
	}
	if summary = t.summaryIn(t.Recent()); summary == nil {
		return t.run.spanAfter(0), nil
	}
	log = t.run.spanAfter(summary.Before - takesAhead)
	if start := log.at(summary.Before); start != nil && len(start.Takes) > 0 && log.at(start.Takes[0]) == nil {
		log = t.run.spanAfter(start.Takes[0] - 1)
	}
	return log, summary
}

// unsummarisedLog is like unsummarised, but no view can hide an event from it.
func (t *Turn) unsummarisedLog() span {
	if t.view != nil {
		return t.run.spanAfter(0)
	}
	log, _ := t.unsummarised()
	return log
}

// history covers the events from the seq floor, or a later summary, to the seq end.
func (t *Turn) history(samples []Message, floor, end int64) []Message {
	log, summary := t.unsummarised()
	scope := ""
	var opening []Message
	if t.branch != nil {
		scope, floor, opening = t.branch.path, t.branch.floor+1, t.branch.input
	} else {
		var summarised int64
		if summary != nil {
			summarised, opening = summary.Before, []Message{User(summaryLabel + summary.Text)}
		}
		if floor > summarised {
			opening = append(opening, User(droppedText))
		}
		floor = max(floor, summarised)
	}
	events := log.after(floor - 1).before(end)

	size := len(samples) + len(opening) + 1
	for e := range events.all() {
		if e.Type == EventMessage {
			size += 1 + len(e.Calls)
		}
	}
	h := make(history, 0, size)
	for _, message := range slices.Concat(samples, opening) {
		if message.Role == RoleAssistant {
			h.fill()
		}
		h = append(h, message)
	}
	refused := omissionsIn(t.unsummarisedLog())
	refused.apply(h, 0)
	takenOver := false
	for e := range events.all() {
		known := len(h)
		switch {
		case e.Type == EventTakeover:
			takenOver = e.Name != ""
		case e.Type == EventTurnStart && t.branch == nil:
			h.addTaken(log, e.Takes)
		case e.Type == EventTurnEnd && e.Status == StatusCancelled && t.branch == nil:
			// After a takeover the request stands, for a person or the agent to answer.
			if !takenOver {
				h = append(h, User(stoppedText))
			}
		case e.Type != EventMessage || e.Role != RoleAssistant:
		case e.Path == t.path:
			h.addOwn(e, events)
		case len(e.Calls) == 0 && shows(scope, e.Path):
			h = append(h, Message{Role: RoleUser, Agent: e.Agent, Text: e.Agent + ": " + e.Text + e.Finish.remark(), Parts: e.Parts})
		}
		refused.apply(h[known:], e.Seq)
	}
	h.fill()
	return h
}

func (t *Turn) summaryIn(log []Event) *Event {
	for i := len(log) - 1; i >= 0; i-- {
		if log[i].Type == EventSummary && log[i].Path == t.path {
			return &log[i]
		}
	}
	return nil
}

type history []Message

// fill makes it the assistant's turn to speak.
func (h *history) fill() {
	if len(*h) == 0 {
		*h = append(*h, User(beginText))
	} else if (*h)[len(*h)-1].Role == RoleAssistant {
		*h = append(*h, User(continueText))
	}
}

func (h *history) addTaken(log span, takes []int64) {
	for _, seq := range takes {
		if e := log.at(seq); e != nil && e.Type == EventMessage {
			*h = append(*h, e.Message)
		} else if len(*h) == 0 {
			h.fill()
		}
	}
}

// addOwn mends what a provider would refuse, because a history is sent for ever.
func (h *history) addOwn(e *Event, events span) {
	h.fill()
	*h = append(*h, e.Message)
	calls := e.Calls
	if slices.ContainsFunc(calls, unsendable) {
		calls = slices.Clone(calls)
		for i := range calls {
			calls[i].Name = legalName(cmp.Or(calls[i].Name, "invalid_call"))
			if !isObject(calls[i].Arguments) {
				calls[i].Arguments = json.RawMessage("{}")
			}
		}
		(*h)[len(*h)-1].Calls = calls
	}
	for _, call := range calls {
		result := Message{Text: "The call has no result.", Error: true}
		if found := resultIn(events.after(e.Seq), call.ID); found != nil {
			result = found.Message
		}
		result.Role, result.Agent, result.CallID, result.Name = RoleTool, "", call.ID, call.Name
		*h = append(*h, result)
	}
}

func unsendable(call Call) bool { return !isObject(call.Arguments) || !isIdentifier(call.Name, 64) }

func isObject(value json.RawMessage) bool { return len(value) > 0 && value[0] == '{' }

func resultIn(events span, callID string) *Event {
	for e := range events.all() {
		if e.Type == EventToolResult && e.CallID == callID {
			return e
		}
	}
	return nil
}
