package toolcall

import (
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
)

// unreadableName is what a history calls a call that had no name.
const unreadableName = "invalid_call"

// history writes calls into the assistant's text, and each run of results into one user's message.
func (m *textModel) history(request *troupe.Request) []troupe.Message {
	messages := make([]troupe.Message, 0, len(request.Messages))
	guard, result := guardOf(m.syntax), &m.syntax.Result
	calls := 0
	for i, message := range request.Messages {
		switch message.Role {
		case troupe.RoleAssistant:
			messages = append(messages, m.ownMessage(message, request.Tools, calls))
			calls += len(message.Calls)
		case troupe.RoleTool:
			if i == 0 || request.Messages[i-1].Role != troupe.RoleTool {
				messages = append(messages, troupe.Message{Role: troupe.RoleUser})
			}
			last := &messages[len(messages)-1]
			addResult(last, guard.message(message), result)
			if i+1 == len(request.Messages) || request.Messages[i+1].Role != troupe.RoleTool {
				last.Text = joinLines(last.Text, result.Reminder)
			}
		default:
			messages = append(messages, guard.message(message))
		}
	}
	return messages
}

func (m *textModel) ownMessage(message troupe.Message, tools []*troupe.Tool, earlierCalls int) troupe.Message {
	if original, ok := originalOf(message.Native); ok {
		message.Text, message.Native = original.Text, original.Native
	}
	if len(message.Calls) == 0 {
		return message
	}
	// A made-up name in the history would be copied.
	calls := slices.DeleteFunc(slices.Clone(message.Calls), func(call troupe.Call) bool {
		return call.Problem != "" && call.Name == unreadableName
	})
	written := "(A tool call that could not be read.)"
	if len(calls) > 0 {
		written = m.write(calls, tools, earlierCalls)
	}
	// Calls with no marker are the whole reply, so after text they need one.
	message.Text = strings.TrimSpace(message.Text)
	if m.syntax.Markup.Unmarked && message.Text != "" && len(calls) > 0 {
		written = m.syntax.Opener() + written + m.syntax.Closer()
	}
	// A provider's record of the reply may hold the calls in its own form.
	message.Text, message.Calls, message.Native = joinLines(message.Text, written), nil, nil
	return message
}

func (m *textModel) write(calls []troupe.Call, tools []*troupe.Tool, first int) string {
	if m.format.Write == nil {
		return m.syntax.Write(calls, tools, first)
	}
	var text string
	for _, call := range calls {
		text = joinLines(text, m.format.Open+m.format.Write(call)+m.format.Close)
	}
	return text
}

func addResult(to *troupe.Message, result troupe.Message, wrapper *callsyntax.Result) {
	text := result.Text
	if result.Error && !strings.HasPrefix(text, "Error") {
		text = "Error: " + text
	}
	for _, part := range result.Parts {
		if part.MediaType == "" {
			text = joinLines(text, part.Text)
		} else {
			to.Parts = append(to.Parts, part)
		}
	}
	to.Text = joinLines(to.Text, strings.Replace(wrapper.Open, callsyntax.ToolName, result.Name, 1)+text+wrapper.Close)
}

func joinLines(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n" + second
}
