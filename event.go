package troupe

import (
	"bytes"
	"encoding/json"
	"time"
)

// An EventType says what an [Event] records, and so which of its fields are set.
// Agents and callers may store types of their own; readers skip those that they do not know.
type EventType string

// Events that agents and the runner store.
const (
	// EventMessage is a finished message of the user or of an agent.
	EventMessage EventType = "message"
	// EventTurnStart opens a turn that Takes messages, or Resumes one that waited.
	EventTurnStart EventType = "turn_start"
	// EventTurnResume records that an interrupted turn was taken up again.
	EventTurnResume EventType = "turn_resume"
	// EventTurnEnd closes a turn with a Status. If it failed, Text is the cause;
	// if it waits, Calls are the calls that it waits for.
	EventTurnEnd EventType = "turn_end"
	// EventToolStart is stored before the call CallID runs. Text is the tool's indication.
	// If the tool has binds, Calls holds the call with their values.
	EventToolStart EventType = "tool_start"
	// EventToolWait says what the call CallID Needs before it can go on. Calls is as in a
	// start, and Text is what the person who decides should know.
	EventToolWait EventType = "tool_wait"
	// EventToolResult settles the call CallID.
	EventToolResult EventType = "tool_result"
	// EventSummary stands in, with its Text, for the turns Before a seq.
	EventSummary EventType = "summary"
)

// Events that callers store, besides messages: see [Input].
const (
	EventBegin        EventType = "begin"
	EventDecision     EventType = "decision"
	EventClientResult EventType = "client_result"
	EventCancel       EventType = "cancel"
	EventState        EventType = "state"
	EventSwitch       EventType = "switch"
	// EventTakeover gives the conversation to the person Name or, without one, back.
	EventTakeover EventType = "takeover"
)

// Events that reach listeners but are not stored.
const (
	// EventDelta is the next piece of a message's Text or Reasoning.
	EventDelta EventType = "delta"
	// EventCallDelta is the next piece, in Text, of the arguments for the tool Name.
	EventCallDelta EventType = "call_delta"
	// EventReset withdraws the deltas sent at its Path since the last message with text.
	EventReset EventType = "reset"
	// EventNotice is a line of Text for whoever watches: a retry, a fallback, a cut.
	// One that is [Meta.Lasting] is stored.
	EventNotice EventType = "notice"
)

func (t EventType) transient() bool {
	return t == EventDelta || t == EventCallDelta || t == EventReset || t == EventNotice
}

func (e *Event) stored() bool { return !e.Type.transient() || e.Type == EventNotice && e.Lasting }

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
	// Checkpoint is in the end of some turns.
	Checkpoint *Checkpoint `json:"checkpoint,omitempty"`
}

// Wakes reports whether the event is an input that gives the runner work.
func (e *Event) Wakes() bool {
	return e.opensTurn() || e.Type == EventDecision || e.Type == EventClientResult || e.Type == EventCancel
}

func (e *Event) opensTurn() bool {
	return e.Role == RoleUser && e.Type == EventMessage || e.Type == EventBegin || e.Type == EventTakeover
}

func (e *Event) isInput() bool {
	return e.Wakes() || e.Type == EventState || e.Type == EventSwitch || e.isStaffReply()
}

// IsAnswer reports whether the event is an agent's message that calls no tool.
func (e *Event) IsAnswer() bool {
	return e.Type == EventMessage && e.Role == RoleAssistant && len(e.Calls) == 0
}

// plainEvent has Event's fields without its methods.
type plainEvent Event

// MarshalJSON writes the one shape that the store, the CLI and the server use.
func (e Event) MarshalJSON() ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode((*plainEvent)(&e)); err != nil {
		return nil, err
	}
	buffer.Truncate(buffer.Len() - len("}\n"))
	// These fields mean something even when they are zero.
	if e.Type == EventToolResult && e.Text == "" {
		buffer.WriteString(`,"text":""`)
	}
	if e.Type == EventToolResult && !e.Error {
		buffer.WriteString(`,"error":false`)
	}
	if e.Type == EventDecision && !e.Approve {
		buffer.WriteString(`,"approve":false`)
	}
	return appendData(buffer.Bytes(), e.Data)
}

// UnmarshalJSON reads an event. For a type that is not this package's, it keeps
// the fields that Event lacks in Data.
func (e *Event) UnmarshalJSON(data []byte) error {
	*e = Event{}
	if err := json.Unmarshal(data, (*plainEvent)(e)); err != nil {
		return err
	}
	if e.Type.builtIn() {
		return nil
	}
	var err error
	e.Data, err = extractData(data)
	return err
}
