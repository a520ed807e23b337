package anthropic

import (
	"strings"
	"testing"

	"github.com/troupe/troupe"
	c "github.com/troupe/troupe/model/internal/conformance"
)

func playing(bodies ...string) (*c.Sequence, *Model) {
	server := &c.Sequence{Bodies: bodies}
	return server, New("claude-haiku-4-5", WithBaseURL("http://model.test"), WithHTTPClient(server.Client()))
}

func stream(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func TestAPausedTurnIsContinued(t *testing.T) {
	const found = `{"type":"web_search_tool_result","tool_use_id":"s1","content":[]}`
	server, model := playing(stream(
		`{"index":0,"content_block":{"type":"thinking","thinking":"Hm.","signature":"c2ln"}}`,
		`{"index":1,"content_block":{"type":"text","text":""}}`, `{"index":1,"delta":{"text":"I look. "}}`,
		`{"index":2,"content_block":{"type":"server_tool_use","id":"s1","name":"web_search","input":{}}}`,
		`{"index":2,"delta":{"partial_json":"{\"query\":"}}`, `{"index":2,"delta":{"partial_json":"\"Oslo\"}"}}`,
		`{"delta":{"stop_reason":"pause_turn"},"usage":{"input_tokens":10,"output_tokens":5}}`,
	), `{"content":[`+found+`,{"type":"text","text":"It is "}],"stop_reason":"pause_turn"}`,
		`{"content":[{"type":"text","text":"cold."}],"stop_reason":"end_turn","usage":{"input_tokens":20,"output_tokens":2}}`)
	reply := c.Generate(t, model, c.Ask("Oslo?"))
	c.Equal(t, "the text", reply.Message().Text, "I look. It is cold.")
	c.Equal(t, "the reason", reply.Finish, troupe.FinishStop)
	c.Equal(t, "the usage", reply.Usage, &troupe.Usage{Model: "claude-haiku-4-5", Input: 30, Output: 7})
	const first = `{"role":"assistant","content":[{"type":"thinking","thinking":"Hm.","signature":"c2ln"},{"type":"text","text":"I look. "},` +
		`{"type":"server_tool_use","id":"s1","name":"web_search","input":{"query":"Oslo"}}`
	c.Contains(t, server.Requests[1], first+`]}]`)
	c.Contains(t, server.Requests[2], first+`,`+found+`,{"type":"text","text":"It is"}]}]`)
}

func TestATurnThatAlwaysPausesIsNoFinishedAnswer(t *testing.T) {
	server, model := playing(`{"content":[{"type":"text","text":"."}],"stop_reason":"pause_turn"}`)
	reply, notices := c.Listen(t, model, c.Ask("Hi"))
	c.Equal(t, "the reason", reply.Finish, troupe.FinishLength)
	c.Equal(t, "the requests", len(server.Requests), 11)
	c.Contains(t, notices, "did not finish")
}

func TestACompactionIsCounted(t *testing.T) {
	const usage = `"usage":{"input_tokens":20,"output_tokens":2,"iterations":[
		{"input_tokens":900,"output_tokens":50,"cache_read_input_tokens":100,"type":"compaction"},{"type":"message","input_tokens":20,"output_tokens":2}]}`
	_, model := playing(strings.ReplaceAll(stream(`{"message":{`+usage+`}}`, `{"delta":{"stop_reason":"end_turn"},`+usage+`}`), "\n\t\t", ""))
	c.Equal(t, "the usage", c.Generate(t, model, c.Ask("Hi")).Usage, &troupe.Usage{Model: "claude-haiku-4-5", Input: 1020, Output: 52, CacheRead: 100})
}

func TestAStreamWithoutStartsOrAReason(t *testing.T) {
	_, model := playing(stream(`{"index":0,"delta":{"thinking":"Hm."}}`, `{"index":1,"delta":{"text":"4"}}`, `{"type":"message_stop"}`))
	m := c.Generate(t, model, c.Ask("Hi")).Message()
	c.Equal(t, "the message", m.Reasoning+m.Text, "Hm.4")
}
