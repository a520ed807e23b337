// Package eventjson turns events into the JSON that databases keep, and back.
package eventjson

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/troupe/troupe"
)

// Encode returns each event's JSON, without its seq.
func Encode(events []troupe.Event) ([][]byte, error) {
	texts := make([][]byte, len(events))
	for i, event := range events {
		event.Seq = 0
		text, err := event.MarshalJSON()
		if err == nil {
			err = checkReadable(&event, text)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot store a %q event: %w", event.Type, err)
		}
		texts[i] = text
	}
	return texts, nil
}

// checkReadable keeps out an event that would make its whole log unreadable. Only
// raw JSON can: by nesting too deeply, or by a name in Data that is taken for a field's.
func checkReadable(event *troupe.Event, text []byte) error {
	switch {
	case len(event.Data) > 0:
		return new(troupe.Event).UnmarshalJSON(text)
	case (event.Calls != nil || event.Native != nil || event.Output != nil) && !json.Valid(text):
		return errors.New("its JSON nests too deeply to be read back")
	}
	return nil
}

// Decode returns the events of conversation id that follow the seq after. It empties
// texts as it goes, so that a long log is not in memory twice.
func Decode(id string, after int64, texts [][]byte) ([]troupe.Event, error) {
	events := make([]troupe.Event, len(texts))
	for i, text := range texts {
		seq := after + int64(i) + 1
		if err := events[i].UnmarshalJSON(text); err != nil {
			return nil, fmt.Errorf("event %d of conversation %q is unreadable (%w)", seq, id, err)
		}
		events[i].Seq, texts[i] = seq, nil
	}
	return events, nil
}
