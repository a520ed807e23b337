package openai

import (
	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
)

// A responseEvent is one event of a Responses stream. Its bytes are valid until
// the next is decoded.
type responseEvent struct {
	kind, delta []byte
	// item, response and failure are undecoded.
	item, response, failure []byte
	// index is the item's place in the output, and part that of a summary in its item.
	index, part int
}

func (v *responseEvent) decode(s *rawjson.Scanner) {
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "type":
			v.kind = s.Text()
		case "delta":
			v.delta = s.Text()
		case "output_index":
			v.index, _ = s.Int()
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
			o.reason = string(s.Raw())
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
)

// itemFields are those of an item of the output, or of its record in a Native.
type itemFields struct {
	kind                    itemKind
	callID, name, arguments []byte
	incomplete              bool
	size                    int
	// These are JSON, or nil.
	id, phase, content, summary, encrypted []byte
}

func (f *itemFields) decode(s *rawjson.Scanner) {
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "type":
			switch string(s.Text()) {
			case "message":
				f.kind = messageItem
			case "function_call":
				f.kind = callItem
			case "reasoning":
				f.kind = reasoningItem
			}
		case "call_id":
			f.callID = s.Text()
		case "name":
			f.name = s.Text()
		case "arguments":
			f.arguments = s.Text()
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

// joinParts returns the texts of a list of parts, and whether one is a refusal.
func joinParts(parts []byte, gap string) (text []byte, refused bool) {
	var s rawjson.Scanner
	s.Reset(parts)
	for list := s.Array(); s.Next(&list); {
		for members := s.Object(); s.Next(&members); {
			key, more := string(members.Key), s.Text()
			if key != "text" && key != "refusal" || len(more) == 0 {
				continue
			}
			if len(text) > 0 {
				text = append(text, gap...)
			}
			text, refused = append(text, more...), refused || key == "refusal"
		}
	}
	return text, refused
}
