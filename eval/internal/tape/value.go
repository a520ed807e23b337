package tape

import (
	"cmp"
	"encoding/json"

	"github.com/troupe/troupe/internal/jsonx"
)

// keep is a [recorded.Keeper]. The first value of a key holds for the whole recording.
func (t *Tape) keep(key string, find func() json.RawMessage) json.RawMessage {
	var found jsonx.Value
	if !t.replays {
		found, _ = jsonx.Parse(find())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, known := t.values[key]; !known && t.replays {
		t.fault = cmp.Or(t.fault, t.outdated("it does not say "+key))
		return nil
	} else if !known {
		t.values[key] = found
	}
	return t.values[key].Append(nil)
}
