package conformance

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// ChatCompletions is OpenAI's API of that name, with reasoning as its imitators stream it.
type ChatCompletions struct{ openAI }

// Traits implements [Wire].
func (ChatCompletions) Traits() Traits { return Traits{CacheWrites: true} }

type chatRequest struct {
	Model         string
	Stream        bool
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Temperature *float64
	TopP        *float64 `json:"top_p"`
	MaxTokens   int      `json:"max_completion_tokens"`
	Stop        []string
	CacheKey    string `json:"prompt_cache_key"`
	Effort      string `json:"reasoning_effort"`
	Tools       []struct {
		Type     string
		Function openAIFunction
	}
	Choice jsonx.Value `json:"tool_choice"`
	Format *struct {
		Type       string
		JSONSchema openAIFormat `json:"json_schema"`
	} `json:"response_format"`
	Messages []chatMessage
}

type chatMessage struct {
	Role      troupe.Role
	Content   jsonx.Value
	Reasoning string `json:"reasoning_content"`
	CallID    string `json:"tool_call_id"`
	Calls     []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

// Read implements [Wire].
func (c ChatCompletions) Read(r *http.Request, body []byte) (*Request, error) {
	var in chatRequest
	if err := decodeStrictly(body, &in); err != nil {
		return nil, err
	}
	if !strings.HasSuffix(r.URL.Path, "/chat/completions") || !in.Stream || !in.StreamOptions.IncludeUsage {
		return nil, fmt.Errorf("wrong path %s, or no stream with usage", r.URL.Path)
	}
	choice, err := c.choice(in.Choice, "function", "name")
	out := &Request{
		Key: c.key(r), Model: in.Model, Choice: choice,
		Settings: troupe.Settings{Temperature: in.Temperature, TopP: in.TopP, MaxTokens: in.MaxTokens, Stop: in.Stop},
	}
	if in.Format != nil {
		out.Output = in.Format.JSONSchema.Schema
		err = cmp.Or(err, c.checkSchema(out.Output, in.Format.JSONSchema.Strict))
	}
	for _, tool := range in.Tools {
		f := tool.Function
		out.Tools = append(out.Tools, Tool{f.Name, f.Description, f.Parameters})
		err = cmp.Or(err, c.checkSchema(f.Parameters, f.Strict != nil && *f.Strict))
	}
	for i, given := range in.Messages {
		m, fault := c.readMessage(given)
		if err = cmp.Or(err, fault); i == 0 && m.Role == "system" {
			out.System = m.Text
		} else {
			out.Messages = append(out.Messages, m)
		}
	}
	return out, err
}

func (c ChatCompletions) readMessage(in chatMessage) (m Message, err error) {
	m.Role, m.CallID, m.Text = in.Role, in.CallID, in.Content.Text
	if in.Content.Kind != jsonx.String && len(in.Content.Items)+len(in.Calls) == 0 {
		return m, errors.New("a message's content must be a string or a list that is not empty")
	}
	for _, call := range in.Calls {
		if len(call.ID) > 40 || call.Type != "function" {
			return m, errors.New("a call needs the type function, and an id of at most 40 characters")
		}
		m.Calls = append(m.Calls, troupe.Call{ID: call.ID, Name: call.Function.Name, Arguments: json.RawMessage(call.Function.Arguments)})
	}
	for _, part := range in.Content.Items {
		switch kind, user := part.Get("type").Text, m.Role == troupe.RoleUser; {
		case kind == "text":
			m.Text = joinText(m.Text, part.Get("text").Text)
		case user && kind == "image_url":
			err = cmp.Or(err, c.image(&m, part.Get("image_url").Get("url").Text))
		case user && kind == "file" && part.Get("file").Has("filename"):
			err = cmp.Or(err, c.file(&m, part.Get("file").Get("file_data").Text, "application/pdf"))
		default:
			return m, fmt.Errorf("a part of type %q is incomplete or out of place", kind)
		}
	}
	return m, err
}

// Events implements [Wire].
func (ChatCompletions) Events(reply Reply) (events []string) {
	chunk := func(usage any, choices ...object) {
		events = append(events, "data: "+encode(object{"id": "chatcmpl-1", "object": "chat.completion.chunk", "choices": append([]object{}, choices...), "usage": usage})+"\n\n")
	}
	delta := func(members object) { chunk(nil, object{"index": 0, "delta": members, "finish_reason": nil}) }
	delta(object{"role": "assistant", "content": "", "refusal": nil})
	for _, piece := range reply.pieces(reply.Reasoning) {
		delta(object{"reasoning_content": piece})
	}
	for _, piece := range reply.pieces(reply.Text) {
		delta(object{"content": piece})
	}
	reason := "stop"
	for i, call := range reply.Calls {
		reason = "tool_calls"
		delta(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}}})
		for _, piece := range reply.pieces(string(call.Arguments)) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	switch reply.Finish {
	case troupe.FinishLength:
		reason = "length"
	case troupe.FinishFiltered:
		reason = "content_filter"
	}
	chunk(nil, object{"index": 0, "delta": object{}, "finish_reason": reason})
	u := reply.Usage
	chunk(object{
		"prompt_tokens": u.Input, "completion_tokens": u.Output, "total_tokens": u.Input + u.Output,
		"prompt_tokens_details":     object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		"completion_tokens_details": object{"reasoning_tokens": u.Reasoning},
	})
	return append(events, "data: [DONE]\n\n")
}

// Failure implements [Wire].
func (c ChatCompletions) Failure() string {
	_, body := c.Refuse(Refusal{Kind: Overloaded}, nil)
	return "data: " + body + "\n\n"
}
