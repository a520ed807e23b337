package openai_test

import (
	"encoding/json"
	"testing"

	"github.com/troupe/troupe"
)

// Whatever encoding/json writes, it and the model read alike. The chunk comes
// twice, since the model skips an envelope that it has seen.
func FuzzChunkAgreesWithEncodingJSON(f *testing.F) {
	f.Add("Hi", "Hm", "get", "x", `{"content":"decoy"}`, uint16(9))
	f.Add("<\u2028\"\\\n😀", "\xff", "\x00", `}{"\`, `[1e5,null,{"choices":[]}]`, uint16(0))
	f.Fuzz(func(t *testing.T, text, reasoning, name, argument, unknown string, tokens uint16) {
		if !json.Valid([]byte(unknown)) || len(unknown) > 300 {
			unknown = "null"
		}
		text = "." + text // at the start, a tag would open reasoning
		type object = map[string]any
		data, err := json.Marshal(object{"a": json.RawMessage(unknown), "usage": object{"completion_tokens": int(tokens) + 1}, "choices": []object{{"delta": object{
			"content": text, "reasoning": reasoning, "d": json.RawMessage(unknown),
			"tool_calls": []object{{"id": "c1", "function": object{"name": name, "arguments": `{"x":` + quote(argument) + "}"}}},
		}}}})
		var want plainChunk
		if err != nil || json.Unmarshal(data, &want) != nil {
			t.Fatalf("%s: %v", data, err)
		}
		reply, _ := generate(t, replaying(event(string(data))+event(string(data))+done), ask())
		got, d := reply.Message(), want.Choices[0].Delta
		if f := d.ToolCalls[0].Function; got.Text != d.Content+d.Content || got.Reasoning != d.Reasoning+d.Reasoning || reply.Usage.Output != want.Usage.CompletionTokens ||
			got.Calls[0].Name != f.Name || string(got.Calls[0].Arguments) != f.Arguments {
			t.Errorf("got %+v from %s", got, data)
		}
	})
}

func FuzzStream(f *testing.F) {
	f.Add(hello)
	f.Add(piece(0, "c1", "get", `{"x"`) + piece(0, "c1", "get", ":1}") + piece(-1, "", "put", "") + finish("length"))
	f.Add(delta(`"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a"},1],"tool_calls":[{"id":"a","extra_content":{}}]`) + done)
	f.Add(`{"choices":[{"message":{"content":[{"text":"a"}]}}],"error":{"message":["a"]}}`)
	f.Fuzz(func(t *testing.T, stream string) {
		reply, err := troupe.Collect(replaying(stream).Generate(t.Context(), ask()))
		if err != nil {
			return
		}
		m := reply.Message()
		if reply.Finish == "" || m.Native != nil && !json.Valid(m.Native.Data) {
			t.Errorf("finish %q, native %+v", reply.Finish, m.Native)
		}
		sent(t, "m", ask(m))
	})
}
