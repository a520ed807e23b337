package anthropic

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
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

func TestALongIDGoesBackUntilItIsRefused(t *testing.T) {
	id := "call_1__thought__" + strings.Repeat("Cp4B", 500)
	server := c.Serve(t, c.Anthropic{}, c.Reply{Calls: []troupe.Call{{ID: id, Name: "weather", Arguments: []byte(`{"city":"Oslo"}`)}}})
	request := c.Ask("Oslo?")
	said := c.Generate(t, New(haiku, WithBaseURL(server.URL), WithAPIKey(c.Key)), request).Message()
	said.Calls[0].ID = "call_3_1" // as the log has it
	request.Messages = append(request.Messages, said, troupe.Message{Role: troupe.RoleTool, CallID: "call_3_1", Text: "Rain."})
	for _, test := range []struct {
		model, refusal, want string
	}{{haiku, "", id}, {"another", "", "call_3_1"}, {haiku, "messages.1.content.0.tool_use.id: String should match pattern", "call_3_1"}} {
		var last string
		gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if last = string(body); test.refusal != "" && strings.Contains(last, id) {
				http.Error(w, test.refusal, http.StatusBadRequest)
				return
			}
			fmt.Fprint(w, strings.Join(c.Anthropic{}.Events(c.Reply{Text: "Rain."}), ""))
		}))
		c.Generate(t, New(test.model, WithBaseURL(gateway.URL)), request)
		gateway.Close()
		c.Equal(t, "places with the id", strings.Count(last, `"`+test.want+`"`), 2)
	}
}
