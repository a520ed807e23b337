package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/troupe/troupe"
)

// Seed returns the request's history as finished turns of an agent, and the inputs that
// begin the next. Every call in it has a result, so a client cannot make a tool run by
// writing a call to it. Unless flat is set, calls become text, which nested agents see too.
func (r *Request) Seed(agent string, flat bool) (history []troupe.Event, inputs []troupe.Input, err error) {
	messages, system, err := r.dialogue()
	if err != nil {
		return nil, nil, err
	}
	opener := troupe.Begin()
	if last := messages[len(messages)-1]; last.Role == troupe.RoleUser {
		opener, messages = troupe.Event{Type: troupe.EventMessage, Message: last}, messages[:len(messages)-1]
	}
	s := seed{agent: agent}
	for len(messages) > 0 {
		m := messages[0]
		results := messages[1:]
		results = results[:leadingResults(results)]
		messages = messages[1+len(results):]
		if results, err = inCallOrder(m, results); err != nil {
			return nil, nil, err
		}
		switch {
		case m.Role == troupe.RoleUser:
			s.hear(m)
		case flat:
			s.say(m, results)
		default:
			s.retell(m, results)
		}
	}
	s.endTurn()
	if inputs, err = r.opening(system, &opener); err != nil {
		return nil, nil, err
	}
	return s.log, append(inputs, opener), nil
}

// Store puts the history of [Request.Seed] in a new conversation.
func Store(ctx context.Context, store troupe.Store, c troupe.Conversation, history []troupe.Event) error {
	if _, err := store.Create(ctx, c); err != nil {
		return err
	}
	lease, err := store.Claim(ctx, c.ID, 0)
	if err != nil {
		return err
	}
	_, err = store.Append(ctx, lease, history...)
	return errors.Join(err, store.Release(ctx, lease, troupe.StatusIdle, 0))
}

// opening returns what goes before the opener, and gives that the form of the answer.
func (r *Request) opening(system string, opener *troupe.Event) (before []troupe.Input, err error) {
	if opener.Output, err = r.output(); err != nil {
		return nil, err
	}
	return r.offer(system)
}

func leadingResults(messages []troupe.Message) (n int) {
	for n < len(messages) && messages[n].Role == troupe.RoleTool {
		n++
	}
	return n
}

func inCallOrder(m troupe.Message, results []troupe.Message) ([]troupe.Message, error) {
	left, ordered := slices.Clone(results), make([]troupe.Message, len(m.Calls))
	for i, call := range m.Calls {
		j := slices.IndexFunc(left, func(result troupe.Message) bool { return result.CallID == call.ID })
		if j < 0 {
			return nil, invalid("the tool call %.80q must be followed by a tool message with that tool_call_id", call.ID)
		}
		ordered[i] = left[j]
		left = slices.Delete(left, j, j+1)
	}
	if m.Role == troupe.RoleTool {
		left = []troupe.Message{m}
	}
	if len(left) > 0 {
		return nil, invalid("the tool message for %.80q must follow the assistant's message that has the call", left[0].CallID)
	}
	return ordered, nil
}

type seed struct {
	agent   string
	log     []troupe.Event
	pending []int64
	open    bool
}

func (s *seed) add(e troupe.Event) int64 {
	s.log = append(s.log, e)
	return int64(len(s.log))
}

func (s *seed) endTurn() {
	if s.open {
		s.add(troupe.Event{Type: troupe.EventTurnEnd, Status: troupe.StatusDone})
		s.open = false
	}
}

func (s *seed) hear(m troupe.Message) {
	s.endTurn()
	s.pending = append(s.pending, s.add(troupe.Event{Type: troupe.EventMessage, Message: m}))
}

// say gives calls new ids, since a client's may repeat, or be ones that a provider refuses.
func (s *seed) say(m troupe.Message, results []troupe.Message) {
	if !s.open {
		if len(s.pending) == 0 {
			s.pending = []int64{s.add(troupe.Begin())}
		}
		s.add(troupe.Event{Type: troupe.EventTurnStart, Takes: s.pending})
		s.pending, s.open = nil, true
	}
	for i := range m.Calls {
		m.Calls[i].ID = "past_" + strconv.Itoa(len(s.log)+i)
	}
	m.Agent, m.CallID = s.agent, ""
	s.add(troupe.Event{Type: troupe.EventMessage, Message: m})
	for i, result := range results {
		result.Role, result.Agent, result.CallID, result.Name = "", s.agent, m.Calls[i].ID, m.Calls[i].Name
		s.add(troupe.Event{Type: troupe.EventToolResult, Message: result})
	}
}

func (s *seed) retell(m troupe.Message, results []troupe.Message) {
	calls := m.Calls
	if m.Calls = nil; m.Text != "" {
		s.say(m, nil)
	}
	for i, call := range calls {
		s.hear(troupe.User(fmt.Sprintf("The tool %s was called with %s and returned:\n%s", call.Name, call.Arguments, results[i].Text), results[i].Parts...))
	}
}
