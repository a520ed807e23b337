package troupe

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
	// EventFileText has in Parts the text of the file Name, and in Text what was left
	// out of it. With Error, Text says why the file could not be read.
	EventFileText EventType = "file_text"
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
	// EventToolProgress says, in Text, how far the running call CallID has got.
	EventToolProgress EventType = "tool_progress"
	// EventReset withdraws the deltas sent at its Path since the last message with text.
	EventReset EventType = "reset"
	// EventNotice is a line of Text for whoever watches: a retry, a fallback, a cut.
	// One that is [Meta.Lasting] is stored.
	EventNotice EventType = "notice"
)

// A trait is something that the runtime must know about an event's type.
type trait uint8

const (
	// Every built-in type has one of these four, which say who may write it.
	byAgent trait = 1 << iota
	byRunner
	byCaller
	unstored

	wakes
	opensTurn
	answersCall
)

// traits is the table of the built-in types. A type of an agent's or a caller's own has none.
func (t EventType) traits() trait {
	switch t {
	case EventDelta, EventCallDelta, EventToolProgress, EventReset, EventNotice:
		return unstored
	case EventMessage, EventToolStart, EventToolWait, EventToolResult, EventSummary, EventFileText:
		return byAgent
	case EventTurnStart, EventTurnResume, EventTurnEnd:
		return byRunner
	case EventBegin, EventTakeover:
		return byCaller | wakes | opensTurn
	case EventDecision, EventClientResult:
		return byCaller | wakes | answersCall
	case EventCancel:
		return byCaller | wakes
	case EventState, EventSwitch:
		return byCaller
	}
	return 0
}

func (t EventType) builtIn() bool { return t.traits() != 0 }

// has applies the table, and its exceptions for messages and notices.
func (e *Event) has(t trait) bool {
	traits := e.Type.traits()
	switch {
	case e.Type == EventMessage && e.Role == RoleUser:
		traits = byCaller | wakes | opensTurn
	case e.Type == EventMessage && e.Path == StaffPath:
		traits = byCaller
	case e.Lasting && e.Type == EventNotice:
		traits = byAgent
	}
	return traits&t != 0
}

// Wakes reports whether the event is an input that gives the runner work.
func (e *Event) Wakes() bool { return e.has(wakes) }
