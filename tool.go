package troupe

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// A Tool is something that a model can call. [Func] makes one from a Go
// function. Do not change a tool while an agent uses it: change a copy.
type Tool struct {
	// Name matches [a-zA-Z0-9_-]{1,64}.
	Name        string
	Description string
	Parameters  *Schema
	// Unchecked passes on any object as the arguments, for a tool that checks them itself.
	Unchecked bool
	// Run does the work. If it is nil, the turn waits for the client: see [Complete].
	Run ToolFunc

	// ReadOnly says that the tool changes nothing. Its calls run in parallel, and
	// again after a crash.
	ReadOnly bool
	// Idempotent says that a second run with the same [Invocation.Key] is harmless.
	// A call that is neither this nor ReadOnly never runs twice.
	Idempotent bool
	// Contained says that the tool acts only on its own conversation, as one that picks
	// an agent does. The replay of an eval runs it, although it is not ReadOnly.
	Contained bool
	// Parallel lets calls overlap with others even though they change things.
	Parallel bool
	// Retries is how often a ReadOnly or Idempotent tool is run again after an error.
	Retries int
	// Timeout limits one run. Zero means five minutes; a negative value, no limit.
	Timeout time.Duration
	// MaxTimeout, if it is longer than Timeout, lets a run go on for as long as it reports
	// progress: each [Invocation.Progress] starts Timeout anew, until MaxTimeout has passed.
	MaxTimeout time.Duration

	// Approval is NeedApproval or NeedStaff if a person must decide on each call.
	Approval Need
	// NeedsCredential makes a call wait if its turn began with a [Credential]
	// that is gone, as it is after a restart.
	NeedsCredential bool

	// End is the default for [Result.End] in results that are no errors.
	End Ending
	// Indication is a short line, such as "Reading the PDF", shown while the tool runs.
	Indication string
	// When, if set, offers the tool only while it returns true.
	When func(State) bool
	// Hidden keeps the tool from the model until a [Result.Reveal] names it.
	Hidden bool

	// nested marks an agent, whose run yields events of its own.
	nested bool
	binds  *binds
}

// A ToolFunc runs a call. An error or a panic becomes an error result, and the
// turn goes on. It should return soon after ctx ends.
type ToolFunc func(ctx context.Context, call *Invocation) (Result, error)

// ToolMiddleware wraps the running of calls.
type ToolMiddleware func(next ToolFunc) ToolFunc

// An Invocation is a call that is being run. Its arguments fit the tool's schema, and
// include the bound ones.
type Invocation struct {
	Call
	Tool *Tool
	// Key is the same whenever this call runs, and differs for every other call
	// of any conversation. Send it as an idempotency key.
	Key string
	// Turn gives the conversation's state, history and files.
	Turn *Turn

	// started is the call as it was stored, whatever middleware makes of Call.
	started Call
	emit    emitter
	reports chan string
}

type invocationKey struct{}

// InvocationFrom returns the call that ctx was made for, or nil outside of a tool.
func InvocationFrom(ctx context.Context) *Invocation {
	call, _ := ctx.Value(invocationKey{}).(*Invocation)
	return call
}

// A Result is what a tool returns.
type Result struct {
	// Text is for the model. Over 1 MiB it is cut, with a notice.
	Text  string
	Parts []Part
	// Error tells the model that the call failed.
	Error bool
	// State sets variables, in the same event as the result.
	State State
	// Untrusted says that a model chose the values in State: see [Meta].
	Untrusted bool
	// End finishes the agent's turn once the reply's other calls are settled.
	End Ending
	// Reveal names hidden tools that the model gets from now on.
	Reveal []string
	// Notices tell the user what the tool left out or guessed. They are stored, and the model does not see them.
	Notices []string
}

// An Ending finishes an agent's turn without asking the model again.
type Ending string

const (
	// EndWithResult makes the result's text and parts the agent's answer.
	EndWithResult Ending = "result"
	// EndQuietly gives no answer, as when another agent takes over.
	EndQuietly Ending = "quiet"
	// EndHandBack also gives the conversation back to the router that chose the
	// agent: see [Turn.HandedBack].
	EndHandBack Ending = "hand_back"
)

func (r Result) event(call Call) Event {
	return Event{
		Type:    EventToolResult,
		Message: Message{CallID: call.ID, Name: call.Name, Text: cutText(r.Text, maxResultText), Parts: r.Parts, Error: r.Error},
		State:   r.State, End: r.End, Reveal: r.Reveal, Meta: Meta{Untrusted: r.Untrusted},
	}
}

// Func makes a tool from a function. The parameters come from In, a struct: see
// [SchemaFor]. A string or a [Result] is returned as it is, and any other Out as
// JSON. Func panics if In has no object schema or the name is not a legal one.
func Func[In, Out any](name, description string, run func(ctx context.Context, in In) (Out, error)) *Tool {
	parameters, err := SchemaFor[In]()
	if err == nil && !parameters.isObject() {
		err = fmt.Errorf("its input is a %T; make that a field of a struct", *new(In))
	}
	if err == nil {
		err = checkToolName(name)
	}
	if err != nil {
		panic(fmt.Sprintf("troupe.Func(%q): %v", name, err))
	}
	return &Tool{
		Name: name, Description: description, Parameters: parameters,
		Run: func(ctx context.Context, call *Invocation) (Result, error) {
			var in In
			if err := json.Unmarshal(call.Arguments, &in); err != nil {
				return Result{}, fmt.Errorf("invalid arguments: %w", err)
			}
			out, err := run(ctx, in)
			if err != nil {
				return Result{}, err
			}
			return resultOf(out)
		},
	}
}

func resultOf(out any) (Result, error) {
	switch out := out.(type) {
	case string:
		return Result{Text: out}, nil
	case Result:
		return out, nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(out); err != nil {
		return Result{}, fmt.Errorf("the tool ran, but its result is not JSON: %w", err)
	}
	return Result{Text: strings.TrimSuffix(text.String(), "\n")}, nil
}

func (s *Schema) isObject() bool {
	var head struct{ Type json.RawMessage }
	return json.Unmarshal(s.JSON(), &head) == nil && string(head.Type) == `"object"`
}

func checkToolName(name string) error {
	if !isIdentifier(name, 64) {
		return fmt.Errorf("the tool name %q must be 1 to 64 letters, digits, _ or -", name)
	}
	return nil
}

// isIdentifier reports whether every provider accepts s as a name or an id.
func isIdentifier(s string, maxLength int) bool {
	for _, c := range []byte(s) {
		if c != '_' && c != '-' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			return false
		}
	}
	return s != "" && len(s) <= maxLength
}
