package access

import (
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/schema"
	"github.com/troupe/troupe/internal/zone"
	"github.com/troupe/troupe/server/settings"
)

// imageTool makes its images for the user, who would see them nowhere else.
const imageTool = "generate_image"

// Failure stands in for the cause of a failed turn, which may name files and hosts.
const Failure = "The agent could not answer."

// A View is what a caller may see besides the conversation itself.
type View struct {
	Reasoning bool `json:"reasoning"`
	Prompts   bool `json:"prompts"`
	Results   bool `json:"results"`
	// UserState is empty for an admin, who may set and read any.
	UserState []string `json:"state,omitempty" jsonschema:"the state variables that a user may set and read, besides user_time_zone"`
	caller    Caller
}

// ViewOf returns everything for an admin.
func ViewOf(caller Caller, settings *settings.Server) View {
	if caller.Admin {
		return View{Reasoning: true, Prompts: true, Results: true, caller: caller}
	}
	return View{settings.ShowReasoning, settings.ShowPrompts, settings.ShowResults, settings.UserState, caller}
}

// Of returns as much of an event as may be seen, or nil for a delta that is hidden
// whole. A stored event always shows, so that seqs have no gaps. It copies only what
// it knows to be harmless.
func (v View) Of(e *troupe.Event) *troupe.Event {
	if v.caller.Admin {
		return e
	}
	seen := &troupe.Event{
		Seq: e.Seq, Time: e.Time, Type: e.Type, Path: e.Path,
		Message: troupe.Message{Role: e.Role, Agent: e.Agent, CallID: e.CallID, Name: e.Name, Error: e.Error},
		Takes:   e.Takes, Resumes: e.Resumes, Before: e.Before, Status: e.Status, Needs: e.Needs, Outcome: e.Outcome,
		Switches: e.Switches, Approve: e.Approve, Usage: e.Usage,
		Meta: troupe.Meta{By: e.By, Finish: e.Finish, Lasting: e.Lasting},
	}
	if e.By != "" && e.By != v.caller.ID {
		seen.By = troupe.StaffPath
	}
	// What is said inside a branch is the making of a tool's result.
	open := v.Results || !strings.Contains(e.Path, "#")
	switch e.Type {
	case troupe.EventMessage, troupe.EventDelta:
		if seen.Calls = v.calls(e.Calls); open {
			seen.Text, seen.Parts = e.Text, e.Parts
		} else {
			seen.Calls = withoutArguments(seen.Calls)
		}
		if open && v.Reasoning {
			seen.Reasoning = e.Reasoning
		}
		if e.Type == troupe.EventDelta && seen.Text == "" && seen.Reasoning == "" {
			return nil
		}
	case troupe.EventToolResult, troupe.EventSummary:
		if v.Results {
			seen.Text, seen.Parts, seen.State = e.Text, e.Parts, v.State(e.State)
		} else if e.Name == imageTool && open {
			seen.Parts = e.Parts
		}
	case troupe.EventTurnEnd:
		if seen.Calls = v.calls(e.Calls); e.Text != "" {
			seen.Text = Failure
		}
	case troupe.EventToolWait:
		if seen.Text, seen.Calls = e.Text, e.Calls; e.Needs != troupe.NeedResult { // a client runs it with those values
			seen.Calls = v.calls(e.Calls)
		}
	case troupe.EventToolStart:
		if seen.Text = e.Text; open {
			seen.Calls = v.calls(e.Calls)
		}
	case troupe.EventDecision, troupe.EventState, troupe.EventClientResult:
		seen.Text, seen.State = e.Text, v.State(e.State)
	case troupe.EventToolProgress:
		if seen.Text = e.Text; !v.Results { // it may be a piece of the result
			return nil
		}
	case troupe.EventNotice, troupe.EventCallDelta:
		if !e.Lasting { // it may quote a provider's error
			return nil
		}
		seen.Text = e.Text
	default:
		if open && e.IsPublic() {
			seen.Data = e.Data
		}
	}
	return seen
}

// State returns the variables that may be read.
func (v View) State(state troupe.State) troupe.State {
	state = maps.Clone(state)
	maps.DeleteFunc(state, func(key, _ string) bool { return !v.reads(key) })
	return state
}

func (v View) reads(key string) bool {
	return v.caller.Admin || IsIdentity(key) || key == zone.Key || slices.Contains(v.UserState, key)
}

// calls keeps the arguments, which a user must see to approve them, but for the values
// of state that the user may not read.
func (v View) calls(calls []troupe.Call) []troupe.Call {
	calls = slices.Clone(calls)
	for i := range calls {
		call := &calls[i]
		if !v.Results {
			call.Problem = ""
		}
		if len(call.Bound) > 0 {
			arguments, _ := jsonx.Parse(call.Arguments) // they were checked before they were stored
			call.Arguments = schema.Replace(arguments, func(path []string, _ jsonx.Value) (jsonx.Value, bool) {
				key, bound := call.Bound[strings.Join(path, ".")]
				return jsonx.NewString("(hidden)"), bound && !v.reads(key)
			}).Append(nil)
		}
	}
	return calls
}

func withoutArguments(calls []troupe.Call) []troupe.Call {
	var bare []troupe.Call
	for _, call := range calls {
		bare = append(bare, troupe.Call{ID: call.ID, Name: call.Name, Arguments: []byte("{}")})
	}
	return bare
}
