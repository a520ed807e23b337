package openai

import (
	"slices"

	"github.com/troupe/troupe"
)

// A chatEncoder writes a request of the Chat Completions API.
type chatEncoder struct{ encoder }

func (e *chatEncoder) members() {
	if stream, _ := e.extra("stream"); string(stream) != "false" && !e.has(noStreamOptions) && e.member("stream_options") {
		e.Raw(`{"include_usage":true}`)
	}
	e.sampling()
	e.settings()
	e.tools()
	if e.request.Output != nil && !e.has(schemaInPrompt) && e.member("response_format") {
		e.Raw(`{"type":"json_schema","json_schema":{`)
		e.outputSchema()
		e.Raw("}}")
	}
	e.extraMembers()
	if e.member("messages") {
		e.messages()
	}
}

func (e *chatEncoder) settings() {
	s := &e.request.Settings
	limit := "max_tokens"
	if e.has(completionTokens) {
		limit = "max_completion_tokens"
	}
	if s.MaxTokens > 0 && e.member(limit) {
		e.Number(s.MaxTokens)
	}
	if _, replaced := e.extra("stop"); !replaced {
		e.Texts("stop", s.Stop)
	}
	switch effort := e.effort(e.request); {
	case effort == "none" && e.has(thinkingSwitch):
		if e.member("thinking") {
			e.Raw(`{"type":"disabled"}`)
		}
	case effort != "" && e.member("reasoning_effort"):
		e.Quote(effort)
	}
}

// messages writes one system message and then roles that alternate, as the
// strictest chat templates demand. No message has a "name": servers disagree on
// what it may hold, and another speaker's message names them in its text.
func (e *chatEncoder) messages() {
	e.Raw("[")
	e.system()
	tail := e.markedTail()
	for rest := e.request.Messages; len(rest) > 0; {
		said := assistantRun(rest)
		answered := said
		for said > 0 && answered < len(rest) && rest[answered].Role == troupe.RoleTool {
			answered++
		}
		end := answered
		for end < len(rest) && (rest[end].Role != troupe.RoleAssistant || isSilent(&rest[end])) {
			end++
		}
		// The user's message takes the files of the results before it.
		results, heard := rest[said:answered], rest[answered:end]
		marked := len(rest)-end < tail
		inUser := e.anyAttachment(results) || slices.ContainsFunc(heard, lasts)
		if said > 0 {
			e.exchange(rest[:said], results, marked && !inUser)
		}
		e.user(results, heard, marked && inUser)
		rest = rest[end:]
	}
	e.Raw("]")
}

// assistantRun counts the leading messages that become one message of the assistant.
func assistantRun(messages []troupe.Message) int {
	if isSilent(&messages[0]) {
		return 0
	}
	for i := range messages {
		if messages[i].Role != troupe.RoleAssistant {
			return i
		}
		if len(messages[i].Calls) > 0 {
			return i + 1
		}
	}
	return len(messages)
}

// isSilent reports whether a message has nothing to send. Servers refuse an empty one.
func isSilent(m *troupe.Message) bool { return m.Text == "" && len(m.Parts) == 0 && len(m.Calls) == 0 }

func (e *chatEncoder) system() {
	start := len(e.Out)
	e.Raw(`{"role":"system","content":`)
	if e.instruction() {
		e.Raw("}")
	} else {
		e.Out = e.Out[:start]
	}
}

// user writes what was said, after the files of results, which a tool's own
// message cannot hold.
func (e *chatEncoder) user(results, said []troupe.Message, marked bool) {
	c := content{encoder: &e.encoder, list: marked || e.anyAttachment(results) || e.anyAttachment(said)}
	if !c.list && !slices.ContainsFunc(said, func(m troupe.Message) bool { return m.Role != troupe.RoleAssistant }) {
		return
	}
	if len(results) > 0 && e.has(noUserAfterTool) {
		e.Raw(`,{"role":"assistant","content":"I have the results."}`)
	}
	e.Comma()
	e.Raw(`{"role":"user","content":`)
	for i := range results {
		if !e.hasAttachment(&results[i]) {
			continue
		}
		c.text("The tool ")
		e.Escaped(results[i].Name)
		e.Raw(" returned:")
		for j := range results[i].Parts {
			if part := &results[i].Parts[j]; e.canAttach(part) {
				c.attach(part)
			}
		}
	}
	for i := range said {
		if said[i].Ephemeral {
			c.breakpointIf(marked)
			marked = false
		}
		c.body(&said[i])
	}
	c.breakpointIf(marked)
	c.end()
	e.Raw("}")
}

// exchange writes what the assistant said, and the results of the calls that it ended with.
func (e *chatEncoder) exchange(said, results []troupe.Message, marked bool) {
	last := &said[len(said)-1]
	native := e.nativeOf(last)
	e.ids = native.ids
	step := max(len(last.Calls), 1)
	if e.has(oneCallPerMessage) {
		step = 1
	}
	for from := 0; from == 0 || from < len(last.Calls); from += step {
		to := min(from+step, len(last.Calls))
		e.assistant(said, &native, from, to)
		for i := from; i < to; i++ {
			e.result(&last.Calls[i], i, resultOf(results, last.Calls[i].ID, i), marked && i == len(last.Calls)-1)
		}
	}
	e.calls += len(last.Calls)
}

// assistant writes a message with the calls from..to. The first has the text.
func (e *chatEncoder) assistant(said []troupe.Message, native *native, from, to int) {
	last := &said[len(said)-1]
	e.Comma()
	e.Raw(`{"role":"assistant","content":`)
	c := content{encoder: &e.encoder}
	for i := 0; from == 0 && i < len(said); i++ {
		c.body(&said[i])
	}
	if c.begun || from == to {
		c.end()
	} else {
		e.Raw("null")
	}
	e.reasoning(last, native, from == 0)
	if from < to {
		e.Raw(`,"tool_calls":[`)
		for i := from; i < to; i++ {
			e.Comma()
			e.call(&last.Calls[i], i)
			e.callSignature(native, i)
			e.Raw("}")
		}
		e.Raw("]")
	}
	e.Raw("}")
}

// call writes the call at a position, and leaves its object open.
func (e *chatEncoder) call(call *troupe.Call, position int) {
	e.Raw(`{"id":`)
	e.callID(call, position)
	e.Raw(`,"type":"function","function":{`)
	e.nameAndArguments(call)
	e.Raw("}")
}

func (e *chatEncoder) result(call *troupe.Call, position int, result *troupe.Message, marked bool) {
	e.Raw(`,{"role":"tool","tool_call_id":`)
	e.callID(call, position)
	if e.has(mistralIDs | kimiIDs) {
		e.Text("name", legalName(call))
	}
	e.Raw(`,"content":`)
	e.resultContent(result, marked)
	e.Raw("}")
}
