package guide

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/artifacts"
)

// EventGuide is stored once a turn, just before the guide's message. [ProgressOf] reads it.
const EventGuide troupe.EventType = artifacts.EventType

// Progress is where a guided conversation stands after a turn. All of it is valid.
type Progress struct {
	// Artifact is a JSON object with the fields that are answered, in the form's order.
	Artifact json.RawMessage `json:"artifact"`
	// Agenda is the plan for the Remaining turns, which is nil without a budget.
	Agenda    []Item `json:"agenda"`
	Remaining *int   `json:"remaining,omitempty"`
	Ended     bool   `json:"ended"`

	// Topic is the item of the agenda that this turn was about.
	Topic string `json:"topic,omitempty"`
	// Fields names all of the form's fields, and Missing the required ones that are unanswered.
	Fields  []string `json:"fields"`
	Missing []string `json:"missing,omitempty"`
	// Failures counts the invalid values of each unanswered field. At two the guide
	// moves on, though a valid value still fills it.
	Failures map[string]int `json:"failures,omitempty"`
	// Unsupported names the unanswered fields for which the model gave a value that the user had not.
	Unsupported []string `json:"unsupported,omitempty"`
	// FormSince is the seq at which the conversation's previous form ended, and Emptied has
	// the seq at which the user took back each answer. Older words do not fill these again.
	FormSince int64            `json:"form_since,omitempty"`
	Emptied   map[string]int64 `json:"emptied,omitempty"`
	// Replaced has the seq at which each earlier answer was corrected. Only later words bring it back.
	Replaced map[string]int64 `json:"replaced,omitempty"`
	// Asked names the field of each question so far, if the steps are separate. An empty name is a reading back of the form.
	Asked []string `json:"asked,omitempty"`
	// Turns counts the guide's messages since it Started.
	Turns   int       `json:"turns"`
	Started time.Time `json:"started"`
}

// ProgressOf reads an [EventGuide]. It returns false for any other event.
func ProgressOf(event troupe.Event) (Progress, bool) {
	var p Progress
	ok := event.Type == EventGuide && json.Unmarshal(event.Data, &p) == nil
	return p, ok
}

// Result returns the latest form in a log, and whether its conversation has ended.
// Unanswered fields are zero.
func Result[T any](log []troupe.Event) (form T, ended bool, err error) {
	for i := len(log) - 1; i >= 0; i-- {
		if p, ok := ProgressOf(log[i]); ok {
			if err := json.Unmarshal(p.Artifact, &form); err != nil {
				return form, p.Ended, fmt.Errorf("the form does not fit a %T: %w", form, err)
			}
			return form, p.Ended, nil
		}
	}
	return form, false, errors.New("no guide has taken a turn in this conversation")
}
