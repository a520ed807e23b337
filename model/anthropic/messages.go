package anthropic

import (
	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/transcript"
)

func (e *encoder) messages() {
	e.Item(`"messages":[`)
	exchanges := e.history.Exchanges
	var signed native // of the exchange before
	for i := range exchanges {
		x := &exchanges[i]
		e.Item(`{"role":"user","content":[`)
		for position, result := range x.Results {
			e.result(result, signed.id(result.Call, position))
		}
		for _, m := range x.Heard {
			e.content(m, takesFile)
		}
		// The cache is searched only 20 blocks back from a breakpoint, so the last
		// request's is repeated. Nothing will follow a request for a summary.
		if i >= len(exchanges)-2 && !e.request.Summary {
			e.breakpoint()
		}
		if x.Said == nil {
			e.textBlock(e.note)
		} else {
			e.Raw(`]},{"role":"assistant","content":[`)
			signed = e.signed(i)
			e.said(x, signed)
		}
		e.Raw("]}")
	}
	if e.paused != "" {
		e.Item(e.paused)
	}
	e.Raw("]")
}

func takesFile(part troupe.Part) bool {
	switch part.MediaType {
	case "image/jpeg", "image/png", "image/gif", "image/webp", "application/pdf":
		return true
	}
	return part.IsImage() && len(part.Data) == 0 // the server finds out what is at the address
}

func (e *encoder) content(m *troupe.Message, takes func(troupe.Part) bool) (files bool) {
	for part := range transcript.Content(m, takes) {
		if part.MediaType == "" {
			e.textBlock(part.Text)
		} else {
			files = true
			e.file(part)
		}
	}
	return files
}

func (e *encoder) textBlock(text string) {
	if !transcript.IsBlank(text) {
		e.Item(`{"type":"text","text":`)
		e.Quote(text)
		e.Raw("}")
	}
}

func (e *encoder) file(part troupe.Part) {
	if part.IsImage() {
		e.Item(`{"type":"image"`)
	} else {
		e.Item(`{"type":"document"`)
		e.Text("title", part.Name)
	}
	if len(part.Data) == 0 {
		e.Item(`"source":{"type":"url"`)
		e.Text("url", part.URL)
	} else {
		e.Item(`"source":{"type":"base64"`)
		e.Text("media_type", part.MediaType)
		e.Base64("data", part.Data)
	}
	e.Raw("}}")
}

func (e *encoder) result(result transcript.Result, id string) {
	e.Item(`{"type":"tool_result"`)
	e.Text("tool_use_id", id)
	start := len(e.Out)
	e.Item(`"content":[`)
	files := e.content(result.Message, takesFile)
	empty := e.Out[len(e.Out)-1] == '['
	// The flag is refused unless the content is text, and not empty.
	failed := result.Message.Error
	if failed && (files || empty) {
		e.textBlock("The call failed.")
	}
	if e.Raw("]"); empty && !failed {
		e.Out = e.Out[:start]
	}
	if failed && !files {
		e.Item(`"is_error":true`)
	}
	e.Raw("}")
}

// said writes the assistant's blocks, in their first order if that is known.
// Text and calls come from the message, which middleware may have changed.
func (e *encoder) said(x *transcript.Exchange, signed native) {
	text, called, s := x.Said.Text, 0, &e.scanner
	s.Reset(signed.layout)
	for blocks := s.Array(); s.Next(&blocks); {
		switch s.Peek() {
		case '{':
			e.Item(rawjson.View(s.Raw()))
		case '"':
			if s.Skip(); called < len(x.Calls) {
				e.call(&x.Calls[called], signed.id(&x.Calls[called], called))
				called++
			}
		default:
			length, _ := s.Int()
			if length > len(text) || len(x.Said.Text) != signed.text {
				length = len(text)
			}
			e.textBlock(text[:length])
			text = text[length:]
		}
	}
	e.content(&troupe.Message{Text: text, Parts: x.Said.Parts}, nil)
	for i := called; i < len(x.Calls); i++ {
		e.call(&x.Calls[i], signed.id(&x.Calls[i], i))
	}
}

func (e *encoder) call(call *troupe.Call, id string) {
	e.Item(`{"type":"tool_use"`)
	e.Text("id", id)
	e.Text("name", call.Name)
	e.Item(`"input":`)
	e.Raw(e.tools.ToWire(call.Name, call.Arguments))
	e.Raw("}")
}
