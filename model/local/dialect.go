package local

import (
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/local/internal/gguf"
	"github.com/troupe/troupe/toolcall"
)

const templateArguments = "chat_template_kwargs"

// A dialect is how one model must be spoken to.
type dialect struct {
	// format is nil where llama-server handles tools itself.
	format *toolcall.Format
	// knowsTools says that the chat template has a place for tools.
	knowsTools bool
	// ownFormat says that format is the one that the chat template writes.
	ownFormat bool
	// alwaysThinks says that the least effort that the model knows is "low", as for gpt-oss.
	alwaysThinks bool
	// literal breaks up control tokens, which the server honours wherever they stand.
	literal *strings.Replacer
}

func dialectOf(model gguf.Info, s settings) dialect {
	var pairs []string
	for _, token := range model.ControlTokens {
		if _, first := utf8.DecodeRuneInString(token); first < len(token) {
			pairs = append(pairs, token, token[:first]+"\u200b"+token[first:])
		}
	}
	d := dialect{
		format: s.format, literal: strings.NewReplacer(pairs...),
		knowsTools:   strings.Contains(model.ChatTemplate, "tools") || strings.Contains(model.ChatTemplate, "tool_calls"),
		alwaysThinks: strings.Contains(model.ChatTemplate, "<|channel|>"),
	}
	// A model does better in a format of its own, which llama-server may know, than in a taught one.
	if format, found := toolcall.Detect(model.ChatTemplate); d.format == nil && !s.native && (found || !d.knowsTools) {
		d.format, d.ownFormat = &format, found
	}
	return d
}

// adapt returns the request as llama-server needs it, and a notice of what the model will miss.
// It comes before a format writes its own control tokens, which therefore stay whole.
func (d dialect) adapt(request *troupe.Request) (_ *troupe.Request, notice string) {
	adapted := *request
	// Small models miscopy names and numbers when they sample.
	if adapted.Temperature == nil && (len(request.Tools) > 0 || request.Output != nil) {
		adapted.Temperature = new(0.0)
	}
	d.setReasoning(&adapted.Settings)
	adapted.Messages = make([]troupe.Message, len(request.Messages))
	for i, message := range request.Messages {
		adapted.Messages[i] = d.asText(message)
	}
	if d.format != nil {
		return &adapted, notice
	}

	adapted.Reasoning = ""
	// llama-server can force a call, but not to a named tool.
	for _, tool := range request.Tools {
		if request.ToolChoice.Required && tool.Name == request.ToolChoice.Name {
			adapted.Tools, adapted.ToolChoice.Name = []*troupe.Tool{tool}, ""
		}
	}
	if len(request.Tools) > 0 && !d.knowsTools {
		notice = "the model's chat template has no place for tools, so it cannot call them natively; leave the tool format unset"
	}
	return &adapted, notice
}

// setReasoning passes the effort where chat templates look for it. Unless it is asked for,
// thinking is off: on a CPU it costs far more than it gains. The user's own arguments win.
func (d dialect) setReasoning(s *troupe.Settings) {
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
	extra.Set(templateArguments, arguments)
	s.Extra = extra.Append(nil)
}
