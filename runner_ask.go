package troupe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/troupe/troupe/internal/jsonx"
)

// An AskOption configures one [Ask].
type AskOption func(*question)

// WithKey makes an [Ask] safe to repeat. The message is sent once in its conversation.
// Every later Ask with the key carries that turn on, or returns its answer again. If
// the context ends, the turn is paused for the next such Ask, not cancelled.
func WithKey(key string) AskOption { return func(q *question) { q.key = key } }

// WithNotices has an [Ask] call hear with each stored notice of its turn: what was left
// out or guessed, such as a part of a file. Otherwise they are logged as warnings.
func WithNotices(hear func(text string)) AskOption { return func(q *question) { q.hear = hear } }

type question struct {
	Event
	runner  *Runner
	id, key string
	hear    func(notice string)
}

// Ask sends a message and returns the answer as a T. For a string that is the
// answer's text. For any other type the agent must answer in JSON that fits
// [SchemaFor]; it may use its tools first, and is asked again if the JSON is wrong.
//
// If the turn waits, the error is [ErrWaiting]. Ask then takes [Approve], [Deny] or
// [Complete] in place of a message, and returns that turn's answer.
//
// If the answer was cut off or filtered, the error is an [IncompleteError], and a
// string has the text so far.
func Ask[T any](ctx context.Context, runner *Runner, id string, input Input, options ...AskOption) (T, error) {
	var value T
	q := &question{Event: input.event(), runner: runner, id: id}
	for _, option := range options {
		option(q)
	}
	if text, ok := any(&value).(*string); ok {
		var err error
		*text, err = q.answer(ctx)
		return value, err
	}

	output, err := SchemaFor[T]()
	// Providers hold only objects to a schema.
	wrapped := err == nil && !output.isObject()
	if wrapped {
		output, err = SchemaFor[wrapper[T]]()
	}
	if err != nil {
		return value, fmt.Errorf("an answer cannot be a %v: %w", reflect.TypeFor[T](), err)
	}
	if !q.has(answersCall) {
		q.Output = output
	}
	answer, err := q.answer(ctx)
	if err != nil {
		return value, err
	}
	checked, err := output.Check(answer) // not every agent is an Assistant
	if err == nil && wrapped {
		object, _ := jsonx.Parse(checked)
		checked = object.Get("value").Append(nil)
	}
	if err == nil {
		err = json.Unmarshal(checked, &value)
	}
	if err != nil {
		return *new(T), fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	return value, nil
}

type wrapper[T any] struct {
	Value T `json:"value"`
}

func (q *question) answer(ctx context.Context) (string, error) {
	if q.Type != EventMessage && q.Type != EventBegin && !q.has(answersCall) {
		return "", fmt.Errorf("%w: a %s event has no answer; use Send for it", ErrInvalid, q.Type)
	}
	turn, err := q.turn(ctx)
	for i := range turn {
		if e := &turn[i]; e.Type == EventNotice && q.hear != nil {
			q.hear(e.Text)
		} else if e.Type == EventNotice {
			q.runner.logger.WarnContext(ctx, e.Text, "conversation", q.id)
		}
	}
	if err != nil {
		return "", err
	}
	end, answer := endOf(turn), answerIn(turn, "")
	switch {
	case end == nil || end.Status == StatusWaiting: // no end: it is queued behind a turn that waits
		return "", ErrWaiting
	case end.Status == StatusCancelled:
		return "", errCancelled
	case end.Status == StatusDone && end.Finish != "" && answer != nil:
		return answer.Text, &IncompleteError{Finish: end.Finish}
	case end.Finish != "":
		return "", &IncompleteError{Finish: end.Finish}
	case end.Status == StatusFailed:
		return "", errors.New(end.Text)
	case answer == nil:
		return "", fmt.Errorf("%w: the turn ended without one", ErrNoAnswer)
	}
	return answer.Text, nil
}

// turn sends the question unless it was sent before, runs its turn as far as that
// goes, and returns the turn's events.
func (q *question) turn(ctx context.Context) ([]Event, error) {
	if q.key != "" {
		var stop func()
		ctx, stop = pausing(ctx)
		defer stop()
	}
	got, err := q.runner.submit(ctx, q.id, q.key, []Input{q.Event})
	if err != nil && !errors.Is(err, ErrDuplicate) {
		return nil, err
	}
	if len(got.events) > 0 && !q.has(answersCall) {
		log, err := q.deliver(ctx, got.conversation, nil, got.seq-1, got.seq)
		return turnThat(log, takes(got.seq)), err
	}

	var log []Event
	if q.has(answersCall) {
		log, err = q.runner.readCalls(ctx, got.conversation, []Event{q.Event})
	} else {
		log, err = ReadRecent(ctx, q.runner.store, q.id, got.seq)
	}
	if err != nil {
		return nil, err
	}
	is := takes(got.seq)
	if q.has(answersCall) {
		is = func(e *Event) bool { return hasCall(e.Calls, q.CallID) }
	} else if first := eventAt(log, got.seq); first == nil || first.Type != q.Type || first.Text != validText(q.Text) {
		return nil, fmt.Errorf("%w: the key %q belongs to another input of this conversation; give each message its own", ErrInvalid, q.key)
	}
	if end := endOf(turnThat(log, is)); end == nil || end.Status == StatusWaiting {
		log, err = q.deliver(ctx, got.conversation, log, lastSeq(log), lastSeq(log))
	}
	turn := turnThat(log, is)
	if end := endOf(turn); end != nil && end.Status == StatusDone {
		err = nil // it belongs to a later turn
	}
	return turn, err
}

// deliver runs the conversation until the input goal is dealt with, and adds the stored
// events after heard to log.
func (q *question) deliver(ctx context.Context, c Conversation, log []Event, heard, goal int64) (_ []Event, failure error) {
	q.runner.serve(ctx, c, &listener{heard: heard, goal: goal, yield: func(event Event, err error) bool {
		if failure = err; event.Seq > heard {
			log = append(log, event)
		}
		return true
	}})
	return log, failure
}

// pausing returns a context whose end stops a turn without ending it.
func pausing(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	pause := func() { cancel(fmt.Errorf("%w (%w)", context.Cause(parent), ErrShutdown)) }
	if parent.Err() != nil {
		pause()
	}
	stop := context.AfterFunc(parent, pause)
	return ctx, func() { stop(); cancel(nil) }
}

func takes(seq int64) func(*Event) bool {
	return func(e *Event) bool { return slices.Contains(e.Takes, seq) }
}

// turnThat returns a turn's events, from the first that is as asked to the next turn.
func turnThat(log []Event, is func(*Event) bool) []Event {
	start := -1
	for i := range log {
		if start < 0 && is(&log[i]) {
			start = i
		} else if start >= 0 && len(log[i].Takes) > 0 {
			return log[start:i]
		}
	}
	if start < 0 {
		return nil
	}
	return log[start:]
}

// endOf returns the end of a turn, or nil while it runs.
func endOf(turn []Event) *Event {
	for i := len(turn) - 1; i >= 0 && turn[i].Type != EventTurnStart; i-- {
		if turn[i].Type == EventTurnEnd {
			return &turn[i]
		}
	}
	return nil
}
