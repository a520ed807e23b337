package anthropic

import (
	"cmp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/toolschema"
	"github.com/troupe/troupe/model/internal/transcript"
	"github.com/troupe/troupe/model/internal/wire"
)

const (
	// The API demands a limit. The second is for a server that refuses the first.
	defaultMaxTokens = 32_000
	shortMaxTokens   = 4096
	minBudget        = 1024
)

// An encoder writes a request, in each dialect that is tried.
type encoder struct {
	// paused is the JSON of the reply so far, when the server is asked to go on with it.
	paused string

	model   *Model
	request *troupe.Request
	history transcript.History
	tools   toolschema.Declared
	extra   jsonx.Value
	// reminders counts the replies that lacked a forced call.
	reminders int

	// The rest describes the form that was written last.
	rawjson.Writer
	dialect
	scanner rawjson.Scanner
	// signedFrom is the first exchange whose reasoning is sent.
	signedFrom int
	// budget is for thinking, and 0 without one.
	budget int
	note   string
}

func newEncoder(m *Model, request *troupe.Request) *encoder {
	return &encoder{
		model: m, request: request, history: transcript.Arrange(request.Messages),
		tools: m.parameters.Declare(request.Tools), extra: wire.Extra(&request.Settings),
	}
}

// encode puts the messages last, so that a request starts with the bytes of the one before.
func (e *encoder) encode(dst []byte, d dialect) []byte {
	if e.extra.Has("cache_control") {
		d |= noBreakpoints // the user has taken over
	}
	e.Out, e.dialect, e.note = dst, d, e.history.Note
	e.Raw("{")
	e.signedFrom = e.firstSigned()
	e.budget = e.thinkingBudget()

	e.Text("model", e.model.name)
	e.Item(`"stream":true`)
	e.Int("max_tokens", e.maxTokens())
	e.sampling()
	e.Texts("stop_sequences", e.request.Stop)
	effort := e.thinking()
	config := e.Open("output_config")
	e.Text("effort", effort)
	e.format()
	e.Close(config)
	if len(e.request.Tools) > 0 {
		e.declare()
		e.toolChoice()
	}
	if system := e.request.System(); !transcript.IsBlank(system) {
		e.Item(`"system":[`)
		e.textBlock(system)
		e.breakpoint()
		e.Raw("]")
	}
	e.messages()
	e.Raw("}")
	e.Override(e.extra, "output_config")
	return e.Out
}

func (e *encoder) maxTokens() int {
	switch {
	case e.request.MaxTokens > 0:
		return e.request.MaxTokens
	case e.has(shortReplies):
		return shortMaxTokens
	}
	return min(defaultMaxTokens, cmp.Or(e.model.facts.Info.MaxOutput, defaultMaxTokens))
}

func (e *encoder) reasons() bool { return e.request.Reasoning != "" && e.request.Reasoning != "none" }

// thinkingBudget leaves a quarter of the limit for the answer.
func (e *encoder) thinkingBudget() int {
	if !e.reasons() || e.has(adaptive) || e.maxTokens() <= minBudget || e.extra.Has("thinking") {
		return 0
	}
	// A turn that began without thinking, as on another provider, cannot start now.
	if start := e.history.TurnStart(); e.history.Exchanges[start].Said != nil && e.signed(start).layout == nil {
		return 0
	}
	budget := 24_000
	switch e.request.Reasoning {
	case "minimal":
		budget = minBudget
	case "low":
		budget = 4096
	case "medium":
		budget = 10_000
	}
	return max(min(budget, e.maxTokens()/4*3), minBudget)
}

// thinking writes its member, and returns the effort that goes with it.
func (e *encoder) thinking() (effort string) {
	switch effort = e.request.Reasoning; {
	case e.budget > 0:
		e.Item(`"thinking":{"type":"enabled"`)
		e.Int("budget_tokens", e.budget)
		e.Raw("}")
	case effort == "" || !e.has(adaptive):
	case effort == "none" && e.has(alwaysThinks):
		return "low"
	case effort == "none":
		e.Item(`"thinking":{"type":"disabled"}`)
	default:
		e.Item(`"thinking":{"type":"adaptive","display":"summarized"}`)
		if effort == "minimal" {
			return "low"
		}
		return effort
	}
	return ""
}

// sampling is left out when the model thinks, as the API takes only the defaults then.
func (e *encoder) sampling() {
	if e.has(noSampling) || e.budget > 0 || e.reasons() && e.has(adaptive) || e.extraThinking() != "" {
		return
	}
	e.Float("temperature", e.request.Temperature)
	if e.request.Temperature == nil || !e.has(oneSampler) {
		e.Float("top_p", e.request.TopP)
	}
}

// extraThinking returns the type of thinking that the user's own members turn on.
func (e *encoder) extraThinking() string {
	if kind := e.extra.Get("thinking").Get("type").Text; kind != "disabled" {
		return kind
	}
	return ""
}

func (e *encoder) format() {
	if e.request.Output == nil {
		return
	}
	schema := e.model.outputs.Reduce(e.request.Output)
	if schema.Narrow || e.has(schemaInPrompt) {
		e.note = e.history.NoteWithSchema(e.request.Output)
		return
	}
	e.Item(`"format":{"type":"json_schema","schema":`)
	e.Raw(schema.JSON)
	e.Raw("}")
}

func (e *encoder) declare() {
	e.Item(`"tools":[`)
	for _, tool := range e.request.Tools {
		e.Item("{")
		e.Text("name", tool.Name)
		e.Text("description", tool.Description)
		e.Item(`"input_schema":`)
		e.Raw(e.tools[tool.Name].JSON)
		e.Raw("}")
	}
	e.breakpoint()
	e.Raw("]")
}

func (e *encoder) toolChoice() {
	switch choice := e.request.ToolChoice; {
	case choice.None:
		e.Item(`"tool_choice":{"type":"none"}`)
	case !choice.Required:
	case e.asksForCall():
		demand := "Reply with a call to " + cmp.Or(choice.Name, "one of your tools") + "."
		if e.reminders > 0 {
			demand = "Your last reply was discarded, because it lacked the call that is required. " + demand
		}
		e.note = transcript.JoinText(e.note, demand)
	case choice.Name == "":
		e.Item(`"tool_choice":{"type":"any"}`)
	default:
		e.Item(`"tool_choice":{"type":"tool"`)
		e.Text("name", choice.Name)
		e.Raw("}")
	}
}

// asksForCall reports whether a call is required but cannot be forced.
func (e *encoder) asksForCall() bool {
	choice := e.request.ToolChoice
	return choice.Required && !choice.None && len(e.request.Tools) > 0 &&
		(e.has(noForcedCall) || e.budget > 0 || e.extraThinking() == "enabled")
}

// breakpoint marks the block that was just written as the end of a prefix to
// cache. The API takes four: the tools, the instruction, and the last two messages of the user.
func (e *encoder) breakpoint() {
	if !e.has(noBreakpoints) {
		e.Out = e.Out[:len(e.Out)-len("}")]
		e.Raw(`,"cache_control":{"type":"ephemeral"}}`)
	}
}
