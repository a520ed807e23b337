package toolcall

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
)

// inText returns the request for a model that knows nothing of tools. The choice
// goes into the closing note, so that the prompt before it stays cached.
func (m *textModel) inText(request *troupe.Request) *troupe.Request {
	plain := *request
	plain.Tools, plain.ToolChoice, plain.Messages = nil, troupe.ToolChoice{}, m.history(request)
	if len(request.Tools) == 0 {
		return &plain
	}
	plain.Instruction = append(slices.Clip(request.Instruction), troupe.Section{Source: callsyntax.Section, Text: m.instruction(request.Tools)})
	switch choice := request.ToolChoice; {
	case choice.None:
		return plain.WithNote("Do not call a tool now.")
	case choice.Required && choice.Name != "":
		return plain.WithNote("You must call the tool " + choice.Name + " now, with no other text.")
	case choice.Required:
		return plain.WithNote("You must call a tool now, with no other text.")
	}
	return &plain
}

// history writes calls and results as text.
func (m *textModel) history(request *troupe.Request) []troupe.Message {
	messages := slices.Clone(request.Messages)
	for i := range messages {
		if original, ok := originalOf(messages[i].Native); ok {
			messages[i].Text, messages[i].Native = original.Text, original.Native
		}
	}
	history := callsyntax.History{Syntax: m.syntax, Tools: request.Tools}
	if m.format.Write != nil {
		history.Write = m.writeOwn
	}
	return history.Of(messages)
}

// writeOwn spells calls with the format's Write.
func (m *textModel) writeOwn(calls []troupe.Call) string {
	written := make([]string, len(calls))
	for i, call := range calls {
		written[i] = m.format.Open + m.format.Write(call) + m.format.Close
	}
	return strings.Join(written, "\n")
}

func (m *textModel) instruction(tools []*troupe.Tool) string {
	if m.format.Instruction != nil {
		return m.format.Instruction(tools)
	}
	call := []troupe.Call{{Name: "tool_name", Arguments: json.RawMessage(`{"argument":"value"}`)}}
	example := m.syntax.Write(call, nil, 0)
	if m.format.Write != nil {
		example = m.writeOwn(call)
	}
	return "You have access to the following tools:\n<tools>" + callsyntax.Spaced(callsyntax.ToolList(tools)) + "</tools>\n\n" +
		"When a tool can help, call it, in exactly this format and with no other text:\n" + example + "\n" + valueHint(&m.syntax.Layout) +
		"Otherwise, or once you have the tool's result, answer in plain words."
}

// valueHint says what the example, which has only a string, does not show.
func valueHint(layout *callsyntax.Layout) string {
	switch {
	case layout.AfterJSONKey != "":
		return "Write text as it is. Write any other value as JSON, with string=\"false\".\n"
	case layout.Arguments == callsyntax.Tags:
		return "Write text as it is, and any other value as JSON.\n"
	case layout.Arguments == callsyntax.Python:
		return "Name each argument, and give it a literal value.\n"
	}
	return ""
}
