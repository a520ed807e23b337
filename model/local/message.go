package local

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/textfile"
)

// asText moves a message's parts into its text, and keeps what it says from ending
// its turn in the prompt, or forging another. It is whole if every file could be read.
func (d dialect) asText(message troupe.Message) (_ troupe.Message, whole bool) {
	text, whole := message.Text, true
	for _, part := range message.Parts {
		content, readable := partText(part)
		text, whole = paragraphs(text, content), whole && readable
	}
	message.Text, message.Parts, message.Calls = d.literal.Replace(text), nil, slices.Clone(message.Calls)
	for i, call := range message.Calls {
		// Writing the arguments again undoes escapes that could hide a token.
		if arguments, err := jsonx.Parse(call.Arguments); err == nil {
			message.Calls[i].Arguments = []byte(d.literal.Replace(arguments.String()))
		}
	}
	return message, whole
}

func partText(part troupe.Part) (text string, readable bool) {
	if part.MediaType == "" {
		return part.Text, true
	}
	file := strings.TrimSpace(fmt.Sprintf("%.200s (%s)", cmp.Or(part.Name, part.URL), part.MediaType))
	if len(part.Data) > 0 && !part.IsImage() && part.MediaType != "application/pdf" {
		text, err := textfile.Decode(part.Data)
		if err != nil && strings.HasPrefix(part.MediaType, "text/") {
			text, err = strings.ToValidUTF8(string(part.Data), "\ufffd"), nil
		}
		if err == nil && !strings.Contains(text, "\x00") {
			return paragraphs("[The file "+file+" reads:]", text), true
		}
	}
	return "[The file " + file + " cannot be shown to you]", false
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

// chatOf returns one system message and then roles that alternate, as the strictest templates demand.
func chatOf(request *troupe.Request) jsonx.Value {
	var turns []troupe.Message
	add := func(role troupe.Role, text string) {
		switch last := len(turns) - 1; {
		case text == "" && role != troupe.RoleUser:
		case last >= 0 && turns[last].Role == role:
			turns[last].Text = paragraphs(turns[last].Text, text)
		default:
			turns = append(turns, troupe.Message{Role: role, Text: text})
		}
	}
	for _, section := range request.Instruction {
		add("system", section.Text)
	}
	for _, message := range request.Messages {
		add(message.Role, message.Text)
	}
	messages := make([]jsonx.Value, len(turns))
	for i, turn := range turns {
		messages[i].Set("role", jsonx.NewString(string(turn.Role)))
		messages[i].Set("content", jsonx.NewString(turn.Text))
	}
	return jsonx.NewObject(jsonx.Member{Name: "messages", Value: jsonx.NewArray(messages...)})
}
