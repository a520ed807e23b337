package wire

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/troupe/troupe/model/internal/rawjson"
)

// A Fault is what a server said about a request that it did not serve.
type Fault struct {
	// Status is the HTTP status or, inside a stream, the one that the error names, or 0.
	Status  int
	Message string
	// Cause is an error of package troupe that the wording stands for, or nil.
	Cause error
	// refusal is set if a request with other content may be served. Unlike a Cause, it
	// leaves the client free to try another form of the request first.
	refusal error
	// unexplained is set if neither the status nor the words point to a cause.
	unexplained bool
	// words holds the message, codes and parameter names in lower case.
	words string
}

func (f *Fault) Error() string { return f.Message }
func (f *Fault) Unwrap() error { return cmp.Or(f.Cause, f.refusal) }

// Says reports whether the message or the codes hold any of the lower-case phrases.
func (f *Fault) Says(phrases ...string) bool { return ContainsAny(f.words, phrases...) }

// ContainsAny reports whether text holds any of the phrases.
func ContainsAny(text string, phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}

// parseFault reads the many shapes of an error: an object under "error" or on
// its own, a string, a list of these, FastAPI's "detail", a page or plain text.
func parseFault(status int, body []byte) *Fault {
	f := &Fault{Status: status}
	var s rawjson.Scanner
	s.Reset(body[:min(len(body), maxErrorBody)])
	var found faultText
	found.read(&s)
	f.Status = cmp.Or(status, found.status)
	f.Message = strings.Join(found.messages, ": ")
	if s.Failed() || f.Message == "" {
		f.Message = plainText(body[:min(len(body), maxErrorBody)])
	}
	f.words = strings.ToLower(f.Message + " " + strings.Join(found.codes, " "))
	return f
}

type faultText struct {
	messages, codes []string
	status          int
}

func (t *faultText) read(s *rawjson.Scanner) {
	switch s.Peek() {
	case '"':
		if text := s.Text(); len(text) > 0 {
			t.messages = append(t.messages, string(text))
		}
	case '[':
		for list := s.Array(); s.Next(&list); {
			t.read(s)
		}
	default:
		for members := s.Object(); s.Next(&members); {
			switch string(members.Key) {
			case "error", "errors", "message", "detail", "msg", "metadata", "raw":
				t.read(s)
			case "loc":
				t.messages = append(t.messages, string(s.Raw()))
			case "code", "type", "status", "status_code", "param":
				code := strings.Trim(string(s.Raw()), `"`)
				if status, _ := strconv.Atoi(code); status >= 400 && status < 600 {
					t.status = status
				}
				t.codes = append(t.codes, code)
			default:
				s.Skip()
			}
		}
	}
}

// plainText reduces a proxy's error page to its title.
func plainText(body []byte) string {
	if body = bytes.TrimSpace(body); !bytes.HasPrefix(body, []byte("<")) {
		return string(body)
	}
	_, title, _ := bytes.Cut(body, []byte("<title>"))
	title, _, _ = bytes.Cut(title, []byte("<"))
	return cmp.Or(string(title), "a web page")
}

func (f *Fault) outOfCredit() bool {
	return f.Status == 402 || f.Says("insufficient_quota", "insufficient balance", "insufficient credits",
		"credit balance is too low", "billing_hard_limit", "billing_not_active", "exceeded_current_quota")
}

func (f *Fault) badKey() bool {
	return f.Status == 401 || f.Says("invalid_api_key", "authentication_error", "api key not valid", "incorrect api key", "valid api key")
}

func (f *Fault) contextExceeded() bool {
	if f.Status == 413 || f.Status == 429 && f.Says("request too large") {
		return true // also a request over a whole minute's token allowance: only a shorter one can pass
	}
	return f.Status != 429 && f.Says(
		"context_length_exceeded", "maximum context length", "exceeds the context window", // OpenAI, vLLM, DeepSeek, OpenRouter
		"exceed_context_size", "exceeds the available context size", "context size has been exceeded", // llama.cpp
		"context length of only", "context the overflows", "greater than the context length", // LM Studio
		"exceeds the context length", "prompt too long", // Ollama
		"maximum model length", "longer than the model's context length", "model's context length is only", // vLLM, SGLang
		"reduce the length of the messages",                               // Groq
		"prompt is too long", "exceed context limit", "input is too long", // Anthropic, Bedrock
		"exceeds the maximum number of tokens", "maximum prompt length", "exceeded model token limit", // Gemini, xAI, Kimi
		"`inputs` tokens + `max_new_tokens`", "contextwindowexceeded", // TGI, LiteLLM
	)
}

func (f *Fault) toolsUnsupported() bool {
	return f.Says(
		"does not support tools", "does not support function calling", // Ollama, DeepSeek
		"tools param requires --jinja", "unsupported param: tools", // llama.cpp
		"--enable-auto-tool-choice", "--tool-call-parser", // vLLM
		"no endpoints found that support tool use",                         // OpenRouter
		"`tool calling` is not supported", "tool calling is not supported", // Groq
		"tools is not supported", "'tools' is not supported", "argument supplied: tools", // OpenAI, Azure
		"function calling is not enabled", "doesn't support tool use", // Mistral, Gemini, Bedrock
		"tools are not supported", "does not support tool calling",
	)
}

func (f *Fault) unknownModel() bool {
	return f.Says("model_not_found", "deploymentnotfound", "invalid_model", "model not exist", "not a valid model",
		"invalid model", "unknown model", "no such model", "model_decommissioned", "no models loaded", "no endpoints found for") ||
		f.Says("model") && (f.Status == 404 || f.Status == 410 || f.Status < 500 && f.Says("not found", "does not exist"))
}

// IsBadRequest reports whether the server refused the request as it was written.
func (f *Fault) IsBadRequest() bool { return f.Status == 400 || f.Status == 404 || f.Status == 422 }

// WantsResponses reports whether Chat Completions refuses what the Responses API would serve.
func (f *Fault) WantsResponses() bool {
	return (f.IsBadRequest() || f.Status == 0) && f.Says("use /v1/responses", "only supported in v1/responses", "function tools with reasoning_effort", "chatcompletion operation does not work")
}

// wrongPath includes LM Studio's answer, which has status 200.
func (f *Fault) wrongPath() bool {
	return f.Status == 404 || f.Status == 405 || f.Says("unexpected endpoint")
}

// refusesFiles finds the refusals that look like other faults: OpenRouter's 404, and the
// 500 of llama.cpp, Ollama and vLLM.
func (f *Fault) refusesFiles() bool {
	return (f.Status == 404 || f.Status == 500) && f.Says("image input", "audio input", "file input", "multimodal", "multi-modal", "mmproj",
		"support image", "support vision", "vision input", "decode image", "load image", "process image", "invalid image", "identify image", "image: unknown format", "content[].type")
}

func (f *Fault) filtered() bool {
	return f.Says("content_filter", "content_policy", "content management policy", "content exists risk", "was flagged",
		"data_inspection_failed", "prohibited_content", "guardrail")
}

func (f *Fault) rateLimited() bool {
	return f.Status == 429 || f.Status == 0 && f.Says("rate_limit", "rate limit")
}

// passing is a failure of the server rather than of the request. llama.cpp
// answers 500 when a chat template refuses the messages.
func (f *Fault) passing() bool {
	if f.Status == 0 {
		return !f.Says("invalid_request", "permission_error")
	}
	return f.Status == 408 || f.Status == 409 || f.Status == 498 ||
		f.Status >= 500 && f.Status != 501 && f.Status != 505 && !f.Says("jinja exception", "raise_exception")
}
