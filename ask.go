package troupe

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/troupe/troupe/internal/jsonx"
)

// Ask sends a message and returns the answer as a T. For a string that is the
// answer's text. For any other type the agent must answer in JSON that fits
// [SchemaFor]; it may use its tools first, and is asked again if the JSON is wrong.
// If the turn waits, the error is [ErrWaiting].
func Ask[T any](ctx context.Context, runner *Runner, id string, message Message) (T, error) {
	var value T
	question := message.event()
	wrapped := false
	if reflect.TypeFor[T]() != reflect.TypeFor[string]() {
		var err error
		if question.Output, err = SchemaFor[T](); err != nil {
			return value, err
		}
		// Providers hold only objects to a schema.
		if wrapped = !question.Output.isObject(); wrapped {
			if question.Output, err = SchemaFor[wrapper[T]](); err != nil {
				return value, err
			}
		}
	}

	answer, err := answerTo(ctx, runner, id, question)
	if err != nil {
		return value, err
	}
	if text, ok := any(&value).(*string); ok {
		*text = answer
		return value, nil
	}
	checked, err := question.Output.Check(answer) // not every agent is an Assistant
	if err == nil && wrapped {
		object, _ := jsonx.Parse(checked)
		checked = object.Get("value").Append(nil)
	}
	if err == nil {
		err = json.Unmarshal(checked, &value)
	}
	if err != nil {
		return *new(T), fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	return value, nil
}

type wrapper[T any] struct {
	Value T `json:"value"`
}

func answerTo(ctx context.Context, runner *Runner, id string, question Event) (string, error) {
	var answer string
	var answered bool
	var status Status
	for event, err := range runner.Send(ctx, id, question) {
		switch {
		case err != nil:
			return "", err
		case len(event.Takes) > 0:
			answered = false
		case event.IsAnswer() && shows("", event.Path):
			answer, answered = event.Text, true
		case event.Type == EventTurnEnd:
			status = event.Status
		}
	}
	switch {
	case status == StatusWaiting:
		return "", ErrWaiting
	case status == StatusCancelled:
		return "", errCancelled
	case !answered:
		return "", fmt.Errorf("%w: the turn ended without one", ErrNoAnswer)
	}
	return answer, nil
}
