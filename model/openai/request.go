package openai

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/internal/wire"
)

// An encoder appends a request to out, and allocates nothing for its content.
type encoder struct {
	out []byte
	dialect
	model   string
	memo    *memo
	request *troupe.Request
	scanner wire.Scanner
	// overrides is the part of Extra for the object that is being written.
	overrides []byte
	// calls counts the calls of the exchanges that are written.
	calls int
}

// appendRequest puts the messages last, so that a request starts with the bytes of the one before.
func (m *Model) appendRequest(dst []byte, d dialect, request *troupe.Request) []byte {
	e := encoder{out: append(dst, '{'), dialect: d, model: m.name, memo: &m.memo, request: request, overrides: request.Extra}
	if e.member("model") {
		e.string(m.name)
	}
	if e.member("stream") {
		e.raw("true")
	}
	if e.has(responsesAPI) {
		e.responsesMembers()
	} else {
		e.chatMembers()
	}
	return append(e.out, '}')
}

func (e *encoder) chatMembers() {
	if stream, _ := e.extra("stream"); string(stream) != "false" && !e.has(noStreamOptions) && e.member("stream_options") {
		e.raw(`{"include_usage":true}`)
	}
	e.sampling()
	e.chatSettings()
	e.tools()
	if e.request.Output != nil && !e.has(schemaInPrompt) && e.member("response_format") {
		e.raw(`{"type":"json_schema","json_schema":{`)
		e.outputSchema()
		e.raw("}}")
	}
	e.extraMembers()
	if e.member("messages") {
		e.messages()
	}
}

func (e *encoder) sampling() {
	s := &e.request.Settings
	if e.has(noSampling) && e.effort(e.request) != "none" {
		return
	}
	if s.Temperature != nil && e.member("temperature") {
		e.out = strconv.AppendFloat(e.out, *s.Temperature, 'g', -1, 64)
	}
	if s.TopP != nil && e.member("top_p") {
		e.out = strconv.AppendFloat(e.out, *s.TopP, 'g', -1, 64)
	}
}

func (e *encoder) chatSettings() {
	s := &e.request.Settings
	limit := "max_tokens"
	if e.has(completionTokens) {
		limit = "max_completion_tokens"
	}
	if s.MaxTokens > 0 && e.member(limit) {
		e.int(s.MaxTokens)
	}
	if len(s.Stop) > 0 && e.member("stop") {
		e.raw("[")
		for _, stop := range s.Stop {
			e.comma()
			e.string(stop)
		}
		e.raw("]")
	}
	if effort := e.effort(e.request); effort != "" && e.member("reasoning_effort") {
		e.string(effort)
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
	e.raw("[")
	for _, tool := range e.request.Tools {
		if onlyNamed && tool.Name != choice.Name {
			continue
		}
		e.comma()
		e.openFunction(tool.Name)
		if tool.Description != "" {
			e.raw(`,"description":`)
			e.string(tool.Description)
		}
		e.raw(`,"parameters":`)
		e.parameters(tool.Parameters)
		if e.has(responsesAPI) {
			e.raw(`,"strict":false`) // the default would make optional parameters required
		}
		e.closeFunction()
	}
	e.raw("]")
}

func (e *encoder) toolChoice() {
	choice := e.request.ToolChoice
	if forced := choice.Required && !e.has(noForcedCall); !choice.None && !forced || !e.member("tool_choice") {
		return
	}
	switch {
	case choice.None:
		e.raw(`"none"`)
	case choice.Name == "" || e.has(unnamedChoice):
		e.raw(`"required"`)
	default:
		e.openFunction(choice.Name)
		e.closeFunction()
	}
}

func (e *encoder) openFunction(name string) {
	if e.raw(`{"type":"function",`); !e.has(responsesAPI) {
		e.raw(`"function":{`)
	}
	e.raw(`"name":`)
	e.string(name)
}

func (e *encoder) closeFunction() {
	if e.raw("}"); !e.has(responsesAPI) {
		e.raw("}")
	}
}

// member starts a member, unless Extra has one of that name.
func (e *encoder) member(name string) bool {
	_, replaced := e.extra(name)
	if !replaced {
		e.key(name)
	}
	return !replaced
}

func (e *encoder) extra(name string) (value []byte, found bool) {
	e.scanner.Reset(e.overrides)
	for members := e.scanner.Object(); e.scanner.Next(&members); {
		if value := e.scanner.Raw(); string(members.Key) == name {
			return value, true
		}
	}
	return nil, false
}

// extraMembers copies the members of Extra, but for those that are merged.
func (e *encoder) extraMembers(merged ...string) {
	e.scanner.Reset(e.overrides)
	for members := e.scanner.Object(); e.scanner.Next(&members); {
		if e.scanner.Peek() == '{' && slices.Contains(merged, wire.View(members.Key)) {
			e.scanner.Skip()
			continue
		}
		if e.key(wire.View(members.Key)); e.scanner.Peek() == 'n' {
			e.raw("null")
		}
		e.out = append(e.out, e.scanner.Raw()...)
	}
}

// merged writes an object of own members and those of Extra's object of that
// name, so that a verbosity in Extra does not cost the output's schema.
func (e *encoder) merged(name string, own func()) {
	inner, found := e.extra(name)
	if found && !bytes.HasPrefix(inner, []byte("{")) {
		return
	}
	start, outer := len(e.out), e.overrides
	e.key(name)
	e.raw("{")
	e.overrides = inner
	own()
	e.extraMembers()
	if e.overrides = outer; e.out[len(e.out)-1] == '{' {
		e.out = e.out[:start]
	} else {
		e.raw("}")
	}
}

func (e *encoder) raw(text string)     { e.out = append(e.out, text...) }
func (e *encoder) string(text string)  { e.out = jsonx.AppendString(e.out, text) }
func (e *encoder) escaped(text string) { e.out = wire.AppendEscaped(e.out, text) }
func (e *encoder) int(n int)           { e.out = strconv.AppendInt(e.out, int64(n), 10) }
func (e *encoder) key(name string)     { e.out = wire.AppendKey(e.out, name) }
func (e *encoder) comma()              { e.out = wire.AppendComma(e.out) }
