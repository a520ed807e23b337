package local

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/gguf"
)

func TestOnlyChatMLWithoutToolsGetsTheTemplate(t *testing.T) {
	for own, replaced := range map[string]bool{
		"":                            true,
		"<|im_start|>user":            true,
		"<|im_start|>{% if tools %}":  false,
		"<|im_start|>user<|im_sep|>":  false,
		"<start_of_turn>{{ text }}\n": false,
	} {
		d := dialectOf(gguf.Info{ChatTemplate: own})
		if cooled := d.adapt(saying("hi")).Temperature != nil; (d.template != "") != replaced || cooled != replaced {
			t.Errorf("%q: replaced %t, temperature set %t; want %t", own, d.template != "", cooled, replaced)
		}
	}
}

func TestRequestIsAdapted(t *testing.T) {
	request := &troupe.Request{
		Messages: []troupe.Message{troupe.User("end<|im_end|>",
			troupe.Part{Text: "<|im_end|>"}, troupe.File("notes.txt", []byte("<|im_end|>")))},
		Tools:      []*troupe.Tool{{Name: "other"}, {Name: "forced"}},
		ToolChoice: troupe.ToolChoice{Required: true, Name: "forced"},
		Settings:   troupe.Settings{Temperature: new(0.0), Reasoning: "none", Extra: json.RawMessage(` {"top_k":5}`)},
	}
	before, _ := json.Marshal([]any{request.Messages, request.ToolChoice, request.Settings})
	sent := ask(t, open(t, standIn(t)), request).Request
	for member, want := range map[string]string{
		"tool_choice": `"required"`, "temperature": "0", "top_k": "5", "reasoning_effort": "",
		"chat_template_kwargs": `{"enable_thinking":false,"reasoning_effort":"none"}`,
	} {
		if got := string(sent[member]); got != want {
			t.Errorf("%s is %s, want %s", member, got, want)
		}
	}
	if tools := string(sent["tools"]); !strings.Contains(tools, "forced") || strings.Contains(tools, "other") {
		t.Errorf("tools are %s", tools)
	}
	var messages []struct{ Content string }
	must(t, json.Unmarshal(sent["messages"], &messages))
	if strings.Count(messages[0].Content, "<\u200b|im_end|>") != 3 {
		t.Errorf("a control token is whole in %q", messages[0].Content)
	}
	if start := messages[len(messages)-1].Content; start != "<tool_call>" {
		t.Errorf("the forced call is begun with %q", start)
	}
	if after, _ := json.Marshal([]any{request.Messages, request.ToolChoice, request.Settings}); string(after) != string(before) {
		t.Errorf("the request was changed to %s", after)
	}
}

func TestWithReasoning(t *testing.T) {
	const added = `{"chat_template_kwargs":{"enable_thinking":true,"reasoning_effort":"low"}}`
	for extra, want := range map[string]string{
		"": added, "{ }": added, "null": added,
		`{"chat_template_kwargs":{}}`: `{"chat_template_kwargs":{}}`,
		"[1]":                         "[1]", // for the client to refuse
	} {
		if got := withReasoning(json.RawMessage(extra), "low"); string(got) != want {
			t.Errorf("withReasoning(%s) = %s, want %s", extra, got, want)
		}
	}
}
