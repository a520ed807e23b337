package gemini

import (
	"cmp"
	"fmt"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/wire"
)

// A reply reads one response, and yields its chunks.
type reply struct {
	sent    *encoder
	yield   func(troupe.Chunk, error) bool
	strings rawjson.Strings

	signatures signatures
	heldSize   int
	usage      troupe.Usage
	// finish is empty until the server gives a reason.
	finish troupe.Finish
}

func (r *reply) Finished() bool { return r.finish != "" }

// Decode reads a response, or a list of them.
func (r *reply) Decode(s *rawjson.Scanner) (err error) {
	if s.Peek() == '[' {
		for list := s.Array(); err == nil && s.Next(&list); {
			err = r.Decode(s)
		}
		return err
	}
	for members := s.Object(); err == nil && s.Next(&members); {
		switch string(members.Key) {
		case "candidates":
			for list := s.Array(); err == nil && s.Next(&list); {
				err = r.decodeCandidate(s)
			}
		case "usageMetadata":
			r.decodeUsage(s)
		case "promptFeedback":
			for feedback := s.Object(); s.Next(&feedback); {
				if s.Raw() != nil && string(feedback.Key) == "blockReason" {
					r.finish = troupe.FinishFiltered
				}
			}
		case "error":
			if failure := s.Raw(); failure != nil {
				err = r.sent.model.client.StreamError(failure)
			}
		default:
			s.Skip()
		}
	}
	return err
}

func (r *reply) decodeCandidate(s *rawjson.Scanner) (err error) {
	for members := s.Object(); err == nil && s.Next(&members); {
		switch string(members.Key) {
		case "content":
			err = r.decodeCandidate(s)
		case "parts":
			for list := s.Array(); err == nil && s.Next(&list); {
				err = r.decodePart(s)
			}
		case "finishReason":
			err = r.setFinish(s.Text())
		default:
			s.Skip()
		}
	}
	return err
}

func (r *reply) decodePart(s *rawjson.Scanner) error {
	var text, signature []byte
	var thought bool
	var call *troupe.CallChunk
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "text":
			text = s.Text()
		case "thought":
			thought = string(s.Raw()) == "true"
		case "thoughtSignature":
			signature = s.Text()
		case "functionCall":
			call = r.decodeCall(s)
		default:
			s.Skip()
		}
	}
	if call != nil {
		r.signatures.calls = append(r.signatures.calls, string(signature))
		if r.heldSize += len(signature) + len(call.Arguments); r.heldSize > wire.MaxHeld {
			return r.sent.model.client.TooLarge()
		}
	} else if len(signature) > 0 {
		r.signatures.text = string(signature)
	}
	switch {
	case s.Failed() || call == nil && len(text) == 0:
		return nil
	case thought:
		return r.emit(troupe.Chunk{Reasoning: r.strings.New(text), Call: call})
	}
	return r.emit(troupe.Chunk{Text: r.strings.New(text), Call: call})
}

func (r *reply) decodeCall(s *rawjson.Scanner) *troupe.CallChunk {
	if s.Peek() != '{' {
		s.Skip()
		return nil
	}
	call := &troupe.CallChunk{Index: len(r.signatures.calls)}
	var arguments []byte
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "id":
			call.ID = string(s.Text())
		case "name":
			call.Name = toolName(string(s.Text()))
		case "args":
			arguments = s.Raw()
		default:
			s.Skip()
		}
	}
	call.Arguments = cmp.Or(r.sent.tools.FromWire(call.Name, arguments), "{}")
	return call
}

// decodeUsage reads counts that are totals so far. The API counts thoughts apart from the output.
func (r *reply) decodeUsage(s *rawjson.Scanner) {
	u := &r.usage
	answer := u.Output - u.Reasoning
	for members := s.Object(); s.Next(&members); {
		switch n, _ := s.Int(); string(members.Key) {
		case "promptTokenCount":
			u.Input = n
		case "cachedContentTokenCount":
			u.CacheRead = n
		case "candidatesTokenCount":
			answer = n
		case "thoughtsTokenCount":
			u.Reasoning = n
		}
	}
	u.Output = answer + u.Reasoning
}

func (r *reply) setFinish(reason []byte) error {
	switch client, name := r.sent.model.client, rawjson.View(reason); {
	case name == "" || name == "FINISH_REASON_UNSPECIFIED":
	case name == "STOP":
		r.finish = cmp.Or(r.finish, troupe.FinishStop)
	case name == "MAX_TOKENS" || name == "CONTINUATION":
		r.finish = troupe.FinishLength
	case wire.ContainsAny(name, "MALFORMED", "TOOL_CALL"):
		r.finish = troupe.FinishMalformed
	case wire.ContainsAny(name, "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED", "SPII", "ESCALATION", "MODEL_ARMOR", "PUP_"):
		r.finish = troupe.FinishFiltered
	default:
		return client.Temporary(nil, fmt.Sprintf("the server gave up on the reply (%s)", client.Quote(name)), "try again")
	}
	return nil
}

func (r *reply) emit(chunk troupe.Chunk) error {
	if !r.yield(chunk, nil) {
		return wire.ErrStopped
	}
	return nil
}
