package local

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/gguf"
)

// toolsTemplate is ChatML with tools, in the syntax that SmolLM2 was trained on.
// llama-server derives its parser and its grammar for calls from the template.
//
//go:embed tools.jinja
var toolsTemplate string

// plainTemperature replaces llama-server's 0.8 under toolsTemplate: models that
// need it are small, and at 0.8 they miscopy numbers.
const plainTemperature = 0.2

// A dialect is how one model must be spoken to.
type dialect struct {
	template string // replaces the model's chat template, if set
	// literal breaks up control tokens, which the server honours wherever they stand.
	literal *strings.Replacer
}

func dialectOf(model gguf.Info) dialect {
	var pairs []string
	for _, token := range model.ControlTokens {
		if _, first := utf8.DecodeRuneInString(token); first < len(token) {
			pairs = append(pairs, token, token[:first]+"\u200b"+token[first:])
		}
	}
	d := dialect{literal: strings.NewReplacer(pairs...)}
	if own := model.ChatTemplate; !knowsTools(own) && isChatML(own) {
		d.template = toolsTemplate
	}
	return d
}

func knowsTools(template string) bool {
	return strings.Contains(template, "tools") || strings.Contains(template, "tool_calls")
}

// isChatML is true of no template too, for llama.cpp then uses ChatML. Phi-4 only resembles it.
func isChatML(template string) bool {
	return template == "" || strings.Contains(template, "<|im_start|>") && !strings.Contains(template, "<|im_sep|>")
}

// adapt returns the request as llama-server needs it.
func (d dialect) adapt(request *troupe.Request) *troupe.Request {
	adapted := *request
	if d.template != "" && adapted.Temperature == nil {
		adapted.Temperature = new(plainTemperature)
	}
	// llama-server can force a call, but not to a named tool.
	for _, tool := range request.Tools {
		if request.ToolChoice.Required && tool.Name == request.ToolChoice.Name {
			adapted.Tools, adapted.ToolChoice.Name = []*troupe.Tool{tool}, ""
		}
	}
	if request.Reasoning != "" {
		adapted.Reasoning, adapted.Extra = "", withReasoning(request.Extra, request.Reasoning)
	}
	adapted.Messages = slices.Clone(request.Messages)
	for i, message := range adapted.Messages {
		if message.Role != troupe.RoleAssistant {
			adapted.Messages[i] = d.asText(message)
		}
	}
	// The server's grammar lets prose come before a forced call, and a small model then never gets to it.
	if d.template != "" && request.ToolChoice.Required && len(request.Tools) > 0 {
		adapted.Messages = append(adapted.Messages, troupe.Message{Role: troupe.RoleAssistant, Text: "<tool_call>"})
	}
	return &adapted
}

// withReasoning passes an effort where chat templates look for it. The user's own arguments win.
func withReasoning(extra json.RawMessage, effort string) json.RawMessage {
	const key = "chat_template_kwargs"
	var members map[string]json.RawMessage
	if len(extra) > 0 && json.Unmarshal(extra, &members) != nil || members[key] != nil {
		return extra
	}
	level, _ := json.Marshal(effort)
	merged := fmt.Appendf(nil, `{%q:{"enable_thinking":%t,"reasoning_effort":%s}`, key, effort != "none", level)
	if len(members) == 0 {
		return append(merged, '}')
	}
	return append(append(merged, ','), bytes.TrimSpace(extra)[1:]...)
}

// asText keeps what a user or a tool wrote from ending its turn in the prompt, or forging another.
func (d dialect) asText(message troupe.Message) troupe.Message {
	message.Text, message.Parts = d.literal.Replace(message.Text), slices.Clone(message.Parts)
	for i := range message.Parts {
		part := &message.Parts[i]
		if part.Text = d.literal.Replace(part.Text); len(part.Data) > 0 && utf8.Valid(part.Data) {
			part.Data = []byte(d.literal.Replace(string(part.Data)))
		}
	}
	return message
}
