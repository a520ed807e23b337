package toolcall

import (
	"encoding/json"

	"github.com/troupe/troupe"
)

const nativeProvider = "toolcall"

// An original is a reply as it was before a formatter changed its text. The model
// must see that again, or it would learn to write what the formatter wrote.
type original struct {
	Text   string         `json:"text"`
	Native *troupe.Native `json:"native,omitempty"`
}

func (o original) record() *troupe.Native {
	data, err := json.Marshal(o)
	if err != nil {
		return o.Native
	}
	return &troupe.Native{Provider: nativeProvider, Data: data}
}

func originalOf(native *troupe.Native) (o original, ok bool) {
	ok = native != nil && native.Provider == nativeProvider && json.Unmarshal(native.Data, &o) == nil
	return o, ok
}
