package chat

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// maxIgnored is how many ignored fields a notice names.
const maxIgnored = 20

var efforts = []string{"none", "minimal", "low", "medium", "high"}

// A glimpse is the start of a JSON value.
type glimpse string

func (g *glimpse) UnmarshalJSON(data []byte) error {
	*g = glimpse(data[:min(len(data), 8)])
	return nil
}

// UnmarshalJSON also notes the unknown fields that ask for something.
func (r *Request) UnmarshalJSON(data []byte) error {
	type known Request
	var others map[string]glimpse
	if err := json.Unmarshal(data, (*known)(r)); err != nil {
		return err
	}
	_ = json.Unmarshal(data, &others) // it is an object, or null
	for field := range reflect.TypeFor[known]().Fields() {
		delete(others, field.Tag.Get("json"))
	}
	for name, value := range others {
		usual := []glimpse{"null", "0", "0.0", "[]", `["text"]`, "false"}
		if name == "parallel_tool_calls" {
			usual = []glimpse{"null", "true"}
		}
		if !slices.Contains(usual, value) {
			r.ignored = append(r.ignored, fmt.Sprintf("%.40s", name))
		}
	}
	slices.Sort(r.ignored)
	return nil
}

// checkFields refuses what would make the answer useless, and mentions the rest.
func (r *Request) checkFields() error {
	switch {
	case r.N > 1:
		return invalid("n must be 1, since an agent's tools would run once for each choice")
	case slices.Contains(r.ignored, "functions"):
		return invalid("functions is not supported; send them as tools")
	case slices.Contains(r.ignored, "audio"):
		return invalid("an agent cannot answer in audio; leave out audio and modalities")
	case r.ReasoningEffort == "xhigh" || r.ReasoningEffort == "max":
		r.reply.Mention("reasoning_effort was lowered to high")
		r.ReasoningEffort = "high"
	case r.ReasoningEffort != "" && !slices.Contains(efforts, r.ReasoningEffort):
		return invalid("reasoning_effort must be one of %s, not %.40q", strings.Join(efforts, ", "), r.ReasoningEffort)
	}
	if len(r.ignored) > 0 {
		r.reply.Mention("these fields were ignored: " + strings.Join(r.ignored[:min(len(r.ignored), maxIgnored)], ", "))
	}
	return nil
}
