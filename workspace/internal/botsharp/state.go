package botsharp

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/evidence"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/modelstate"
	"github.com/troupe/troupe/internal/zone"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
)

// running makes the arguments of an assistant's calls state. That happens in the event
// that starts a call, so that the function sees it, whether troupe or the client runs it.
func (a *botAgent) running(assistant *troupe.Assistant) troupe.Agent {
	return botRun{assistant, func(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(yield func(troupe.Event, error) bool) {
			for event, err := range a.presenting(ctx, turn, assistant.Run(ctx, a.limitHistory(turn))) {
				if event.Path == "" || event.Path == turn.Path() {
					a.addState(ctx, &event, turn)
				}
				if !yield(event, err) {
					return
				}
			}
		}
	}}
}

func (a *botAgent) addState(ctx context.Context, event *troupe.Event, turn *troupe.Turn) {
	starts := event.Type == troupe.EventToolStart || event.Type == troupe.EventToolWait && event.Needs == troupe.NeedResult
	routes := event.Type == troupe.EventToolResult && event.Name == route.RouteTool && !event.Error
	steers := slices.Contains([]string{route.RouteTool, route.FallbackTool, convention.RespondTool}, convention.Bare(event.Name))
	if !routes && (!starts || steers) {
		return
	}
	log := turn.Recent()
	call, _ := convention.CallIn(log, event.CallID)
	arguments, _ := convention.Arguments(call)
	sources := evidence.Of(ctx, turn)
	if starts {
		event.State = modelstate.From(arguments, log, func(key string) bool {
			if !a.library.requires(key) {
				return a.maySet(key)
			}
			_, err := sources.Check(evidence.Claim{Name: key, Value: arguments.Get(key)})
			return err == nil && a.maySet(key)
		})
	} else {
		event.State = modelstate.From(sources.Given(arguments.Get("args"), arguments.Get("quotes")), log, func(key string) bool {
			return a.maySet(key) && a.mayFill(key, arguments.Get("args").Get(key))
		})
		maps.Copy(event.State, modelstate.From(arguments, log, func(key string) bool {
			return (key == convention.NextAgent || key == convention.GoalAgent) && !a.library.protected[key]
		}))
	}
	if event.Untrusted = len(event.State) > 0; !event.Untrusted {
		event.State = nil
	}
}

// requires reports whether some agent needs a key, whose value must then not be invented.
func (l *Library) requires(key string) bool {
	return slices.ContainsFunc(l.loader.Specs, func(spec *agents.Spec) bool {
		return slices.ContainsFunc(spec.Requires, func(r agents.Requirement) bool { return r.Name == key })
	})
}

// maySet refuses the keys that conditions, bindings, routers and prompts rely on.
func (a *botAgent) maySet(key string) bool {
	switch key {
	case "", modeKey, expectedNext, expectedGoal, redirectKey, convention.NextAgent, convention.GoalAgent, "lazy_routing_agent_id",
		"conversation", "router", "routing_agents", "routing_requirements", "render_agent", "states", zone.Key,
		"current_date", "current_time", "current_weekday", "current_utc_datetime":
		return false
	}
	return !a.library.protected[key]
}

// mayFill reports whether a router's model may give this value to its agents' field.
func (a *botAgent) mayFill(key string, value jsonx.Value) bool {
	for _, task := range a.offered {
		for _, field := range task.fields {
			switch {
			case field.Name != key:
			case !field.fillable,
				field.Number && !jsonx.IsNumber(value.Text),
				field.kind == "boolean" && value.Text != "true" && value.Text != "false":
				return false
			}
		}
	}
	return true
}
