package openai

import (
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/wire"
)

// messages writes one system message and then roles that alternate, as the
// strictest chat templates demand. No message has a "name": servers disagree on
// what it may hold, and another speaker's message names them in its text.
func (e *encoder) messages() {
	e.raw("[")
	e.system()
	for rest := e.request.Messages; len(rest) > 0; {
		results := 0
		if n := assistantRun(rest); n > 0 {
			for n+results < len(rest) && rest[n+results].Role == troupe.RoleTool {
				results++
			}
			e.exchange(rest[:n], rest[n:n+results])
			rest = rest[n:]
		}
		// The user's message takes the files of the results before it.
		end := results
		for end < len(rest) && (rest[end].Role != troupe.RoleAssistant || isSilent(&rest[end])) {
			end++
		}
		e.user(rest[:results], rest[results:end])
		rest = rest[end:]
	}
	e.raw("]")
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

func (e *encoder) system() {
	start := len(e.out)
	e.raw(`{"role":"system","content":`)
	if e.instruction() {
		e.raw("}")
	} else {
		e.out = e.out[:start]
	}
}

// instruction writes the system prompt as a string, and reports whether there is one.
func (e *encoder) instruction() bool {
	c := content{}
	for _, section := range e.request.Instruction {
		e.text(&c, section.Text)
	}
	if e.request.Output != nil && e.has(schemaInPrompt) {
		e.text(&c, "Answer with nothing but JSON that fits this JSON Schema:")
		e.text(&c, wire.View(e.request.Output.JSON()))
	}
	e.endContent(&c)
	return c.begun
}

// user writes what was said, after the files of results, which a tool's own
// message cannot hold.
func (e *encoder) user(results, said []troupe.Message) {
	c := content{list: e.anyAttachment(results) || e.anyAttachment(said)}
	if !c.list && !slices.ContainsFunc(said, func(m troupe.Message) bool { return m.Role != troupe.RoleAssistant }) {
		return
	}
	if len(results) > 0 && e.has(noUserAfterTool) {
		e.raw(`,{"role":"assistant","content":"I have the results."}`)
	}
	e.comma()
	e.raw(`{"role":"user","content":`)
	for i := range results {
		if !e.hasAttachment(&results[i]) {
			continue
		}
		e.text(&c, "The tool ")
		e.escaped(results[i].Name)
		e.raw(" returned:")
		for j := range results[i].Parts {
			if part := &results[i].Parts[j]; e.canAttach(part) {
				e.attach(&c, part)
			}
		}
	}
	for i := range said {
		e.body(&c, &said[i])
	}
	e.endContent(&c)
	e.raw("}")
}

// exchange writes what the assistant said, and the results of the calls that it ended with.
func (e *encoder) exchange(said, results []troupe.Message) {
	last := &said[len(said)-1]
	native := e.nativeOf(last)
	step := max(len(last.Calls), 1)
	if e.has(oneCallPerMessage) {
		step = 1
	}
	for from := 0; from == 0 || from < len(last.Calls); from += step {
		to := min(from+step, len(last.Calls))
		e.assistant(said, &native, from, to)
		for i := from; i < to; i++ {
			e.result(&last.Calls[i], e.calls+i, resultOf(results, last.Calls[i].ID, i))
		}
	}
	e.calls += len(last.Calls)
}

// assistant writes a message with the calls from..to. The first has the text.
func (e *encoder) assistant(said []troupe.Message, native *native, from, to int) {
	last := &said[len(said)-1]
	e.comma()
	e.raw(`{"role":"assistant","content":`)
	c := content{}
	for i := 0; from == 0 && i < len(said); i++ {
		e.body(&c, &said[i])
	}
	if c.begun || from == to {
		e.endContent(&c)
	} else {
		e.raw("null")
	}
	e.reasoning(last, native, from == 0)
	if from < to {
		e.raw(`,"tool_calls":[`)
		for i := from; i < to; i++ {
			e.comma()
			e.call(&last.Calls[i], e.calls+i)
			e.callSignature(native, i)
			e.raw("}")
		}
		e.raw("]")
	}
	e.raw("}")
}

// call writes the nth call of the history, and leaves its object open.
func (e *encoder) call(call *troupe.Call, n int) {
	e.raw(`{"id":`)
	e.callID(call, n)
	e.raw(`,"type":"function","function":{`)
	e.nameAndArguments(call)
	e.raw("}")
}

func (e *encoder) nameAndArguments(call *troupe.Call) {
	e.raw(`"name":"`)
	e.out = appendLegalName(e.out, call.Name)
	e.raw(`","arguments":`)
	if e.scanner.IsObject(call.Arguments) {
		e.string(wire.View(call.Arguments))
	} else {
		e.raw(`"{}"`) // templates parse the arguments, and would fail on them for ever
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

func (e *encoder) result(call *troupe.Call, n int, result *troupe.Message) {
	e.raw(`,{"role":"tool","tool_call_id":`)
	e.callID(call, n)
	if e.has(mistralIDs | kimiIDs) {
		e.raw(`,"name":"`)
		e.out = append(appendLegalName(e.out, call.Name), '"')
	}
	e.raw(`,"content":`)
	e.resultContent(result)
	e.raw("}")
}

// resultContent writes a result, which may be nil. Only under Responses can it hold files.
func (e *encoder) resultContent(result *troupe.Message) {
	if result == nil {
		e.raw(`"This call has no result."`)
		return
	}
	c := content{list: e.has(responsesAPI) && e.hasAttachment(result)}
	const label = "Error"
	if text := result.Text; result.Error && !strings.EqualFold(text[:min(len(text), len(label))], label) {
		e.text(&c, label+": ") // the API has no flag for it
		e.escaped(text)
	} else {
		e.text(&c, text)
	}
	for i := range result.Parts {
		switch part := &result.Parts[i]; {
		case !e.canAttach(part):
			e.partAsText(&c, part)
		case c.list:
			e.attach(&c, part)
		default:
			e.fileNote(&c, part, "follows in the user's next message")
		}
	}
	e.endContent(&c)
}
