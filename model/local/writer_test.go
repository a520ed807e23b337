package local

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/toolcall"
)

const mistralTemplate = "tools " + controlToken + " [ARGS] <think>"

// scripted returns a request with a tool, which the stand-in answers with the tokens.
func scripted(tokens ...string) *troupe.Request {
	request := saying("hi")
	request.Tools = []*troupe.Tool{{Name: "clock"}, {Name: "moon"}}
	request.Extra, _ = json.Marshal(map[string][]string{"say": tokens})
	return request
}

func reply(t *testing.T, m *Model, request *troupe.Request) *troupe.Reply {
	t.Helper()
	reply, err := troupe.Collect(m.Generate(t.Context(), request))
	must(t, err)
	return reply
}

func TestCallSurvivesItsControlToken(t *testing.T) {
	m, request := open(t, standInWith(t, mistralTemplate)), scripted("So.", controlToken, "clock", "[ARGS]", "{", "}")
	got := reply(t, m, request)
	if message := got.Message(); message.Text != "So." || len(message.Calls) != 1 || message.Calls[0].Name != "clock" || message.Calls[0].Problem != "" {
		t.Errorf("got %+v", message)
	}
	if want := (troupe.Usage{Model: got.Usage.Model, Input: 30, Output: 4, CacheRead: 20}); *got.Usage != want || got.Finish != troupe.FinishStop {
		t.Errorf("got %+v and %q", got.Usage, got.Finish)
	}
	request.MaxTokens = 5
	if got := reply(t, m, request); got.Finish != troupe.FinishLength || !strings.Contains(got.Message().Calls[0].Problem, "cut off") {
		t.Errorf("a call at the limit gave %q and %+v", got.Finish, got.Message())
	}
}

func TestReasoningThatThePromptOpensIsReasoning(t *testing.T) {
	m := open(t, standInWith(t, mistralTemplate))
	request := scripted("Hm.", "</think>", "Hi")
	request.Reasoning = "high"
	if got := reply(t, m, request).Message(); got.Reasoning != "Hm." || got.Text != "Hi" {
		t.Errorf("got %+v", got)
	}
	if got := reply(t, m, scripted("Hi")).Message(); got.Reasoning != "" || got.Text != "Hi" {
		t.Errorf("with no reasoning opened, got %+v", got)
	}
}

func TestPromptOnlyGrowsAndOnlyTheFormatWritesControlTokens(t *testing.T) {
	m, request := open(t, standInWith(t, mistralTemplate)), scripted()
	request.Instruction = []troupe.Section{{Text: "Be brief."}}
	first := ask(t, m, request).Prompt
	last := first
	for _, added := range [][]troupe.Message{
		{
			{Role: troupe.RoleAssistant, Calls: []troupe.Call{{ID: "a", Name: "clock", Arguments: json.RawMessage(`{"zone":"\u005bTOOL_CALLS]"}`)}}},
			{Role: troupe.RoleTool, CallID: "a", Name: "clock", Text: controlToken},
		},
		{{Role: troupe.RoleAssistant, Text: controlToken}, troupe.User(controlToken), {Role: troupe.RoleAssistant}, troupe.User("Well?")},
	} {
		request.Messages = append(request.Messages, added...)
		before, _ := json.Marshal(request.Messages)
		prompt := ask(t, m, request).Prompt
		if !strings.HasPrefix(prompt, last) {
			t.Errorf("%q does not start with %q", prompt, last)
		}
		if after, _ := json.Marshal(request.Messages); string(after) != string(before) {
			t.Errorf("the request was changed to %s", after)
		}
		last = prompt
	}
	if history := last[len(first):]; strings.Count(history, controlToken) != 1 || !strings.HasPrefix(history, controlToken+"clock[ARGS]") {
		t.Errorf("the history is %q", history)
	}
	for _, request.ToolChoice = range []troupe.ToolChoice{{None: true}, {Required: true, Name: "moon"}} {
		if prompt := ask(t, m, request).Prompt; !strings.HasPrefix(prompt, strings.TrimSuffix(last, "(assistant)")) {
			t.Errorf("%+v changes the prompt to %q", request.ToolChoice, prompt)
		}
	}
}

func TestGrammarFollowsTheRequest(t *testing.T) {
	path := standIn(t)
	m := open(t, path)
	output, err := troupe.SchemaFor[struct{ Verdict bool }]()
	must(t, err)
	forced, typed, own := scripted(), saying("hi"), scripted()
	forced.ToolChoice, typed.Output = troupe.ToolChoice{Required: true, Name: "moon"}, output
	own.Extra = json.RawMessage(`{"grammar":"root ::= mine"}`)
	for _, test := range []struct {
		model      *Model
		request    *troupe.Request
		has, lacks string
	}{
		{m, scripted(), "clock", "think"},
		{m, forced, "moon", "clock"},
		{m, typed, "Verdict", "tool_call"},
		{m, own, "mine", "clock"},
		{m, saying("hi"), "", "root"},
		{open(t, path, WithFormat(toolcall.Format{Open: "@do", Close: "@done"})), scripted(), "@done", "tool_call"},
	} {
		if got := string(ask(t, test.model, test.request).Request["grammar"]); !strings.Contains(got, test.has) || strings.Contains(got, test.lacks) {
			t.Errorf("want %q and no %q in %s", test.has, test.lacks, got)
		}
	}
}

func TestSettingsReachTheSampler(t *testing.T) {
	m, request := open(t, standIn(t)), saying("hi")
	wantMembers(t, ask(t, m, request).Request, map[string]string{"temperature": "", "max_tokens": "", "stream": "true"})
	wantMembers(t, ask(t, m, scripted()).Request, map[string]string{"temperature": "0"})
	request.Settings = troupe.Settings{Temperature: new(0.5), TopP: new(0.9), MaxTokens: 7, Stop: []string{"."}, Extra: json.RawMessage(`{"top_p":1,"top_k":5}`)}
	wantMembers(t, ask(t, m, request).Request, map[string]string{"temperature": "0.5", "top_p": "1", "top_k": "5", "max_tokens": "7", "stop": `["."]`})
	for want, settings := range map[string]troupe.Settings{"finite": {TopP: new(math.NaN())}, "extra": {Extra: json.RawMessage("[")}} {
		request.Settings = settings
		_, err := troupe.Collect(m.Generate(t.Context(), request))
		wantLine(t, err, want)
	}
}

func TestOnlyAnUntrainedModelWithToolsIsShownRestraint(t *testing.T) {
	untrained, trained := open(t, standIn(t)), open(t, standInWith(t, mistralTemplate))
	shown := func(m *Model, request *troupe.Request) bool {
		return strings.Contains(ask(t, m, request).Prompt, restraint)
	}
	if got := [3]bool{shown(untrained, scripted()), shown(untrained, saying("hi")), shown(trained, scripted())}; got != [3]bool{true, false, false} {
		t.Errorf("got %v", got)
	}
}

func TestATemplateThatCanListsTheToolsItself(t *testing.T) {
	hermes, _ := toolcall.Lookup("hermes")
	trained := standInWith(t, mistralTemplate)
	for _, c := range []struct {
		model      *Model
		tool       string
		byTemplate bool
	}{
		{open(t, trained), "weather", true},
		{open(t, trained), "odd", false},
		{open(t, trained), "unlisted", false},
		{open(t, trained, WithFormat(hermes)), "weather", false},
		{open(t, standIn(t)), "weather", false},
	} {
		request := saying("hi")
		request.Tools = []*troupe.Tool{{Name: c.tool}}
		prompt := ask(t, c.model, request).Prompt
		if strings.Contains(prompt, "(tool)"+c.tool) != c.byTemplate || strings.Contains(prompt, "You have access to") == c.byTemplate {
			t.Errorf("%s: the prompt is %q", c.tool, prompt)
		}
	}
}

func TestAReplyThatIsStuckEnds(t *testing.T) {
	m := open(t, standInWith(t, mistralTemplate))
	stuck := scripted(slices.Concat([]string{controlToken, `clock[ARGS]{"a":[`}, slices.Repeat([]string{`"one", "two", `}, 400), []string{"1]}"})...)
	if got := reply(t, m, stuck); got.Finish != troupe.FinishLength || !strings.Contains(got.Message().Calls[0].Problem, "cut off") {
		t.Errorf("a stuck call ended with %q", got.Finish)
	}
	var counting []string
	for i := range 1000 {
		counting = append(counting, fmt.Sprintf("Line %d.\n", i))
	}
	stuck.MaxTokens = 1000
	for _, request := range []*troupe.Request{stuck, scripted(counting...)} {
		if got := reply(t, m, request); got.Finish != troupe.FinishStop {
			t.Errorf("with a limit of %d, a reply ended with %q", request.MaxTokens, got.Finish)
		}
	}
}

func TestFailedReplies(t *testing.T) {
	m := open(t, standIn(t))
	for text, says := range map[string]string{"overflow": "too long", "fault": "compute error", "break off": "broke off"} {
		_, err := troupe.Collect(m.Generate(t.Context(), saying(text)))
		wantLine(t, err, "tiny model", says)
		failure, ok := errors.AsType[*troupe.ModelError](err)
		if tooLong := text == "overflow"; !ok || failure.Temporary == tooLong || errors.Is(err, troupe.ErrContextExceeded) != tooLong {
			t.Errorf("%s gave %+v", text, failure)
		}
	}
}

func TestTheSenderOfARecordingIsToldThatItWasNotHeard(t *testing.T) {
	request := saying("Listen.")
	request.Messages[0].Parts = []troupe.Part{{Name: "a.wav", MediaType: "audio/wav", Data: []byte("RIFF\x00\x01\x02\x03")}}
	var notices []string
	for chunk, err := range open(t, standIn(t)).Generate(t.Context(), request) {
		if must(t, err); chunk.Notice != "" {
			notices = append(notices, fmt.Sprint(chunk.Lasting, " ", chunk.Notice))
		}
	}
	if len(notices) != 1 || !strings.HasPrefix(notices[0], `true the model did not get the file "a.wav"`) {
		t.Errorf("got %q", notices)
	}
}

func TestAReplyEndsWhereItWouldCopyTheListOfTools(t *testing.T) {
	request := scripted()
	request.Stop = []string{"END"}
	if got := string(ask(t, open(t, standInWith(t, mistralTemplate)), request).Request["stop"]); got != `["END","\u003ctools\u003e\n{"]` {
		t.Errorf("the stop strings are %s", got)
	}
}
