package openai

import (
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
)

// A chunk is one event of a stream, or a whole reply that was not streamed. Its
// bytes are valid until the next is decoded.
type chunk struct {
	choices []choice
	// failure is the error that the chunk reports, if any.
	failure []byte
	// remark is set if it has a message outside of any choice, as some errors do.
	remark bool
	// citations and searchResults are Perplexity's, undecoded.
	citations, searchResults []byte
	usage                    troupe.Usage
	hasChoices               bool
	// envelope is what an earlier chunk had before its choices: an id, the model
	// and the like. Most of the bytes of a stream only repeat it.
	envelope []byte
}

type choice struct {
	delta
	index int
	// message is what a choice has in place of a delta, undecoded.
	message []byte
	// nativeFinish is the reason of the provider behind a gateway.
	finish, nativeFinish []byte
}

type delta struct {
	text    []byte
	refused bool
	// reasoning came in the member reasoningField.
	reasoning, reasoningField []byte
	calls                     []callPiece
	// sound is a piece of speech, in base64.
	sound []byte
	// These are undecoded. Parts are those of the content that are not text.
	details, annotations []byte
	parts                [][]byte
}

type callPiece struct {
	// index is -1 if the server gave none.
	choice, index              int
	id, name, arguments, extra []byte
}

// decode reads the next value of s into c, and reports whether it is JSON.
func (c *chunk) decode(s *rawjson.Scanner) bool {
	*c = chunk{choices: c.choices[:0], envelope: c.envelope}
	whole := s.Rest()
	members := s.ObjectAfter(c.envelope)
	for rest := s.Rest(); s.Next(&members); rest = s.Rest() {
		switch string(members.Key) {
		case "choices":
			c.setEnvelope(whole[:len(whole)-len(rest)+len(",")])
			c.hasChoices = s.Peek() == '['
			for list := s.Array(); s.Next(&list); {
				c.decodeChoice(s)
			}
		case "object", "type":
			if string(s.Text()) == "error" {
				c.failure = whole
			}
		case "message", "detail", "msg", "error_message", "error_msg":
			c.remark = s.Raw() != nil || c.remark
		case "base_resp": // MiniMax's
			for status := s.Object(); s.Next(&status); {
				if code, _ := s.Int(); code != 0 && string(status.Key) == "status_code" {
					c.failure = whole
				}
			}
		case "citations":
			c.citations = s.Raw()
		case "search_results":
			c.searchResults = s.Raw()
		default:
			c.decodeOutcome(s, members.Key)
		}
	}
	return !s.Failed()
}

// setEnvelope keeps the start of a chunk, unless that told anything that must be heard again.
func (c *chunk) setEnvelope(start []byte) {
	if start[len(start)-1] == ',' && !c.hasChoices && c.failure == nil && c.usage == (troupe.Usage{}) {
		c.envelope = append(c.envelope[:0], start...)
	}
}

// decodeOutcome reads usage and errors, which servers put at several levels.
func (c *chunk) decodeOutcome(s *rawjson.Scanner, key []byte) {
	switch string(key) {
	case "usage":
		decodeUsage(s, &c.usage)
	case "error":
		if raw := s.Raw(); isFailure(raw) {
			c.failure = raw
		}
	case "x_groq":
		for members := s.Object(); s.Next(&members); {
			c.decodeOutcome(s, members.Key)
		}
	default:
		s.Skip()
	}
}

// isFailure tells an error from the empty values that servers put in its place.
func isFailure(raw []byte) bool {
	var s rawjson.Scanner
	if s.Reset(raw); s.Peek() != '{' {
		return len(raw) > len(`""`) && string(raw) != "false"
	}
	for members := s.Object(); s.Next(&members); {
		if value := string(s.Raw()); value != "" && value != `""` && value != "0" {
			return true
		}
	}
	return false
}

func (c *chunk) decodeChoice(s *rawjson.Scanner) {
	c.choices = slices.Grow(c.choices, 1)[:len(c.choices)+1]
	next := &c.choices[len(c.choices)-1]
	*next = choice{delta: delta{calls: next.calls[:0]}}
	var completion []byte
	hasDelta := false
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "index":
			next.index, _ = s.Int()
		case "delta":
			hasDelta = s.Peek() == '{'
			next.decode(s, c)
		case "message":
			next.message = s.Raw()
		case "text":
			completion = s.Piece()
		case "finish_reason":
			next.finish = s.Text()
		case "native_finish_reason":
			next.nativeFinish = s.Text()
		default:
			c.decodeOutcome(s, members.Key)
		}
	}
	if !hasDelta && next.message == nil {
		next.text = completion
	}
}

func (d *delta) isEmpty() bool {
	return len(d.text)+len(d.reasoning)+len(d.calls)+len(d.sound)+len(d.parts) == 0
}

func (d *delta) decode(s *rawjson.Scanner, c *chunk) {
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "content":
			d.decodeContent(s, &d.text)
		case "refusal":
			d.decodeRefusal(s)
		case reasoningContent, "reasoning":
			// Some servers send the same text in both.
			if text := s.Piece(); len(text) > 0 && (d.reasoningField == nil || string(members.Key) == reasoningContent) {
				d.reasoning, d.reasoningField = text, members.Key
			}
		case "reasoning_text", "thinking":
			if text := s.Piece(); len(d.reasoning) == 0 {
				d.reasoning = text
			}
		case "reasoning_details":
			d.details = s.Raw()
		case "tool_calls", "function_call":
			each(s, func() { d.decodeCall(s) })
		case "images", "image", "videos", "files":
			each(s, func() { d.addPart(s.Raw()) })
		case "audio":
			d.decodeAudio(s)
		case "annotations":
			d.annotations = s.Raw()
		default:
			c.decodeOutcome(s, members.Key)
		}
	}
}

// each reads the items of a list, or one value that stands in its place.
func each(s *rawjson.Scanner, read func()) {
	if s.Peek() != '[' {
		read()
		return
	}
	for list := s.Array(); s.Next(&list); {
		read()
	}
}

// decodeContent adds to text a string, or parts as Mistral sends them.
func (d *delta) decodeContent(s *rawjson.Scanner, text *[]byte) {
	switch s.Peek() {
	case '[':
		for list := s.Array(); s.Next(&list); {
			d.decodeContent(s, text)
		}
	case '{':
		d.decodePart(s, text)
	case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9', 't', 'f': // A proxy has read the token as JSON.
		*text = append(slices.Clip(*text), s.Raw()...)
	default:
		if more := s.Piece(); *text == nil {
			*text = more // it has no spare capacity, so an append copies it
		} else {
			*text = append(*text, more...)
		}
	}
}

func (d *delta) decodePart(s *rawjson.Scanner, text *[]byte) {
	start, known := s.Rest(), false
	var own []byte
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "type":
			kind := rawjson.View(s.Text())
			if strings.HasPrefix(kind, "reasoning") || strings.HasSuffix(kind, "thinking") {
				text, known = &d.reasoning, true
			}
			known = known || kind == "text"
		case "text", "value":
			known = known || s.Peek() != 'n'
			d.decodeContent(s, &own)
		case "thinking", "reasoning":
			d.decodeContent(s, &d.reasoning)
		case "refusal":
			d.decodeRefusal(s)
			known = known || d.refused
		case "annotations":
			d.annotations = s.Raw()
		default:
			s.Skip()
		}
	}
	if *text = append(*text, own...); !known {
		d.addPart(start[:len(start)-len(s.Rest())])
	}
}

func (d *delta) addPart(raw []byte) {
	if len(raw) > len("{}") {
		d.parts = append(d.parts, raw)
	}
}

func (d *delta) decodeRefusal(s *rawjson.Scanner) {
	before := len(d.text)
	d.decodeContent(s, &d.text)
	d.refused = d.refused || len(d.text) > before
}

func (d *delta) decodeAudio(s *rawjson.Scanner) {
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "data":
			d.sound = s.Text()
		case "transcript":
			d.decodeContent(s, &d.text)
		default:
			s.Skip()
		}
	}
}

func (d *delta) decodeCall(s *rawjson.Scanner) {
	piece := callPiece{index: -1}
	if piece.decode(s); len(piece.id)+len(piece.name)+len(piece.arguments)+len(piece.extra) > 0 {
		d.calls = append(d.calls, piece)
	}
}

func (p *callPiece) decode(s *rawjson.Scanner) {
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "index":
			if index, ok := s.Int(); ok {
				p.index = index
			}
		case "id":
			p.id = s.Text()
		case "function", "custom":
			p.decode(s)
		case "name":
			if name := s.Text(); len(name) > 0 {
				p.name = name
			}
		case "arguments", "input", "parameters", "args":
			if arguments := decodeArguments(s); len(p.arguments) == 0 {
				p.arguments = arguments
			}
		case "extra_content":
			p.extra = s.Raw()
		default:
			s.Skip()
		}
	}
}

// decodeArguments reads JSON in a string, or the object that some servers send instead.
func decodeArguments(s *rawjson.Scanner) []byte {
	if s.Peek() == '"' {
		return s.Piece()
	}
	return s.Raw()
}
