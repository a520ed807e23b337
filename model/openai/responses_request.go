package openai

import "github.com/troupe/troupe"

// minOutputTokens is the lowest limit that Responses accepts.
const minOutputTokens = 16

// A responsesEncoder writes a request of the Responses API. That API has no member
// for stop texts, so the reader of the reply looks for them.
type responsesEncoder struct{ encoder }

func (e *responsesEncoder) members() {
	r := e.request
	if e.member("store") {
		e.Raw("false")
	}
	if !e.has(noEncryption) && e.member("include") {
		e.Raw(`["reasoning.encrypted_content"]`)
	}
	e.sampling()
	if r.MaxTokens > 0 && e.member("max_output_tokens") {
		e.Number(max(r.MaxTokens, minOutputTokens))
	}
	e.merged("reasoning", func() {
		effort := e.effort(r)
		if effort != "" && e.member("effort") {
			e.Quote(effort)
		}
		if effort != "" && r.Reasoning != "none" && !e.has(noSummary) && e.member("summary") {
			e.Raw(`"auto"`)
		}
	})
	e.tools()
	e.merged("text", func() {
		if r.Output != nil && !e.has(schemaInPrompt) && e.member("format") {
			e.Raw(`{"type":"json_schema",`)
			e.outputSchema()
			e.Raw("}")
		}
	})
	e.extraMembers("reasoning", "text")
	if start := len(e.Out); e.member("instructions") && !e.instruction() {
		e.Out = e.Out[:start]
	}
	if e.member("input") {
		e.input()
	}
}

func (e *responsesEncoder) input() {
	e.Raw("[")
	tail := e.markedTail()
	marked := func(after []troupe.Message) bool { return len(after) < tail && (len(after) == 0 || !lasts(after[0])) }
	for rest := e.request.Messages; len(rest) > 0; {
		m := &rest[0]
		if rest = rest[1:]; m.Role != troupe.RoleAssistant {
			e.userItem(m, !m.Ephemeral && marked(rest))
			continue
		}
		results := 0
		for len(m.Calls) > 0 && results < len(rest) && rest[results].Role == troupe.RoleTool {
			results++
		}
		e.assistantItems(m)
		for i := range m.Calls {
			e.Raw(`,{"type":"function_call_output","call_id":`)
			e.callID(&m.Calls[i], i)
			e.Raw(`,"output":`)
			e.resultContent(resultOf(rest[:results], m.Calls[i].ID, i), i == len(m.Calls)-1 && marked(rest[results:]))
			e.Raw("}")
		}
		e.calls += len(m.Calls)
		rest = rest[results:]
	}
	e.Raw("]")
}

// userItem also takes a result that has no call, which the server would refuse as one.
func (e *responsesEncoder) userItem(m *troupe.Message, marked bool) {
	e.Comma()
	e.Raw(`{"role":"user","content":`)
	c := content{encoder: &e.encoder, list: marked || e.hasAttachment(m)}
	c.body(m)
	c.breakpointIf(marked)
	c.end()
	e.Raw("}")
}

func (e *responsesEncoder) assistantItems(m *troupe.Message) {
	if e.replay(m) {
		return
	}
	e.ids = nil
	if m.Text != "" || len(m.Parts) > 0 {
		e.Comma()
		e.Raw(`{"role":"assistant","content":`)
		c := content{encoder: &e.encoder}
		c.body(m)
		c.end()
		e.Raw("}")
	}
	for i := range m.Calls {
		e.callItem(&m.Calls[i], i, nil)
	}
}

// callItem writes a message's call at a position. The item's id is JSON, or nil.
func (e *responsesEncoder) callItem(call *troupe.Call, position int, id []byte) {
	e.Comma()
	e.Raw(`{"type":"function_call"`)
	e.Member("id", id)
	e.Raw(`,"call_id":`)
	e.callID(call, position)
	e.Raw(",")
	e.nameAndArguments(call)
	e.Raw("}")
}
