package openai_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

// resent returns the message that a stream of model "m" made, as it is sent to
// another model after it was stored.
func resent(t *testing.T, stream, to string) string {
	t.Helper()
	reply, _ := generate(t, replaying(stream+finish("stop")+done), ask())
	stored, err := json.MarshalIndent(reply.Message(), "", " ")
	if err != nil {
		t.Fatal(err)
	}
	var message troupe.Message
	if err := json.Unmarshal(stored, &message); err != nil {
		t.Fatal(err)
	}
	var messages []json.RawMessage
	if err := json.Unmarshal([]byte(member(t, sent(t, to, ask(message)), "messages")), &messages); err != nil {
		t.Fatal(err)
	}
	return string(messages[0])
}

func TestReasoningGoesBackWithItsCall(t *testing.T) {
	aCall := piece(0, "c1", "get", "{}")
	for _, c := range []struct{ name, stream, to, want string }{
		{"DeepSeek's field", delta(`"reasoning_content":"Hm."`) + aCall, "m", "reasoning_content"},
		{"the other field", delta(`"reasoning":"Hm."`) + aCall, "m", "reasoning"},
		{"without a call", delta(`"reasoning_content":"Hm."`) + say("Hi"), "m", ""},
		{"to another model", delta(`"reasoning_content":"Hm."`) + aCall, "gpt-5", ""},
		{"to DeepSeek from another model", delta(`"reasoning":"Hm."`) + aCall, "deepseek-reasoner", "reasoning_content"},
	} {
		message := resent(t, c.stream, c.to)
		for _, field := range []string{"reasoning", "reasoning_content"} {
			if got := member(t, message, field); (got == `"Hm."`) != (field == c.want) {
				t.Errorf("%s: sent %s", c.name, message)
			}
		}
	}
}

func TestSignedReasoningGoesBackWhole(t *testing.T) {
	detail := func(members string) string { return delta(`"reasoning_details":[{` + members + `,"index":0}]`) }
	stream := detail(`"type":"reasoning.text","text":"H","format":"f","signature":""`) + detail(`"type":"reasoning.text","text":"m."`) +
		detail(`"type":"reasoning.text","signature":"S"`) + detail(`"type":"reasoning.text","text":"More"`) +
		detail(`"type":"reasoning.encrypted","data":"E"`) + piece(0, "c1", "get", "{}")
	wantJSON(t, member(t, resent(t, stream, "m"), "reasoning_details"), `[
		{"type":"reasoning.text","text":"Hm.","format":"f","signature":"S","index":0},
		{"type":"reasoning.text","text":"More","index":0},{"type":"reasoning.encrypted","data":"E","index":0}]`)
}

func TestGeminiSignatures(t *testing.T) {
	signed := `{"id":"c1","type":"function","function":{"name":"get","arguments":"{}"},"extra_content":{"google":{"thought_signature":"S"}}}`
	stream := delta(`"tool_calls":[`+signed+`]`) + piece(-1, "c2", "put", "{}")
	wantJSON(t, member(t, resent(t, stream, "m"), "tool_calls"), "["+signed+","+callJSON("c2", "put", "{}")+"]")

	placeholder := strings.Replace(signed, `"S"`, `"skip_thought_signature_validator"`, 1)
	wantJSON(t, member(t, resent(t, stream, "gemini-3-pro"), "tool_calls"), "["+placeholder+","+callJSON("c2", "put", "{}")+"]")
}
