package convention

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/route"
)

// The arguments of route_to_agent that name agents.
const (
	NextAgent = "next_action_agent"
	GoalAgent = "user_goal_agent"
)

// A Decider puts the replies of a router's model into the form that a router takes.
type Decider struct {
	// Offered names the agents to choose from, and Others those that must not be
	// mistaken for one of them.
	Offered, Others []string
	// Tools are those that the model was offered.
	Tools []*troupe.Tool
	// Goal, if set, replaces the model's goal agent.
	Goal string
}

// Mend turns a decision that is written as JSON in the text into a call or an answer,
// and repairs the names of agents. What it cannot repair goes back to the model later.
func (d Decider) Mend(m *troupe.Message) {
	if len(m.Calls) == 0 {
		d.readText(m)
		return
	}
	for i := range m.Calls {
		call := &m.Calls[i]
		arguments, ok := Arguments(*call)
		if ok && (call.Name == route.RouteTool || !d.isTool(call.Name) && d.agent(call.Name) != "") {
			call.Name, call.Arguments = route.RouteTool, d.routing(call.Name, arguments)
		}
	}
}

// Arguments reads a call's arguments as a model writes them.
func Arguments(call troupe.Call) (jsonx.Value, bool) {
	return object(cmp.Or(strings.TrimSpace(string(call.Arguments)), "{}"))
}

func object(text string) (jsonx.Value, bool) {
	strict, _ := jsonx.Mend(text) // Parse refuses what it gives for bad text
	value, err := jsonx.Parse(strict)
	return value, err == nil && value.Kind == jsonx.Object
}

func (d Decider) readText(m *troupe.Message) {
	decision, ok := object(firstObject(m.Text))
	if !ok {
		return
	}
	function, next, args := decision.Get("function").Text, decision.Get(NextAgent).Text, decision.Get("args")
	answer := cmp.Or(decision.Get("content").Text, args.Get("content").Text, decision.Get("response").Text, args.Get("response").Text)
	switch {
	case d.agent(next) != "", !d.isTool(function) && d.agent(function) != "":
	case answer != "" && (function == RespondTool || next == RespondTool || function+next == ""):
		m.Text = answer
		return
	case function != "" && function != route.RouteTool:
		m.Text, m.Calls = "", []troupe.Call{{Name: function, Arguments: args.Append(nil)}}
		return
	case function == "" && !decision.Has(NextAgent):
		return
	}
	m.Text, m.Calls = "", []troupe.Call{{Name: route.RouteTool, Arguments: d.routing(function, decision)}}
}

// routing returns the arguments for route_to_agent.
func (d Decider) routing(function string, decision jsonx.Value) []byte {
	if function == route.RouteTool {
		function = decision.Get("function").Text
	}
	decision.Delete("function")
	if d.isTool(function) {
		function = ""
	}
	if next := cmp.Or(d.agent(decision.Get(NextAgent).Text), d.agent(function)); next != "" {
		decision.Set(NextAgent, jsonx.NewString(next))
	}
	if goal := cmp.Or(d.agent(d.Goal), d.agent(decision.Get(GoalAgent).Text)); goal != "" {
		decision.Set(GoalAgent, jsonx.NewString(goal))
	}
	if args := decision.Get("args"); args.Kind != jsonx.Object {
		if decision.Delete("args"); args.Kind == jsonx.String {
			if encoded, ok := object(args.Text); ok {
				decision.Set("args", encoded)
			}
		}
	}
	return decision.Append(nil)
}

func (d Decider) isTool(name string) bool {
	return slices.ContainsFunc(d.Tools, func(tool *troupe.Tool) bool { return tool.Name == name })
}

// agent returns the offered agent that a text names, or "". Of several names within
// the text, the longest must hold all the others.
func (d Decider) agent(text string) string {
	plain := strings.NewReplacer("_", " ", "-", " ")
	holds := func(text, name string) bool {
		return strings.Contains(plain.Replace(strings.ToLower(text)), plain.Replace(strings.ToLower(name)))
	}
	var within []string
	for _, name := range slices.Concat(d.Offered, d.Others) {
		if name == text && slices.Contains(d.Offered, name) {
			return name
		}
		if holds(text, name) {
			within = append(within, name)
		}
	}
	if len(within) == 0 {
		return ""
	}
	longest := slices.MaxFunc(within, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	rival := slices.ContainsFunc(within, func(name string) bool { return slices.Contains(d.Offered, name) && !holds(longest, name) })
	if rival || !slices.Contains(d.Offered, longest) {
		return ""
	}
	return longest
}

// firstObject returns the first balanced {...} of a text, or "".
func firstObject(text string) string {
	start := strings.IndexByte(text, '{')
	if start < 0 {
		return ""
	}
	depth, quoted := 0, false
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 {
				return text[start : i+1]
			}
		}
	}
	return ""
}
