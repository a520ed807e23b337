package callsyntax

import (
	"slices"
	"strings"

	"github.com/troupe/troupe"
)

// unreadableName is what a history calls a call that had no name.
const unreadableName = "invalid_call"

// Places says what a chat template can write of a history.
type Places struct {
	Calls, Results bool
	// Parallel is several calls in one message, and TextBesideCalls is text in that message.
	Parallel, TextBesideCalls bool
	// UserAfterResult is a user's message straight after a result.
	UserAfterResult bool
}

// A History lays out the messages of a request for a model.
type History struct {
	Syntax *Syntax
	Tools  []*troupe.Tool
	// Places are left to the chat template. Other calls go into the assistant's text,
	// and each other run of results into one user's message.
	Places Places
	// Write, if set, replaces the syntax's own spelling of calls.
	Write func(calls []troupe.Call) string
}

// Of returns the messages in that layout, with markers broken up in what users and tools wrote.
func (h History) Of(messages []troupe.Message) []troupe.Message {
	laid := make([]troupe.Message, 0, len(messages))
	guard, earlierCalls := guardOf(h.Syntax), 0
	for len(messages) > 0 {
		message := messages[0]
		if message.Role == troupe.RoleTool {
			message = troupe.Message{Role: troupe.RoleAssistant} // the results' calls are gone
		} else {
			messages = messages[1:]
		}
		if message.Role != troupe.RoleAssistant {
			laid = h.addUser(laid, guard.message(message))
			continue
		}
		var results []troupe.Message
		for ; len(messages) > 0 && messages[0].Role == troupe.RoleTool; messages = messages[1:] {
			result := guard.message(messages[0])
			if result.Error && !strings.HasPrefix(result.Text, "Error") {
				result.Text = "Error: " + result.Text
			}
			results = append(results, result)
		}
		laid = append(laid, h.exchange(message, results, earlierCalls)...)
		earlierCalls += len(message.Calls)
	}
	return laid
}

func (h History) addUser(laid []troupe.Message, message troupe.Message) []troupe.Message {
	switch last := len(laid) - 1; {
	case last < 0 || laid[last].Role != troupe.RoleTool || h.Places.UserAfterResult:
	case message.Ephemeral:
		laid[last].Text += "\n\n" + message.Text
		return laid
	default:
		laid = append(laid, troupe.Message{Role: troupe.RoleAssistant, Text: "(No reply.)"})
	}
	return append(laid, message)
}

// exchange lays out an assistant's message and the results of its calls.
func (h History) exchange(message troupe.Message, results []troupe.Message, earlierCalls int) (laid []troupe.Message) {
	places := h.Places
	if len(message.Calls) == 0 || slices.ContainsFunc(message.Calls, isUnreadable) {
		places = Places{}
	}
	answers := func(results []troupe.Message) []troupe.Message {
		if places.Results || len(results) == 0 {
			return results
		}
		return []troupe.Message{h.resultsInText(results)}
	}
	switch {
	case len(message.Calls) == 0 && message.Text == "" && len(results) > 0:
		return answers(results)
	case !places.Calls:
		return append(append(laid, h.callsInText(message, earlierCalls)), answers(results)...)
	case !places.TextBesideCalls && message.Text != "":
		laid, message.Text = append(laid, troupe.Message{Role: troupe.RoleAssistant, Text: message.Text}), ""
	}
	// Each call gets a message of its own, as if the model had waited for each result.
	for !places.Parallel && len(message.Calls) > 1 {
		first := message
		first.Calls, message = message.Calls[:1], troupe.Message{Role: troupe.RoleAssistant, Calls: message.Calls[1:]}
		laid = append(laid, first)
		if i := slices.IndexFunc(results, func(r troupe.Message) bool { return r.CallID == first.Calls[0].ID }); i >= 0 {
			laid = append(laid, answers(results[i:i+1])...)
			results = slices.Delete(results, i, i+1)
		}
	}
	return append(append(laid, message), answers(results)...)
}

func isUnreadable(call troupe.Call) bool { return call.Problem != "" && call.Name == unreadableName }

func (h History) callsInText(message troupe.Message, earlierCalls int) troupe.Message {
	if len(message.Calls) == 0 {
		return message
	}
	// A made-up name in the history would be copied.
	calls := slices.DeleteFunc(slices.Clone(message.Calls), isUnreadable)
	var written string
	switch {
	case len(calls) == 0:
		written = "(A tool call that could not be read.)"
	case h.Write != nil:
		written = h.Write(calls)
	default:
		written = h.Syntax.Write(calls, h.Tools, earlierCalls)
	}
	// Calls with no marker are the whole reply, so after text they need one.
	message.Text = strings.TrimSpace(message.Text)
	if h.Syntax.Markup.Unmarked && message.Text != "" && len(calls) > 0 {
		written = h.Syntax.Opener() + written + h.Syntax.Closer()
	}
	// A provider's record of the reply may hold the calls in its own form.
	message.Text, message.Calls, message.Native = joinLines(message.Text, written), nil, nil
	return message
}

func (h History) resultsInText(results []troupe.Message) troupe.Message {
	all, wrapper := troupe.Message{Role: troupe.RoleUser}, &h.Syntax.Result
	var wrapped []string
	for _, result := range results {
		for _, part := range result.Parts {
			if part.MediaType == "" {
				result.Text = joinLines(result.Text, part.Text)
			} else {
				all.Parts = append(all.Parts, part)
			}
		}
		wrapped = append(wrapped, strings.Replace(wrapper.Open, ToolName, result.Name, 1)+result.Text+wrapper.Close)
	}
	all.Text = joinLines(strings.Join(wrapped, "\n"), wrapper.Reminder)
	return all
}

func joinLines(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n" + second
}
