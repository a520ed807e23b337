package openai

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/transcript"
)

// A content writes the "content" of one message. That is one string, which every
// server accepts, unless the message has attachments.
type content struct {
	*encoder
	list, begun, inText bool
}

// text adds a paragraph, and leaves the string open.
func (c *content) text(text string) {
	switch {
	case text == "":
		return
	case c.inText:
		c.Raw(`\n\n`)
	case c.list && c.has(responsesAPI):
		c.nextPart()
		c.Raw(`{"type":"input_text","text":"`)
	case c.list:
		c.nextPart()
		c.Raw(`{"type":"text","text":"`)
	default:
		c.Raw(`"`)
	}
	c.begun, c.inText = true, true
	c.Escaped(text)
}

func (c *content) nextPart() {
	switch {
	case c.inText:
		c.Raw(`"},`)
	case c.begun:
		c.Raw(",")
	default:
		c.Raw("[")
	}
	c.begun, c.inText = true, false
}

func (c *content) end() {
	switch {
	case !c.begun:
		c.Raw(`""`)
	case !c.list:
		c.Raw(`"`)
	case c.inText:
		c.Raw(`"}]`)
	default:
		c.Raw("]")
	}
}

func (c *content) body(m *troupe.Message) {
	c.text(m.Text)
	for i := range m.Parts {
		if part := &m.Parts[i]; c.list && c.canAttach(part) {
			c.attach(part)
		} else {
			c.partAsText(part)
		}
	}
}

func (d dialect) anyAttachment(messages []troupe.Message) bool {
	for i := range messages {
		if d.hasAttachment(&messages[i]) {
			return true
		}
	}
	return false
}

func (d dialect) hasAttachment(m *troupe.Message) bool {
	for i := range m.Parts {
		if d.canAttach(&m.Parts[i]) {
			return true
		}
	}
	return false
}

func (d dialect) canAttach(part *troupe.Part) bool {
	located := len(part.Data) > 0 || part.URL != ""
	switch {
	case part.IsImage():
		return located
	case d.has(responsesAPI):
		return located && part.MediaType == "application/pdf"
	}
	return len(part.Data) > 0 && (part.MediaType == "application/pdf" || audioFormat(part) != "")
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

func (c *content) attach(part *troupe.Part) {
	if c.nextPart(); c.has(responsesAPI) {
		c.inputFile(part)
		return
	}
	switch format := audioFormat(part); {
	case part.IsImage():
		c.Raw(`{"type":"image_url","image_url":{"url":`)
		c.fileURL(part)
	case format != "":
		c.Raw(`{"type":"input_audio","input_audio":{"format":`)
		c.Quote(format)
		c.Raw(`,"data":"`)
		c.Out = append(base64.StdEncoding.AppendEncode(c.Out, part.Data), '"')
	default:
		c.Raw(`{"type":"file","file":{"filename":`)
		c.Quote(cmp.Or(part.Name, "document.pdf"))
		c.Raw(`,"file_data":`)
		c.fileURL(part)
	}
	c.Raw("}}")
}

func (c *content) fileURL(part *troupe.Part) {
	if len(part.Data) == 0 {
		c.Quote(part.URL)
		return
	}
	c.Raw(`"data:`)
	c.Escaped(part.MediaType)
	c.Raw(";base64,")
	c.Out = append(base64.StdEncoding.AppendEncode(c.Out, part.Data), '"')
}

// partAsText writes text and text files in full. Of another file the model
// hears only that it exists.
func (c *content) partAsText(part *troupe.Part) {
	if part.MediaType == "" {
		c.text(part.Text)
	} else if text, ok := transcript.FileText(part); ok {
		c.fileNote(part, "reads:")
		c.text(text)
	} else {
		c.fileNote(part, "cannot be shown to you")
	}
}

func (c *content) fileNote(part *troupe.Part, remark string) {
	c.text("[The file ")
	if name := cmp.Or(part.Name, part.URL); name != "" && !strings.HasPrefix(name, "data:") {
		c.Escaped(name)
		c.Raw(" ")
	}
	c.Raw("(")
	c.Escaped(part.MediaType)
	c.Raw(") ")
	c.Raw(remark)
	c.Raw("]")
}

func (c *content) inputFile(part *troupe.Part) {
	switch {
	case part.IsImage():
		c.Raw(`{"type":"input_image","detail":"auto","image_url":`)
	case len(part.Data) == 0:
		c.Raw(`{"type":"input_file","file_url":`)
	default:
		c.Raw(`{"type":"input_file","filename":`)
		c.Quote(cmp.Or(part.Name, "document.pdf"))
		c.Raw(`,"file_data":`)
	}
	c.fileURL(part)
	c.Raw("}")
}
