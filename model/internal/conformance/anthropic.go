package conformance

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// Anthropic is the Messages API. Its zero value serves a model such as Claude Haiku 4.5.
type Anthropic struct {
	// Adaptive is a model such as Claude Opus 5.5. It always thinks, takes no
	// budget, temperature or forced call, and binds reasoning to the conversation.
	Adaptive bool
}

// Traits implements [Wire].
func (a Anthropic) Traits() Traits {
	return Traits{Signs: true, BindsPrefix: a.Adaptive, CacheWrites: true}
}

type anthropicRequest struct {
	Model       string
	Stream      bool
	MaxTokens   int `json:"max_tokens"`
	Temperature *float64
	TopP        *float64 `json:"top_p"`
	TopK        int      `json:"top_k"`
	Stop        []string `json:"stop_sequences"`
	System      []anthropicBlock
	Messages    []struct {
		Role    troupe.Role
		Content []anthropicBlock
	}
	Tools []struct {
		Name, Description string
		Schema            json.RawMessage `json:"input_schema"`
		Cache             json.RawMessage `json:"cache_control"`
	}
	Choice   struct{ Type, Name string } `json:"tool_choice"`
	Thinking struct {
		Type, Display string
		Budget        int `json:"budget_tokens"`
	}
	Output struct {
		Effort string
		Format struct {
			Type   string
			Schema json.RawMessage
		}
	} `json:"output_config"`
	Cache json.RawMessage `json:"cache_control"`
}

type anthropicBlock struct {
	Type, Text, Title, ID, Name, Signature, Data string

	Thinking *string
	Input    json.RawMessage
	CallID   string `json:"tool_use_id"`
	IsError  bool   `json:"is_error"`
	Content  []anthropicBlock
	Source   struct {
		Type, URL string
		MediaType string `json:"media_type"`
		Data      []byte
	}
	Cache json.RawMessage `json:"cache_control"`
}

// Read implements [Wire].
func (a Anthropic) Read(r *http.Request, body []byte) (*Request, error) {
	var in anthropicRequest
	if r.URL.Path != "/v1/messages" || r.Header.Get("Anthropic-Version") != "2023-06-01" {
		return nil, fmt.Errorf("wrong path %s, or no anthropic-version", r.URL.Path)
	}
	if err := decodeStrictly(body, &in); err != nil {
		return nil, err
	}
	if strings.Count(string(body), `"cache_control":`) > 4 {
		return nil, errors.New("a maximum of 4 blocks with cache_control may be provided")
	}
	out := &Request{
		Key:   cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")),
		Model: in.Model, Output: in.Output.Format.Schema,
		Choice:   troupe.ToolChoice{None: in.Choice.Type == "none", Required: in.Choice.Type == "any" || in.Choice.Type == "tool", Name: in.Choice.Name},
		Settings: troupe.Settings{Temperature: in.Temperature, TopP: in.TopP, MaxTokens: in.MaxTokens, Stop: in.Stop},
	}
	var system Message
	err := cmp.Or(a.checkSettings(&in, out), in.readTools(out), in.readMessages(out), system.readBlocks(in.System))
	if out.System = system.Text; err == nil && out.Output != nil {
		err = eachSchema(out.Output, checkAnthropicOutput)
	}
	return out, err
}

func (a Anthropic) checkSettings(in *anthropicRequest, out *Request) error {
	kind, sampled := in.Thinking.Type, in.Temperature != nil || in.TopP != nil
	var message string
	switch {
	case in.MaxTokens < 1 || !in.Stream:
		message = "max_tokens: Field required"
	case kind != "" && a.Adaptive && kind != "adaptive":
		message = `"thinking.type.` + kind + `" is not supported for this model. Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.`
	case !a.Adaptive && kind == "adaptive":
		message = "adaptive thinking is not supported on this model"
	case in.Output.Effort != "" && (!a.Adaptive || !slices.Contains([]string{"low", "medium", "high", "xhigh", "max"}, in.Output.Effort)):
		message = "This model does not support the effort parameter."
	case a.Adaptive && out.Choice.Required:
		message = `tool_choice: type "tool" and "any" are not supported for this model.`
	case a.Adaptive && sampled:
		message = "`temperature` is deprecated for this model."
	case in.Temperature != nil && in.TopP != nil:
		message = "`temperature` and `top_p` cannot both be specified for this model. Please use only one."
	case in.Temperature != nil && *in.Temperature > 1:
		message = "temperature: range: 0..1"
	case kind != "enabled":
		return nil
	case in.Thinking.Budget < 1024 || in.Thinking.Budget >= in.MaxTokens:
		message = "`max_tokens` must be greater than `thinking.budget_tokens`, which is at least 1024."
	case sampled:
		message = "`temperature` may only be set to 1 when thinking is enabled."
	case out.Choice.Required:
		message = "Thinking may not be enabled when tool_choice forces tool use."
	default:
		return in.checkThoughtFirst()
	}
	return errors.New(message)
}

// checkThoughtFirst wants a turn that goes on to have begun with reasoning.
func (in *anthropicRequest) checkThoughtFirst() error {
	first := "thinking"
	for _, m := range slices.Backward(in.Messages) {
		if len(m.Content) == 0 || m.Role == troupe.RoleUser && m.Content[0].Type != "tool_result" {
			break
		}
		if m.Role == troupe.RoleAssistant {
			first = m.Content[0].Type
		}
	}
	if !strings.HasSuffix(first, "thinking") {
		return fmt.Errorf("messages: Expected `thinking` or `redacted_thinking`, but found `%s`", first)
	}
	return nil
}

var propertyKey = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

func (in *anthropicRequest) readTools(out *Request) error {
	for i, tool := range in.Tools {
		schema, _ := jsonx.Parse(tool.Schema)
		if schema.Has("oneOf") || schema.Has("anyOf") || schema.Has("allOf") {
			return fmt.Errorf("tools.%d.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level", i)
		}
		for key := range schema.Get("properties").All() {
			if !propertyKey.MatchString(key) {
				return fmt.Errorf("tools.%d.custom.input_schema.properties: Property keys should match pattern '%s'", i, propertyKey)
			}
		}
		if err := eachSchema(tool.Schema, func(inner jsonx.Value) error {
			if ref := inner.Get("$ref").Text; ref != "" && !schema.Get("$defs").Has(strings.TrimPrefix(ref, "#/$defs/")) {
				return fmt.Errorf("the reference %s leads nowhere", ref)
			}
			return checkDraft(inner)
		}); err != nil {
			return fmt.Errorf("tools.%d.custom.input_schema: %w", i, err)
		}
		out.Tools = append(out.Tools, Tool{tool.Name, tool.Description, tool.Schema})
	}
	return nil
}

func checkAnthropicOutput(schema jsonx.Value) error {
	err := cmp.Or(checkDraft(schema), onlyKeywords(schema, "type", "title", "description", "default", "enum", "const",
		"anyOf", "properties", "required", "additionalProperties", "items", "minItems", "format", "pattern"))
	formats := []string{"", "date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}
	switch {
	case err != nil:
	case !schema.Has("type") && !schema.Has("anyOf") && !schema.Has("enum") && !schema.Has("const"):
		err = errors.New("a schema needs a type")
	case schema.Has("anyOf") && (schema.Has("type") || schema.Has("properties")):
		err = errors.New("for 'anyOf', 'type' and 'properties' are not supported")
	case strings.Contains(schema.Get("type").String(), "object") && schema.Get("additionalProperties").Text != "false":
		err = errors.New("for 'object' type, 'additionalProperties' must be explicitly set to false")
	case !slices.Contains(formats, schema.Get("format").Text) || !slices.Contains([]string{"", "0", "1"}, schema.Get("minItems").Text):
		err = errors.New("this 'format' or 'minItems' is not supported")
	default:
		return nil
	}
	return fmt.Errorf("output_config.format.schema: %w", err)
}

func (in *anthropicRequest) readMessages(out *Request) error {
	for i, m := range in.Messages {
		blocks := m.Content
		if len(blocks) == 0 || m.Role != troupe.RoleUser && m.Role != troupe.RoleAssistant {
			return fmt.Errorf("messages.%d: all messages must have non-empty content, and the role user or assistant", i)
		}
		for ; len(blocks) > 0 && blocks[0].Type == "tool_result" && m.Role == troupe.RoleUser; blocks = blocks[1:] {
			result := Message{Message: troupe.Message{Role: troupe.RoleTool, CallID: blocks[0].CallID, Error: blocks[0].IsError}}
			if err := result.readBlocks(blocks[0].Content); err != nil {
				return fmt.Errorf("messages.%d: %w", i, err)
			}
			if result.Error && (result.Text == "" || len(result.Parts) > 0) {
				return fmt.Errorf("messages.%d: content must be text, and not empty, if `is_error` is true", i)
			}
			out.Messages = append(out.Messages, result)
		}
		if len(blocks) > 0 {
			message := Message{Message: troupe.Message{Role: m.Role}}
			if err := message.readBlocks(blocks); err != nil {
				return fmt.Errorf("messages.%d: %w", i, err)
			}
			out.Messages = append(out.Messages, message)
		}
	}
	return nil
}

func (m *Message) readBlocks(blocks []anthropicBlock) error {
	assistant := m.Role == troupe.RoleAssistant
	for _, b := range blocks {
		switch {
		case b.Type == "text" && strings.TrimSpace(b.Text) == "":
			return errors.New("text content blocks must contain non-whitespace text")
		case b.Type == "text":
			m.Text = joinText(m.Text, b.Text)
		case assistant && b.Type == "tool_use":
			m.Calls = append(m.Calls, troupe.Call{ID: b.ID, Name: b.Name, Arguments: b.Input})
		case assistant && b.Type == "thinking" && b.Thinking != nil && b.Signature != "" && b.Cache == nil:
			m.Reasoning, m.Signature = *b.Thinking, b.Signature
		case !assistant && (b.Type == "image" || b.Type == "document"):
			kinds := []string{"image/jpeg", "image/png", "image/gif", "image/webp"}
			if b.Type == "document" {
				kinds = []string{"application/pdf"}
			}
			source := b.Source
			if source.Type != "url" && (!slices.Contains(kinds, source.MediaType) || http.DetectContentType(source.Data) != source.MediaType) {
				return fmt.Errorf("%s.source.base64: the data does not match the media type %s", b.Type, source.MediaType)
			}
			m.Parts = append(m.Parts, troupe.Part{MediaType: source.MediaType, Data: source.Data, URL: source.URL})
		default:
			return fmt.Errorf("a block of type %q is incomplete or out of place", b.Type)
		}
	}
	return nil
}
