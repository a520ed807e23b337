package troupe

import (
	"encoding/json"
	"time"
)

// A Status says how a turn ended, or where a conversation stands.
type Status string

// A turn ends as done, waiting, failed or cancelled.
// A conversation is idle, running (work is pending) or waiting.
const (
	StatusDone      Status = "done"
	StatusWaiting   Status = "waiting"
	StatusFailed    Status = "failed"
	StatusCancelled Status = "cancelled"
	StatusIdle      Status = "idle"
	StatusRunning   Status = "running"
)

// A Need is what a call waits for.
type Need string

// The first three are met by [Approve] or [Deny], the last by [Complete].
const (
	NeedApproval Need = "approval"
	// NeedStaff is an approval that the user's next message does not decline.
	NeedStaff Need = "staff"
	// NeedCredential is an approval sent with [WithCredential].
	NeedCredential Need = "credential"
	NeedResult     Need = "result"
)

// An Outcome says why a result did not come from its tool.
type Outcome string

// The outcomes. Only after OutcomeUnknown may the tool have had an effect.
const (
	OutcomeInvalid Outcome = "invalid"
	OutcomeDenied  Outcome = "denied"
	OutcomeNotRun  Outcome = "not_run"
	OutcomeUnknown Outcome = "unknown"
)

// An Event is one entry of a conversation's log, or a piece of a reply on its
// way to a listener. Events share their slices and maps with the log: do not
// change them.
type Event struct {
	// Seq counts a conversation's stored events from 1. It is 0 in the others.
	Seq  int64     `json:"seq,omitempty"`
	Time time.Time `json:"time,omitzero"`
	Type EventType `json:"type"`
	// Path is the scope of a nested agent's event, such as "desk/review/critic".
	// It is empty for inputs and for the entry agent.
	Path string `json:"path,omitempty"`

	Message

	Takes   []int64 `json:"takes,omitempty"`
	Resumes int64   `json:"resumes,omitempty"`
	Before  int64   `json:"before,omitempty"`
	Status  Status  `json:"status,omitempty"`
	Needs   Need    `json:"needs,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
	// End and Reveal come from a tool's [Result].
	End    Ending   `json:"end,omitempty"`
	Reveal []string `json:"reveal,omitempty"`
	// State holds the variables that the event sets. An empty value removes one.
	State State `json:"state,omitempty"`
	// Switches turns utilities on or off by name.
	Switches map[string]bool `json:"switches,omitempty"`
	// Output is the schema that the answer to a user's message must fit.
	Output *Schema `json:"output,omitempty"`
	// Usage is what the model calls behind a message or a summary cost.
	Usage *Usage `json:"usage,omitempty"`

	// ReadOnly and Idempotent, in a start, say that the call may run again.
	ReadOnly   bool `json:"read_only,omitempty"`
	Idempotent bool `json:"idempotent,omitempty"`
	// Approve is a decision; Text is its reason.
	Approve bool `json:"approve,omitempty"`
	// Credential records that an input came with one. The secret is never stored.
	Credential bool `json:"credential,omitempty"`

	// Meta has one key in the JSON, so that it can grow beside the fields of Data.
	Meta `json:"_troupe,omitzero"`

	// Data is a JSON object with the fields of an event type of an agent's own.
	// In the event's JSON they stand beside the others, so their names must differ.
	Data json.RawMessage `json:"-"`
}

// Meta is what the runtime notes about an [Event].
type Meta struct {
	// By names who sent an input: see [WithSender].
	By string `json:"by,omitempty"`
	// Finish, in an agent's message and in the end of its turn, says why the text is
	// not whole. It is empty if the model said all that it had to say.
	Finish Finish `json:"finish,omitempty"`
	// Untrusted says that a model or a server's user chose the event's State.
	// No bound parameter takes such a value.
	Untrusted bool `json:"untrusted,omitempty"`
	// Lasting has a notice stored, because it tells of something that was lost.
	Lasting bool `json:"lasting,omitempty"`
	// Omits, in a notice, has the fingerprints of texts and files that a model's provider
	// refused. The history leaves them out.
	Omits []string `json:"omits,omitempty"`
	// Learned, in a notice, is what refusals have shown about a model.
	Learned *Learned `json:"learned,omitempty"`
	// Source, in an [EventFileText], is the blob of the file that was read.
	Source string `json:"source,omitempty"`
	// Activates says that the agent Name now has the conversation or, without a Name, the
	// agent that stored the event. See [ActiveAgent].
	Activates bool `json:"activates,omitempty"`
	// Public lets a server's users see the event's Data. Otherwise only admins do.
	Public bool `json:"public,omitempty"`
	// Contained, in a start, says that the tool acts only on its own conversation.
	Contained bool `json:"contained,omitempty"`
	// Checkpoint is in the end of some turns.
	Checkpoint *Checkpoint `json:"checkpoint,omitempty"`
}

// IsAnswer reports whether the event is an agent's message that calls no tool.
func (e *Event) IsAnswer() bool {
	return e.Type == EventMessage && e.Role == RoleAssistant && len(e.Calls) == 0
}
