// Package chat translates between OpenAI's Chat Completions and a conversation's events.
package chat

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"path"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/textfile"
)

const (
	maxMessages = 20_000
	maxCalls    = 1000
)

// A Request has the fields that mean something here. The reply names others that were set.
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
	ReasoningEffort     string   `json:"reasoning_effort"`

	// Trusted lets system messages into the instruction, and images be named by URL.
	Trusted bool `json:"-"`

	ignored []string
	reply   *Reply
}

type message struct {
	Role       string     `json:"role"`
	Name       string     `json:"name"`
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
	if err := r.checkFields(); err != nil {
		return nil, "", err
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
		if next.Text, next.Parts, err = r.split(m.Content); err != nil {
			return nil, "", invalid("messages[%d].content: %v", i, err)
		}
		switch next.Role {
		case "system", "developer":
			if instructions = append(instructions, next.Text); len(next.Parts) > 0 {
				r.reply.Tell("the files in a system message were left out; send them in a user's message")
			}
			continue
		case troupe.RoleAssistant:
			next.Text = withoutNotices(next.Text)
			for _, call := range m.ToolCalls {
				next.Calls = append(next.Calls, troupe.Call{ID: call.ID, Name: call.Function.Name, Arguments: argumentsOf(call.Function.Arguments)})
			}
		case troupe.RoleUser:
			if next.CallID = ""; m.Name != "" {
				r.reply.Mention("the names of users' messages were ignored; put them in the text")
			}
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

func (r *Request) split(c content) (text string, parts []troupe.Part, err error) {
	var pieces []string
	for _, part := range c {
		address := cmp.Or(part.ImageURL.URL, part.File.Data)
		switch {
		case part.Type == "text" || part.Type == "refusal":
			pieces = append(pieces, part.Text+part.Refusal)
		case part.Type != "image_url" && part.Type != "file":
			return "", nil, fmt.Errorf("the type %.40q is not supported; send text, image_url or file", part.Type)
		case part.Type == "file" || strings.HasPrefix(address, "data:"):
			file, err := fileAt(address, cmp.Or(part.File.Name, strings.TrimSuffix(part.Type, "_url")))
			if err != nil {
				return "", nil, err
			}
			parts = append(parts, file)
		case !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://"):
			return "", nil, errors.New("an image_url must begin with data:, https:// or http://")
		case r.Trusted:
			parts = append(parts, troupe.Part{MediaType: "image/jpeg", URL: address})
		default: // a model's server would fetch it from inside the network
			pieces = append(pieces, "[Image: "+address+"]")
			r.reply.Tell("the model got only the address of an image; send the image itself, as a data URL")
		}
	}
	return strings.Join(pieces, "\n"), parts, nil
}

// fileAt reads a data URL, or bare base64. The URL's type counts where the name tells nothing.
func fileAt(address, name string) (troupe.Part, error) {
	header, encoded, isURL := strings.Cut(address, ";base64,")
	if !isURL {
		header, encoded = "", address
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) == 0 {
		return troupe.Part{}, errors.New("a file must be given as a data URL in base64")
	}
	file := troupe.File(name, data)
	header = strings.TrimPrefix(header, "data:")
	declared, _, err := mime.ParseMediaType(header)
	if err == nil && path.Ext(name) == "" && file.MediaType == "text/plain" && strings.HasPrefix(declared, "text/") {
		file.MediaType = declared
	}
	file.MediaType = textfile.WithCharset(file.MediaType, header)
	return file, nil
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
