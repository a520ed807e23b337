// Package chat translates between OpenAI's Chat Completions and a conversation's events.
package chat

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/troupe/troupe"
)

const (
	maxMessages = 20_000
	maxCalls    = 1000
)

// A Request has the fields that mean something here. Others are ignored.
type Request struct {
	Model         string    `json:"model"`
	Messages      []message `json:"messages"`
	N             int       `json:"n"`
	Stream        bool      `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`

	Tools []struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	} `json:"tools"`
	ToolChoice     toolChoice `json:"tool_choice"`
	ResponseFormat struct {
		Type       string `json:"type"`
		JSONSchema struct {
			Schema json.RawMessage `json:"schema"`
		} `json:"json_schema"`
	} `json:"response_format"`

	Temperature         *float64 `json:"temperature"`
	TopP                *float64 `json:"top_p"`
	MaxTokens           int      `json:"max_tokens"`
	MaxCompletionTokens int      `json:"max_completion_tokens"`
	Stop                texts    `json:"stop"`

	// Trusted lets system messages into the instruction, and images be named by URL.
	Trusted bool `json:"-"`
}

type message struct {
	Role       string     `json:"role"`
	Content    content    `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls"`
	ToolCallID string     `json:"tool_call_id"`
}

type toolCall struct {
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type content []contentPart

type contentPart struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Refusal  string `json:"refusal"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
	File struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	} `json:"file"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]contentPart)(c))
}

// texts is one string or a list.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	return json.Unmarshal(data, (*[]string)(t))
}

type toolChoice struct {
	Mode     string `json:"type"`
	Function struct {
		Name string `json:"name"`
	} `json:"function"`
}

func (c *toolChoice) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &c.Mode)
	}
	type object toolChoice
	return json.Unmarshal(data, (*object)(c))
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", troupe.ErrInvalid, fmt.Sprintf(format, args...))
}

// dialogue returns the messages but for system ones, whose text it returns apart.
func (r *Request) dialogue() (messages []troupe.Message, system string, err error) {
	if r.N > 1 {
		return nil, "", invalid("n must be 1, since an agent's tools would run once for each choice")
	}
	if len(r.Messages) > maxMessages {
		return nil, "", invalid("messages has %d items, and the limit is %d; leave out the oldest, or use a stored conversation", len(r.Messages), maxMessages)
	}
	var instructions []string
	var results int
	for i, m := range r.Messages {
		switch troupe.Role(m.Role) {
		case troupe.RoleAssistant:
			results = 0
		case troupe.RoleTool:
			results++
		}
		if max(len(m.ToolCalls), results) > maxCalls {
			return nil, "", invalid("messages[%d] is over the limit of %d tool calls or results for one assistant's message", i, maxCalls)
		}
		next := troupe.Message{Role: troupe.Role(m.Role), CallID: m.ToolCallID}
		if next.Text, next.Parts, err = m.Content.split(r.Trusted); err != nil {
			return nil, "", invalid("messages[%d].content: %v", i, err)
		}
		switch next.Role {
		case "system", "developer":
			instructions = append(instructions, next.Text)
			continue
		case troupe.RoleAssistant:
			for _, call := range m.ToolCalls {
				next.Calls = append(next.Calls, troupe.Call{ID: call.ID, Name: call.Function.Name, Arguments: argumentsOf(call.Function.Arguments)})
			}
		case troupe.RoleUser:
			next.CallID = ""
		case troupe.RoleTool:
		default:
			return nil, "", invalid("messages[%d].role must be system, developer, user, assistant or tool, not %.40q", i, m.Role)
		}
		if strings.TrimSpace(next.Text) != "" || len(next.Parts)+len(next.Calls) > 0 || next.Role == troupe.RoleTool {
			messages = append(messages, next)
		}
	}
	if len(messages) == 0 {
		return nil, "", invalid("messages has nothing to answer; add a user's message")
	}
	return messages, strings.Join(instructions, "\n\n"), nil
}

func argumentsOf(text string) json.RawMessage {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "{") || !json.Valid([]byte(text)) {
		text = "{}"
	}
	return json.RawMessage(text)
}

func (c content) split(trusted bool) (text string, parts []troupe.Part, err error) {
	var pieces []string
	for _, part := range c {
		address := cmp.Or(part.ImageURL.URL, part.File.Data)
		switch {
		case part.Type == "text" || part.Type == "refusal":
			pieces = append(pieces, part.Text+part.Refusal)
		case part.Type != "image_url" && part.Type != "file":
			return "", nil, fmt.Errorf("the type %.40q is not supported; send text, image_url or file", part.Type)
		case part.Type == "file" || strings.HasPrefix(address, "data:"):
			_, encoded, isURL := strings.Cut(address, ";base64,")
			if !isURL {
				encoded = address
			}
			data, err := base64.StdEncoding.DecodeString(encoded)
			if err != nil || len(data) == 0 {
				return "", nil, errors.New("a file must be given as a data URL in base64")
			}
			parts = append(parts, troupe.File(cmp.Or(part.File.Name, "image"), data))
		case !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://"):
			return "", nil, errors.New("an image_url must begin with data:, https:// or http://")
		case trusted:
			parts = append(parts, troupe.Part{MediaType: "image/jpeg", URL: address})
		default: // a model's server would fetch it from inside the network
			pieces = append(pieces, "[Image: "+address+"]")
		}
	}
	return strings.Join(pieces, "\n"), parts, nil
}

// output returns the schema that the answer must fit, or nil.
func (r *Request) output() (*troupe.Schema, error) {
	text := r.ResponseFormat.JSONSchema.Schema
	switch r.ResponseFormat.Type {
	case "", "text":
		return nil, nil
	case "json_object":
		text = json.RawMessage(`{"type":"object"}`)
	}
	schema, err := troupe.ParseSchema(text)
	if err != nil {
		return nil, invalid("response_format.json_schema.schema: %v", err)
	}
	return schema, nil
}
