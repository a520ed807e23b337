package local

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/internal/transcript"
)

// endOfThought makes many templates drop all that an assistant wrote before it.
const endOfThought = "</think>"

// asText moves a message's parts into its text, and keeps what it says from ending
// its turn in the prompt, or forging another.
func (d dialect) asText(message troupe.Message) troupe.Message {
	var text string
	for part := range transcript.Content(&message, nil) {
		text = transcript.JoinText(text, part.Text)
	}
	message.Text, message.Parts, message.Calls = d.literal.Replace(text), nil, slices.Clone(message.Calls)
	message.Reasoning = d.literal.Replace(message.Reasoning)
	if message.Role == troupe.RoleAssistant {
		message.Text = strings.ReplaceAll(message.Text, endOfThought, broken(endOfThought))
	}
	for i, call := range message.Calls {
		// Writing the arguments again undoes escapes that could hide a token.
		if arguments, err := jsonx.Parse(call.Arguments); err == nil {
			message.Calls[i].Arguments = []byte(strings.ReplaceAll(d.literal.Replace(arguments.String()), endOfThought, broken(endOfThought)))
		}
	}
	return message
}

// A chat is what a template renders.
type chat struct {
	system    string
	history   []troupe.Message
	tools     []*troupe.Tool
	arguments jsonx.Value
}

// messages returns one system message and then roles that alternate, as the strictest
// templates demand. Calls get new ids, in the one form that Mistral's templates accept,
// or in the form of Kimi's calls if they are numbered.
func (c chat) messages(numbered bool) jsonx.Value {
	var turns []troupe.Message
	for _, message := range slices.Concat([]troupe.Message{{Role: "system", Text: c.system}}, c.history) {
		switch last := len(turns) - 1; {
		case message.Role == troupe.RoleTool || len(message.Calls) > 0:
			turns = append(turns, message)
		case message.Text == "" && message.Role != troupe.RoleUser:
		case last >= 0 && turns[last].Role == message.Role:
			turns[last].Text = transcript.JoinText(turns[last].Text, message.Text)
		default:
			turns = append(turns, message)
		}
	}
	messages, ids, count := make([]jsonx.Value, len(turns)), map[string]string{}, 0
	for i, turn := range turns {
		messages[i] = object("role", string(turn.Role), "content", turn.Text)
		if turn.Role == troupe.RoleTool {
			messages[i].Set("name", jsonx.NewString(turn.Name))
			messages[i].Set("tool_call_id", jsonx.NewString(ids[turn.CallID]))
		}
		var calls []jsonx.Value
		for _, call := range turn.Calls {
			if ids[call.ID] = fmt.Sprintf("call%05d", count); numbered {
				ids[call.ID] = fmt.Sprintf("functions.%s:%d", call.Name, count)
			}
			entry := object("id", ids[call.ID], "type", "function")
			entry.Set("function", object("name", call.Name, "arguments", cmp.Or(string(call.Arguments), "{}")))
			calls, count = append(calls, entry), count+1
		}
		if calls != nil {
			messages[i].Set("tool_calls", jsonx.NewArray(calls...))
		}
		// A thinking model was trained to see what led to the calls of the current turn.
		if calls != nil && turn.Reasoning != "" {
			messages[i].Set("reasoning_content", jsonx.NewString(turn.Reasoning))
		}
	}
	return jsonx.NewArray(messages...)
}

// object takes names and texts in turn.
func object(members ...string) (v jsonx.Value) {
	for pair := range slices.Chunk(members, 2) {
		v.Set(pair[0], jsonx.NewString(pair[1]))
	}
	return v
}
