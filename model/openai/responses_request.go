package openai

import (
	"cmp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/wire"
)

// minOutputTokens is the lowest limit that Responses accepts.
const minOutputTokens = 16

// responsesMembers writes a request of the Responses API. It has no member for
// stop texts: see [stopper].
func (e *encoder) responsesMembers() {
	r := e.request
	if e.member("store") {
		e.raw("false")
	}
	if !e.has(noEncryption) && e.member("include") {
		e.raw(`["reasoning.encrypted_content"]`)
	}
	e.sampling()
	if r.MaxTokens > 0 && e.member("max_output_tokens") {
		e.int(max(r.MaxTokens, minOutputTokens))
	}
	e.merged("reasoning", func() {
		if r.Reasoning != "" && e.member("effort") {
			e.string(e.effort(r))
		}
		if r.Reasoning != "" && r.Reasoning != "none" && !e.has(noSummary) && e.member("summary") {
			e.raw(`"auto"`)
		}
	})
	e.tools()
	e.merged("text", func() {
		if r.Output != nil && !e.has(schemaInPrompt) && e.member("format") {
			e.raw(`{"type":"json_schema",`)
			e.outputSchema()
			e.raw("}")
		}
	})
	e.extraMembers("reasoning", "text")
	if start := len(e.out); e.member("instructions") && !e.instruction() {
		e.out = e.out[:start]
	}
	if e.member("input") {
		e.input()
	}
}

func (e *encoder) input() {
	e.raw("[")
	for rest := e.request.Messages; len(rest) > 0; {
		m := &rest[0]
		if rest = rest[1:]; m.Role != troupe.RoleAssistant {
			e.userItem(m)
			continue
		}
		results := 0
		for len(m.Calls) > 0 && results < len(rest) && rest[results].Role == troupe.RoleTool {
			results++
		}
		e.assistantItems(m)
		for i := range m.Calls {
			e.raw(`,{"type":"function_call_output","call_id":`)
			e.callID(&m.Calls[i], e.calls+i)
			e.raw(`,"output":`)
			e.resultContent(resultOf(rest[:results], m.Calls[i].ID, i))
			e.raw("}")
		}
		e.calls += len(m.Calls)
		rest = rest[results:]
	}
	e.raw("]")
}

// userItem also takes a result that has no call, which the server would refuse as one.
func (e *encoder) userItem(m *troupe.Message) {
	e.comma()
	e.raw(`{"role":"user","content":`)
	c := content{list: e.hasAttachment(m)}
	e.body(&c, m)
	e.endContent(&c)
	e.raw("}")
}

func (e *encoder) assistantItems(m *troupe.Message) {
	if e.replay(m) {
		return
	}
	if m.Text != "" || len(m.Parts) > 0 {
		e.comma()
		e.raw(`{"role":"assistant","content":`)
		c := content{}
		e.body(&c, m)
		e.endContent(&c)
		e.raw("}")
	}
	for i := range m.Calls {
		e.callItem(&m.Calls[i], i, nil)
	}
}

// callItem writes a message's call at a position. The item's id is JSON, or nil.
func (e *encoder) callItem(call *troupe.Call, position int, id []byte) {
	e.comma()
	e.raw(`{"type":"function_call"`)
	e.optional("id", id)
	e.raw(`,"call_id":`)
	e.callID(call, e.calls+position)
	e.raw(",")
	e.nameAndArguments(call)
	e.raw("}")
}

func (e *encoder) optional(name string, value []byte) {
	if value != nil {
		e.out = append(wire.AppendKey(e.out, name), value...)
	}
}

func (e *encoder) inputFile(part *troupe.Part) {
	switch {
	case part.IsImage():
		e.raw(`{"type":"input_image","detail":"auto","image_url":`)
	case len(part.Data) == 0:
		e.raw(`{"type":"input_file","file_url":`)
	default:
		e.raw(`{"type":"input_file","filename":`)
		e.string(cmp.Or(part.Name, "document.pdf"))
		e.raw(`,"file_data":`)
	}
	e.fileURL(part)
	e.raw("}")
}
