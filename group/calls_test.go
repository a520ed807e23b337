package group_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/group"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/modeltest"
)

// TestFunctionCalls has a row for each thing that can become of a reply. Member a
// speaks, and member b only has tools.
func TestFunctionCalls(t *testing.T) {
	piece := func(index int, name, arguments string) troupe.Chunk {
		return troupe.Chunk{Call: &troupe.CallChunk{Index: index, Name: name, Arguments: arguments}}
	}
	interleaved := modeltest.Reply{Chunks: []troupe.Chunk{
		{Text: "One "}, piece(0, "own", `{"n"`), piece(1, "own", `{"n":`), {Text: "moment."}, piece(0, "", ":1}"), piece(1, "", "2}"),
	}}
	for name, test := range map[string]struct {
		replies []modeltest.Reply
		stopAt  int64
		want    []string
	}{
		// The fourth event is the call. The script has no reply to spare for asking again.
		"a stored call is settled first": {[]modeltest.Reply{call("last", "{}")}, 4, []string{"call last", "last{}", "answer last{}", "done"}},
		"a call runs, then the model":    {[]modeltest.Reply{call("own", "{}"), say("ok")}, 0, []string{"call own", "own{}", "delta ok", "answer ok", "done"}},
		"a tool may end the turn":        {[]modeltest.Reply{call("last", "{}")}, 0, []string{"call last", "last{}", "answer last{}", "done"}},
		"another member runs it":         {[]modeltest.Reply{call("theirs", "{}"), say("ok")}, 0, []string{"call theirs", "theirs{}", "delta ok", "answer ok", "done"}},
		"under that member's middleware": {[]modeltest.Reply{call("guarded", "{}"), say("ok")}, 0, []string{"call guarded", "checked guarded{}", "delta ok", "answer ok", "done"}},
		"also one that it discovers":     {[]modeltest.Reply{call("found", "{}"), say("ok")}, 0, []string{"call found", "checked found{}", "delta ok", "answer ok", "done"}},
		"or else the client does":        {[]modeltest.Reply{call("client", "{}")}, 0, []string{"call client", "waiting"}},
		"text is the answer":             {[]modeltest.Reply{say("ok")}, 0, []string{"delta ok", "answer ok", "done"}},
		"pieces are gathered": {[]modeltest.Reply{interleaved, say("ok")}, 0, []string{
			"delta One ", "delta moment.", "call own", "call own", `own{"n":1}`, `own{"n":2}`, "delta ok", "answer ok", "done",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			model := modeltest.New(test.replies...)
			last := echo("last")
			last.End = troupe.EndWithResult
			a := &troupe.Assistant{Name: "a", Model: model, Tools: []*troupe.Tool{echo("own"), last, {Name: "theirs"}, {Name: "guarded"}, {Name: "found"}, {Name: "client"}}}
			b := &troupe.Assistant{Name: "b", Tools: []*troupe.Tool{echo("theirs")}, Utilities: []*troupe.Utility{{
				Tools:          []*troupe.Tool{echo("guarded"), agenttest.Tool("theirs", troupe.Result{Text: "not the first"})},
				Discover:       func(context.Context) ([]*troupe.Tool, error) { return []*troupe.Tool{echo("found")}, nil },
				ToolMiddleware: []troupe.ToolMiddleware{checked},
			}}}
			c := agenttest.New(t, &group.Group{Members: []troupe.Agent{a, b}, MaxRounds: 1})
			c.StopAt = test.stopAt
			events, err := c.Try(troupe.User("go"))
			equal(t, err, nil)
			equal(t, story(events), test.want)
			equal(t, len(model.Requests()), len(test.replies))
		})
	}
}

func echo(name string) *troupe.Tool {
	return &troupe.Tool{Name: name, Idempotent: true, Run: func(_ context.Context, call *troupe.Invocation) (troupe.Result, error) {
		return troupe.Result{Text: name + string(call.Arguments)}, nil
	}}
}

func checked(next troupe.ToolFunc) troupe.ToolFunc {
	return func(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
		result, err := next(ctx, call)
		result.Text = "checked " + result.Text
		return result, err
	}
}

func story(events []troupe.Event) (lines []string) {
	for _, e := range events {
		switch {
		case e.IsAnswer():
			lines = append(lines, "answer "+e.Text)
		case e.Type == troupe.EventMessage:
			for _, call := range e.Calls {
				lines = append(lines, "call "+call.Name)
			}
		case e.Type == troupe.EventDelta:
			lines = append(lines, "delta "+e.Text)
		case e.Type == troupe.EventToolResult:
			lines = append(lines, e.Text)
		case e.Type == troupe.EventTurnEnd:
			lines = append(lines, fmt.Sprint(e.Status))
		}
	}
	return lines
}
