package local

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/local/internal/gguf"
	"github.com/troupe/troupe/model/local/internal/llama"
	"github.com/troupe/troupe/toolcall"
)

const templateArguments = "chat_template_kwargs"

// switches are words that SmolLM3's template obeys anywhere in an instruction.
var switches = []string{"/think", "/no_think", "/system_override"}

// A dialect is how one model must be spoken to.
type dialect struct {
	// format is nil where llama-server handles tools itself.
	format *toolcall.Format
	// ownFormat says that format is the one that the chat template writes.
	ownFormat bool
	template  template
	can       abilities
	// alwaysThinks says that the least effort that the model knows is "low", as for gpt-oss.
	alwaysThinks bool
	// literal breaks up control tokens, which the server honours wherever they stand.
	// instruction also breaks up the template's switches.
	literal, instruction *strings.Replacer
}

// dialectOf asks the client what the model's chat template can do.
func dialectOf(ctx context.Context, client *llama.Client, model gguf.Info, s settings) dialect {
	mentions := func(word string) bool { return strings.Contains(model.ChatTemplate, word) }
	lacks := func(text string) bool { return !mentions(`"`+text+`"`) && !mentions("'"+text+"'") }
	used := slices.DeleteFunc(slices.Clone(switches), lacks)
	format, found := toolcall.Detect(model.ChatTemplate)
	d := dialect{
		format: s.format, alwaysThinks: mentions("reasoning_effort") && lacks("none"),
		literal: breaker(model.ControlTokens), instruction: breaker(slices.Concat(model.ControlTokens, used)),
	}
	syntax, _ := callsyntax.Detect(model.ChatTemplate)
	d.template = template{client: client, syntax: syntax, xmlTools: mentions("xml_tools")}
	// Any other template would pass a probe only by printing the name of whatever role it is given.
	if mentions("tools") || mentions("tool_calls") {
		d.can = d.template.probe(ctx)
	}
	// A model does better in a format of its own, which llama-server may know, than in a taught one.
	if d.format == nil && !s.native && (found || !d.can.lists) {
		d.format, d.ownFormat = &format, found
	}
	return d
}

// broken puts a zero-width space into a marker, so that it is only text.
func broken(marker string) string {
	_, first := utf8.DecodeRuneInString(marker)
	return marker[:first] + "\u200b" + marker[first:]
}

func breaker(markers []string) *strings.Replacer {
	var pairs []string
	for _, marker := range markers {
		if utf8.RuneCountInString(marker) > 1 {
			pairs = append(pairs, marker, broken(marker))
		}
	}
	return strings.NewReplacer(pairs...)
}

// adapt returns the request as llama-server needs it, and a notice of what the model will miss.
// It comes before a format writes its own control tokens, which therefore stay whole.
func (d dialect) adapt(request *troupe.Request) (_ *troupe.Request, notice string) {
	adapted := *request
	// Small models miscopy names and numbers when they sample.
	if adapted.Temperature == nil && (len(request.Tools) > 0 || request.Output != nil) {
		adapted.Temperature = new(0.0)
	}
	adapted.Instruction = slices.Clone(request.Instruction)
	for i, section := range request.Instruction {
		adapted.Instruction[i].Text = d.instruction.Replace(section.Text)
	}
	adapted.Messages = make([]troupe.Message, len(request.Messages))
	for i, message := range request.Messages {
		adapted.Messages[i] = d.asText(message)
	}
	if d.format != nil {
		d.setArguments(&adapted.Settings, nil)
		return &adapted, notice
	}

	// llama-server can force a call, but not to a named tool.
	for _, tool := range request.Tools {
		if request.ToolChoice.Required && tool.Name == request.ToolChoice.Name {
			adapted.Tools, adapted.ToolChoice.Name = []*troupe.Tool{tool}, ""
		}
	}
	d.setArguments(&adapted.Settings, adapted.Tools)
	adapted.Reasoning = ""
	history := callsyntax.History{Syntax: d.template.syntax, Tools: request.Tools}
	// Chat Completions has no way to send a call without its result, or a result without its call.
	if d.can.places.Calls && d.can.places.Results {
		history.Places = d.can.places
	}
	adapted.Messages = history.Of(adapted.Messages)
	if len(request.Tools) > 0 && !d.can.lists {
		notice = "the model's chat template has no place for tools, so it cannot call them natively; leave the tool format unset"
	}
	return &adapted, notice
}

// setArguments passes the effort, and native tools, where chat templates look for it. Unless it is asked for,
// thinking is off: on a CPU it costs far more than it gains. The user's own arguments win.
func (d dialect) setArguments(s *troupe.Settings, tools []*troupe.Tool) {
	var extra jsonx.Value
	if len(s.Extra) > 0 {
		var err error
		if extra, err = jsonx.Parse(s.Extra); err != nil || extra.Kind != jsonx.Object && extra.Kind != jsonx.Null {
			return // for the client to refuse
		}
	}
	own := extra.Get(templateArguments)
	if s.Reasoning == "" && own.Get("enable_thinking").Text != "true" && own.Get("thinking").Text != "true" {
		s.Reasoning = "none"
	}
	thinks, effort := jsonx.NewBool(s.Reasoning != "none"), s.Reasoning
	if d.alwaysThinks && (effort == "none" || effort == "minimal") {
		effort = "low"
	}
	var arguments jsonx.Value
	arguments.Set("enable_thinking", thinks)
	arguments.Set("thinking", thinks)
	if effort != "" {
		arguments.Set("reasoning_effort", jsonx.NewString(effort))
	}
	if s.Reasoning == "none" {
		arguments.Set("thinking_budget", jsonx.Value{Kind: jsonx.Number, Text: "0"})
	}
	for _, member := range own.Members {
		arguments.Set(member.Name, member.Value)
	}
	extra = jsonx.NewObject(extra.Members...)
	extra.Set(templateArguments, d.template.arguments(arguments, tools))
	s.Extra = extra.Append(nil)
}
