package openai

import (
	"bytes"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
)

// A responseEvent is one event of a Responses stream. Its bytes are valid until
// the next is decoded.
type responseEvent struct {
	kind, delta, itemID []byte
	// whole is the text or the arguments that an event of the kind "done" repeats.
	whole []byte
	// These are undecoded.
	item, response, failure, annotation []byte
	// index is the item's place in the output or -1, and part that of a summary in its item.
	index, part int
}

func (v *responseEvent) decode(s *rawjson.Scanner) {
	v.index = -1
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "type":
			v.kind = s.Text()
		case "delta":
			v.delta = s.Piece()
		case "text", "refusal", "arguments":
			v.whole = decodeArguments(s)
		case "item_id":
			v.itemID = s.Raw()
		case "annotation":
			v.annotation = s.Raw()
		case "output_index":
			if index, ok := s.Int(); ok {
				v.index = index
			}
		case "summary_index":
			v.part, _ = s.Int()
		case "item":
			v.item = s.Raw()
		case "response":
			v.response = s.Raw()
		case "error":
			v.failure = s.Raw()
		default:
			s.Skip()
		}
	}
}

// An outcome is the response that a stream ends with.
type outcome struct {
	status, reason  string
	failure, output []byte
	usage           troupe.Usage
}

func (o *outcome) decode(s *rawjson.Scanner) {
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "status":
			o.status = string(s.Text())
		case "incomplete_details":
			o.reason = string(pieceOf(s.Raw(), "reason"))
		case "error":
			o.failure = s.Raw()
		case "output":
			o.output = s.Raw()
		case "usage":
			decodeUsage(s, &o.usage)
		default:
			s.Skip()
		}
	}
}

type itemKind uint8

const (
	otherItem itemKind = iota
	messageItem
	callItem
	reasoningItem
	imageItem
)

// itemFields are those of an item of the output, or of its record in a Native.
type itemFields struct {
	kind                    itemKind
	callID, name, arguments []byte
	incomplete              bool
	// hosted marks the use of a tool that the provider runs.
	hosted bool
	size   int
	// These are JSON, or nil.
	id, phase, content, summary, encrypted []byte
}

func (f *itemFields) decode(s *rawjson.Scanner) {
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "type":
			switch kind := s.Text(); string(kind) {
			case "message":
				f.kind = messageItem
			case "function_call":
				f.kind = callItem
			case "reasoning":
				f.kind = reasoningItem
			case "image_generation_call":
				f.kind = imageItem
			default:
				f.hosted = bytes.HasSuffix(kind, []byte("_call")) && string(kind) != "custom_tool_call" || bytes.HasPrefix(kind, []byte("mcp_"))
			}
		case "call_id":
			f.callID = s.Text()
		case "name":
			f.name = s.Text()
		case "arguments":
			f.arguments = decodeArguments(s)
		case "status":
			f.incomplete = string(s.Text()) == "incomplete"
		case "size":
			f.size, _ = s.Int()
		case "id":
			f.id = s.Raw()
		case "phase":
			f.phase = s.Raw()
		case "content":
			f.content = s.Raw()
		case "summary":
			f.summary = s.Raw()
		case "encrypted_content":
			f.encrypted = s.Raw()
		default:
			s.Skip()
		}
	}
}

// joinParts returns the texts of a list of parts, and the other things that they hold.
func joinParts(parts []byte, gap string) (all delta, annotations [][]byte) {
	var s rawjson.Scanner
	s.Reset(parts)
	each(&s, func() {
		var part delta
		part.decodeContent(&s, &part.text)
		if part.text = append(part.text, part.reasoning...); len(all.text) > 0 && len(part.text) > 0 {
			all.text = append(all.text, gap...)
		}
		all.text, all.parts, all.refused = append(all.text, part.text...), append(all.parts, part.parts...), all.refused || part.refused
		annotations = append(annotations, part.annotations)
	})
	return all, annotations
}
