package anthropic

import (
	"fmt"
	"testing"

	"github.com/troupe/troupe"
	c "github.com/troupe/troupe/model/internal/conformance"
)

func TestReasoningIsDroppedOnceTheInstructionChanges(t *testing.T) {
	server, model := start(t, opus, c.AskWeather("Oslo"), ok, ok, ok)
	store := troupe.NewMemoryStore()
	for _, instruction := range []string{"Be brief.", "Be kind.", "Be kind."} {
		restarted := New(model.name, WithBaseURL(server.URL), WithAPIKey(c.Key))
		agent := &troupe.Assistant{Model: restarted, Instruction: troupe.Text(instruction), Tools: []*troupe.Tool{c.Weather(t)}}
		c.Equal(t, "the answer", c.Send(t, troupe.NewRunner(agent, troupe.WithStore(store)), troupe.User("Hi")), "OK")
	}
	c.Equal(t, "refusals", len(server.Rejections()), 1)
}

func TestReasoningUnderANoteIsRefusedOnlyOnce(t *testing.T) {
	thought := c.Reply{Reasoning: "Hm.", Text: "OK"}
	server, model := start(t, opus, thought, thought, thought, thought, thought)
	request := c.Ask("Hi")
	for _, note := range []string{"", "3 left", "2 left", "1 left", ""} {
		request.Messages = append(request.Messages, c.Generate(t, model, request.WithNote(note)).Message(), troupe.User("More"))
	}
	c.Equal(t, "refusals", len(server.Rejections()), 1)
	c.Equal(t, "the reasoning from before the notes", server.Last().Messages[1].Reasoning, "Hm.")
}

func TestBlocksGoBackInTheirOrder(t *testing.T) {
	const blocks = `{"type":"redacted_thinking","data":"c2VjcmV0"},{"type":"text","text":"Fïrst."},` +
		`{"type":"tool_use","id":"a","name":"f","input":{"n":1}},{"type":"thinking","thinking":"","signature":"c2ln"},` +
		`{"type":"text","text":"Second."},{"type":"tool_use","id":"b","name":"f","input":{}}`
	canned := &c.Canned{Body: fmt.Sprintf(`{"content":[%s,{"type":"new_kind"},{"type":"thinking","thinking":"unsigned"}],"stop_reason":"tool_use"}`, blocks)}
	model := New(opus, WithHTTPClient(canned.Client()))
	request := c.Ask("Hi")
	request.Messages = append(request.Messages, c.Generate(t, model, request).Message())
	sent := func(m *Model) string { return string(newEncoder(m, request).encode(nil, 0)) }
	c.Contains(t, sent(model), `"content":[`+blocks+`]`)
	c.Contains(t, sent(New(haiku)), `"assistant","content":[{"type":"text","text":"Fïrst.Second."},{"type":"tool_use"`)

	request.Messages[1].Text = "Text that middleware wrote."
	c.Contains(t, sent(model), `"c2VjcmV0"},{"type":"text","text":"Text that middleware wrote."},{"type":"tool_use"`)
}
