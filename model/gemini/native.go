package gemini

import (
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
)

const (
	nativeProvider = "gemini"
	// Google documents this signature for calls that the model did not write.
	placeholderSignature = "skip_thought_signature_validator"
)

// signatures are what a reply must show the same model again. They are stored as
// {"text", "calls", "pictures", "fresh"}. Fresh says that all earlier ones were refused, and stay out for good.
type signatures struct {
	// text came on a part that is no call.
	text string
	// calls has an entry for each call, which may be empty.
	calls []string
	// pictures has one for each picture that the model made, which may be empty too.
	pictures []string
}

func (s signatures) ofCall(position int) string {
	if position < len(s.calls) {
		return s.calls[position]
	}
	return ""
}

func (s signatures) record(model string, fresh bool) *troupe.Native {
	w := rawjson.Writer{Out: []byte{'{'}}
	w.Text("text", s.text)
	if slices.ContainsFunc(s.calls, func(signature string) bool { return signature != "" }) {
		w.Texts("calls", s.calls)
	}
	w.Texts("pictures", s.pictures)
	if fresh {
		w.Item(`"fresh":true`)
	}
	if len(w.Out) == 1 {
		return nil
	}
	return &troupe.Native{Provider: nativeProvider, Model: model, Data: append(w.Out, '}')}
}

// signaturesOf returns strings that share the message's memory.
func (e *encoder) signaturesOf(m *troupe.Message) (found signatures, fresh bool) {
	if m == nil || m.Native == nil || m.Native.Provider != nativeProvider || m.Native.Model != e.model.name {
		return found, false
	}
	var s rawjson.Scanner
	s.Reset(m.Native.Data)
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "text":
			found.text = rawjson.View(s.Text())
		case "calls":
			for list := s.Array(); s.Next(&list); {
				found.calls = append(found.calls, rawjson.View(s.Text()))
			}
		case "pictures":
			for list := s.Array(); s.Next(&list); {
				found.pictures = append(found.pictures, rawjson.View(s.Text()))
			}
		case "fresh":
			fresh = string(s.Raw()) == "true"
		default:
			s.Skip()
		}
	}
	return found, fresh
}

// firstSigned returns the first exchange whose signatures were never refused.
func (e *encoder) firstSigned() int {
	at := len(e.history.Exchanges) - 1
	for ; at > 0 && !e.has(noSignatures); at-- {
		if _, fresh := e.signaturesOf(e.history.Exchanges[at].Said); fresh {
			break
		}
	}
	return at
}
