package route

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/evidence"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/modelstate"
)

// A choice is the arguments of route_to_agent.
type choice struct {
	Agent  string      `json:"next_action_agent"`
	Reason string      `json:"next_action_reason"`
	Goal   string      `json:"user_goal_agent"`
	Args   jsonx.Value `json:"args"`
	Quotes jsonx.Value `json:"quotes"`
}

// choiceIn returns the first call of route_to_agent that succeeded in a part of a turn.
func choiceIn(part *troupe.Turn) (c choice, ok bool) {
	var calls []troupe.Call
	for event := range part.Own() {
		if event.Type == troupe.EventMessage {
			calls = event.Calls
		} else if event.Type == troupe.EventToolResult && event.Name == RouteTool && !event.Error {
			i := slices.IndexFunc(calls, func(call troupe.Call) bool { return call.ID == event.CallID })
			return c, i >= 0 && json.Unmarshal(calls[i].Arguments, &c) == nil
		}
	}
	return c, false
}

// routerUtility is what the router's own agent is lent.
func (r *Router) routerUtility(returns []move, m *match) (*troupe.Utility, error) {
	utility := &troupe.Utility{Name: "task agents", Prompt: r.Prompt}
	if len(r.offered()) == 0 {
		return utility, nil
	}
	parameters, err := troupe.ParseSchema(r.parameters())
	if err != nil {
		return nil, err
	}
	if r.Prompt == nil {
		utility.Prompt = troupe.Text(r.prompt(m.listed))
	}
	utility.Tools = []*troupe.Tool{{
		Name: RouteTool, Description: "Hand the conversation to the agent that suits the user's last message.",
		Parameters: parameters, Idempotent: true, Contained: true, End: troupe.EndQuietly, Run: r.route,
	}}
	utility.ModelMiddleware = []troupe.ModelMiddleware{func(next troupe.Model) troupe.Model {
		return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
			return r.advise(ctx, next, r.steer(*request, returns), m)
		})
	}}
	return utility, nil
}

func (r *Router) offered() []Task {
	return slices.DeleteFunc(slices.Clone(r.Tasks), func(t Task) bool { return t.Hidden })
}

func (r *Router) prompt(withExamples bool) string {
	var text strings.Builder
	text.WriteString("These agents can help the user:\n")
	for _, task := range r.offered() {
		profile := task.Agent.Describe()
		fmt.Fprintf(&text, "- %s: %s\n", profile.Name, strings.Join(strings.Fields(profile.Description), " "))
		if withExamples {
			text.WriteString(listExamples(task.Examples))
		}
	}
	text.WriteString("Call " + RouteTool + " with the one that suits the user's last message.")
	if !r.Always {
		text.WriteString(" If none does, answer briefly yourself.")
	}
	return text.String()
}

func (r *Router) parameters() []byte {
	text := func(description string) jsonx.Value {
		property := object("type", jsonx.NewString("string"))
		if description != "" {
			property.Set("description", jsonx.NewString(description))
		}
		return property
	}
	var names []jsonx.Value
	fields, quoted := jsonx.NewObject(), jsonx.NewObject()
	for _, task := range r.offered() {
		names = append(names, jsonx.NewString(task.name()))
		for _, field := range task.Requires {
			if !fields.Has(field.Name) && !slices.Contains(r.Protected, field.Name) {
				fields.Set(field.Name, text(field.Description))
				quoted.Set(field.Name, text(""))
			}
		}
	}
	agent := text("")
	agent.Set("enum", jsonx.NewArray(names...))
	args := object("type", jsonx.NewString("object"))
	args.Set("description", jsonx.NewString("only values that the user has given"))
	args.Set("properties", fields)

	properties := object("next_action_agent", agent)
	properties.Set("next_action_reason", text(""))
	properties.Set("user_goal_agent", text("the agent for the user's final goal, if that is another"))
	properties.Set("args", args)
	if len(quoted.Members) > 0 {
		args.Set("description", jsonx.NewString("the user's exact words, for each value that is not in them"))
		args.Set("properties", quoted)
		properties.Set("quotes", args)
	}
	schema := object("type", jsonx.NewString("object"))
	schema.Set("properties", properties)
	schema.Set("required", jsonx.NewArray(jsonx.NewString("next_action_agent")))
	return schema.Append(nil)
}

func object(name string, value jsonx.Value) jsonx.Value {
	return jsonx.NewObject(jsonx.Member{Name: name, Value: value})
}

// steer tells the model who has given up, and keeps agents from passing the user round.
func (r *Router) steer(request troupe.Request, returns []move) *troupe.Request {
	if request.Summary {
		return &request
	}
	if r.Always && len(returns) == 0 && !request.ToolChoice.None {
		request.ToolChoice = troupe.ToolChoice{Required: true, Name: RouteTool}
		if slices.ContainsFunc(request.Tools, func(t *troupe.Tool) bool { return t.Name == FallbackTool }) {
			request.ToolChoice.Name = "" // inside another router it must be free to give up
		}
	}
	var notes []string
	for _, back := range returns {
		notes = append(notes, fmt.Sprintf("The agent %s gave this message back: %q", back.From, back.reason))
	}
	if len(returns) >= maxReturns {
		request.ToolChoice = troupe.ToolChoice{None: true}
		notes = append(notes, "No agent will take it. Answer the user yourself.")
	}
	return request.WithNote(strings.Join(notes, "\n"))
}

func (r *Router) route(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
	if first, ok := choiceIn(call.Turn); ok {
		return troupe.Result{}, fmt.Errorf("the conversation already goes to %s, and only one agent can have it", first.Agent)
	}
	var c choice
	if err := json.Unmarshal(call.Arguments, &c); err != nil {
		return troupe.Result{}, err
	}
	if task := r.find(c.Agent); task == nil || task.Hidden { // middleware has changed the schema
		return troupe.Result{}, fmt.Errorf("there is no agent named %.80q", c.Agent)
	}
	state := modelstate.From(evidence.Of(ctx, call.Turn).Given(c.Args, c.Quotes), call.Turn.Recent(), func(key string) bool {
		return !slices.Contains(r.Protected, key) && slices.ContainsFunc(r.Tasks, func(task Task) bool {
			return slices.ContainsFunc(task.Requires, func(f Field) bool { return f.Name == key })
		})
	})
	return troupe.Result{Text: "Handed to " + r.find(c.Agent).name() + ".", State: state, Untrusted: len(state) > 0}, nil
}

const handedBack = "Handed back: "

// taskUtility is what a task agent is lent.
func (r *Router) taskUtility(task *Task, at move) *troupe.Utility {
	return &troupe.Utility{
		Name:  "hand-back",
		Tools: []*troupe.Tool{fallback()},
		ModelMiddleware: []troupe.ModelMiddleware{func(next troupe.Model) troupe.Model {
			return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
				if !request.Summary && request.Turn != nil {
					request = request.WithNote(r.missingNote(task, at, request.Turn.State()))
				}
				return next.Generate(ctx, request)
			})
		}},
	}
}

// missingNote is a note, and no part of the instruction, because it comes and goes.
func (r *Router) missingNote(task *Task, at move, state troupe.State) string {
	if at.redirected() {
		task = r.find(at.Stack[len(at.Stack)-2])
	}
	if task == nil {
		return ""
	}
	var fields []string
	for _, field := range task.missing(state) {
		fields = append(fields, strings.TrimSuffix(field.Name+" ("+field.Description+")", " ()"))
	}
	switch list := strings.Join(fields, ", "); {
	case list == "":
		return ""
	case at.redirected():
		return fmt.Sprintf("The user needs the agent %s, which lacks: %s. Ask the user for that, unless a tool can find it. Only once it is known, call %s and say it in the reason.", task.name(), list, FallbackTool)
	default:
		return fmt.Sprintf("You need: %s. If the user has not given that, ask for it.", list)
	}
}

// fallback is made once, since a task agent gets it for every message.
var fallback = sync.OnceValue(func() *troupe.Tool {
	type input struct {
		Reason string `json:"reason" jsonschema:"what the user wants"`
	}
	tool := troupe.Func(FallbackTool, "Give the conversation back if the user's last message is not yours to handle.",
		func(_ context.Context, in input) (string, error) { return handedBack + in.Reason, nil })
	tool.Idempotent, tool.Contained, tool.End = true, true, troupe.EndHandBack
	return tool
})
