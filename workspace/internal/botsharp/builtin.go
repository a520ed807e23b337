package botsharp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
)

// builtInFunction returns the function of BotSharp's engine that has this bare name, or nil.
func (l *Library) builtInFunction(name string) *troupe.Tool {
	switch name {
	case convention.RespondTool:
		type input struct {
			Content string `json:"content" jsonschema:"what to say"`
			End     bool   `json:"conversation_end,omitempty" jsonschema:"whether the user is leaving"`
		}
		return builtInFunction[input](name, "Answer the user yourself, if no agent is needed.", respond)
	case route.FallbackTool:
		type input struct {
			Reason string `json:"reason" jsonschema:"what the user wants"`
			Next   string `json:"next_action_agent,omitempty" jsonschema:"the agent that should go on"`
			Goal   string `json:"user_goal_agent,omitempty" jsonschema:"the agent for the user's final goal"`
		}
		return builtInFunction[input](name, "Give the conversation back if the user's last message is not yours to handle.", fallBack)
	case "execute_template":
		type input struct {
			Name string `json:"template_name" jsonschema:"the template's name"`
		}
		return builtInFunction[input](name, "Have one of your templates answered, and get the answer.", l.executeTemplate)
	}
	return nil
}

// builtInFunction takes only its schema from In, since a file may word it otherwise.
func builtInFunction[In any](name, description string, run troupe.ToolFunc) *troupe.Tool {
	parameters, _ := troupe.SchemaFor[In]() // a struct of plain fields
	return &troupe.Tool{Name: name, Description: description, Parameters: parameters, Idempotent: true, Contained: true, Run: run}
}

func respond(_ context.Context, call *troupe.Invocation) (troupe.Result, error) {
	arguments, _ := convention.Arguments(call.Call)
	text := cmp.Or(arguments.Get("content").Text, arguments.Get("response").Text)
	if strings.TrimSpace(text) == "" {
		return troupe.Result{}, errors.New("content is empty; give the answer for the user")
	}
	return troupe.Result{Text: text, End: troupe.EndWithResult}, nil
}

func fallBack(_ context.Context, call *troupe.Invocation) (troupe.Result, error) {
	if routed, _ := convention.Routed(call.Turn); !routed {
		return troupe.Result{Text: "No other agent can take over. Answer the user yourself."}, nil
	}
	arguments, _ := convention.Arguments(call.Call)
	return troupe.Result{Text: cmp.Or(arguments.Get("fallback_reason").Text, arguments.Get("reason").Text, "No reason given."), End: troupe.EndHandBack}, nil
}

// executeTemplate sends a template of the calling agent, alone, to that agent's model.
func (l *Library) executeTemplate(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
	arguments, _ := convention.Arguments(call.Call)
	name := arguments.Get("template_name").Text
	_, caller := convention.CallIn(call.Turn.Recent(), call.ID)
	a := l.agent(caller)
	if a == nil || a.Loaded.Assistant == nil {
		return troupe.Result{}, errors.New("you have no templates")
	}
	template := findTemplate(a.templates, name)
	if template == nil || template.fault != nil || strings.HasPrefix(name, ".") {
		return troupe.Result{}, fmt.Errorf("you have no template named %.80q", name)
	}
	text, err := a.render(template, call.Turn, nil)
	if err != nil {
		return troupe.Result{}, err
	}
	reply, err := a.ask(ctx, text)
	if err != nil {
		return troupe.Result{}, err
	}
	return troupe.Result{Text: reply.Message().Text}, nil
}

// ask sends a text, alone, to the agent's model.
func (a *botAgent) ask(ctx context.Context, text string) (*troupe.Reply, error) {
	model := a.library.loader.Config.Models.WithMiddleware(a.Loaded.Assistant.Model)
	return troupe.Collect(model.Generate(ctx, &troupe.Request{Messages: []troupe.Message{troupe.User(text)}, Settings: a.Settings}))
}

// renderOutput runs a function that has only an output template.
func (l *Library) renderOutput(output *botTemplate) troupe.ToolFunc {
	return func(_ context.Context, call *troupe.Invocation) (troupe.Result, error) {
		_, caller := convention.CallIn(call.Turn.Recent(), call.ID)
		arguments, _ := convention.Arguments(call.Call)
		given := textsOf(arguments)
		for key := range call.Turn.State() { // where an argument could not become state, the state counts
			delete(given, key)
		}
		text, err := cmp.Or(l.agent(caller), &botAgent{Spec: &agents.Spec{}, library: l}).render(output, call.Turn, given)
		return troupe.Result{Text: text}, err
	}
}
