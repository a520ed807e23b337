package gemini

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/toolschema"
	"github.com/troupe/troupe/model/internal/transcript"
	"github.com/troupe/troupe/model/internal/wire"
)

// An encoder writes a request, in each dialect that is tried.
type encoder struct {
	model   *Model
	request *troupe.Request
	history transcript.History
	tools   toolschema.Declared
	// continuation asks the server to go on with a reply that it has paused.
	continuation string

	// The rest describes the form that was written last.
	rawjson.Writer
	dialect
	note string
}

func newEncoder(m *Model, request *troupe.Request) *encoder {
	return &encoder{model: m, request: request, history: transcript.Arrange(request.Messages), tools: m.parameters.Declare(request.Tools)}
}

// encode puts the contents last, so that a request starts with the bytes of the one before.
func (e *encoder) encode(dst []byte, d dialect) []byte {
	e.Out, e.dialect, e.note = dst, d, e.history.Note
	e.Raw("{")
	config := e.Open("generationConfig")
	e.Float("temperature", e.request.Temperature)
	e.Float("topP", e.request.TopP)
	if e.request.MaxTokens > 0 {
		e.Int("maxOutputTokens", e.request.MaxTokens)
	}
	e.Texts("stopSequences", e.request.Stop)
	e.thinking()
	e.format()
	e.Close(config)
	if len(e.request.Tools) > 0 {
		e.declare()
		e.toolChoice()
	}
	if system := e.request.System(); !transcript.IsBlank(system) && !e.has(noSystem) {
		e.Item(`"systemInstruction":{"parts":[`)
		e.textPart(system)
		e.Raw("]}")
	}
	e.contents()
	e.Text("continuationToken", e.continuation)
	e.Raw("}")
	e.Override(wire.Extra(&e.request.Settings), "generationConfig", "toolConfig")
	return e.Out
}

func (e *encoder) thinking() {
	if e.request.Reasoning == "" || e.has(noThinking) {
		return
	}
	level, budget := "HIGH", 24_576
	switch e.request.Reasoning {
	case "none":
		if level, budget = "MINIMAL", 0; e.has(alwaysThinks) {
			level, budget = "LOW", 128
		}
	case "minimal":
		if level, budget = "MINIMAL", 512; e.has(alwaysThinks) {
			level = "LOW"
		}
	case "low":
		level, budget = "LOW", 1024
	case "medium":
		if level, budget = "MEDIUM", 8192; e.has(noMedium) {
			level = "HIGH"
		}
	}
	config := e.Open("thinkingConfig")
	if e.has(budgets) {
		e.Int("thinkingBudget", budget)
	} else {
		e.Text("thinkingLevel", level)
	}
	if e.request.Reasoning != "none" {
		e.Item(`"includeThoughts":true`)
	}
	e.Close(config)
}

func (e *encoder) format() {
	output := e.request.Output
	if output == nil {
		return
	}
	clashes := len(e.request.Tools) > 0 && (e.has(noJSONBesideTools) || e.request.ToolChoice.Required)
	if !clashes && !e.has(noJSON) {
		e.Text("responseMimeType", "application/json")
		if schema := e.model.outputs.Reduce(output); !schema.Narrow && !e.has(looseSchema) {
			e.Item(`"responseJsonSchema":`)
			e.Raw(schema.JSON)
			return
		}
	}
	e.note = e.history.NoteWithSchema(output)
}

// kept takes the constraints that the API lists for its JSON Schema.
func kept(keyword string, value jsonx.Value) bool {
	switch keyword {
	case "enum":
		return !slices.ContainsFunc(value.Items, func(v jsonx.Value) bool { return v.Kind != jsonx.Number && (v.Kind != jsonx.String || v.Text == "") })
	case "format":
		return value.Text == "date-time" || value.Text == "date" || value.Text == "time"
	}
	return keyword == "minimum" || keyword == "maximum" || keyword == "minItems" || keyword == "maxItems"
}

func (e *encoder) declare() {
	e.Item(`"tools":[{"functionDeclarations":[`)
	for _, tool := range e.request.Tools {
		e.Item("{")
		e.Text("name", wireName(tool.Name))
		e.Text("description", tool.Description)
		e.Item(`"parametersJsonSchema":`)
		e.Raw(e.tools[tool.Name].JSON)
		e.Raw("}")
	}
	e.Raw("]}]")
}

func (e *encoder) toolChoice() {
	switch choice := e.request.ToolChoice; {
	case choice.None:
		e.Item(`"toolConfig":{"functionCallingConfig":{"mode":"NONE"}}`)
	case !choice.Required:
	case e.has(noForcedCall):
		e.note = transcript.JoinText(e.note, "Reply with a call to "+cmp.Or(wireName(choice.Name), "one of your tools")+".")
	default:
		e.Item(`"toolConfig":{"functionCallingConfig":{"mode":"ANY"`)
		if choice.Name != "" {
			e.Texts("allowedFunctionNames", []string{wireName(choice.Name)})
		}
		e.Raw("}}")
	}
}

// wireName puts an underscore before a name that starts with a digit or a dash,
// which the API refuses. One that looks like the result gets another, so no two meet.
func wireName(name string) string {
	if needsUnderscore(name) {
		return "_" + name
	}
	return name
}

func toolName(name string) string {
	if needsUnderscore(name) {
		return strings.TrimPrefix(name, "_")
	}
	return name
}

func needsUnderscore(name string) bool {
	name = strings.TrimLeft(name, "_")
	return name != "" && (name[0] == '-' || '0' <= name[0] && name[0] <= '9')
}
