package gemini

import (
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/transcript"
)

func (e *encoder) contents() {
	e.Item(`"contents":[`)
	signedFrom := e.firstSigned()
	for i := range e.history.Exchanges {
		x := &e.history.Exchanges[i]
		// Results need a message to themselves.
		var after []troupe.Part
		start := e.begin("user")
		for _, result := range x.Results {
			after = append(after, e.result(result)...)
		}
		e.end(start)

		start = e.begin("user")
		if i == 0 && e.has(noSystem) {
			e.textPart(e.request.System())
		}
		for _, part := range after {
			e.part(part)
		}
		for _, m := range x.Heard {
			for part := range transcript.Content(m, takesFile) {
				e.part(part)
			}
		}
		if x.Said == nil {
			e.textPart(e.note)
		}
		e.end(start)

		if x.Said != nil {
			var signed signatures
			if i >= signedFrom {
				signed, _ = e.signaturesOf(x.Said)
			}
			e.said(x, signed)
		}
	}
	e.Raw("]")
}

func (e *encoder) begin(role string) (start int) {
	start = len(e.Out)
	e.Item("{")
	e.Text("role", role)
	e.Item(`"parts":[`)
	return start
}

// end closes a message, or takes it back if it has no parts.
func (e *encoder) end(start int) {
	if e.Out[len(e.Out)-1] == '[' {
		e.Out = e.Out[:start]
	} else {
		e.Raw("]}")
	}
}

func fitsResult(mediaType string) bool {
	return mediaType == "image/png" || mediaType == "image/jpeg" || mediaType == "image/webp" || mediaType == "application/pdf"
}

func takesFile(part troupe.Part) bool {
	kind := part.MediaType
	return fitsResult(kind) || kind == "image/heic" || kind == "image/heif" ||
		strings.HasPrefix(kind, "audio/") || strings.HasPrefix(kind, "video/") || kind == "image/*" && len(part.Data) == 0
}

func (e *encoder) textPart(text string) {
	if !transcript.IsBlank(text) {
		e.Item("{")
		e.Text("text", text)
		e.Raw("}")
	}
}

func (e *encoder) part(part troupe.Part) {
	switch {
	case part.MediaType == "":
		e.textPart(part.Text)
		return
	case len(part.Data) == 0:
		e.Item(`{"fileData":{`)
		e.Text("fileUri", part.URL)
	default:
		e.Item(`{"inlineData":{`)
		e.Base64("data", part.Data)
	}
	if !strings.HasSuffix(part.MediaType, "*") {
		e.Text("mimeType", part.MediaType)
	}
	e.Raw("}}")
}

// result writes a function response, and returns the parts that it cannot hold.
// Its text stays a string, as the API would read a "$ref" in an object as its own.
func (e *encoder) result(result transcript.Result) (after []troupe.Part) {
	var text string
	var inside []troupe.Part
	for part := range transcript.Content(result.Message, takesFile) {
		switch {
		case part.MediaType == "":
			text = transcript.JoinText(text, part.Text)
		case len(part.Data) > 0 && fitsResult(part.MediaType) && !e.has(filesAfterResults):
			inside = append(inside, part)
		case after == nil:
			text = transcript.JoinText(text, "[Files follow in the user's next message.]")
			after = []troupe.Part{{Text: "The tool " + wireName(result.Call.Name) + " returned:"}, part}
		default:
			after = append(after, part)
		}
	}
	e.Item(`{"functionResponse":{`)
	e.identify(result.Call)
	if result.Message.Error {
		e.Item(`"response":{"error":`)
	} else {
		e.Item(`"response":{"output":`)
	}
	e.Quote(text)
	e.Raw("}")
	if len(inside) > 0 {
		e.Item(`"parts":[`)
		for _, part := range inside {
			e.part(part)
		}
		e.Raw("]")
	}
	e.Raw("}}")
	return after
}

func (e *encoder) identify(call *troupe.Call) {
	if !e.has(noIDs) {
		e.Text("id", call.ID)
	}
	e.Text("name", wireName(call.Name))
}

// said shows a model the pictures that it made itself, so that it can change them.
func (e *encoder) said(x *transcript.Exchange, signed signatures) {
	start := e.begin("model")
	onText := signed.text
	isOwn := func(part troupe.Part) bool {
		return len(signed.pictures) > 0 && part.IsImage() && takesFile(part)
	}
	for part := range transcript.Content(x.Said, isOwn) {
		if part.MediaType != "" {
			e.part(part)
			e.Out = e.Out[:len(e.Out)-len("}")]
			e.Text("thoughtSignature", signed.pictures[0])
			e.Raw("}")
			signed.pictures = signed.pictures[1:]
			continue
		}
		e.Item("{")
		e.Text("text", part.Text)
		e.Text("thoughtSignature", onText)
		e.Raw("}")
		onText = ""
	}
	for i := range x.Calls {
		call := &x.Calls[i]
		e.Item(`{"functionCall":{`)
		e.identify(call)
		e.Item(`"args":`)
		e.Raw(e.tools.ToWire(call.Name, call.Arguments))
		e.Raw("}")
		signature := signed.ofCall(i)
		// Only the first of parallel calls is signed.
		if i == 0 && signature == "" {
			if signature = onText; signature == "" && !e.has(noPlaceholders) {
				signature = placeholderSignature
			}
		}
		e.Text("thoughtSignature", signature)
		e.Raw("}")
	}
	e.end(start)
}
