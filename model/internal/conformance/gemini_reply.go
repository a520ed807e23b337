package conformance

import (
	"fmt"
	"net/http"

	"github.com/troupe/troupe"
)

func geminiEvent(candidate, usage object) string {
	return "data: " + encode(object{"candidates": []object{candidate}, "usageMetadata": usage, "responseId": "r1"}) + "\r\n\r\n"
}

// Events implements [Wire]. The signature comes on the first call, or else on an empty last part.
func (Gemini) Events(reply Reply) (events []string) {
	var parts []object
	for _, piece := range reply.pieces(reply.Reasoning) {
		parts = append(parts, object{"text": piece, "thought": true})
	}
	for _, piece := range reply.pieces(reply.Text) {
		parts = append(parts, object{"text": piece})
	}
	signed := len(parts)
	for _, call := range reply.Calls {
		parts = append(parts, object{"functionCall": object{"id": call.ID, "name": call.Name, "args": call.Arguments}})
	}
	if parts = append(parts, object{"text": ""}); reply.Signature != "" {
		parts[signed]["thoughtSignature"] = reply.Signature
	}

	u := reply.Usage
	for i, part := range parts {
		candidate := object{"content": object{"role": "model", "parts": []object{part}}, "index": 0}
		usage := object{"promptTokenCount": u.Input}
		if i == len(parts)-1 {
			candidate["finishReason"] = geminiReason(reply.Finish)
			usage["cachedContentTokenCount"], usage["thoughtsTokenCount"] = u.CacheRead, u.Reasoning
			usage["candidatesTokenCount"], usage["totalTokenCount"] = u.Output-u.Reasoning, u.Input+u.Output
		}
		events = append(events, geminiEvent(candidate, usage))
	}
	return events
}

func geminiReason(finish troupe.Finish) string {
	switch finish {
	case troupe.FinishLength:
		return "MAX_TOKENS"
	case troupe.FinishFiltered:
		return "SAFETY"
	case troupe.FinishMalformed:
		return "MALFORMED_FUNCTION_CALL"
	}
	return "STOP"
}

// Refuse implements [Wire]. A wait is given in the body alone.
func (Gemini) Refuse(refusal Refusal, _ http.Header) (int, string) {
	code, status, message := 400, "INVALID_ARGUMENT", refusal.Detail
	switch refusal.Kind {
	case BadKey:
		message = "API key not valid. Please pass a valid API key."
	case BadSignature:
		message = "Corrupted thought signature."
	case UnknownModel:
		code, status, message = 404, "NOT_FOUND", "models/gemini-x is not found for API version v1beta, or is not supported for generateContent."
	case TooLong:
		message = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."
	case RateLimited:
		code, status, message = 429, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan and billing details."
	case Overloaded:
		code, status, message = 503, "UNAVAILABLE", "The model is overloaded. Please try again later."
	}
	failure := object{"code": code, "status": status, "message": message}
	if refusal.RetryAfter > 0 {
		failure["details"] = []object{{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": fmt.Sprint(refusal.RetryAfter.Seconds(), "s")}}
	}
	return code, encode(object{"error": failure})
}

// Failure implements [Wire].
func (g Gemini) Failure() string {
	_, body := g.Refuse(Refusal{Kind: Overloaded}, nil)
	return "data: " + body + "\r\n\r\n"
}
