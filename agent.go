package troupe

import (
	"context"
	"iter"
)

// An Agent looks at a conversation's log and produces the next events.
// It is safe for concurrent use, and keeps nothing of a conversation itself.
type Agent interface {
	// Describe says who the agent is.
	Describe() Profile
	// Run carries on from wherever the log stands: after a crash or a wait it is
	// simply called again. An event is stored, and in turn.Log, by the time its
	// yield returns true. An error ends the run: [ErrWaiting] as waiting, any
	// other as failed. Path and Agent are filled in where they are empty.
	Run(ctx context.Context, turn *Turn) iter.Seq2[Event, error]
}

// A Profile is what other agents, and people, know about an agent.
type Profile struct {
	Name        string
	Description string
	// Kind says what sort of agent it is, such as "router", "group" or "guide". It is
	// empty for one that answers by itself.
	Kind string
	// Tools are the agent's own. Utilities are those that it has switched on, and Optional
	// those that it knows but has off until a conversation switches them on.
	Tools     []*Tool
	Utilities []*Utility
	Optional  []*Utility
	// MergeUtilities says that it also has those of the conversation's entry agent,
	// but for the Disabled ones.
	MergeUtilities bool
	Disabled       []string
	// SpeaksFirst asks clients to open a conversation with [Begin].
	SpeaksFirst bool
	// ManySpeakers says that several agents answer in one turn. Clients that get only
	// text are then told who says what.
	ManySpeakers bool
}

// Middleware wraps an agent. It may change the view of the log that it passes in
// (see [Turn.View]), rewrite a message's text, or answer by itself. It must not
// drop or hold back a call, a start or a result.
type Middleware func(next Agent) Agent

// NewAgent makes an agent from a function.
func NewAgent(profile Profile, run func(ctx context.Context, turn *Turn) iter.Seq2[Event, error]) Agent {
	return &funcAgent{profile, run}
}

type funcAgent struct {
	profile Profile
	run     func(context.Context, *Turn) iter.Seq2[Event, error]
}

func (a *funcAgent) Describe() Profile { return a.profile }

func (a *funcAgent) Run(ctx context.Context, turn *Turn) iter.Seq2[Event, error] {
	return a.run(ctx, turn)
}

// Say returns the event of an agent's answer.
func Say(text string, parts ...Part) Event {
	return Message{Role: RoleAssistant, Text: text, Parts: parts}.event()
}

func notice(text string) Event { return Event{Type: EventNotice, Message: Message{Text: text}} }
