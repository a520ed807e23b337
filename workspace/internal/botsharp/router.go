package botsharp

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
)

// conversationLength is how many messages a router's prompt shows, unless its file says.
const conversationLength = 100

// botRouting is what an agent's mode and routingRules say.
type botRouting struct {
	fields []botField
	// fallback is the agent that takes over when this one gives up, or nil.
	fallback *agents.Spec

	// The rest is a router's.
	lazy bool
	// reasoner names a template, and planner the only planning agent to offer.
	reasoner, planner string
	offered           []*botAgent
}

// A botField is an input of a task agent.
type botField struct {
	route.Field
	kind     string
	fillable bool
}

func (l *Library) linkRules(a *botAgent) {
	a.Check(func() {
		for _, rule := range a.rules.List() {
			l.readRule(rule, a)
		}
	})
}

func (l *Library) readRule(rule *conf.Value, a *botAgent) {
	keys := rule.Section()
	kind, redirect, fill := strings.ToLower(keys.Get("type").Word()), keys.Get("redirectTo"), keys.Get("allow_llm_fill")
	field := botField{
		Field:    route.Field{Name: keys.Get("field").Word(), Description: keys.Get("description").Word(), Optional: !keys.Get("required").Bool()},
		kind:     cmp.Or(strings.ToLower(keys.Get("field_type").Word()), "string"),
		fillable: fill.Bool() || !fill.IsSet(),
	}
	field.Number = field.kind == "number" || field.kind == "integer"
	skipKeys(keys)
	target := l.loader.LookUp(redirect.Word())
	if target == nil && redirect.Word() != "" {
		redirect.Warnf("redirectTo is ignored, since there is no agent %.80q; also load the workspace that has it", redirect.Word())
	}
	switch reasoner := convention.Reasoner(field.Name); {
	case kind == "reasoner" && reasoner == "":
		rule.Warnf("the reasoner %.60q is not supported, so the Naive Reasoner is used", field.Name)
		a.reasoner = cmp.Or(a.reasoner, convention.NaiveReasoner)
	case kind == "reasoner", kind == "planner" && reasoner != "":
		a.reasoner = cmp.Or(a.reasoner, reasoner)
	case kind == "planner":
		a.planner = cmp.Or(a.planner, field.Name)
	case kind == "fallback":
		a.fallback = cmp.Or(a.fallback, target)
		a.declare(route.FallbackTool)
	case field.Name == "":
		rule.Warnf(`the rule is ignored, since it has no "field"; add one`)
	default:
		if target != nil && target.Info.Type != agents.RouterType {
			field.Redirect = target.Info.ID
		} else if target != nil {
			redirect.Warnf("redirectTo is ignored, since %s is a router; name the agent that finds %s out", target.Info.Name, field.Name)
		}
		a.fields, a.Requires = append(a.fields, field), append(a.Requires, agents.Requirement{Field: field.Field, Line: redirect.Line()})
	}
}

// declare gives the agent a built-in function, unless a file words it.
func (a *botAgent) declare(name string) {
	if findFunction(a.functions, name) == nil {
		a.functions = append(a.functions, &botFunction{name: name, tool: a.library.builtInFunction(name)})
	}
}

// sees reports whether a router may choose an agent.
func (a *botAgent) sees(task *botAgent) bool {
	shares := len(a.profiles)+len(task.profiles) == 0 ||
		slices.ContainsFunc(a.profiles, func(profile string) bool { return slices.Contains(task.profiles, profile) })
	plans := task.kind == "planning" && (a.planner == "" || a.planner == task.Info.Name)
	return shares && !task.off && (task.kind == "task" || task.kind == "a2a-remote" || plans)
}

func (l *Library) linkRouter(a *botAgent) {
	a.Info.Functions = []string{route.RouteTool}
	if findFunction(a.functions, convention.RespondTool) == nil {
		a.Tools = append(a.Tools, a.library.builtInFunction(convention.RespondTool))
	}
	router := route.Router{Always: a.reasoner == convention.ForwardReasoner}
	if template := a.instructions[""]; template != nil {
		a.walk(template, func(part *botTemplate) {
			if strings.Contains(part.file.Text, "routing_agents") {
				router.Prompt = troupe.Text("")
			}
		})
	}
	if template := a.reasonerTemplate(); template != nil {
		a.walk(template, func(*botTemplate) {})
	}
	a.ModelMiddleware = slices.Insert(a.ModelMiddleware, 0, onRequest(a.reason))
	a.Compose = func(assistant *troupe.Assistant) troupe.Agent {
		router.Agent = a.running(assistant)
		lazy := l.linkTasks(a, router)
		eager := *lazy
		eager.Eager = true
		return botRun{lazy, func(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
			if mode := strings.ToLower(turn.State()[modeKey]); mode == "lazy" || a.lazy && mode != "eager" {
				return lazy.Run(ctx, a.limitHistory(turn))
			}
			return eager.Run(ctx, a.limitHistory(turn))
		}}
	}
}

// linkTasks gives a router the agents that it sees, and those that they lead to.
func (l *Library) linkTasks(a *botAgent, base route.Router) *route.Router {
	var seen []*botAgent
	for _, task := range a.library.agents {
		if a.sees(task) && !slices.ContainsFunc(seen, func(other *botAgent) bool { return other.Info.Is(task.Info.Name) }) {
			seen = append(seen, task)
		}
	}
	slices.SortStableFunc(seen, func(x, y *botAgent) int { return strings.Compare(x.Info.Name, y.Info.Name) })
	if len(seen) == 0 {
		a.File.Warnf(1, "the router has no agent to choose; give an enabled task agent one of its profiles")
	}
	var tasks []agents.Reference
	for _, task := range seen {
		tasks = append(tasks, agents.Reference{Name: task.Info.ID, Line: 1})
	}
	for _, task := range seen {
		if task.fallback != nil && !task.fallback.Linking {
			tasks = append(tasks, agents.Reference{Name: task.fallback.Info.ID, Line: 1})
		}
	}
	router := l.loader.LinkRouter(a.Spec, base, tasks)
	for i := range router.Tasks {
		task := &router.Tasks[i]
		at := slices.IndexFunc(seen, func(other *botAgent) bool { return other.Info.Name == a.Info.Members[i] })
		if task.Hidden = at < 0; task.Hidden {
			continue
		}
		agent := seen[at]
		a.offered = append(a.offered, agent)
		task.Eager = strings.EqualFold(agent.Info.ID, convention.FallbackAgent)
		if agent.fallback != nil && slices.Contains(a.Info.Members, agent.fallback.Info.Name) {
			task.Fallback = agent.fallback.Info.Name
		}
		for _, field := range agent.fields {
			if !field.fillable {
				router.Protected = append(router.Protected, field.Name)
			}
		}
	}
	return router
}

func (a *botAgent) reasonerTemplate() *botTemplate {
	return findTemplate(a.templates, cmp.Or(a.reasoner, convention.NaiveReasoner))
}

func (a *botAgent) conversation(turn *troupe.Turn) string {
	return convention.Conversation(turn.History(), cmp.Or(max(a.maxMessages, 0), conversationLength))
}

func (a *botAgent) addRouterVariables(all map[string]any, state troupe.State, turn *troupe.Turn) {
	shownAgents := []any{}
	for _, task := range a.offered {
		needed, optional := []any{}, []any{}
		for _, field := range task.fields {
			shown := map[string]any{"name": field.Name, "description": field.Description, "type": field.kind, "required": !field.Optional}
			switch {
			case !field.fillable || state[field.Name] != "":
			case field.Optional:
				optional = append(optional, shown)
			default:
				needed = append(needed, shown)
			}
		}
		agent := task.variable()
		agent["required_fields"], agent["optional_fields"] = needed, optional
		shownAgents = append(shownAgents, agent)
	}
	all["router"], all["routing_agents"], all["conversation"] = a.variable(), shownAgents, a.conversation(turn)
	all[expectedNext], all[expectedGoal] = convention.Hint(turn.Recent(), expectedNext), convention.Hint(turn.Recent(), expectedGoal)
}

// reason asks a router's model as its reasoner does, and reads the decision.
func (a *botAgent) reason(ctx context.Context, request *troupe.Request, next troupe.Model) chunks {
	asked := *request
	if said := strings.TrimSpace(a.conversation(request.Turn)); said != "" && strings.Contains(request.System(), said) {
		asked = *convention.KeepLast(request, 1) // the prompt has the rest
	}
	at := slices.IndexFunc(asked.Tools, func(tool *troupe.Tool) bool { return tool.Name == route.RouteTool })
	if wording := findFunction(a.functions, route.RouteTool); at >= 0 && wording != nil {
		asked.Tools = slices.Clone(asked.Tools)
		asked.Tools[at] = wording.reword(asked.Tools[at], request.Turn.State())
	}
	if template := a.reasonerTemplate(); template != nil && template.fault == nil && at >= 0 && !request.ToolChoice.None {
		question, err := a.render(template, request.Turn, nil)
		if err != nil {
			return func(yield func(troupe.Chunk, error) bool) { yield(troupe.Chunk{}, err) }
		}
		asked = *asked.WithNote(question)
	}
	decider := convention.Decider{Tools: asked.Tools, Goal: convention.Hint(request.Turn.Recent(), expectedGoal)}
	for _, other := range a.library.agents {
		if slices.Contains(a.offered, other) {
			decider.Offered = append(decider.Offered, other.Info.Name)
		} else {
			decider.Others = append(decider.Others, other.Info.Name)
		}
	}
	// JSON that the caller has asked for is an answer, and no decision.
	return convention.Rewrite(next.Generate(ctx, &asked), request.Turn.Output() == nil, decider.Mend)
}

// reword gives the router's own tool the file's descriptions and further properties.
func (f *botFunction) reword(original *troupe.Tool, state troupe.State) *troupe.Tool {
	tool := *original
	tool.Description = cmp.Or(f.description, tool.Description)
	schema, _ := jsonx.Parse(tool.Parameters.JSON()) // it has compiled
	properties, hidden := schema.Get("properties"), f.hidden(state)
	for name, worded := range f.properties.All() {
		switch property := properties.Get(name); {
		case !properties.Has(name) && !slices.Contains(hidden, name):
			properties.Set(name, worded)
		case properties.Has(name) && worded.Has("description"):
			property.Set("description", worded.Get("description"))
			properties.Set(name, property)
		}
	}
	schema.Set("properties", properties)
	if parameters, err := troupe.ParseSchema(schema.Append(nil)); err == nil {
		tool.Parameters = parameters
	}
	return &tool
}
