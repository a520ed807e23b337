package conformance_test

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/jsonx"
	c "github.com/troupe/troupe/model/internal/conformance"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/model/openai"
	"github.com/troupe/troupe/route"
)

// A prompt is a request as a cache sees it: one text, with the ends of its blocks and of those that are marked.
type prompt struct {
	text        string
	ends, marks []int
}

func promptOf(t *testing.T, body []byte, mark string) (p prompt) {
	request, err := jsonx.Parse(body)
	if err != nil {
		t.Fatal(err)
	}
	add := func(block jsonx.Value, text string) {
		p.text += text
		if p.ends = append(p.ends, len(p.text)); block.Has(mark) {
			p.marks = append(p.marks, len(p.text))
		}
	}
	addBlocks := func(value jsonx.Value) {
		if value.Kind == jsonx.String {
			add(jsonx.Value{}, "\n"+value.Text)
		}
		for _, block := range value.Items {
			text := "\n" + block.Get("text").Text
			for name, member := range block.All() {
				if name != mark && name != "type" && name != "text" {
					text += member.String()
				}
			}
			add(block, text)
		}
	}
	p.text = request.Get("prompt_cache_key").Text + request.Get("systemInstruction").String()
	for _, name := range []string{"tools", "system", "instructions"} {
		addBlocks(request.Get(name))
	}
	p.text += request.Get("tool_choice").String() // a change to it loses the messages
	for _, message := range slices.Concat(request.Get("messages").Items, request.Get("input").Items, request.Get("contents").Items) {
		for name, member := range message.All() {
			if name == "content" || name == "output" || name == "parts" {
				addBlocks(member)
			} else {
				p.text += member.String()
			}
		}
	}
	return p
}

// A cacheRule returns the ends of the prefixes that a service looks up, and of those that it then stores.
type cacheRule func(*testing.T, prompt) (reads, writes []int)

func lastOf(n int, ends []int) []int { return ends[max(len(ends)-n, 0):] }

// atBreakpoints is OpenAI's rule since GPT-5.6. The end of the last message is an implicit breakpoint.
func atBreakpoints(_ *testing.T, p prompt) (reads, writes []int) {
	return slices.Concat(lastOf(79, p.marks), lastOf(1, p.ends)), slices.Concat(lastOf(3, p.marks), lastOf(1, p.ends))
}

// behindMarks is Claude's rule.
func behindMarks(t *testing.T, p prompt) (reads, writes []int) {
	if len(p.marks) > 4 {
		t.Errorf("a request has %d marks, and the service takes 4", len(p.marks))
	}
	for _, mark := range p.marks {
		reads = append(reads, lastOf(20, p.ends[:slices.Index(p.ends, mark)+1])...)
	}
	return reads, p.marks
}

// anyPrefix is the rule of services that cache unasked. Trying the end of each line is enough.
func anyPrefix(_ *testing.T, p prompt) (reads, writes []int) {
	reads = slices.Clone(p.ends)
	for end, letter := range p.text {
		if letter == '\n' {
			reads = append(reads, end)
		}
	}
	return reads, reads
}

type cachingProvider struct {
	c.Provider
	mark string
	rule cacheRule
}

func cachingProviders() map[string]cachingProvider {
	compatible := func(name string, api openai.API, wire c.Wire) c.Provider {
		return c.Provider{Wire: wire, New: func(url, key string, _ time.Duration) troupe.Model {
			return openai.New(name, openai.WithAPI(api), openai.WithBaseURL(url), openai.WithAPIKey(key), openai.WithService("openrouter"))
		}}
	}
	chat := func(name string) c.Provider { return compatible(name, openai.ChatCompletions, c.ChatCompletions{}) }
	const breakpoint, control = "prompt_cache_breakpoint", "cache_control"
	return map[string]cachingProvider{
		"GPT under Responses":         {compatible("gpt-6-luna", openai.Responses, c.Responses{}), breakpoint, atBreakpoints},
		"GPT under Chat Completions":  {chat("openai/gpt-6-luna"), breakpoint, atBreakpoints},
		"a GPT that is not listed":    {chat("gpt-9"), breakpoint, atBreakpoints},
		"an older GPT":                {chat("gpt-5.4-mini"), "", anyPrefix},
		"Claude at a gateway":         {chat("anthropic/claude-sonnet-5.5"), control, behindMarks},
		"a Claude that is not listed": {chat("anthropic/claude-sonnet-9"), control, behindMarks},
		"Qwen at OpenRouter":          {chat("qwen/qwen3.7-plus"), control, behindMarks},
		"Claude with a budget":        {claude("claude-haiku-4-5", c.Anthropic{}), control, behindMarks},
		"Claude adaptive":             {claude("claude-opus-5-5", c.Anthropic{Adaptive: true}), control, behindMarks},
		"Gemini":                      {google("gemini-3.8-flash", c.Gemini{}), "", anyPrefix},
	}
}

// A listener notes what each request says last, apart from its note.
type listener struct {
	troupe.Model
	last  []string
	notes int
}

func (l *listener) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	last := len(request.Messages) - 1
	if request.Messages[last].Ephemeral {
		last, l.notes = last-1, l.notes+1
	}
	l.last = append(l.last, request.Messages[last].Text)
	return l.Model.Generate(ctx, request)
}

func TestEachStepReadsTheStepBeforeFromTheCache(t *testing.T) {
	weather := c.Weather(t)
	manyCities := make([]string, 30) // more blocks than Claude looks back over
	for i := range manyCities {
		manyCities[i] = fmt.Sprint("Town ", i)
	}
	lookUp := func(cities ...string) (reply c.Reply) {
		for _, city := range cities {
			reply.Calls = append(reply.Calls, calling("weather", `{"city":"`+city+`"}`).Calls...)
		}
		return reply
	}
	assistant := func(model troupe.Model) *troupe.Assistant {
		return &troupe.Assistant{Name: "intake", Model: model, Instruction: troupe.Text("Be brief."), Tools: []*troupe.Tool{weather}}
	}
	words := []c.Reply{{Text: "One."}, lookUp("Oslo"), lookUp(manyCities...), {Text: "Two."}, {Text: "Three."}}
	turn := func(message string) c.Reply { return calling("take_turn", `{"message":"`+message+`"}`) }
	for agentName, agent := range map[string]struct {
		make   func(*testing.T, troupe.Model) troupe.Agent
		script []c.Reply
		notes  bool
	}{
		"an assistant": {func(_ *testing.T, model troupe.Model) troupe.Agent { return assistant(model) }, words, false},
		"a guide": {func(t *testing.T, model troupe.Model) troupe.Agent {
			intake, err := guide.For[struct{ Name string }](assistant(model))
			if err != nil {
				t.Fatal(err)
			}
			return intake
		}, []c.Reply{turn("One."), lookUp("Oslo"), lookUp(manyCities...), turn("Two."), turn("Three.")}, true},
		"a routed agent that lacks a field": {func(_ *testing.T, model troupe.Model) troupe.Agent {
			desk := modeltest.New(modeltest.Call("route_to_agent", `{"next_action_agent":"intake"}`))
			return &route.Router{Agent: &troupe.Assistant{Name: "desk", Model: desk}, Tasks: []route.Task{{Agent: assistant(model), Requires: []route.Field{{Name: "order"}}}}}
		}, words, true},
	} {
		for name, provider := range cachingProviders() {
			t.Run(agentName+"/"+name, func(t *testing.T) {
				server := c.Serve(t, provider.Wire, agent.script...)
				model := &listener{Model: provider.New(server.URL, c.Key, time.Minute)}
				runner := troupe.NewRunner(agent.make(t, model))
				for _, text := range []string{"First words", "Second words", "Third words"} {
					c.Send(t, runner, troupe.User(text))
				}
				c.Equal(t, "requests", len(server.Requests()), len(agent.script))
				c.Equal(t, "whether each ended in a note", model.notes == len(agent.script), agent.notes)
				cache := map[string]bool{}
				for i, request := range server.Requests() {
					p, read := promptOf(t, request.Body, provider.mark), 0
					reads, writes := provider.rule(t, p)
					for _, end := range reads {
						if cache[p.text[:end]] {
							read = max(read, end)
						}
					}
					if i > 0 && !strings.Contains(p.text[:read], model.last[i-1]) {
						t.Errorf("request %d read %d of %d bytes, which stop short of %q:\n%s", i+1, read, len(p.text), model.last[i-1], request.Body)
					}
					for _, end := range writes {
						cache[p.text[:end]] = true
					}
				}
			})
		}
	}
}
