package local

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe"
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
		knowsTools: strings.Contains(model.ChatTemplate, "tools") || strings.Contains(model.ChatTemplate, "tool_calls"),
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
	// Models with such a template are mostly small, and miscopy numbers when they sample.
	if !d.knowsTools && len(request.Tools) > 0 && adapted.Temperature == nil {
		adapted.Temperature = new(0.0)
	}
	if request.Reasoning != "" {
		adapted.Extra = withReasoning(request.Extra, request.Reasoning)
	}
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

// withReasoning passes an effort where chat templates look for it. The user's own arguments win.
func withReasoning(extra json.RawMessage, effort string) json.RawMessage {
	var members map[string]json.RawMessage
	if len(extra) > 0 && json.Unmarshal(extra, &members) != nil || members[templateArguments] != nil {
		return extra
	}
	level, _ := json.Marshal(effort)
	merged := fmt.Appendf(nil, `{%q:{"enable_thinking":%t,"reasoning_effort":%s}`, templateArguments, effort != "none", level)
	if len(members) == 0 {
		return append(merged, '}')
	}
	return append(append(merged, ','), bytes.TrimSpace(extra)[1:]...)
}
