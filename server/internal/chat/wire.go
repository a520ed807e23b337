package chat

import "net/http"

// A Completion is a whole response, or a chunk of a streamed one.
type Completion struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage,omitempty"`
	Notices []string `json:"notices,omitempty" jsonschema:"what was left out, guessed or ignored"`
}

type choice struct {
	Index        int     `json:"index"`
	Message      *said   `json:"message,omitempty"`
	Delta        *said   `json:"delta,omitempty"`
	FinishReason *string `json:"finish_reason"`
}

type said struct {
	Role      string     `json:"role,omitempty"`
	Content   *string    `json:"content"`
	Reasoning string     `json:"reasoning_content,omitempty"`
	ToolCalls []toolCall `json:"tool_calls,omitempty"`
	Images    []image    `json:"images,omitempty"`
}

type image struct {
	Type     string `json:"type"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
}

// A Failure is OpenAI's form of an error.
type Failure struct {
	Error struct {
		Message string  `json:"message"`
		Type    string  `json:"type"`
		Param   *string `json:"param"`
		Code    *string `json:"code"`
	} `json:"error"`
}

// ErrorOf returns the body for a status.
func ErrorOf(status int, message string) (f Failure) {
	f.Error.Message, f.Error.Type = message, "invalid_request_error"
	switch {
	case status == http.StatusUnauthorized:
		f.Error.Code = new("invalid_api_key")
	case status == http.StatusNotFound:
		f.Error.Code = new("not_found")
	case status == http.StatusTooManyRequests:
		f.Error.Type, f.Error.Code = "rate_limit_error", new("rate_limit_exceeded")
	case status >= http.StatusInternalServerError:
		f.Error.Type = "server_error"
	}
	return f
}
