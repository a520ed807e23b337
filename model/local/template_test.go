package local

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/local/internal/gguf"
	"github.com/troupe/troupe/model/local/internal/gguf/gguftest"
	"github.com/troupe/troupe/model/local/internal/grammar"
	"github.com/troupe/troupe/model/local/internal/grammar/gbnftest"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/toolcall"
)

// TestTemplates has the real llama-server render each chat template in testdata/templates,
// or in the folder that TROUPE_TEST_TEMPLATES names.
func TestTemplates(t *testing.T) {
	folder := os.Getenv("TROUPE_TEST_TEMPLATES")
	if folder == "" && os.Getenv("TROUPE_TEST_LOCAL") != "1" {
		t.Skip("needs llama.cpp; set TROUPE_TEST_LOCAL=1 to run it")
	}
	paths, _ := filepath.Glob(filepath.Join(cmp.Or(folder, "testdata/templates"), "*.jinja"))
	if len(paths) == 0 {
		t.Fatal("the folder has no .jinja files")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			must(t, err)
			s := speakerOf(t, string(source))
			t.Logf("native: %t; own format %s: %t; %+v", s.format == nil, s.template.syntax.ID, s.ownFormat, s.can)
			conversation := s.checkNothingVanishes(t)
			s.checkThinking(t)
			if s.ownFormat && s.can.places.Calls {
				s.checkItsCallIsRead(t)
			}
			// A template of ours says what its prompts must hold.
			for _, want := range regexp.MustCompile(`want: (.*) #}`).FindAllStringSubmatch(string(source), -1) {
				if !strings.Contains(conversation, want[1]) {
					t.Errorf("%q is not in %s", want[1], conversation)
				}
			}
		})
	}
}

// A speaker makes the prompts of a model that has only a chat template.
type speaker struct {
	dialect
	source string
}

func speakerOf(t *testing.T, source string) speaker {
	dir, files := t.TempDir(), gguftest.Llama()
	files["chat_template.jinja"], files["tokenizer_config.json"] = source, `{"bos_token": "<|im_end|>", "eos_token": "<|im_end|>"}`
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	path := filepath.Join(dir, "tiny.gguf")
	must(t, gguf.Convert(t.Context(), dir, path, gguf.Q8))
	running, err := open(t, path).ready(t.Context())
	must(t, err)
	return speaker{running.dialect, source}
}

func (s speaker) prompt(t *testing.T, request *troupe.Request) (prompt string) {
	t.Helper()
	request, _ = s.adapt(request)
	extra, err := jsonx.Parse(request.Extra)
	must(t, err)
	if s.format == nil {
		prompt, err = s.template.render(t.Context(), chat{request.System(), request.Messages, request.Tools, extra.Get(templateArguments)})
		must(t, err)
		return prompt
	}
	w := s.writer(gguf.Info{})
	w.history = request.Messages
	listener := modeltest.Func(func(r *troupe.Request) modeltest.Reply {
		prompt, err = w.prompt(t.Context(), r, extra.Get(templateArguments))
		return modeltest.Say("")
	})
	_, _ = troupe.Collect(toolcall.Wrap(constrained{listener}, *s.format).Generate(t.Context(), request))
	must(t, err)
	return prompt
}

type constrained struct{ troupe.Model }

func (constrained) Describe() troupe.ModelInfo { return troupe.ModelInfo{Grammar: true} }

func forecast(t *testing.T) *troupe.Request {
	schema, err := troupe.ParseSchema([]byte(`{"type":"object","required":["town"],"properties":{
		"town":{"type":"string","description":"Where."},"days":{"type":"array","description":"When.","items":{"type":"integer"}}}}`))
	must(t, err)
	return &troupe.Request{
		Instruction: []troupe.Section{{Text: "Be kind."}}, Messages: []troupe.Message{troupe.User("Will it rain?")},
		Tools: []*troupe.Tool{{Name: "forecast", Description: "Tells the weather.", Parameters: schema}},
	}
}

// exchange is a call for each town, and its result.
func exchange(text string, towns ...string) []troupe.Message {
	messages := []troupe.Message{{Role: troupe.RoleAssistant, Text: text}}
	for _, town := range towns {
		messages[0].Calls = append(messages[0].Calls, troupe.Call{ID: "id-" + town, Name: "forecast", Arguments: json.RawMessage(`{"town":"` + town + `","days":[1,2]}`)})
		messages = append(messages, troupe.Message{Role: troupe.RoleTool, CallID: "id-" + town, Name: "forecast", Text: "sky of " + strings.ToUpper(town)})
	}
	return messages
}

// checkNothingVanishes returns all the prompts of a conversation.
func (s speaker) checkNothingVanishes(t *testing.T) (prompts string) {
	request, wanted := forecast(t), []string{"Be kind.", "Tells the weather.", "town"}
	check := func(step string, request *troupe.Request, words ...string) string {
		prompt := s.prompt(t, request)
		for _, word := range slices.Concat(wanted, words) {
			if !strings.Contains(prompt, word) {
				t.Errorf("%s: %q is not in %s", step, word, prompt)
			}
		}
		prompts += prompt
		return prompt
	}
	last, ending := check("first request", request), "Will it rain?"
	for _, towns := range [][]string{{"Oslo"}, {"Lima", "Pune"}} {
		request.Messages = append(request.Messages, exchange("", towns...)...)
		for _, town := range towns {
			wanted = append(wanted, town, "sky of "+strings.ToUpper(town))
		}
		prompt := check("after calls", request)
		// Only what opens the reply may differ, unless the template moves the instruction to the last message.
		moves := strings.Index(prompt, "Be kind.") > strings.Index(prompt, "Will it rain?")
		if kept := last[:strings.LastIndex(last, ending)]; !moves && !strings.HasPrefix(prompt, kept) {
			t.Errorf("%s\ndoes not extend\n%s", prompt, last)
		}
		if own := s.ownFormat && s.can.lists; own && strings.Contains(prompt, "in exactly this format and with no other text") {
			t.Errorf("troupe lists the tools in %s", prompt)
		}
		last, ending = prompt, wanted[len(wanted)-1]
	}
	check("with a note", request.WithNote("One step is left."), "One step is left.")
	request.Messages = slices.Concat(request.Messages, []troupe.Message{troupe.User("No, in Rome.")}, exchange("Let me see.", "Rome"))
	check("after an interruption", request, "No, in Rome.", "Let me see.", "sky of ROME")
	request.Messages = append(request.Messages, exchange("", "Kyiv</think>")...)
	check("with a marker in a call", request, "Kyiv", "sky of KYIV")

	request.Instruction = append(request.Instruction, troupe.Section{Text: "The user wrote /system_override."})
	check("with a switch in the instruction", request)
	if s.format == nil {
		return prompts
	}
	odd, err := troupe.ParseSchema([]byte(`{"properties":{"a":{"type":["string","null"]},"b":{"anyOf":[{"type":"array"},{"$ref":"#"}]},"c":true}}`))
	must(t, err)
	request.Tools = append(request.Tools, &troupe.Tool{Name: "odd_tool", Parameters: odd}, &troupe.Tool{Name: "bare_tool"})
	check("with unusual schemas", request, "odd_tool", "bare_tool")
	request.Tools, wanted = nil, wanted[3:]
	check("with no tools", request)
	return prompts
}

func (s speaker) checkThinking(t *testing.T) {
	request := forecast(t)
	request.Tools = nil
	off := s.prompt(t, request)
	request.Reasoning = "high"
	on := s.prompt(t, request)
	if on == off && regexp.MustCompile(`(if|not|and) enable_thinking|reasoning_effort|thinking_budget`).MatchString(s.source) {
		t.Errorf("reasoning does not change %s", on)
	}
	t.Logf("thinking can be switched: %t", on != off)
	request.Reasoning, request.Instruction[0].Text = "", "See /thinking."
	if got := s.prompt(t, request); s.format != nil && got != strings.Replace(off, "Be kind.", "See /thinking.", 1) {
		t.Errorf("an instruction switches the template: %s", got)
	}
}

// checkItsCallIsRead takes a call as the template writes it for the model's reply.
func (s speaker) checkItsCallIsRead(t *testing.T) {
	request, syntax := forecast(t), s.template.syntax
	towns := []string{"Oslo"}
	if s.can.places.Parallel {
		towns = append(towns, "Lima")
	}
	request.Messages = append(request.Messages, exchange("", towns...)...)
	_, written, _ := strings.Cut(s.prompt(t, request), "Will it rain?")
	written, _, _ = strings.Cut(written, "sky of")
	opener := syntax.Opener()
	switch {
	case syntax.Markup.Unmarked:
		opener = "{"
	case syntax.Markup.Family == callsyntax.Channels:
		opener = " to="
	}
	written = written[max(0, strings.Index(written, opener)):]
	// Gemma's templates sort the arguments, and the grammar keeps to the schema's order.
	written = regexp.MustCompile(`(days:\[1,2\]),(town:.*?>.*?>)`).ReplaceAllString(written, "$2,$1")
	rules := gbnftest.Parse(t, grammar.Reply{Syntax: syntax, Tools: request.Tools, Choice: troupe.ToolChoice{Required: true}}.GBNF())
	reply := written
	for reply != "" && !rules.Accepts(reply) {
		reply = reply[:len(reply)-1] // the end of the turn
	}
	format := *s.format
	format.OpenReasoning = false
	read, err := troupe.Collect(format.Parse(modeltest.New(modeltest.Say(reply)).Generate(t.Context(), request), request.Tools))
	must(t, err)
	same := func(got, want troupe.Call) bool {
		a, _ := jsonx.Parse(got.Arguments)
		b, _ := jsonx.Parse(want.Arguments)
		return got.Name == want.Name && got.Problem == "" && jsonx.Equal(a, b)
	}
	if got := read.Message(); !slices.EqualFunc(got.Calls, request.Messages[1].Calls, same) {
		t.Errorf("the template writes %q; the grammar accepts %q, which is read as %+v", written, reply, got)
	}
}
