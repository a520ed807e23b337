package openai

import (
	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
)

// A chunk is one event of a stream, or a whole reply that was not streamed. Its
// bytes are valid until the next is decoded.
type chunk struct {
	delta
	// message is what a choice has in place of a delta, undecoded.
	message []byte
	finish  []byte
	// failure is the error that the chunk reports, if any.
	failure    []byte
	usage      troupe.Usage
	hasChoices bool
	// envelope is what an earlier chunk had before its choices: an id, the model
	// and the like. Most of the bytes of a stream only repeat it.
	envelope []byte
}

type delta struct {
	text, refusal []byte
	// reasoning came in the member reasoningField.
	reasoning, reasoningField []byte
	details                   []byte
	calls                     []callPiece
}

type callPiece struct {
	// index is -1 if the server gave none.
	index                      int
	id, name, arguments, extra []byte
}

// decode reads the next value of s into c, and reports whether it is JSON.
func (c *chunk) decode(s *rawjson.Scanner) bool {
	*c = chunk{delta: delta{calls: c.calls[:0]}, envelope: c.envelope}
	whole := s.Rest()
	members := s.ObjectAfter(c.envelope)
	for rest := s.Rest(); s.Next(&members); rest = s.Rest() {
		switch string(members.Key) {
		case "choices":
			c.setEnvelope(whole[:len(whole)-len(rest)+len(",")])
			c.hasChoices = true
			for list, chosen := s.Array(), false; s.Next(&list); {
				if chosen {
					s.Skip()
				} else {
					chosen = c.decodeChoice(s)
				}
			}
		case "object":
			if string(s.Text()) == "error" {
				c.failure = whole
			}
		default:
			c.decodeOutcome(s, members.Key)
		}
	}
	return !s.Failed()
}

// setEnvelope keeps the start of a chunk, unless that told anything.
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
		if raw := s.Raw(); len(raw) > len("{}") && string(raw) != "false" {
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

// decodeChoice reports whether the choice is the first, and ignores any other.
func (c *chunk) decodeChoice(s *rawjson.Scanner) bool {
	index, hasDelta := 0, false
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "index":
			index, _ = s.Int()
		case "delta":
			hasDelta = s.Peek() == '{'
			c.delta.decode(s)
		case "message":
			c.message = s.Raw()
		case "finish_reason":
			c.finish = s.Text()
		default:
			c.decodeOutcome(s, members.Key)
		}
	}
	if index != 0 {
		c.delta, c.finish = delta{}, nil
	}
	if index != 0 || hasDelta {
		c.message = nil
	}
	return index == 0
}

func (d *delta) decode(s *rawjson.Scanner) {
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "content":
			d.decodeContent(s, &d.text)
		case "refusal":
			d.refusal = s.Text()
		case reasoningContent, "reasoning":
			// Some servers send the same text in both.
			if text := s.Text(); len(text) > 0 && (len(d.reasoning) == 0 || string(members.Key) == reasoningContent) {
				d.reasoning, d.reasoningField = text, members.Key
			}
		case "reasoning_details":
			d.details = s.Raw()
		case "tool_calls":
			for list := s.Array(); s.Next(&list); {
				d.decodeCall(s)
			}
		case "function_call":
			d.decodeCall(s)
		default:
			s.Skip()
		}
	}
}

// decodeContent adds a string to text, or a list of parts as Mistral sends.
func (d *delta) decodeContent(s *rawjson.Scanner, text *[]byte) {
	if s.Peek() != '[' {
		if more := s.Text(); *text == nil {
			*text = more // it has no spare capacity, so an append copies it
		} else {
			*text = append(*text, more...)
		}
		return
	}
	for list := s.Array(); s.Next(&list); {
		for members := s.Object(); s.Next(&members); {
			switch string(members.Key) {
			case "text":
				d.decodeContent(s, text)
			case "thinking":
				d.decodeContent(s, &d.reasoning)
			default:
				s.Skip()
			}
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
		case "function":
			p.decode(s)
		case "name":
			p.name = s.Text()
		case "arguments":
			if s.Peek() == '"' {
				p.arguments = s.Text()
			} else {
				p.arguments = s.Raw()
			}
		case "extra_content":
			p.extra = s.Raw()
		default:
			s.Skip()
		}
	}
}

// decodeUsage reads the counts of either API.
func decodeUsage(s *rawjson.Scanner, u *troupe.Usage) {
	total := 0
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "prompt_tokens", "input_tokens":
			u.Input, _ = s.Int()
		case "completion_tokens", "output_tokens":
			u.Output, _ = s.Int()
		case "total_tokens":
			total, _ = s.Int()
		case "prompt_tokens_details", "completion_tokens_details", "input_tokens_details", "output_tokens_details":
			for details := s.Object(); s.Next(&details); {
				decodeUsageDetail(s, details.Key, u)
			}
		default:
			decodeUsageDetail(s, members.Key, u)
		}
	}
	if u.Input > 0 {
		u.Output = max(u.Output, total-u.Input) // xAI and Gemini count reasoning only in the total
	}
}

func decodeUsageDetail(s *rawjson.Scanner, key []byte, u *troupe.Usage) {
	count, _ := s.Int()
	switch string(key) {
	case "cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens":
		u.CacheRead = max(u.CacheRead, count)
	case "cache_write_tokens", "cache_creation_input_tokens":
		u.CacheWrite = max(u.CacheWrite, count)
	case "reasoning_tokens":
		u.Reasoning = max(u.Reasoning, count)
	}
}
