package tape

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/zone"
)

// maxMessage is how many characters of a message are kept. A hash stands for the rest.
const maxMessage = 2000

// An exchange is a request, without its call ids, and the reply.
type exchange struct {
	Caller string    `json:"caller"`
	Time   time.Time `json:"time"`
	// In a file, Instruction and Tools are left out while they stay the same, and
	// Messages follow those that are Kept from the caller's last request.
	Instruction []string `json:"instruction,omitzero"`
	Tools       []string `json:"tools,omitzero"`
	Kept        int      `json:"kept,omitempty"`
	Messages    []string `json:"messages,omitempty"`
	Note        string   `json:"note,omitempty"`

	Reply   string        `json:"reply,omitempty"`
	Calls   []call        `json:"calls,omitempty"`
	Finish  troupe.Finish `json:"finish,omitempty"`
	TooLong bool          `json:"too_long,omitempty"`
}

// A call has its Arguments, or else the Text that is no JSON object.
type call struct {
	Name      string      `json:"name"`
	Arguments jsonx.Value `json:"arguments,omitzero"`
	Text      string      `json:"text,omitempty"`
	Problem   string      `json:"problem,omitempty"`
}

var branchID = regexp.MustCompile(`#[^/]*`)

func callerOf(turn *troupe.Turn) string {
	return cmp.Or(branchID.ReplaceAllString(turn.Path(), "#"), turn.Conversation().Agent)
}

func exchangeOf(request *troupe.Request, hide func(string) string) exchange {
	clean := func(text string) string { // as it will be when it is read back, on any system
		return strings.ReplaceAll(string([]rune(hide(text))), "\r\n", "\n")
	}
	e := exchange{Caller: "a tool", Time: time.Now(), Instruction: strings.Split(clean(request.System()), "\n"), Tools: []string{}}
	if turn := request.Turn; turn != nil {
		e.Caller, e.Time = callerOf(turn), turn.Started().In(zone.Of(turn.State()))
	}
	e.Time = e.Time.Truncate(time.Second)
	for _, tool := range request.Tools {
		description := tool.Description
		if tool.Parameters != nil {
			description += string(tool.Parameters.JSON())
		}
		e.Tools = append(e.Tools, tool.Name+" "+hash(clean(description)))
	}
	for _, message := range request.Messages {
		if message.Ephemeral {
			e.Note = clean(message.Text)
		} else {
			e.Messages = append(e.Messages, shorten(clean(describe(message))))
		}
	}
	return e
}

const resultPrefix = "result of "

func describe(m troupe.Message) string {
	speaker := string(m.Role)
	if m.Role == troupe.RoleTool {
		speaker = resultPrefix + m.Name
	}
	if m.Error {
		speaker += " (error)"
	}
	text := speaker + ": " + m.Text
	for _, part := range m.Parts {
		if text += part.Text; part.MediaType != "" {
			// A request may have a stored file scaled, or not loaded.
			text += fmt.Sprintf("[%s %.12s]", part.Name, cmp.Or(part.Blob, hash(part.URL+string(part.Data))))
		}
	}
	for _, call := range m.Calls {
		text += "[" + call.Name + "]" // its arguments are in the reply that made it
	}
	return text
}

func hash(text string) string { return troupe.BlobHash([]byte(text))[:12] }

func shorten(text string) string {
	if start := fmt.Sprintf("%.*s", maxMessage, text); start != text {
		return start + "… " + hash(text)
	}
	return text
}

func (e *exchange) setReply(reply *troupe.Reply, hide func(string) string) {
	message := reply.Message()
	e.Reply = hide(message.Text)
	if reply.Finish != troupe.FinishStop {
		e.Finish = reply.Finish
	}
	for _, made := range message.Calls {
		c := call{Name: made.Name, Text: hide(string(made.Arguments)), Problem: hide(made.Problem)}
		if parsed, err := jsonx.Parse([]byte(c.Text)); err == nil && parsed.Kind == jsonx.Object {
			c.Arguments, c.Text = parsed, ""
		}
		e.Calls = append(e.Calls, c)
	}
}

func (e *exchange) reply() troupe.Message {
	message := troupe.Message{Text: e.Reply}
	for _, c := range e.Calls {
		if c.Arguments.Kind != jsonx.Absent {
			c.Text = c.Arguments.String()
		}
		message.Calls = append(message.Calls, troupe.Call{Name: c.Name, Arguments: json.RawMessage(c.Text), Problem: c.Problem})
	}
	return message
}
