package troupe

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
)

// A Turn is one agent's window on a running conversation. It is safe for
// concurrent use. Its methods that return a Turn leave the receiver as it is.
type Turn struct {
	run   *run
	path  string
	agent string
	depth int
	since int64
	view  func([]Event) []Event
	lent  []*Utility
	// branch is the innermost branch around the agent, or nil.
	branch *branch
}

// A branch sees only its input, and its own events after the floor.
type branch struct {
	path  string
	floor int64
	input []Message
}

// Conversation describes the conversation as it was when the run began.
func (t *Turn) Conversation() Conversation { return t.run.conversation }

// Path is the scope of the agent's events. It is empty for the entry agent.
func (t *Turn) Path() string { return t.path }

// Started is the time at which the turn began. It stays the same when the turn resumes.
func (t *Turn) Started() time.Time { return t.run.started }

// Since is the seq after which the agent's present task began: the turn's
// start, or what its parent passed to [Turn.After].
func (t *Turn) Since() int64 { return t.since }

// Log returns all of the conversation's stored events, of every scope, as they are now.
// In a long conversation that takes time, and [Turn.Recent] is usually enough.
// The caller must not change them.
func (t *Turn) Log() []Event { return t.run.eventsAfter(0) }

// LogAfter yields the part of [Turn.Log] that follows a seq, and reads no older events.
func (t *Turn) LogAfter(seq int64) iter.Seq[*Event] { return t.run.spanAfter(seq).all() }

// Recent returns the log in the short form of [ReadRecent]. It has all of this turn and,
// unless this turn has waited, the one before. The caller must not change it.
func (t *Turn) Recent() []Event { return t.run.log.snapshot() }

// task returns the events since the agent's present task began.
func (t *Turn) task() []Event { return t.run.eventsAfter(t.since) }

// State returns a copy of the conversation's variables.
func (t *Turn) State() State { return StateOf(t.Recent()) }

// DryRun reports whether the turn is only previewed: see [Runner.Preview]. An agent
// that calls a model without an [Assistant] must then not do so.
func (t *Turn) DryRun() bool { return t.run.dry }

// Output returns the schema that the turn's answer must fit, or nil. See [Ask].
func (t *Turn) Output() *Schema {
	var output *Schema
	if t.branch == nil {
		for message := range t.taken {
			output = cmp.Or(message.Output, output)
		}
	}
	return output
}

func (t *Turn) hadCredential() bool {
	for message := range t.taken {
		if message.Credential {
			return true
		}
	}
	return false
}

// taken yields the inputs that the turn took.
func (t *Turn) taken(yield func(*Event) bool) {
	log := t.Recent()
	if origin := originOf(log); origin != nil {
		for _, seq := range origin.Takes {
			if !yield(eventAt(log, seq)) {
				return
			}
		}
	}
}

// Answer returns the last answer that the agent, or one below it, has given in
// its present task.
func (t *Turn) Answer() (Event, bool) {
	if answer := answerIn(t.task(), t.path); answer != nil {
		return *answer, true
	}
	return Event{}, false
}

// answerIn returns the last answer that shows in a scope, or nil.
func answerIn(events []Event, scope string) *Event {
	for i := len(events) - 1; i >= 0; i-- {
		if e := &events[i]; e.IsAnswer() && shows(scope, e.Path) {
			return e
		}
	}
	return nil
}

// Own yields the events that the agent has stored, in its own scope, for its
// present task. The caller must not change them.
func (t *Turn) Own() iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		recent := t.task()
		for i := range recent {
			if t.owns(&recent[i]) && !yield(&recent[i]) {
				return
			}
		}
	}
}

// Last returns the latest event of a type that the agent has stored in its own
// scope, in this turn or an earlier one.
func (t *Turn) Last(kind EventType) (Event, bool) {
	last := func(log []Event) (Event, bool) {
		for i := len(log) - 1; i >= 0; i-- {
			if log[i].Type == kind && t.owns(&log[i]) {
				return log[i], true
			}
		}
		return Event{}, false
	}
	switch {
	case t.branch != nil:
		return last(t.run.eventsAfter(t.branch.floor))
	case !kind.builtIn(): // a checkpoint keeps these
		return last(t.Recent())
	}
	if event, found := last(t.run.eventsAfter(t.run.log.from - 1)); found {
		return event, true
	}
	return last(t.Log())
}

// owns leaves out the caller's and the runner's events, which have no Agent.
func (t *Turn) owns(e *Event) bool { return e.Path == t.path && e.Agent != "" && !e.has(byCaller) }

// HandedBack returns the event, with [EndHandBack], on which the agent's present task
// has ended. A tool's result, its own or a nested agent's, means that the user has
// no answer yet. Any other event means that the agent has finished.
func (t *Turn) HandedBack() (Event, bool) {
	recent := t.task()
	for i := len(recent) - 1; i >= 0; i-- {
		switch e := &recent[i]; {
		case e.Agent == "" || e.has(byCaller) || !shows(t.path, e.Path):
		case e.End == EndHandBack && (e.Type == EventToolResult || e.Path == t.path):
			return *e, true
		case e.CallID == "": // not just another call of the same reply
			return Event{}, false
		}
	}
	return Event{}, false
}

// Open returns a part's content, from the store if the part does not hold it.
func (t *Turn) Open(ctx context.Context, part Part) ([]byte, error) {
	if part.Blob == "" || part.Data != nil {
		return part.Data, nil
	}
	return t.run.store.Blob(ctx, t.run.conversation.ID, part.Blob)
}

// View returns a turn whose History is made from what view returns for the log. The
// view must not change its argument, and must keep events in order, with their seqs.
// State, switches, approvals and budgets are read from the real log. Each turn with a
// view reads the whole log.
func (t *Turn) View(view func(log []Event) []Event) *Turn {
	next := *t
	next.view = view
	if outer := t.view; outer != nil {
		next.view = func(log []Event) []Event { return view(outer(log)) }
	}
	return &next
}

// Lend returns a turn whose assistants, nested ones too, also have these
// utilities, in place of any of their names that were lent before. A lent tool
// supplies the implementation of a tool of its name that
// has none. Only utilities without tools reach into a branch.
func (t *Turn) Lend(utilities ...*Utility) *Turn {
	next := *t
	next.lent = slices.Concat(utilities, t.lent)
	return &next
}

// After returns a turn in which the agent's task begins after seq. A parent logs
// its choice and passes that event's seq, so that a child that speaks twice in
// one turn can tell, even after a crash, whether it has answered.
func (t *Turn) After(seq int64) *Turn {
	next := *t
	next.since = seq
	return &next
}

// Branch returns a turn, at the path segment "#id", that sees only input and
// what happens inside it after Since. Nothing outside sees into it. The input is
// not stored: a parent that resumes must pass the same again.
func (t *Turn) Branch(id string, input ...Message) *Turn {
	next := *t
	next.path = t.join("#" + pathEscaper.Replace(id))
	next.branch = &branch{path: next.path, floor: t.since, input: input}
	next.lent = slices.DeleteFunc(slices.Clone(t.lent), func(u *Utility) bool { return len(u.Tools) > 0 })
	return &next
}

// Child returns the turn of the nested agent with this name.
func (t *Turn) Child(name string) *Turn {
	next := *t
	next.path, next.agent = t.join(pathEscaper.Replace(name)), name
	next.depth++
	return &next
}

// Delegate runs a nested agent in its own scope, that of [Turn.Child]. The
// parent yields its events on, and its errors: a child that waits makes its
// parents wait.
func (t *Turn) Delegate(ctx context.Context, agent Agent) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		child := t.Child(agent.Describe().Name)
		if child.depth > maxNesting {
			yield(Event{}, fmt.Errorf("agents are nested more than %d deep at %q; does one contain itself?", maxNesting, child.agent))
			return
		}
		for event, err := range agent.Run(ctx, child) {
			if err != nil {
				yield(Event{}, err)
				return
			}
			child.stamp(&event)
			if !yield(event, nil) {
				return
			}
		}
	}
}

func (t *Turn) stamp(e *Event) {
	e.Path = cmp.Or(e.Path, t.path)
	e.Agent = cmp.Or(e.Agent, t.agent)
}

var pathEscaper = strings.NewReplacer("%", "%25", "/", "%2F", "#", "%23")

func (t *Turn) join(segment string) string {
	return cmp.Or(t.path, pathEscaper.Replace(t.agent)) + "/" + segment
}

// shows reports whether path is scope or lies below it with no branch between.
func shows(scope, path string) bool {
	rest, ok := strings.CutPrefix(path, scope)
	return ok && (scope == "" || rest == "" || rest[0] == '/') && !strings.Contains(rest, "#")
}
