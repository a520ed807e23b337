package route

import (
	"context"
	"encoding/json"
	"iter"
	"slices"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/recorded"
)

const labelInstruction = "You label requests. Give the topic and the intent of each message in a few general words, without names, places or dates."

var labelExamples = [][2]string{
	{"my dog chewed up the novel i borrowed, what do i owe", "library: damaged book fine"},
	{"who sang at the festival in june", "music: concert line-up"},
	{"is it ok to water roses at noon", "gardening: watering advice"},
}

var labelSchema = sync.OnceValue(func() *troupe.Schema {
	schema, _ := troupe.ParseSchema([]byte(`{"type":"object","properties":{"label":{"type":"string"}},"required":["label"],"additionalProperties":false}`))
	return schema
})

// advise asks the router's model, with the help of a match. A small model is poor at choosing
// an agent, but good at saying what a message is about. So it is asked only that, the
// examples are compared with the message and that label together, and the router writes the call.
func (r *Router) advise(ctx context.Context, model troupe.Model, request *troupe.Request, m *match) iter.Seq2[troupe.Chunk, error] {
	if !m.standsAlone || request.Summary || request.Trial || request.DryRun || request.ToolChoice.None || request.Turn == nil || hasSpoken(request.Turn) {
		return model.Generate(ctx, request)
	}
	if !recorded.Value(ctx, "whether the model of "+r.Describe().Name+" is small", func() bool { return troupe.DescribeModel(model).Small }) {
		return model.Generate(ctx, request.WithNote(m.note()))
	}
	return func(yield func(troupe.Chunk, error) bool) {
		label, usage, err := askLabel(ctx, model, request, m.message)
		if err != nil {
			yield(troupe.Chunk{}, err)
			return
		}
		rest := *request
		task, isNobodys := r.matchLabel(ctx, m, label)
		switch {
		case task != nil:
			rest.ToolChoice = troupe.ToolChoice{Required: true, Name: RouteTool}
			rest = *rest.WithNote("This message is for the agent " + task.name() + ".")
			// Even with nothing left to ask, the assistant learns the request's tools from its passing.
			rest.DryRun = !r.takesValues(task)
		case isNobodys && !rest.ToolChoice.Required:
			rest.Tools = slices.DeleteFunc(slices.Clone(rest.Tools), func(tool *troupe.Tool) bool { return tool.Name == RouteTool })
			rest = *rest.WithNote("No agent suits this message. Answer it briefly yourself.")
		}
		for chunk, err := range model.Generate(ctx, &rest) {
			if chunk.Usage != nil {
				chunk.Usage = usage.Plus(chunk.Usage)
			}
			if !yield(chunk, err) || err != nil {
				return
			}
		}
		if rest.DryRun {
			call := troupe.CallChunk{Name: RouteTool, Arguments: object("next_action_agent", jsonx.NewString(task.name())).String()}
			yield(troupe.Chunk{Call: &call, Usage: usage, Finish: troupe.FinishStop}, nil)
		}
	}
}

// askLabel returns a few words on what a message is about, or "" if the reply is unusable.
func askLabel(ctx context.Context, model troupe.Model, request *troupe.Request, message string) (string, *troupe.Usage, error) {
	var messages []troupe.Message
	for _, example := range labelExamples {
		messages = append(messages, troupe.User(example[0]), troupe.Message{Role: troupe.RoleAssistant, Text: `{"label": "` + example[1] + `"}`})
	}
	reply, err := troupe.Collect(model.Generate(ctx, &troupe.Request{
		Instruction: []troupe.Section{{Source: "task agents", Text: labelInstruction}}, Messages: append(messages, troupe.User(message)),
		Output: labelSchema(), Settings: troupe.Settings{Temperature: new(0.0), Reasoning: request.Reasoning, Extra: request.Extra}, Turn: request.Turn,
	}))
	if err != nil {
		return "", nil, err
	}
	var answer struct{ Label string }
	_ = json.Unmarshal([]byte(reply.Message().Text), &answer)
	return answer.Label, reply.Usage, nil
}

// matchLabel returns the task that is close to a message and its label. If there is none, it
// says whether that settles the matter, as it does for a first message if the examples are many.
func (r *Router) matchLabel(ctx context.Context, m *match, label string) (task *Task, isNobodys bool) {
	if label == "" {
		return nil, false
	}
	ranking, _ := r.rank(ctx, m.message, label) // without a ranking, the model gets its usual request
	agents := slices.DeleteFunc(ranking.Agents, m.gaveBack)
	switch few := r.hasFewExamples(); {
	case len(agents) == 0:
		return nil, false
	case agents[0].Closeness >= sparseCloseness, agents[0].Closeness >= labelledCloseness && !few:
		return r.find(agents[0].Agent), false
	default:
		return nil, m.isFirst && !few
	}
}
