// Package prompt turns the Liquid in a workspace's files into instructions, and into
// conditions on a conversation's state.
package prompt

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/zone"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/liquid"
	"github.com/troupe/troupe/workspace/internal/source"
)

// Compile reads a passage as Liquid. It returns nil for a blank or broken one.
func Compile(f *source.File, source source.Passage) troupe.Prompt {
	path := f.Entry.Path
	template, err := liquid.Compile(source.Text, source.Line)
	switch {
	case err != nil:
		f.Problems = append(f.Problems, Problem(path, err))
		return nil
	case strings.TrimSpace(source.Text) == "":
		return nil
	case template.IsText():
		return troupe.Text(strings.TrimSpace(source.Text))
	}
	return func(_ context.Context, turn *troupe.Turn) (string, error) {
		// The turn's start, and not the clock, so that each step repeats the prompt.
		state := turn.State()
		now := turn.Started().In(zone.Of(state))
		text, err := template.Render(Variables(state, now), now)
		if err != nil {
			return "", Problem(path, err)
		}
		return strings.TrimSpace(text), nil
	}
}

// Variables are those of BotSharp's templates, except that state replaces none of them.
func Variables(state troupe.State, now time.Time) map[string]any {
	all := make(map[string]any, len(state)+5)
	for key, value := range state {
		all[key] = value
	}
	all["states"] = map[string]string(state)
	all["current_date"] = now.Format("Jan 02, 2006")
	all["current_time"] = now.Format("03:04 PM")
	all["current_weekday"] = now.Weekday().String()
	all["current_utc_datetime"] = now.UTC().Format(time.RFC3339)
	return all
}

// BuiltInVariables names those that troupe or its clients set.
func BuiltInVariables() []string {
	return append(slices.Collect(maps.Keys(Variables(nil, time.Time{}))), ChannelKey, zone.Key)
}

// Problem returns a template's error as a problem of the file at path.
func Problem(path string, err error) catalog.Problem {
	if fault, ok := errors.AsType[*liquid.Error](err); ok {
		return catalog.Problem{Severity: catalog.SeverityError, File: path, Line: max(fault.Line, 1), Message: fault.Message}
	}
	return catalog.Problem{Severity: catalog.SeverityError, File: path, Line: 1, Message: err.Error()}
}

// ChannelKey is the state variable that chooses among an agent's instructions.
const ChannelKey = "channel"

// ByChannel returns the instruction of the conversation's channel, or else the usual one.
func ByChannel(instruction troupe.Prompt, channels map[string]troupe.Prompt) troupe.Prompt {
	if len(channels) == 0 {
		return instruction
	}
	return func(ctx context.Context, turn *troupe.Turn) (string, error) {
		if prompt := channels[strings.ToLower(turn.State()[ChannelKey])]; prompt != nil {
			return prompt(ctx, turn)
		}
		if instruction == nil {
			return "", nil
		}
		return instruction(ctx, turn)
	}
}
