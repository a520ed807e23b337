package botsharp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace/internal/prompt"
)

// The state variables that tune a model's replies.
const (
	temperatureKey = "temperature"
	maxTokensKey   = "max_tokens"
	languageKey    = "language"
)

// usersTokens is the highest max_tokens that a user may give an agent which sets no limit.
// A higher one could exceed the provider's own.
const usersTokens = 4096

// A setter is who chose a state variable's value.
type setter int

const (
	byOperator setter = iota
	byUser
	byModel
)

func lookUp(turn *troupe.Turn, key string) (string, setter) {
	log := turn.Recent()
	for i := len(log) - 1; i >= 0; i-- {
		e := &log[i]
		value, set := e.State[key]
		switch value = strings.TrimSpace(value); {
		case !set, e.Type == troupe.EventClientResult:
		case e.Untrusted && (e.Type == troupe.EventState || e.Type == troupe.EventMessage):
			return value, byUser
		case e.Untrusted, e.Type == troupe.EventToolStart, e.Type == troupe.EventToolWait:
			return value, byModel
		default:
			return value, byOperator
		}
	}
	return "", byOperator
}

// followState applies those variables. What a model has set is a function's argument, such
// as an oven's temperature, and no setting.
func followState(ctx context.Context, request *troupe.Request, next troupe.Model) chunks {
	tuned := *request
	var notices []string
	for _, key := range []string{temperatureKey, maxTokensKey, languageKey, "response_format", "lazy_routing_agent_id"} {
		value, by := lookUp(request.Turn, key)
		if value == "" || by == byModel {
			continue
		}
		if remedy := tune(&tuned, key, value, by); remedy != "" {
			notices = append(notices, fmt.Sprintf("the value %.40[2]q of the state variable %[1]s is ignored; %[3]s", key, value, remedy))
		}
	}
	if language := languageOf(request.Turn); language != "" {
		tuned.Instruction = append(slices.Clip(tuned.Instruction), troupe.Section{
			Source: "the state variable " + languageKey,
			Text:   "Write everything that the user reads in " + language + ", whatever language the user, these instructions or a function's result use. Keep the names of agents and functions as they are.",
		})
	}
	if tuned.Temperature == request.Temperature {
		return prompt.AfterNotices(notices, next.Generate(ctx, &tuned))
	}
	return prompt.AfterNotices(notices, tryTemperature(ctx, tuned, request.Temperature, next))
}

// tryTemperature goes back to the agent's own temperature if the provider refuses the request's.
func tryTemperature(ctx context.Context, request troupe.Request, own *float64, next troupe.Model) chunks {
	return func(yield func(troupe.Chunk, error) bool) {
		for chunk, err := range next.Generate(ctx, &request) {
			if fault, ok := errors.AsType[*troupe.ModelError](err); ok && !fault.Temporary && strings.Contains(strings.ToLower(fault.Message), temperatureKey) {
				usual := request
				usual.Temperature = own
				notice := "the state variable temperature is ignored, since the model refuses its value; give a lower one, or remove it"
				prompt.AfterNotices([]string{notice}, next.Generate(ctx, &usual))(yield)
				return
			}
			if !yield(chunk, err) {
				return
			}
		}
	}
}

// tune returns a remedy if it cannot use the value.
func tune(request *troupe.Request, key, value string, by setter) string {
	switch key {
	case temperatureKey:
		if temperature, err := strconv.ParseFloat(value, 64); err == nil && temperature >= 0 && temperature <= 2 {
			request.Temperature = &temperature
			return ""
		}
		return "give a number from 0 to 2"
	case maxTokensKey:
		tokens, err := strconv.ParseInt(value, 10, 32)
		if limit := cmp.Or(request.MaxTokens, usersTokens); by == byUser && int(tokens) > limit {
			return fmt.Sprintf("give at most %d", limit)
		} else if err != nil || tokens < 1 {
			return "give a whole number above 0"
		}
		request.MaxTokens = int(tokens)
	case languageKey:
		if _, ok := languageName(value); !ok {
			return `give a language's name or code, such as "Spanish" or "pt-BR"`
		}
	default:
		return "troupe does not support this variable, so remove it"
	}
	return ""
}
