package conformance

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// openAI is what OpenAI's two APIs share.
type openAI struct{}

type openAIFunction struct {
	Name, Description string
	Parameters        json.RawMessage
	Strict            *bool
}

type openAIFormat struct {
	Name   string
	Schema json.RawMessage
	Strict bool
}

func (openAI) key(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (openAI) checkSchema(text json.RawMessage, strict bool) error {
	root, _ := jsonx.Parse(text)
	if root.Get("type").Text != "object" || slices.ContainsFunc([]string{"oneOf", "anyOf", "allOf", "enum", "not"}, root.Has) {
		return errors.New("invalid schema: it must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level")
	}
	if !root.Has("properties") {
		return errors.New("invalid schema: object schema missing properties")
	}
	return eachSchema(text, func(schema jsonx.Value) error {
		kind := schema.Get("type").String()
		switch {
		case strings.Contains(kind, "array") && !schema.Has("items"):
			return errors.New("invalid schema: array schema missing items")
		case !strict:
			return checkDraft(schema)
		case !schema.Has("type") && !schema.Has("anyOf") && !schema.Has("$ref"):
			return errors.New("invalid schema: it must have a 'type' key")
		case strings.Contains(kind, "object") && (schema.Get("additionalProperties").Text != "false" || len(schema.Get("required").Items) != len(schema.Get("properties").Members)):
			return errors.New("invalid schema: 'additionalProperties' must be false, and 'required' must include every key in properties")
		}
		return onlyKeywords(schema, "type", "title", "description", "enum", "const", "anyOf", "$ref", "$defs", "properties", "required",
			"additionalProperties", "items", "minItems", "maxItems", "pattern", "format", "minimum", "maximum", "multipleOf")
	})
}

// choice reads a tool_choice whose name is at a path.
func (openAI) choice(value jsonx.Value, path ...string) (troupe.ToolChoice, error) {
	name := value
	for _, member := range path {
		name = name.Get(member)
	}
	if value.Get("type").Text == "function" && name.Text != "" {
		return troupe.ToolChoice{Required: true, Name: name.Text}, nil
	}
	if value.Kind != jsonx.Absent && !slices.Contains([]string{"auto", "none", "required"}, value.Text) {
		return troupe.ToolChoice{}, fmt.Errorf("invalid choice of tool %s", value)
	}
	return troupe.ToolChoice{None: value.Text == "none", Required: value.Text == "required"}, nil
}

// file adds a file that is given by a URL, which may hold its data.
func (openAI) file(m *Message, url string, kinds ...string) error {
	if strings.HasPrefix(url, "https://") {
		m.Parts = append(m.Parts, troupe.Part{URL: url})
		return nil
	}
	kind, encoded, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || !strings.HasPrefix(url, "data:") || !slices.Contains(kinds, kind) {
		return fmt.Errorf("expected a base64-encoded data URL of %s", kinds)
	}
	m.Parts = append(m.Parts, troupe.Part{MediaType: kind, Data: data})
	return nil
}

func (o openAI) image(m *Message, url string) error {
	return o.file(m, url, "image/png", "image/jpeg", "image/gif", "image/webp")
}

// Refuse implements [Wire].
func (openAI) Refuse(refusal Refusal, header http.Header) (int, string) {
	status, kind, code, message := 400, "invalid_request_error", "", refusal.Detail
	switch refusal.Kind {
	case BadKey:
		status, code, message = 401, "invalid_api_key", "Incorrect API key provided: "+message
	case BadSignature:
		code, message = "invalid_encrypted_content", "The encrypted content for item rs_1 could not be verified."
	case UnknownModel:
		status, code, message = 404, "model_not_found", "The model `gpt-x` does not exist or you do not have access to it."
	case TooLong:
		code, message = "context_length_exceeded", "Your input exceeds the context window of this model."
	case RateLimited:
		status, kind, code, message = 429, "tokens", "rate_limit_exceeded", "Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000."
	case Overloaded:
		status, kind, message = 503, "server_error", "The engine is currently overloaded, please try again later."
	}
	if refusal.RetryAfter > 0 {
		header.Set("Retry-After-Ms", fmt.Sprint(refusal.RetryAfter.Milliseconds()))
	}
	return status, encode(object{"error": object{"message": message, "type": kind, "param": nil, "code": code}})
}
