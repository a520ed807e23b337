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
}

func (p *piece) decode(s *rawjson.Scanner) {
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "type":
			p.kind = s.Text()
		case "text":
			p.text = s.Text()
		case "partial_json":
			p.partial = s.Text()
		case "thinking":
			p.thinking = s.Text()
		case "signature", "data":
			p.signature = s.Text()
		case "id":
			p.id = s.Text()
		case "name":
			p.name = s.Text()
		case "input":
			p.input = s.Raw()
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

// decode keeps the counts that an event does not repeat.
func (t *tokens) decode(s *rawjson.Scanner) {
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
			t.decode(s)
		default:
			s.Skip()
		}
	}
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
