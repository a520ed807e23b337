package gemini

import (
	"cmp"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/answer"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/wire"
)

// A reply reads a response and those that continue it, and yields their chunks.
type reply struct {
	sent *encoder
	out  answer.Writer

	signatures signatures
	calls      []troupe.CallChunk
	heldSize   int
	// several is set if the request asks for more than one answer.
	several bool

	// The rest is about the latest response.
	usage troupe.Usage
	// prompt and toolPrompt make up the usage's input.
	prompt, toolPrompt int
	// finish is empty until the server gives a reason.
	finish troupe.Finish
	// paused is set if the server expects the request again, with the token.
	paused bool
	token  string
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
			for list, first := s.Array(), true; err == nil && s.Next(&list); first = false {
				if r.several && indexOf(*s) > 0 {
					r.out.Lose(answer.OtherAnswers)
					s.Skip()
				} else {
					err = r.decodeCandidate(s, first)
				}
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

// indexOf looks ahead in a candidate, whose index may follow its content.
func indexOf(s rawjson.Scanner) int {
	for members := s.Object(); s.Next(&members); {
		if index, _ := s.Int(); string(members.Key) == "index" {
			return index
		}
	}
	return 0
}

// decodeCandidate keeps the text only of the first in its list.
func (r *reply) decodeCandidate(s *rawjson.Scanner, first bool) (err error) {
	for members := s.Object(); err == nil && s.Next(&members); {
		switch string(members.Key) {
		case "content":
			err = r.decodeCandidate(s, first)
		case "parts":
			for list := s.Array(); err == nil && s.Next(&list); {
				err = r.decodePart(s, first)
			}
		case "finishReason", "finish_reason":
			err = r.setFinish(rawjson.View(s.Text()))
		case "continuationToken":
			r.token = cmp.Or(string(s.Text()), r.token)
		case "groundingMetadata", "citationMetadata":
			r.out.Cite(s.Raw())
		default:
			s.Skip()
		}
	}
	return err
}

func (r *reply) decodePart(s *rawjson.Scanner, first bool) error {
	var text, signature, file []byte
	var thought, known, unknown bool
	var call *troupe.CallChunk
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "text":
			text, known = s.Piece(), true
		case "thought":
			thought = string(s.Raw()) == "true"
		case "thoughtSignature", "thought_signature":
			signature = s.Text()
		case "functionCall", "function_call":
			call, known = cmp.Or(r.decodeCall(s), call), true
		case "inlineData", "inline_data", "fileData", "file_data":
			if raw := s.Raw(); raw != nil {
				file, known = raw, true
			}
		case "executableCode", "codeExecutionResult", "toolCall", "toolResponse":
			if s.Raw() != nil {
				r.out.Lose(answer.HostedTool)
				known = true
			}
		default:
			unknown = s.Raw() != nil || unknown
		}
	}
	switch {
	case s.Failed():
		return nil
	case unknown && !known:
		r.out.Lose(answer.UnknownPart)
	case !first && len(text) > 0:
		r.out.Lose(answer.OtherAnswers)
	case thought:
		r.out.Reasoning(text)
	default:
		r.out.Text(text)
	}
	switch {
	case file != nil && thought: // the model thinks in drafts of a picture
	case file != nil:
		if r.out.File(file, answer.UnreadFile).IsImage() {
			r.signatures.pictures = append(r.signatures.pictures, string(signature))
			r.heldSize += len(signature)
		}
	case call == nil && len(signature) > 0:
		r.signatures.text = string(signature)
	case call != nil && !slices.ContainsFunc(r.calls, func(c troupe.CallChunk) bool { return c.ID != "" && c == *call }):
		r.calls, r.signatures.calls = append(r.calls, *call), append(r.signatures.calls, string(signature))
		r.heldSize += len(signature) + len(call.Arguments)
		call.Index = len(r.calls) - 1
		r.out.Call(*call, nil)
	}
	if r.heldSize > wire.MaxHeld {
		return r.sent.model.client.TooLarge()
	}
	return r.out.Err()
}

func (r *reply) decodeCall(s *rawjson.Scanner) *troupe.CallChunk {
	call := &troupe.CallChunk{}
	var arguments []byte
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "id":
			call.ID = string(s.Text())
		case "name":
			call.Name = toolName(string(s.Text()))
		case "args", "arguments":
			if s.Peek() == '"' {
				arguments = s.Text()
			} else {
				arguments = s.Raw()
			}
		case "willContinue":
			if string(s.Raw()) == "true" {
				call.Problem = "The call's arguments came in a form that cannot be read, so it did not run."
			}
		default:
			s.Skip()
		}
	}
	if call.Name == "" && arguments == nil {
		return nil
	}
	call.Arguments = cmp.Or(r.sent.tools.FromWire(call.Name, arguments), "{}")
	return call
}

// decodeUsage reads counts that are totals so far. The API counts thoughts apart
// from the output, and the results of its own tools apart from the prompt.
func (r *reply) decodeUsage(s *rawjson.Scanner) {
	u := &r.usage
	said := u.Output - u.Reasoning
	for members := s.Object(); s.Next(&members); {
		switch n, _ := s.Int(); string(members.Key) {
		case "promptTokenCount":
			r.prompt = cmp.Or(n, r.prompt)
		case "toolUsePromptTokenCount":
			r.toolPrompt = cmp.Or(n, r.toolPrompt)
		case "cachedContentTokenCount":
			u.CacheRead = cmp.Or(n, u.CacheRead)
		case "candidatesTokenCount":
			said = cmp.Or(n, said)
		case "thoughtsTokenCount":
			u.Reasoning = cmp.Or(n, u.Reasoning)
		}
	}
	u.Input, u.Output = r.prompt+r.toolPrompt, said+u.Reasoning
}

func (r *reply) setFinish(reason string) error {
	switch reason {
	case "", "FINISH_REASON_UNSPECIFIED":
	case "STOP":
		r.finish = cmp.Or(r.finish, troupe.FinishStop)
	default:
		if r.finish, r.paused = answer.AbnormalFinish(reason), reason == "CONTINUATION"; r.finish == "" {
			return r.sent.model.client.GaveUp(reason)
		}
	}
	return nil
}
