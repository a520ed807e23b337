package conformance_test

import (
	"context"
	"encoding/json"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	c "github.com/troupe/troupe/model/internal/conformance"
	"github.com/troupe/troupe/route"
)

// eachProvider runs a test against every strict server.
func eachProvider(t *testing.T, test func(*testing.T, *c.Server, troupe.Model)) {
	for name, provider := range providers() {
		t.Run(name, func(t *testing.T) {
			server := c.Serve(t, provider.Wire)
			test(t, server, provider.New(server.URL, c.Key, time.Minute))
		})
	}
}

func calling(name, arguments string) c.Reply {
	return c.Reply{Calls: []troupe.Call{{Name: name, Arguments: json.RawMessage(arguments)}}}
}

func TestBrokenArgumentsAreMendedOnlyInTheRequest(t *testing.T) {
	eachProvider(t, func(t *testing.T, server *c.Server, model troupe.Model) {
		server.Play(c.Reply{Text: "Sorry."})
		model = firstReply{model, troupe.Chunk{Call: &troupe.CallChunk{Name: "weather", Arguments: "{"}}}
		runner := troupe.NewRunner(&troupe.Assistant{Model: model, Tools: []*troupe.Tool{c.Weather(t)}})
		c.Send(t, runner, troupe.User("Oslo?"))
		c.Equal(t, "what was sent", string(server.Last().Messages[1].Calls[0].Arguments), "{}")
		c.Contains(t, server.Last().Results()[0].Text, "Invalid arguments")
		log, err := runner.Store().Read(t.Context(), "chat", 0, 0)
		if err != nil {
			t.Fatal(err)
		}
		c.Equal(t, "what was stored", string(log[2].Calls[0].Arguments), `"{"`)
	})
}

// firstReply answers the opening message itself, as not every wire can carry broken arguments.
type firstReply struct {
	troupe.Model
	chunk troupe.Chunk
}

func (f firstReply) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	if len(request.Messages) > 1 {
		return f.Model.Generate(ctx, request)
	}
	return func(yield func(troupe.Chunk, error) bool) { yield(f.chunk, nil) }
}

func TestSummaryAndNoteAreNoSystemMessages(t *testing.T) {
	eachProvider(t, func(t *testing.T, server *c.Server, model troupe.Model) {
		server.Play(c.Reply{Text: "One."}, c.Reply{Text: "EARLIER"}, c.Reply{}, c.Reply{Text: "Two."})
		runner := troupe.NewRunner(&troupe.Assistant{Model: model, Instruction: troupe.Text("Be brief."), Settings: troupe.Settings{ContextWindow: 2000}})
		for range 2 {
			c.Send(t, runner, troupe.User(strings.Repeat("word ", 600)))
		}
		got := server.Last()
		c.Equal(t, "the instruction", got.System, "Be brief.")
		c.Contains(t, got.Text(), "EARLIER", "Your last reply was empty")
		for _, m := range got.Messages {
			c.Equal(t, "a role", m.Role, troupe.RoleUser)
		}
	})
}

func TestARouterAndAGuideWorkWhereCallsCannotBeForced(t *testing.T) {
	server := c.Serve(t, c.Anthropic{Adaptive: true},
		c.Reply{Text: "Let me think."}, calling("route_to_agent", `{"next_action_agent":"intake"}`),
		c.Reply{Text: "Let me think."}, calling("take_turn", `{"message":"Your name?"}`))
	model := claude("claude-opus-5-5", nil).New(server.URL, c.Key, time.Minute)
	intake, err := guide.For[struct{ Name string }](&troupe.Assistant{Name: "intake", Model: model})
	if err != nil {
		t.Fatal(err)
	}
	router := &route.Router{Agent: &troupe.Assistant{Name: "desk", Model: model}, Tasks: []route.Task{{Agent: intake}}, Always: true}
	c.Equal(t, "the answer", c.Send(t, troupe.NewRunner(router), troupe.User("Hi")), "Your name?")
}

func TestReasoningIsDroppedOnceToolsOrTheSummaryChange(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*troupe.Assistant)
		script []c.Reply
	}{
		"tools":   {func(a *troupe.Assistant) { a.Tools = []*troupe.Tool{c.Weather(t)} }, nil},
		"summary": {func(a *troupe.Assistant) { a.Settings.ContextWindow = 2000 }, []c.Reply{{Text: "EARLIER"}}},
	} {
		t.Run(name, func(t *testing.T) {
			server := c.Serve(t, c.Anthropic{Adaptive: true}, c.Reply{Text: "One."}, c.Reply{Reasoning: "Hm.", Text: "Two."})
			agent := &troupe.Assistant{Model: claude("claude-opus-5-5", nil).New(server.URL, c.Key, time.Minute)}
			runner := troupe.NewRunner(agent)
			c.Send(t, runner, troupe.User(strings.Repeat("word ", 1200)))
			c.Send(t, runner, troupe.User("More"))

			test.change(agent)
			server.Play(append(test.script, c.Reply{Text: "Three."})...)
			c.Equal(t, "the answer", c.Send(t, runner, troupe.User("More")), "Three.")
			c.Equal(t, "refusals", len(server.Rejections()), 1)
			c.Contains(t, server.Last().Text(), "Two.")
		})
	}
}
