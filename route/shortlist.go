package route

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/recorded"
)

const shortlistInstruction = "You sort requests by their intent. Say which option is the same kind of request as the message. " +
	"Details such as names, places and dates do not matter. Answer with the option's letter."

// advise asks the router's model, with the help of a match. A small model is poor at
// choosing an agent, but good at saying which of a few texts means the same as a message.
// So it is asked only that, and the router writes the call for it.
func (r *Router) advise(ctx context.Context, model troupe.Model, request *troupe.Request, m *match) iter.Seq2[troupe.Chunk, error] {
	if len(m.options) == 0 || request.Summary || request.Trial || request.DryRun || request.ToolChoice.None || request.Turn == nil || hasSpoken(request.Turn) {
		return model.Generate(ctx, request)
	}
	if !recorded.Value(ctx, "whether the model of "+r.Describe().Name+" is small", func() bool { return troupe.DescribeModel(model).Small }) {
		return model.Generate(ctx, request.WithNote(m.note()))
	}
	return func(yield func(troupe.Chunk, error) bool) {
		task, usage, err := r.askShortlist(ctx, model, request, m)
		if err != nil {
			yield(troupe.Chunk{}, err)
			return
		}
		rest := *request
		if task != nil {
			rest.ToolChoice = troupe.ToolChoice{Required: true, Name: RouteTool}
			rest = *rest.WithNote("This message is for the agent " + task.name() + ".")
			// Even with nothing left to ask, the assistant learns the request's tools from its passing.
			rest.DryRun = !r.takesValues(task)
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

// askShortlist returns the task of the option that the model picks, or nil for none of them.
func (r *Router) askShortlist(ctx context.Context, model troupe.Model, request *troupe.Request, m *match) (*Task, *troupe.Usage, error) {
	var question strings.Builder
	var letters []jsonx.Value
	tasks := map[string]*Task{}
	offer := func(text string, task *Task) {
		letter := string(rune('A' + len(letters)))
		letters, tasks[letter] = append(letters, jsonx.NewString(letter)), task
		fmt.Fprintf(&question, "%s. %.200s\n", letter, strings.Join(strings.Fields(text), " "))
	}
	fmt.Fprintf(&question, "Message: %s\n\nOptions:\n", strings.Join(strings.Fields(m.message), " "))
	for _, option := range m.options {
		offer(option.Text, r.find(option.Agent))
	}
	if !m.inScope {
		offer("none of these", nil)
	}
	question.WriteString("\nWhich option has the same intent as the message?")

	output, err := troupe.ParseSchema(fmt.Appendf(nil, `{"type":"object","properties":{"letter":{"type":"string","enum":%s}},"required":["letter"],"additionalProperties":false}`, jsonx.NewArray(letters...).String()))
	if err != nil {
		return nil, nil, err
	}
	reply, err := troupe.Collect(model.Generate(ctx, &troupe.Request{
		Instruction: []troupe.Section{{Source: "task agents", Text: shortlistInstruction}}, Messages: []troupe.Message{troupe.User(question.String())},
		Output: output, Settings: troupe.Settings{Temperature: new(0.0), Reasoning: request.Reasoning, Extra: request.Extra}, Turn: request.Turn,
	}))
	if err != nil {
		return nil, nil, err
	}
	var answer struct{ Letter string }
	_ = json.Unmarshal([]byte(reply.Message().Text), &answer) // any other answer counts as none
	return tasks[answer.Letter], reply.Usage, nil
}
