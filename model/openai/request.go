package openai

import (
	"strconv"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
)

// An encoder writes the parts of a request that both APIs have. It allocates nothing
// for the content of the request.
type encoder struct {
	rawjson.Writer
	dialect
	model   string
	schemas *schemaCache
	request *troupe.Request
	scanner rawjson.Scanner
	// overrides is the part of Extra for the object that is being written.
	overrides []byte
	// calls counts the calls of the exchanges that are written.
	calls int
	// ids are the model's own for the calls of the exchange that is being written. See [ownIDs].
	ids ownIDs
}

// appendRequest puts the messages last, so that a request starts with the bytes of the one before.
func (m *Model) appendRequest(dst []byte, d dialect, request *troupe.Request) []byte {
	e := encoder{Writer: rawjson.Writer{Out: append(dst, '{')}, dialect: d, model: m.name, schemas: &m.schemas, request: request, overrides: request.Extra}
	if e.member("model") {
		e.Quote(m.name)
	}
	if e.member("stream") {
		e.Raw("true")
	}
	e.cacheKey()
	if e.has(responsesAPI) {
		responses := responsesEncoder{e}
		responses.members()
		return append(responses.Out, '}')
	}
	chat := chatEncoder{e}
	chat.members()
	return append(chat.Out, '}')
}

func (e *encoder) sampling() {
	s := &e.request.Settings
	if e.has(noSampling) && e.effort(e.request) != "none" {
		return
	}
	if s.Temperature != nil && e.member("temperature") {
		e.Out = strconv.AppendFloat(e.Out, *s.Temperature, 'g', -1, 64)
	}
	if s.TopP != nil && e.member("top_p") {
		e.Out = strconv.AppendFloat(e.Out, *s.TopP, 'g', -1, 64)
	}
}

func (e *encoder) tools() {
	if len(e.request.Tools) == 0 {
		return
	}
	if e.member("tools") {
		e.toolList()
	}
	e.toolChoice()
}

func (e *encoder) toolList() {
	choice := e.request.ToolChoice
	onlyNamed := e.has(unnamedChoice|noForcedCall) && !choice.None && choice.Required && choice.Name != ""
	e.Raw("[")
	for _, tool := range e.request.Tools {
		if onlyNamed && tool.Name != choice.Name {
			continue
		}
		e.Comma()
		e.openFunction(tool.Name)
		if tool.Description != "" {
			e.Raw(`,"description":`)
			e.Quote(tool.Description)
		}
		e.Raw(`,"parameters":`)
		e.parameters(tool.Parameters)
		if e.has(responsesAPI) {
			e.Raw(`,"strict":false`) // the default would make optional parameters required
		}
		e.closeFunction()
	}
	e.Raw("]")
}

func (e *encoder) toolChoice() {
	choice := e.request.ToolChoice
	if forced := choice.Required && !e.has(noForcedCall); !choice.None && !forced || !e.member("tool_choice") {
		return
	}
	switch {
	case choice.None:
		e.Raw(`"none"`)
	case choice.Name == "" || e.has(unnamedChoice):
		e.Raw(`"required"`)
	default:
		e.openFunction(choice.Name)
		e.closeFunction()
	}
}

func (e *encoder) openFunction(name string) {
	if e.Raw(`{"type":"function",`); !e.has(responsesAPI) {
		e.Raw(`"function":{`)
	}
	e.Raw(`"name":`)
	e.Quote(name)
}

func (e *encoder) closeFunction() {
	if e.Raw("}"); !e.has(responsesAPI) {
		e.Raw("}")
	}
}

// instruction writes the system prompt, and reports whether there is one.
func (e *encoder) instruction() bool {
	c := content{encoder: e, list: e.marks() == cacheControl && !e.has(responsesAPI)}
	for _, section := range e.request.Instruction {
		c.text(section.Text)
	}
	if e.request.Output != nil && e.has(schemaInPrompt) {
		c.text("Answer with nothing but JSON that fits this JSON Schema:")
		c.text(rawjson.View(e.request.Output.JSON()))
	}
	c.breakpointIf(c.list)
	c.end()
	return c.begun
}

func (e *encoder) nameAndArguments(call *troupe.Call) {
	e.Raw(`"name":"`)
	e.Raw(legalName(call))
	e.Raw(`","arguments":`)
	if e.scanner.IsObject(call.Arguments) {
		e.Quote(rawjson.View(call.Arguments))
	} else {
		e.Raw(`"{}"`) // templates parse the arguments, and would fail on them for ever
	}
}

// resultOf finds the result of the call at a position, or nil.
func resultOf(results []troupe.Message, id string, position int) *troupe.Message {
	if position < len(results) && results[position].CallID == id {
		return &results[position]
	}
	for i := range results {
		if results[i].CallID == id {
			return &results[i]
		}
	}
	return nil
}

// resultContent writes a result, which may be nil. Only under Responses can it hold files.
func (e *encoder) resultContent(result *troupe.Message, marked bool) {
	if result == nil {
		e.Raw(`"This call has no result."`)
		return
	}
	c := content{encoder: e, list: marked || e.has(responsesAPI) && e.hasAttachment(result)}
	const label = "Error"
	if text := result.Text; result.Error && !strings.EqualFold(text[:min(len(text), len(label))], label) {
		c.text(label + ": ") // the API has no flag for it
		e.Escaped(text)
	} else {
		c.text(text)
	}
	for i := range result.Parts {
		switch part := &result.Parts[i]; {
		case !e.canAttach(part):
			c.partAsText(part)
		case e.has(responsesAPI):
			c.attach(part)
		default:
			c.fileNote(part, "follows in the user's next message")
		}
	}
	c.breakpointIf(marked)
	c.end()
}
