package openai

import (
	"net/http"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/modelfacts"
	"github.com/troupe/troupe/model/internal/wire"
)

// A dialect is the set of ways in which a request departs from the plain form.
type dialect uint64

const (
	responsesAPI     dialect = 1 << iota
	completionTokens         // max_completion_tokens, which many servers ignore, for max_tokens
	noStreamOptions
	keyedCache   // a prompt_cache_key
	breakpoints  // a prompt_cache_breakpoint where each request has ended
	cacheControl // a cache_control on the instruction, and where the last two requests ended
	noCacheKey
	noCacheMarks
	thinkingSwitch // DeepSeek's member "thinking", for the effort none
	mistralIDs     // nine letters or digits
	kimiIDs        // functions.NAME:N
	oneCallPerMessage
	noUserAfterTool
	reasoningWithCalls // reasoning_content beside every call, whoever wrote it
	reasoningAlways    // and in every other message of the assistant
	noReasoningText
	signedCalls // Gemini's placeholder on calls that have no signature
	unboundedSchemas
	unnamedChoice // a named tool is forced by offering only that one
	noEncryption
	noSummary
	noSampling         // temperature and top_p, which models refuse while they reason
	toolsWithoutEffort // no reasoning beside tools, as GPT-5.6 and later demand under Chat Completions
	noEffortNone
	noEffortMinimal
	noEffortLow
	noEffortMedium
	noEffortAboveHigh
	noEffortHigh

	noSignedReasoning
	noForcedCall
	schemaInPrompt

	// noCacheFields is the last resort, so it comes after every other quirk.
	noCacheFields
	// cacheSettled says that the server has taken or refused the cache's fields. It changes no request.
	cacheSettled

	// These may be due to one request's content, so they are not remembered.
	forOneRequest = noSignedReasoning | noForcedCall | schemaInPrompt

	refusedEfforts = noEffortNone | noEffortMinimal | noEffortLow | noEffortMedium | noEffortAboveHigh | noEffortHigh
)

func (d dialect) has(quirks dialect) bool { return d&quirks != 0 }

// effort returns the request's reasoning, or the nearest one that is not refused, or "" if all are.
func (d dialect) effort(request *troupe.Request) string {
	effort := request.Reasoning
	if effort == "" && d.has(toolsWithoutEffort) && len(request.Tools) > 0 {
		return "none"
	}
	if effort == "none" && d.has(noEffortNone) || effort == "minimal" && d.has(noEffortMinimal) {
		effort = "low"
	}
	if effort == "low" && d.has(noEffortLow) {
		effort = "medium"
	}
	if effort == "medium" && d.has(noEffortMedium) || (effort == "xhigh" || effort == "max") && d.has(noEffortAboveHigh) {
		effort = "high"
	}
	if effort == "high" && d.has(noEffortHigh) {
		return ""
	}
	return effort
}

// guessDialect only saves refusals. Names count as hints, since no table lists what users serve themselves.
func guessDialect(api API, model string, service modelfacts.Service) dialect {
	name := strings.ToLower(model)
	base := name[strings.LastIndexByte(name, '/')+1:]
	if api == Responses {
		if strings.HasPrefix(base, "gpt-4") {
			return responsesAPI | noEncryption
		}
		return responsesAPI
	}
	var d dialect
	if isNumbered(base, "gpt-", '5') || isNumbered(base, "o", '1') {
		d |= completionTokens
	}
	switch service {
	case modelfacts.OpenAI:
		d |= completionTokens
	case modelfacts.Mistral:
		d |= noStreamOptions // it reports usage unasked
	case modelfacts.DeepSeek:
		d |= thinkingSwitch
	}
	if service == modelfacts.Mistral || wire.ContainsAny(name, "mistral", "mixtral", "ministral", "magistral", "codestral", "devstral", "pixtral") {
		d |= mistralIDs | noUserAfterTool
	}
	if strings.Contains(name, "kimi") {
		d |= kimiIDs
	}
	if wire.ContainsAny(name, "llama-3", "llama3", "llama_3", "llama-v3") {
		d |= oneCallPerMessage
	}
	if strings.Contains(name, "deepseek") {
		d |= reasoningWithCalls
	}
	if isNumbered(base, "gemini-", '3') && service != modelfacts.OpenRouter {
		d |= signedCalls
	}
	return d
}

// isNumbered reports whether name starts with prefix and a digit of at least from.
func isNumbered(name, prefix string, from byte) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	return ok && rest != "" && from <= rest[0] && rest[0] <= '9'
}

// ignoresChoice reports whether a response is from llama.cpp, which takes a
// named tool choice for "auto" without a word.
func (d dialect) ignoresChoice(response http.Header, choice troupe.ToolChoice) bool {
	return choice.Required && choice.Name != "" && !d.has(unnamedChoice) && response.Get("Server") == "llama.cpp"
}

func suggestedBy(f *wire.Fault) (d dialect) {
	// OpenRouter refuses with 404, and llama.cpp with 500. An error inside a stream may have no status.
	if f.Cause != nil || f.WantsResponses() || !f.IsBadRequest() && f.Status != 500 && f.Status != 0 {
		return 0
	}
	suggest := func(quirks dialect, phrases ...string) {
		if f.Says(phrases...) {
			d |= quirks
		}
	}
	if f.Says("max_tokens") {
		suggest(completionTokens, "max_completion_tokens")
	}
	if f.Says("missing", "must be passed back") {
		suggest(reasoningWithCalls|reasoningAlways, "reasoning_content")
		suggest(signedCalls, "thought_signature")
	} else {
		suggest(noReasoningText, "reasoning_content", "'reasoning'", `"reasoning"`, ".reasoning")
		suggest(noSignedReasoning, "signature", "reasoning_details", "extra_content")
	}
	if f.Says("unsupported", "not supported") {
		suggest(noSampling, "'temperature'", "'top_p'")
		suggest(noEncryption, "encrypted content", "encrypted_content")
	}
	suggest(noSignedReasoning, "encrypted content", "encrypted_content", "required following item", "required 'reasoning' item", "not persisted", "duplicate item")
	if f.Says("effort", "'high'") && !f.Says("tool_choice") {
		suggest(refusedEfforts, "unsupported", "not support", "invalid value", "supported values", "must be one of", "input should be", "unrecognized", "unknown", "not permitted")
	}
	suggest(refusedEfforts, "reasoning is mandatory", "does not support thinking")
	if f.Says("call_id", "call id", "].id", "tool_use") {
		suggest(noSignedReasoning, "too long", "duplicate", "unique", "pattern") // the ids that its model made
	}
	suggest(noCacheKey, "prompt_cache_key")
	suggest(noCacheMarks, "prompt_cache_breakpoint", "cache_control", "be a string", "be a valid string", "expected a string")
	suggest(noSummary, "reasoning.summary", "reasoning summaries")
	suggest(noStreamOptions, "stream_options", "include_usage")
	suggest(mistralIDs, "length of 9", "length 9")
	suggest(oneCallPerMessage, "single tool-call", "one tool call")
	suggest(noUserAfterTool, "after role 'tool'", "roles must alternate")
	suggest(unboundedSchemas, "grammar", "pattern must start", "schema conversion failed")
	suggest(unnamedChoice, "tool_choice type")
	suggest(noForcedCall, "tool_choice")
	suggest(schemaInPrompt, "response_format", "text.format", "response format", "json_schema")
	return d
}
