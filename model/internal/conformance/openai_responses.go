package conformance

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// Responses is OpenAI's API of that name, for a model that reasons and an account
// that stores nothing.
type Responses struct{ openAI }

// Traits implements [Wire].
func (Responses) Traits() Traits { return Traits{Signs: true, CacheWrites: true, NoStop: true} }

type responsesRequest struct {
	Model, Instructions string
	Stream              bool
	Store               *bool
	Include             []string
	Temperature         *float64
	TopP                *float64 `json:"top_p"`
	CacheKey            string   `json:"prompt_cache_key"`
	MaxTokens           int      `json:"max_output_tokens"`
	Reasoning           struct{ Effort, Summary string }
	Tools               []struct {
		Type string
		openAIFunction
	}
	Choice jsonx.Value `json:"tool_choice"`
	Text   struct {
		Verbosity string
		Format    *struct {
			Type string
			openAIFormat
		}
	}
	Input []responsesItem
}

type responsesItem struct {
	Type, ID, Status, Phase, Name, Arguments string

	Role            troupe.Role
	CallID          string `json:"call_id"`
	Encrypted       string `json:"encrypted_content"`
	Summary         []struct{ Type, Text string }
	Content, Output jsonx.Value
}

// Read implements [Wire].
func (o Responses) Read(r *http.Request, body []byte) (*Request, error) {
	var in responsesRequest
	switch err := decodeStrictly(body, &in); {
	case err != nil:
		return nil, err
	case !strings.HasSuffix(r.URL.Path, "/responses") || !in.Stream:
		return nil, fmt.Errorf("wrong path %s, or no stream", r.URL.Path)
	case in.Store == nil || *in.Store || !slices.Contains(in.Include, "reasoning.encrypted_content"):
		return nil, errors.New("the request is not stateless")
	case in.MaxTokens != 0 && in.MaxTokens < 16:
		return nil, errors.New("invalid 'max_output_tokens': expected a value >= 16")
	}
	choice, err := o.choice(in.Choice, "name")
	out := &Request{
		Key: o.key(r), Model: in.Model, System: in.Instructions, Choice: choice,
		Settings: troupe.Settings{Temperature: in.Temperature, TopP: in.TopP, MaxTokens: in.MaxTokens},
	}
	if format := in.Text.Format; format != nil {
		out.Output = format.Schema
		err = cmp.Or(err, o.checkSchema(format.Schema, format.Strict))
	}
	for _, tool := range in.Tools {
		out.Tools = append(out.Tools, Tool{tool.Name, tool.Description, tool.Parameters})
		err = cmp.Or(err, o.checkSchema(tool.Parameters, tool.Strict == nil || *tool.Strict))
	}
	return out, cmp.Or(err, checkItemIDs(in.Input), o.readInput(in.Input, out))
}

// checkItemIDs keeps reasoning with the items that it led to. Their ids end in its own.
func checkItemIDs(items []responsesItem) error {
	reasoning := ""
	for i, item := range items {
		_, origin, _ := strings.Cut(item.ID, "_rs_")
		switch {
		case item.Type != "reasoning":
			if origin != "" && "rs_"+origin != reasoning {
				return fmt.Errorf("item '%s' was provided without its required 'reasoning' item", item.ID)
			}
		case item.ID == "" || item.Summary == nil || item.Encrypted == "":
			return fmt.Errorf("input[%d] lacks its id, summary or sealed content", i)
		case i+1 == len(items) || !strings.HasSuffix(items[i+1].ID, item.ID):
			return fmt.Errorf("item '%s' of type 'reasoning' was provided without its required following item", item.ID)
		default:
			reasoning = item.ID
		}
	}
	return nil
}

func (o Responses) readInput(items []responsesItem, out *Request) (err error) {
	// The items of one reply make one message.
	message := func(role troupe.Role) *Message {
		if n := len(out.Messages); n == 0 || role != troupe.RoleAssistant || out.Messages[n-1].Role != role {
			out.Messages = append(out.Messages, Message{Message: troupe.Message{Role: role}})
		}
		return &out.Messages[len(out.Messages)-1]
	}
	for i, item := range items {
		switch cmp.Or(item.Type, "message") {
		case "reasoning":
			m := message(troupe.RoleAssistant)
			m.Signature = item.Encrypted
			for _, part := range item.Summary {
				m.Reasoning = joinText(m.Reasoning, part.Text)
			}
		case "function_call":
			m := message(troupe.RoleAssistant)
			m.Calls = append(m.Calls, troupe.Call{ID: item.CallID, Name: item.Name, Arguments: json.RawMessage(item.Arguments)})
		case "function_call_output":
			m := message(troupe.RoleTool)
			m.CallID, err = item.CallID, o.readContent(m, item.Output)
		case "message":
			err = o.readContent(message(item.Role), item.Content)
		default:
			err = fmt.Errorf("unknown type %q", item.Type)
		}
		if err != nil {
			return fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	return nil
}

func (o Responses) readContent(m *Message, content jsonx.Value) (err error) {
	if content.Kind == jsonx.String {
		m.Text = joinText(m.Text, content.Text)
	} else if len(content.Items) == 0 {
		return errors.New("the content must be a string or a list that is not empty")
	}
	for _, part := range content.Items {
		switch kind, own := part.Get("type").Text, m.Role == troupe.RoleAssistant; {
		case own && kind == "output_text", !own && kind == "input_text":
			m.Text = joinText(m.Text, part.Get("text").Text)
		case !own && kind == "input_image" && part.Has("detail"):
			err = cmp.Or(err, o.image(m, part.Get("image_url").Text))
		case !own && kind == "input_file" && part.Has("filename") != part.Has("file_url"):
			err = cmp.Or(err, o.file(m, part.Get("file_data").Text+part.Get("file_url").Text, "application/pdf"))
		default:
			return fmt.Errorf("a part of type %q is incomplete or out of place", kind)
		}
	}
	return err
}

// Events implements [Wire].
func (Responses) Events(reply Reply) (events []string) {
	event := func(kind string, members object) {
		members["type"], members["sequence_number"] = kind, len(events)
		events = append(events, "event: "+kind+"\ndata: "+encode(members)+"\n\n")
	}
	output := []object{}
	item := func(start object, deltaKind, text string, end object) {
		event("response.output_item.added", object{"output_index": len(output), "item": start})
		for _, piece := range reply.pieces(text) {
			event("response."+deltaKind+".delta", object{"output_index": len(output), "item_id": start["id"], "delta": piece})
		}
		event("response."+deltaKind+".done", object{"output_index": len(output), "item_id": start["id"], "text": text})
		for name, value := range end {
			start[name] = value
		}
		event("response.output_item.done", object{"output_index": len(output), "item": start})
		output = append(output, start)
	}

	event("response.created", object{"response": object{"id": "resp_1", "status": "in_progress", "output": output, "error": nil, "usage": nil}})
	origin := ""
	if reply.Reasoning != "" {
		origin = fmt.Sprint("rs_", crc32.ChecksumIEEE([]byte(reply.Signature)))
		item(object{"type": "reasoning", "id": origin, "summary": []object{}, "encrypted_content": "partial"}, "reasoning_summary_text", reply.Reasoning,
			object{"summary": []object{{"type": "summary_text", "text": reply.Reasoning}}, "encrypted_content": reply.Signature})
	}
	if reply.Text != "" {
		item(object{"type": "message", "id": "msg_" + origin, "role": "assistant", "status": "in_progress", "content": []object{}}, "output_text", reply.Text,
			object{"status": "completed", "content": []object{{"type": "output_text", "text": reply.Text, "annotations": []object{}}}})
	}
	for i, call := range reply.Calls {
		item(object{"type": "function_call", "id": fmt.Sprint("fc_", i, "_", origin), "call_id": call.ID, "name": call.Name, "status": "in_progress", "arguments": ""},
			"function_call_arguments", string(call.Arguments), object{"status": "completed", "arguments": string(call.Arguments)})
	}
	u, status := reply.Usage, "completed"
	var details object
	switch reply.Finish {
	case troupe.FinishLength:
		status, details = "incomplete", object{"reason": "max_output_tokens"}
	case troupe.FinishFiltered:
		status, details = "incomplete", object{"reason": "content_filter"}
	}
	event("response."+status, object{"response": object{"id": "resp_1", "status": status, "incomplete_details": details, "error": nil, "output": output, "usage": object{
		"input_tokens": u.Input, "output_tokens": u.Output, "total_tokens": u.Input + u.Output,
		"input_tokens_details":  object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		"output_tokens_details": object{"reasoning_tokens": u.Reasoning},
	}}})
	return events
}

// Failure implements [Wire].
func (Responses) Failure() string {
	return "event: response.failed\ndata: " + encode(object{"type": "response.failed", "response": object{
		"status": "failed", "output": []object{}, "error": object{"code": "server_error", "message": "Our servers are currently overloaded."},
	}}) + "\n\n"
}
