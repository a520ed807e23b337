package troupe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A receipt says what came of a caller's inputs.
type receipt struct {
	conversation Conversation
	// events are those that were stored, and seq is the end of the log after them.
	events []Event
	seq    int64
	wakes  bool
}

func (r *Runner) submit(ctx context.Context, id, key string, inputs []Input) (receipt, error) {
	if err := checkConversationID(id); err != nil {
		return receipt{}, err
	}
	events, err := inputEvents(ctx, inputs)
	if err != nil {
		return receipt{}, err
	}
	got := receipt{wakes: slices.ContainsFunc(events, func(e Event) bool { return e.Wakes() })}
	answers := slices.ContainsFunc(events, func(e Event) bool { return e.has(answersCall) })

	got.conversation, err = r.store.Get(ctx, id)
	if errors.Is(err, ErrNotFound) && !answers {
		got.conversation, err = r.store.Create(ctx, Conversation{ID: id, Agent: r.agent.Describe().Name, Title: titleOf(events)})
	} else if err == nil && got.conversation.Title == "" {
		if title := titleOf(events); title != "" {
			err = r.store.Rename(ctx, id, title)
		}
	}
	if err != nil {
		return receipt{}, fmt.Errorf("conversation %q: %w", id, err)
	}

	var log []Event
	if answers {
		if log, err = r.readCalls(ctx, got.conversation, events); err != nil {
			return receipt{}, err
		}
		if events, err = dropRepeats(log, events); err != nil {
			return receipt{}, err
		}
	}
	if len(events) == 0 {
		got.seq = max(got.conversation.Seq, lastSeq(log))
		return got, nil
	}
	for i := range events {
		if err := prepare(ctx, r.store, id, &events[i]); err != nil {
			return receipt{}, err
		}
	}
	if got.seq, err = r.store.Submit(ctx, id, key, events...); err != nil {
		return got, err
	}
	got.events = slices.Clone(events)
	for i := range events {
		got.events[i].Seq = got.seq - int64(len(events)-1-i)
	}
	if between := got.seq - int64(len(events)); answers && between > lastSeq(log) {
		// Someone else wrote in between, and may have answered first.
		var news []Event
		if news, err = readRange(context.WithoutCancel(ctx), r.store, id, lastSeq(log), between); err == nil {
			_, err = dropRepeats(slices.Concat(log, news), events)
		}
		if err != nil {
			r.correctStatus(ctx, got.conversation)
		}
	}
	return got, err
}

// readCalls returns enough of a log to hold the calls that the inputs answer.
func (r *Runner) readCalls(ctx context.Context, c Conversation, inputs []Event) ([]Event, error) {
	log, err := ReadRecent(ctx, r.store, c.ID, c.Seq)
	calls := callsIn(log)
	if err == nil && slices.ContainsFunc(inputs, func(e Event) bool { return e.has(answersCall) && findCall(calls, e.CallID) == nil }) {
		return r.store.Read(ctx, c.ID, 0, 0)
	}
	return log, err
}

// correctStatus undoes the "running" that a stored input has set, if it turns out
// to call for no run. It is no loss if this fails: the next run does the same.
func (r *Runner) correctStatus(ctx context.Context, conversation Conversation) {
	writes, stop := outlive(ctx)
	defer stop()
	for range 10 {
		idle := &run{Runner: r, conversation: conversation, listener: &listener{heard: conversation.Seq}, writes: writes, log: new(eventLog)}
		// A holder with work left will see the input. One without is about to leave.
		if !errors.Is(idle.takeTurn(ctx), ErrBusy) || StatusOf(idle.log.recent) == StatusRunning || sleep(ctx, 10*time.Millisecond) != nil {
			return
		}
	}
}

// dropRepeats checks that each decision and result among the inputs is the first
// for a waiting call. One that only repeats the first is left out.
func dropRepeats(log, inputs []Event) ([]Event, error) {
	calls := callsIn(log)
	var kept []Event
	for i := range inputs {
		e := &inputs[i]
		call := findCall(calls, e.CallID)
		switch {
		case !e.has(answersCall):
		case call == nil:
			return nil, fmt.Errorf("call %q: %w%s", e.CallID, ErrNotFound, waitingHint(log))
		case call.accepts(e):
			call.apply(e)
		case call.repeatedBy(e):
			continue
		case call.undecided():
			return nil, fmt.Errorf("%w: the call %q needs %s, not this %s", ErrInvalid, e.CallID, call.wait.Needs, e.Type)
		default:
			return nil, fmt.Errorf("call %q: %w", e.CallID, ErrSettled)
		}
		kept = append(kept, *e)
	}
	return kept, nil
}

func (c *callState) repeatedBy(e *Event) bool {
	if e.Approve {
		return c.approved && (c.answer == nil || c.answer.Approve || c.answer.Type == EventClientResult)
	}
	first := c.answer
	if first == nil || first.Type != e.Type || first.Approve {
		return false
	}
	return e.Type == EventDecision || first.Text == e.Text && first.Error == e.Error && maps.Equal(first.State, e.State)
}

func waitingHint(log []Event) string {
	var ids []string
	for _, wait := range Waiting(log) {
		ids = append(ids, wait.CallID)
	}
	return " (waiting: " + cmp.Or(strings.Join(ids, ", "), "none") + ")"
}

// titleOf returns the start of the first message.
func titleOf(events []Event) string {
	for i := range events {
		if events[i].Type != EventMessage || events[i].Role != RoleUser {
			continue
		}
		start := fmt.Sprintf("%.80s", strings.TrimSpace(events[i].Text))
		return strings.Join(strings.Fields(strings.ToValidUTF8(start, "\uFFFD")), " ")
	}
	return ""
}
