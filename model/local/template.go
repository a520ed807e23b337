package local

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/local/internal/llama"
)

// abilities are what a chat template writes itself. They come apart: SmolLM3's lists
// the tools but drops calls, and DeepSeek's writes calls but lists no tools.
type abilities struct {
	lists  bool
	places callsyntax.Places
}

// A template is a model's chat template, in the server that renders it.
type template struct {
	client *llama.Client
	syntax *callsyntax.Syntax
	// xmlTools says that it takes tools under that name, as SmolLM3's does.
	xmlTools bool
}

// render returns the prompt for a chat whose history is already laid out.
func (t template) render(ctx context.Context, c chat) (string, error) {
	body := jsonx.NewObject(jsonx.Member{Name: "messages", Value: c.messages(t.syntax.Layout.Numbered)})
	if len(c.tools) > 0 {
		body.Set("tools", callsyntax.ToolList(c.tools))
	}
	if arguments := t.arguments(c.arguments, c.tools); arguments.Kind == jsonx.Object {
		body.Set(templateArguments, arguments)
	}
	return t.client.Prompt(ctx, body)
}

// arguments adds the tools to the template's arguments, if it looks for them there.
func (t template) arguments(given jsonx.Value, tools []*troupe.Tool) jsonx.Value {
	if t.xmlTools && len(tools) > 0 {
		given = jsonx.NewObject(slices.Clone(given.Members)...)
		given.Set("xml_tools", callsyntax.ToolList(tools))
	}
	return given
}

// probe finds the template's abilities by rendering made-up conversations. What a
// template cannot write, it refuses or, more often, leaves out in silence.
func (t template) probe(ctx context.Context) (can abilities) {
	schema, _ := troupe.ParseSchema([]byte(`{"type":"object","properties":{"key":{"type":"string","description":"A key."},
		"pages":{"type":"array","description":"Where to look.","items":{"type":"integer"}}},"required":["key"]}`))
	tools := []*troupe.Tool{{Name: "probe_tool", Description: "Looks up a key.", Parameters: schema}}
	render := func(history []troupe.Message) string {
		prompt, _ := t.render(ctx, chat{system: "probeRule", history: history, tools: tools})
		return prompt
	}
	question, answer := troupe.User("Look it up."), troupe.Message{Role: troupe.RoleAssistant, Text: "Done."}
	can.lists = strings.Contains(render([]troupe.Message{question}), "probe_tool")

	// writes renders two turns with the same calls, since a template may keep only the last.
	// Mistral Nemo's drops the instruction if a result comes last.
	writes := func(places callsyntax.Places, text string, calls int, ending ...troupe.Message) bool {
		exchange, wanted := []troupe.Message{{Role: troupe.RoleAssistant, Text: text}}, []string{}
		for _, id := range []string{"A", "B"}[:calls] {
			exchange[0].Calls = append(exchange[0].Calls, troupe.Call{ID: id, Name: "probe_tool", Arguments: json.RawMessage(`{"key":"probeKey` + id + `"}`)})
			exchange = append(exchange, troupe.Message{Role: troupe.RoleTool, CallID: id, Name: "probe_tool", Text: "probeResult" + id})
			wanted = append(wanted, "probeKey"+id, "probeResult"+id)
		}
		history := slices.Concat([]troupe.Message{question}, exchange, []troupe.Message{answer, question}, exchange, ending)
		history = callsyntax.History{Syntax: t.syntax, Tools: tools, Places: places}.Of(history)
		prompt := render(history)
		if !strings.Contains(prompt, "probeRule") || !strings.Contains(prompt, text) || slices.ContainsFunc(wanted, func(word string) bool { return strings.Count(prompt, word) < 2 }) {
			return false
		}
		if !places.Results || can.places.Results {
			return true
		}
		// A result that passes for the user's own words is better off between troupe's tags.
		for i := range history {
			if history[i].Role == troupe.RoleTool {
				history[i].Role = troupe.RoleUser
			}
		}
		return render(history) != prompt
	}
	for _, places := range []callsyntax.Places{{Calls: true, Results: true}, {Results: true}, {Calls: true}} {
		if writes(places, "", 1) {
			can.places = places
			break
		}
	}
	p := &can.places
	all := callsyntax.Places{Calls: p.Calls, Results: p.Results, Parallel: true, TextBesideCalls: true, UserAfterResult: true}
	p.Parallel = p.Calls && writes(all, "", 2)
	p.TextBesideCalls = p.Calls && writes(all, "probeText", 1)
	p.UserAfterResult = p.Results && writes(all, "", 1, question)
	return can
}

// shownIn reports whether a prompt has the chat's tools, and its calls and results in order.
// It looks for ASCII words, which neither trimming nor escaping changes.
func (c chat) shownIn(prompt string) bool {
	if slices.ContainsFunc(c.tools, func(tool *troupe.Tool) bool { return !strings.Contains(prompt, tool.Name) }) {
		return false
	}
	follows := func(text string) (found bool) {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') }) {
			if _, prompt, found = strings.Cut(prompt, word); !found {
				return false
			}
		}
		return true
	}
	for _, message := range c.history {
		if message.Role == troupe.RoleTool && !follows(message.Text) ||
			slices.ContainsFunc(message.Calls, func(call troupe.Call) bool { return !follows(call.Name) }) {
			return false
		}
	}
	return true
}
