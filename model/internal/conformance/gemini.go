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

// Gemini is the streamGenerateContent API. Its zero value serves a Gemini 3 model.
type Gemini struct {
	// Budget is a model of Gemini 2.5. It takes a thinking budget, asks for no
	// signatures, and has neither files in results nor JSON beside tools.
	Budget bool
	// AlwaysThinks is a Pro model.
	AlwaysThinks bool
}

// Traits implements [Wire].
func (Gemini) Traits() Traits {
	return Traits{Signs: true, Placeholder: "skip_thought_signature_validator", WholeCalls: true}
}

type geminiRequest struct {
	SystemInstruction *geminiContent
	Contents          []geminiContent
	Tools             []struct {
		FunctionDeclarations []struct {
			Name, Description    string
			ParametersJSONSchema json.RawMessage
		}
	}
	ToolConfig struct {
		FunctionCallingConfig struct {
			Mode                 string
			AllowedFunctionNames []string
		}
	}
	GenerationConfig struct {
		Temperature, TopP     *float64
		TopK, MaxOutputTokens int
		StopSequences         []string
		ResponseMimeType      string
		ResponseJSONSchema    json.RawMessage
		ThinkingConfig        struct {
			IncludeThoughts bool
			ThinkingBudget  *int
			ThinkingLevel   string
		}
	}
	SafetySettings json.RawMessage
}

type geminiContent struct {
	Role  string
	Parts []geminiPart
}

type geminiPart struct {
	Text, ThoughtSignature string

	InlineData *struct {
		MimeType string
		Data     []byte
	}
	FileData     *struct{ MimeType, FileURI string }
	FunctionCall *struct {
		ID, Name string
		Args     json.RawMessage
	}
	FunctionResponse *struct {
		ID, Name string
		Response *struct{ Output, Error *string }
		Parts    []geminiPart
	}
}

var (
	geminiPath = regexp.MustCompile(`^/v1beta/models/([^/]+):streamGenerateContent\?alt=sse$`)
	geminiName = regexp.MustCompile(`^[a-zA-Z_]`)
	geminiFile = regexp.MustCompile(`^(image/(png|jpeg|webp|heic|heif)|application/pdf|(audio|video)/.+)$`)
)

// Read implements [Wire].
func (g Gemini) Read(r *http.Request, body []byte) (*Request, error) {
	var in geminiRequest
	path := geminiPath.FindStringSubmatch(r.URL.RequestURI())
	if path == nil {
		return nil, fmt.Errorf("wrong path %s", r.URL.RequestURI())
	}
	if err := decodeStrictly(body, &in); err != nil {
		return nil, err
	}
	config, choice := in.GenerationConfig, in.ToolConfig.FunctionCallingConfig
	out := &Request{
		Key: r.Header.Get("X-Goog-Api-Key"), Model: path[1], Output: config.ResponseJSONSchema,
		Choice:   troupe.ToolChoice{None: choice.Mode == "NONE", Required: choice.Mode == "ANY", Name: strings.Join(choice.AllowedFunctionNames, ",")},
		Settings: troupe.Settings{Temperature: config.Temperature, TopP: config.TopP, MaxTokens: config.MaxOutputTokens, Stop: config.StopSequences},
	}
	if in.SystemInstruction != nil {
		var system Message
		if err := system.readParts(in.SystemInstruction.Parts); err != nil {
			return nil, err
		}
		out.System = system.Text
	}
	return out, cmp.Or(in.readTools(out), g.checkConfig(&in, out), g.readContents(in.Contents, out))
}

func (g Gemini) checkConfig(in *geminiRequest, out *Request) error {
	config := in.GenerationConfig
	budget, level := config.ThinkingConfig.ThinkingBudget, config.ThinkingConfig.ThinkingLevel
	var message string
	switch {
	case g.Budget && level != "":
		message = "Thinking level is not supported for this model."
	case g.AlwaysThinks && level == "MINIMAL" || !slices.Contains([]string{"", "MINIMAL", "LOW", "MEDIUM", "HIGH"}, level):
		message = "Thinking level " + level + " is not supported for this model. Please retry with other thinking level."
	case g.AlwaysThinks && budget != nil && *budget < 128:
		message = "Budget 0 is invalid. This model only works in thinking mode."
	case budget != nil && level != "":
		message = "You can only set only one of thinking budget and thinking level."
	case out.Output == nil:
		return nil
	case config.ResponseMimeType != "application/json":
		message = "Response_json_schema with a response mime type 'text/plain' is unsupported."
	case g.Budget && len(out.Tools) > 0 || out.Choice.Required:
		message = "Function calling with a response mime type: 'application/json' is unsupported"
	default:
		return eachSchema(out.Output, checkGeminiSchema)
	}
	return errors.New(message)
}

func (in *geminiRequest) readTools(out *Request) error {
	for _, group := range in.Tools {
		for _, tool := range group.FunctionDeclarations {
			if !geminiName.MatchString(tool.Name) {
				return errors.New("invalid function name: it must start with a letter or an underscore")
			}
			if err := eachSchema(tool.ParametersJSONSchema, checkGeminiSchema); err != nil {
				return err
			}
			out.Tools = append(out.Tools, Tool{tool.Name, tool.Description, tool.ParametersJSONSchema})
		}
	}
	return nil
}

func checkGeminiSchema(schema jsonx.Value) error {
	for _, name := range slices.Concat(schema.Get("required").Items, schema.Get("propertyOrdering").Items) {
		if !schema.Get("properties").Has(name.Text) {
			return fmt.Errorf("the schema requires the unspecified property %s", name)
		}
	}
	for _, value := range schema.Get("enum").Items {
		if value.Kind != jsonx.String && value.Kind != jsonx.Number {
			return fmt.Errorf("the schema has %s in an enum", value)
		}
	}
	if strings.Contains(schema.Get("type").String(), "array") && !schema.Has("items") {
		return errors.New("the schema has an array without items")
	}
	return cmp.Or(checkDraft(schema), onlyKeywords(schema, "type", "format", "title", "description", "enum", "items", "prefixItems",
		"minItems", "maxItems", "minimum", "maximum", "anyOf", "properties", "additionalProperties", "required", "propertyOrdering"))
}

func (g Gemini) readContents(contents []geminiContent, out *Request) error {
	calls := 0
	for i, content := range contents {
		if len(content.Parts) == 0 || content.Role != "user" && content.Role != "model" {
			return fmt.Errorf("contents[%d] needs parts, and the role user or model", i)
		}
		if content.Parts[0].FunctionResponse != nil {
			if len(content.Parts) != calls || content.Role != "user" {
				return errors.New("please ensure that the number of function response parts is equal to the number of function call parts")
			}
			if err := g.readResults(content.Parts, out); err != nil {
				return fmt.Errorf("contents[%d]: %w", i, err)
			}
			continue
		}
		m := Message{Message: troupe.Message{Role: troupe.Role(strings.Replace(content.Role, "model", "assistant", 1))}}
		if err := m.readParts(content.Parts); err != nil {
			return fmt.Errorf("contents[%d]: %w", i, err)
		}
		first := slices.IndexFunc(content.Parts, func(p geminiPart) bool { return p.FunctionCall != nil })
		if first >= 0 && !g.Budget && content.Parts[first].ThoughtSignature == "" {
			return errors.New("function call is missing a thought_signature in functionCall parts")
		}
		out.Messages, calls = append(out.Messages, m), len(m.Calls)
	}
	return nil
}

func (g Gemini) readResults(parts []geminiPart, out *Request) error {
	for _, part := range parts {
		r := part.FunctionResponse
		if r == nil || r.Name == "" || r.Response == nil || cmp.Or(r.Response.Output, r.Response.Error) == nil {
			return errors.New("a function response needs a name and a response, and no other part beside it")
		}
		if g.Budget && len(r.Parts) > 0 {
			return errors.New("multimodal function responses are not supported for this model")
		}
		m := Message{Message: troupe.Message{
			Role: troupe.RoleTool, CallID: r.ID, Name: r.Name, Text: *cmp.Or(r.Response.Output, r.Response.Error), Error: r.Response.Error != nil,
		}}
		if err := m.readParts(r.Parts); err != nil {
			return err
		}
		out.Messages = append(out.Messages, m)
	}
	return nil
}

func (m *Message) readParts(parts []geminiPart) error {
	for _, p := range parts {
		m.Signature = cmp.Or(m.Signature, p.ThoughtSignature)
		switch call := p.FunctionCall; {
		case p.Text != "":
			m.Text = joinText(m.Text, p.Text)
		case call != nil && m.Role == troupe.RoleAssistant && geminiName.MatchString(call.Name):
			m.Calls = append(m.Calls, troupe.Call{ID: call.ID, Name: call.Name, Arguments: call.Args})
		case p.InlineData != nil && !geminiFile.MatchString(p.InlineData.MimeType):
			return errors.New("unsupported MIME type: " + p.InlineData.MimeType)
		case p.InlineData != nil:
			m.Parts = append(m.Parts, troupe.Part{MediaType: p.InlineData.MimeType, Data: p.InlineData.Data})
		case p.FileData != nil && m.Role != troupe.RoleTool:
			m.Parts = append(m.Parts, troupe.Part{MediaType: p.FileData.MimeType, URL: p.FileData.FileURI})
		default:
			return errors.New("a part is empty or out of place")
		}
	}
	return nil
}
