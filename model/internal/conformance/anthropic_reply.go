package conformance

import (
	"fmt"
	"net/http"

	"github.com/troupe/troupe"
)

func anthropicEvent(kind string, members object) string {
	members["type"] = kind
	return "event: " + kind + "\ndata: " + encode(members) + "\n\n"
}

// Events implements [Wire].
func (Anthropic) Events(reply Reply) []string {
	u := reply.Usage
	events := []string{anthropicEvent("message_start", object{"message": object{
		"id": "msg_01", "type": "message", "role": "assistant", "content": []object{}, "stop_reason": nil,
		"usage": object{
			"input_tokens": u.Input - u.CacheRead - u.CacheWrite, "output_tokens": 1,
			"cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite,
		},
	}}), anthropicEvent("ping", object{})}
	index := 0
	block := func(start object, kind, member, text string, last ...object) {
		events = append(events, anthropicEvent("content_block_start", object{"index": index, "content_block": start}))
		var deltas []object
		for _, piece := range reply.pieces(text) {
			deltas = append(deltas, object{"type": kind, member: piece})
		}
		for _, delta := range append(deltas, last...) {
			events = append(events, anthropicEvent("content_block_delta", object{"index": index, "delta": delta}))
		}
		events = append(events, anthropicEvent("content_block_stop", object{"index": index}))
		index++
	}

	if reply.Reasoning != "" {
		block(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", reply.Reasoning,
			object{"type": "signature_delta", "signature": reply.Signature})
	}
	if reply.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", reply.Text)
	}
	reason := "end_turn"
	for _, call := range reply.Calls {
		arguments := string(call.Arguments)
		if reason = "tool_use"; arguments == "{}" {
			arguments = ""
		}
		block(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}, "input_json_delta", "partial_json", arguments,
			object{"type": "input_json_delta", "partial_json": ""})
	}
	switch reply.Finish {
	case troupe.FinishLength:
		reason = "max_tokens"
	case troupe.FinishFiltered:
		reason = "refusal"
	}
	return append(events, anthropicEvent("message_delta", object{
		"delta": object{"stop_reason": reason, "stop_sequence": nil},
		"usage": object{"input_tokens": nil, "output_tokens": u.Output, "output_tokens_details": object{"thinking_tokens": u.Reasoning}},
	}), anthropicEvent("message_stop", object{}))
}

// Refuse implements [Wire].
func (a Anthropic) Refuse(refusal Refusal, header http.Header) (int, string) {
	status, kind, message := 400, "invalid_request_error", refusal.Detail
	switch refusal.Kind {
	case BadKey:
		status, kind, message = 401, "authentication_error", "invalid x-api-key"
	case BadSignature:
		if message += ".content.0: Invalid `signature` in `thinking` block"; a.Adaptive {
			message += ". The block is bound to a different conversation. Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\"."
		}
	case UnknownModel:
		status, kind, message = 404, "not_found_error", "model: claude-x"
	case TooLong:
		message = "prompt is too long: 200251 tokens > 200000 maximum"
	case RateLimited:
		status, kind, message = 429, "rate_limit_error", "This request would exceed your organization's rate limit of 50,000 input tokens per minute. Reduce the prompt length or the maximum tokens requested, or try again later."
	case Overloaded:
		status, kind, message = 529, "overloaded_error", "Overloaded"
	}
	if refusal.RetryAfter > 0 {
		header.Set("Retry-After", fmt.Sprint(refusal.RetryAfter.Seconds()))
	}
	return status, encode(object{"type": "error", "error": object{"type": kind, "message": message}, "request_id": "req_01"})
}

// Failure implements [Wire].
func (Anthropic) Failure() string {
	return anthropicEvent("error", object{"error": object{"type": "overloaded_error", "message": "Overloaded"}})
}
