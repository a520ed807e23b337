package local

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/toolcall"
)

func dialectWith(t *testing.T, template string, options ...Option) dialect {
	running, err := open(t, standInWith(t, template), options...).ready(t.Context())
	must(t, err)
	return running.dialect
}

func TestFormatComesFromTheTemplate(t *testing.T) {
	own := WithFormat(toolcall.Format{ID: "own", Open: "<a>", Close: "</a>"})
	for _, test := range []struct {
		template, want string
		options        []Option
	}{
		{"", "hermes", nil},
		{"<start_of_turn>{{ text }}", "hermes", nil},
		{"{% if tools %}<tool_call><function=", "qwen3-coder", nil},
		{"{% if tools %}<|START_ACTION|>", "native", nil},
		{"[TOOL_CALLS]", "native", []Option{own, WithNativeTools()}},
		{"[TOOL_CALLS]", "own", []Option{WithNativeTools(), own}},
	} {
		got := "native"
		if d := dialectWith(t, test.template, test.options...); d.format != nil {
			got = d.format.ID
		}
		if got != test.want {
			t.Errorf("%q gives %s, want %s", test.template, got, test.want)
		}
	}
}

func TestNativeRequestIsAdapted(t *testing.T) {
	request := &troupe.Request{
		Messages:   []troupe.Message{troupe.User("end" + controlToken)},
		Tools:      []*troupe.Tool{{Name: "other"}, {Name: "forced"}},
		ToolChoice: troupe.ToolChoice{Required: true, Name: "forced"},
		Settings:   troupe.Settings{Reasoning: "none", Extra: json.RawMessage(` {"top_k":5}`)},
	}
	sent := ask(t, open(t, standInWith(t, "tools"), WithNativeTools()), request).Request
	wantMembers(t, sent, map[string]string{
		"tool_choice": `"required"`, "temperature": "0", "top_k": "5", "reasoning_effort": "", "grammar": "",
		"chat_template_kwargs": thinkingOff,
	})
	if tools := string(sent["tools"]); !strings.Contains(tools, "forced") || strings.Contains(tools, "other") {
		t.Errorf("tools are %s", tools)
	}
	if messages := string(sent["messages"]); strings.Contains(messages, controlToken) {
		t.Errorf("a control token is whole in %s", messages)
	}
	if _, notice := dialectWith(t, "", WithNativeTools()).adapt(request); !strings.Contains(notice, "no place for tools") {
		t.Errorf("a template without tools gives the notice %q", notice)
	}
}

func TestANativeCallLeftInTheTextIsMadeAndStaysInTheHistory(t *testing.T) {
	m, request := open(t, standInWith(t, "tools <tool_call>"), WithNativeTools()), scripted("<tool_call>", `{"name": "moon", "arguments": {}}`, "</tool_call>")
	got := reply(t, m, request).Message()
	if len(got.Calls) != 1 || got.Calls[0].Name != "moon" || got.Text != "" {
		t.Fatalf("got %+v", got)
	}
	request.Extra, request.Messages = nil, append(request.Messages, got, troupe.Message{Role: troupe.RoleTool, CallID: got.Calls[0].ID, Text: "full"})
	// The stand-in's template has no place for either.
	if sent := string(ask(t, m, request).Request["messages"]); strings.Contains(sent, "tool_calls") || !strings.Contains(sent, "moon") || !strings.Contains(sent, "full") {
		t.Errorf("sent %s", sent)
	}
}

func wantMembers(t *testing.T, sent map[string]json.RawMessage, members map[string]string) {
	t.Helper()
	for member, want := range members {
		if got := string(sent[member]); got != want {
			t.Errorf("%s is %s, want %s", member, got, want)
		}
	}
}

func TestFilesBecomeText(t *testing.T) {
	utf16 := []byte("\xff\xfe")
	for _, c := range []byte("hey " + controlToken) {
		utf16 = append(utf16, c, 0)
	}
	message := troupe.User("See", troupe.File("notes.txt", utf16), troupe.Part{Text: "and"},
		troupe.File("old.txt", []byte("caf\xe9")), troupe.File("a.zip", []byte("PK\x03\x04\x00")), troupe.File("a.png", []byte("\x89PNG\r\n\x1a\n")))
	adapted, _ := dialectWith(t, "").adapt(&troupe.Request{Messages: []troupe.Message{message}})
	got := adapted.Messages[0].Text
	missing := func(text string) bool { return !strings.Contains(got, text) }
	if slices.ContainsFunc([]string{"See", "notes.txt", "hey [\u200bTOOL", "and", "caf", "a.zip", "a.png"}, missing) ||
		strings.Count(got, "cannot be shown") != 2 {
		t.Errorf("got %q", got)
	}
}

const thinkingOff = `{"enable_thinking":false,"thinking":false,"reasoning_effort":"none","thinking_budget":0}`

func TestThinkingIsOffUnlessItIsAskedFor(t *testing.T) {
	for _, c := range []struct{ template, effort, extra, want string }{
		{"", "", "", thinkingOff},
		{"", "", "null", thinkingOff},
		{"", "low", "{ }", `{"enable_thinking":true,"thinking":true,"reasoning_effort":"low"}`},
		{"", "", `{"chat_template_kwargs":{"enable_thinking":true}}`, `{"enable_thinking":true,"thinking":true}`},
		{"", "", `{"chat_template_kwargs":{"a":1}}`, strings.Replace(thinkingOff, "}", `,"a":1}`, 1)},
		{"reasoning_effort", "", "", strings.Replace(thinkingOff, "none", "low", 1)},
	} {
		request := &troupe.Request{Settings: troupe.Settings{Reasoning: c.effort, Extra: json.RawMessage(c.extra)}}
		adapted, _ := dialectWith(t, c.template).adapt(request)
		if want := `{"chat_template_kwargs":` + c.want + "}"; string(adapted.Extra) != want {
			t.Errorf("%+v gives %s", c, adapted.Extra)
		}
	}
}

func TestCallsAndOutputsAreNotSampled(t *testing.T) {
	m, typed, warm := open(t, standInWith(t, mistralTemplate)), saying("hi"), scripted()
	typed.Output, _ = troupe.SchemaFor[struct{ Verdict bool }]()
	warm.Temperature = new(0.5)
	for request, want := range map[*troupe.Request]string{scripted(): "0", typed: "0", warm: "0.5", saying("hi"): ""} {
		wantMembers(t, ask(t, m, request).Request, map[string]string{"temperature": want})
	}
}
