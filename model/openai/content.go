package openai

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/wire"
)

// A content is the state of a message's "content" while it is written. It is
// one string, which every server takes, unless it has attachments.
type content struct {
	list, begun, inText bool
}

// text adds a paragraph, and leaves the string open.
func (e *encoder) text(c *content, text string) {
	switch {
	case text == "":
		return
	case c.inText:
		e.raw(`\n\n`)
	case c.list && e.has(responsesAPI):
		e.nextPart(c)
		e.raw(`{"type":"input_text","text":"`)
	case c.list:
		e.nextPart(c)
		e.raw(`{"type":"text","text":"`)
	default:
		e.raw(`"`)
	}
	c.begun, c.inText = true, true
	e.escaped(text)
}

func (e *encoder) nextPart(c *content) {
	switch {
	case c.inText:
		e.raw(`"},`)
	case c.begun:
		e.raw(",")
	default:
		e.raw("[")
	}
	c.begun, c.inText = true, false
}

func (e *encoder) endContent(c *content) {
	switch {
	case !c.begun:
		e.raw(`""`)
	case !c.list:
		e.raw(`"`)
	case c.inText:
		e.raw(`"}]`)
	default:
		e.raw("]")
	}
}

func (e *encoder) body(c *content, m *troupe.Message) {
	e.text(c, m.Text)
	for i := range m.Parts {
		if part := &m.Parts[i]; c.list && e.canAttach(part) {
			e.attach(c, part)
		} else {
			e.partAsText(c, part)
		}
	}
}

func (e *encoder) anyAttachment(messages []troupe.Message) bool {
	for i := range messages {
		if e.hasAttachment(&messages[i]) {
			return true
		}
	}
	return false
}

func (e *encoder) hasAttachment(m *troupe.Message) bool {
	for i := range m.Parts {
		if e.canAttach(&m.Parts[i]) {
			return true
		}
	}
	return false
}

func (e *encoder) canAttach(part *troupe.Part) bool {
	located := len(part.Data) > 0 || part.URL != ""
	switch {
	case part.IsImage():
		return located && !e.has(noImages)
	case e.has(responsesAPI):
		return located && !e.has(noDocuments) && part.MediaType == "application/pdf"
	}
	return !e.has(noDocuments) && len(part.Data) > 0 && (part.MediaType == "application/pdf" || audioFormat(part) != "")
}

func audioFormat(part *troupe.Part) string {
	switch part.MediaType {
	case "audio/wav", "audio/wave", "audio/x-wav", "audio/vnd.wave":
		return "wav"
	case "audio/mpeg", "audio/mp3":
		return "mp3"
	}
	return ""
}

func (e *encoder) attach(c *content, part *troupe.Part) {
	if e.nextPart(c); e.has(responsesAPI) {
		e.inputFile(part)
		return
	}
	switch format := audioFormat(part); {
	case part.IsImage():
		e.raw(`{"type":"image_url","image_url":{"url":`)
		e.fileURL(part)
	case format != "":
		e.raw(`{"type":"input_audio","input_audio":{"format":`)
		e.string(format)
		e.raw(`,"data":"`)
		e.out = append(base64.StdEncoding.AppendEncode(e.out, part.Data), '"')
	default:
		e.raw(`{"type":"file","file":{"filename":`)
		e.string(cmp.Or(part.Name, "document.pdf"))
		e.raw(`,"file_data":`)
		e.fileURL(part)
	}
	e.raw("}}")
}

func (e *encoder) fileURL(part *troupe.Part) {
	if len(part.Data) == 0 {
		e.string(part.URL)
		return
	}
	e.raw(`"data:`)
	e.escaped(part.MediaType)
	e.raw(";base64,")
	e.out = append(base64.StdEncoding.AppendEncode(e.out, part.Data), '"')
}

// partAsText writes text and text files in full. Of another file the model
// hears only that it exists.
func (e *encoder) partAsText(c *content, part *troupe.Part) {
	if part.MediaType == "" {
		e.text(c, part.Text)
	} else if text, ok := wire.FileText(part); ok {
		e.fileNote(c, part, "reads:")
		e.text(c, text)
	} else {
		e.fileNote(c, part, "cannot be shown to you")
	}
}

func (e *encoder) fileNote(c *content, part *troupe.Part, remark string) {
	e.text(c, "[The file ")
	if name := cmp.Or(part.Name, part.URL); name != "" && !strings.HasPrefix(name, "data:") {
		e.escaped(name)
		e.raw(" ")
	}
	e.raw("(")
	e.escaped(part.MediaType)
	e.raw(") ")
	e.raw(remark)
	e.raw("]")
}
