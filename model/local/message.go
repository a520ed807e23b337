package local

import (
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/internal/transcript"
)

// asText moves a message's parts into its text, and keeps what it says from ending
// its turn in the prompt, or forging another.
func (d dialect) asText(message troupe.Message) troupe.Message {
	var text string
	for part := range transcript.Content(&message, nil) {
		text = transcript.JoinText(text, part.Text)
	}
	message.Text, message.Parts, message.Calls = d.literal.Replace(text), nil, slices.Clone(message.Calls)
	for i, call := range message.Calls {
		// Writing the arguments again undoes escapes that could hide a token.
		if arguments, err := jsonx.Parse(call.Arguments); err == nil {
			message.Calls[i].Arguments = []byte(d.literal.Replace(arguments.String()))
		}
	}
	return message
}

// chatOf returns one system message and then roles that alternate, as the strictest templates demand.
func chatOf(instruction []troupe.Section, history []troupe.Message) jsonx.Value {
	var turns []troupe.Message
	add := func(role troupe.Role, text string) {
		switch last := len(turns) - 1; {
		case text == "" && role != troupe.RoleUser:
		case last >= 0 && turns[last].Role == role:
			turns[last].Text = transcript.JoinText(turns[last].Text, text)
		default:
			turns = append(turns, troupe.Message{Role: role, Text: text})
		}
	}
	for _, section := range instruction {
		add("system", section.Text)
	}
	for _, message := range history {
		add(message.Role, message.Text)
	}
	messages := make([]jsonx.Value, len(turns))
	for i, turn := range turns {
		messages[i].Set("role", jsonx.NewString(string(turn.Role)))
		messages[i].Set("content", jsonx.NewString(turn.Text))
	}
	return jsonx.NewObject(jsonx.Member{Name: "messages", Value: jsonx.NewArray(messages...)})
}
