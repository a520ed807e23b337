package workspace

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace/internal/liquid"
)

// compilePrompt reads a passage as Liquid. It returns nil for a blank or broken one.
func compilePrompt(f *file, source passage) troupe.Prompt {
	path := f.entry.Path
	template, err := liquid.Compile(source.text, source.line)
	switch {
	case err != nil:
		f.problems = append(f.problems, liquidProblem(path, err))
		return nil
	case strings.TrimSpace(source.text) == "":
		return nil
	case template.IsText():
		return troupe.Text(strings.TrimSpace(source.text))
	}
	return func(_ context.Context, turn *troupe.Turn) (string, error) {
		// The turn's start, and not the clock, so that each step repeats the prompt.
		now := turn.Started().Local()
		text, err := template.Render(variables(turn.State(), now), now)
		if err != nil {
			return "", liquidProblem(path, err)
		}
		return strings.TrimSpace(text), nil
	}
}

// variables are those of BotSharp's templates, except that state replaces none of them.
func variables(state troupe.State, now time.Time) map[string]any {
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

func liquidProblem(path string, err error) Problem {
	if fault, ok := errors.AsType[*liquid.Error](err); ok {
		return Problem{Severity: SeverityError, File: path, Line: max(fault.Line, 1), Message: fault.Message}
	}
	return Problem{Severity: SeverityError, File: path, Line: 1, Message: err.Error()}
}
