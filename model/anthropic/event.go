package anthropic

import (
	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
)

// A piece is the start of a block, or a delta. Its texts last until the next event.
type piece struct {
	kind, id, name            []byte
	text, thinking, signature []byte
	// input is whole, and partial a piece of it.
	input, partial []byte
	stopReason     []byte
	// citations are undecoded, and summary is that of a compaction.
	citations, summary []byte
}

// decodeBlock returns the block's JSON.
func (p *piece) decodeBlock(s *rawjson.Scanner) []byte {
	start := s.Rest()
	p.decode(s)
	return start[:len(start)-len(s.Rest())]
}

func (p *piece) decode(s *rawjson.Scanner) {
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "type":
			p.kind = s.Text()
		case "text":
			p.text = s.Piece()
		case "partial_json":
			if s.Peek() == '{' {
				p.partial = s.Raw()
			} else {
				p.partial = s.Piece()
			}
		case "thinking":
			p.thinking = s.Piece()
		case "signature", "data":
			p.signature = s.Text()
		case "id":
			p.id = s.Text()
		case "name":
			p.name = s.Text()
		case "input":
			p.input = s.Raw()
		case "citation", "citations":
			p.citations = s.Raw()
		case "content":
			p.summary = s.Piece()
		case "stop_reason":
			p.stopReason = s.Text()
		default:
			s.Skip()
		}
	}
}

// tokens are counted as the API does: input is only what was neither read from the cache nor written to it.
type tokens struct {
	input, output, cacheRead, cacheWrite, thinking int
}

// decode keeps the counts that an event does not repeat, and returns the type of an
// iteration. It puts in apart the iterations that the API bills but leaves out of the counts.
func (t *tokens) decode(s *rawjson.Scanner, apart *tokens) (kind string) {
	count := func(total *int) {
		n, _ := s.Int()
		*total = max(*total, n)
	}
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "input_tokens":
			count(&t.input)
		case "output_tokens":
			count(&t.output)
		case "cache_read_input_tokens":
			count(&t.cacheRead)
		case "cache_creation_input_tokens":
			count(&t.cacheWrite)
		case "thinking_tokens":
			count(&t.thinking)
		case "output_tokens_details":
			t.decode(s, nil)
		case "type":
			kind = string(s.Text())
		case "iterations":
			if apart == nil || s.Peek() != '[' {
				s.Skip()
				continue
			}
			*apart = tokens{}
			for list := s.Array(); s.Next(&list); {
				var iteration tokens
				if kind := iteration.decode(s, nil); kind == "compaction" || kind == "advisor_message" {
					apart.add(iteration)
				}
			}
		default:
			s.Skip()
		}
	}
	return kind
}

func (t *tokens) add(u tokens) {
	*t = tokens{t.input + u.input, t.output + u.output, t.cacheRead + u.cacheRead, t.cacheWrite + u.cacheWrite, t.thinking + u.thinking}
}

func (t *tokens) usage(model string) *troupe.Usage {
	if *t == (tokens{}) {
		return nil
	}
	return &troupe.Usage{
		Model: model, Input: t.input + t.cacheRead + t.cacheWrite, Output: t.output,
		CacheRead: t.cacheRead, CacheWrite: t.cacheWrite, Reasoning: t.thinking,
	}
}
