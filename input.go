package troupe

import (
	"context"
	"errors"
	"fmt"
	"maps"
)

// An Input is what a caller adds to a conversation: a user's [Message], or an
// [Event] from [Begin], [Approve], [Deny], [Complete], [Cancel], [SetState],
// [Enable], [Disable], [TakeOver], [StaffReply] or [EndTakeover]. An event of a type
// of the caller's own is stored for middleware to read. Inputs can be added at any
// time, also during a turn.
type Input interface{ event() Event }

func (m Message) event() Event { return Event{Type: EventMessage, Message: m} }
func (e Event) event() Event   { return e }

// Begin asks the agent to speak first.
func Begin() Event { return Event{Type: EventBegin} }

// Approve lets a waiting call run.
func Approve(callID string) Event {
	return Event{Type: EventDecision, Message: Message{CallID: callID}, Approve: true}
}

// Deny refuses a waiting call. The model is told the reason.
func Deny(callID, reason string) Event {
	return Event{Type: EventDecision, Message: Message{CallID: callID, Text: reason}}
}

// Complete gives the result of a call that the client ran.
func Complete(callID string, result Result) Event {
	event := result.event(Call{ID: callID})
	event.Type = EventClientResult
	return event
}

// Cancel ends the turn that runs or waits, wherever it runs.
func Cancel() Event { return Event{Type: EventCancel} }

// SetState sets state variables. An empty value removes one.
func SetState(state State) Event { return Event{Type: EventState, State: maps.Clone(state)} }

// Enable switches a utility on, for every agent in the conversation that knows it.
func Enable(utility string) Event {
	return Event{Type: EventSwitch, Switches: map[string]bool{utility: true}}
}

// Disable switches a utility off, for every agent in the conversation.
func Disable(utility string) Event {
	return Event{Type: EventSwitch, Switches: map[string]bool{utility: false}}
}

// inputEvents checks inputs and turns them into events.
func inputEvents(ctx context.Context, inputs []Input) ([]Event, error) {
	events := make([]Event, len(inputs))
	for i, input := range inputs {
		e := &events[i]
		*e = input.event()
		if e.Type == EventMessage && e.Role == "" {
			e.Role = RoleUser
		}
		if err := checkInput(e); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		e.Credential = e.Wakes() && Credential(ctx) != ""
		if sender, ok := ctx.Value(senderKey{}).(string); ok {
			e.By = sender
		}
	}
	return events, nil
}

func checkInput(e *Event) error {
	switch {
	case e.Type != "" && !e.Type.builtIn() && e.Path == "" && e.Agent == "":
		if _, err := appendData(nil, e.Data); err != nil {
			return fmt.Errorf("the Data of this %s event: %w", e.Type, err)
		}
	case !e.has(byCaller) || e.Path != "" && !e.isStaffReply() || len(e.Calls) > 0 || len(e.Data) > 0:
		return fmt.Errorf("only an agent can write this %s event; see Input for what a caller can", e.Type)
	case e.Type == EventMessage && isBlank(e.Text) && len(e.Parts) == 0:
		return errors.New("the message is empty; give it text or a file")
	}
	if err := checkSize(e); err != nil {
		return fmt.Errorf("%w: %w", ErrTooLarge, err)
	}
	return nil
}

type senderKey struct{}

// WithSender names the person or program whose inputs are sent with the context. The
// log keeps the name with each of them, in [Meta.By].
func WithSender(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, senderKey{}, validText(name))
}

type credentialKey struct{}

// WithCredential attaches the caller's credential, the value of an Authorization
// header, for tools that are set to forward it. It is never stored.
func WithCredential(ctx context.Context, authorization string) context.Context {
	return context.WithValue(ctx, credentialKey{}, authorization)
}

// Credential returns what [WithCredential] attached, or "".
func Credential(ctx context.Context) string {
	authorization, _ := ctx.Value(credentialKey{}).(string)
	return authorization
}
