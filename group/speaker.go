package group

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe"
)

// The model that chooses reads the end of the conversation, and so much of each message.
const (
	maxTranscript = 8000
	maxQuote      = 2000
)

// next chooses who follows the member last, which is -1 before the first round.
func (r *run) next(ctx context.Context, last int, reply string) (event troupe.Event, ok bool, err error) {
	event.Type, event.Activates = EventSpeaker, true
	candidates := r.candidates(last, reply)
	if len(candidates) == 0 {
		return event, false, nil
	}
	// The first after the last speaker, which is also what is left if the model fails to choose.
	chosen := candidates[max(slices.IndexFunc(candidates, func(i int) bool { return i > last }), 0)]
	if len(candidates) > 1 && !r.turn.DryRun() {
		if chosen, event.Usage, err = r.ask(ctx, candidates, chosen); err != nil {
			return event, false, fmt.Errorf("choosing a speaker: %w", err)
		}
	}
	event.Name = r.Members[chosen].Describe().Name
	return event, true, nil
}

func (r *run) candidates(last int, reply string) []int {
	if waited := r.waited(); last < 0 && waited >= 0 {
		return []int{waited}
	}
	var candidates []int
	for i := range r.Members {
		var may bool
		switch {
		case r.Order == ByModel:
			may = true
		case r.Order == Graph && last >= 0:
			may = slices.ContainsFunc(r.Transitions, func(t Transition) bool {
				return r.index(t.From) == last && r.index(t.To) == i && (t.When == nil || t.When(reply, r.turn.State()))
			})
		default:
			may = i == (last+1)%len(r.Members)
		}
		if may {
			candidates = append(candidates, i)
		}
	}
	// A person who has just spoken would use up the rounds without a word.
	others := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return isHuman(r.Members[i]) })
	if len(others) > 0 && len(others) < len(candidates) {
		if _, spoke := justSaid(r.turn); spoke {
			return others
		}
	}
	return candidates
}

// waited returns the member on whom the turn before this one ended, waiting, or -1.
func (r *run) waited() int {
	speaker, ok := r.turn.Last(EventSpeaker)
	if !ok {
		return -1
	}
	scope, log := r.turn.Child(speaker.Name).Path()+"/", r.turn.Recent()
	ended := false
	for i := len(log) - 1; i >= 0 && log[i].Seq > speaker.Seq; i-- {
		switch e := &log[i]; {
		case !ended && e.Resumes > 0: // the member has gone on since
			return -1
		case !ended && e.Type == troupe.EventTurnEnd:
			if ended = true; e.Status != troupe.StatusWaiting {
				return -1
			}
		case ended && e.Agent != "":
			if strings.HasPrefix(e.Path+"/", scope) {
				return r.index(speaker.Name)
			}
			return -1
		}
	}
	return -1
}

// ask lets the model choose, and tells it once if its answer names no candidate.
func (r *run) ask(ctx context.Context, candidates []int, fallback int) (int, *troupe.Usage, error) {
	if r.Model == nil {
		return 0, nil, errors.New("several transitions hold, and the group has no Model")
	}
	var list strings.Builder
	var names []string
	for _, i := range candidates {
		profile := r.Members[i].Describe()
		names = append(names, profile.Name)
		fmt.Fprintf(&list, "\n- %s: %s", profile.Name, profile.Description)
	}
	question := "Who speaks next? Reply with only one of these names: " + strings.Join(names, ", ")
	request := troupe.Request{
		Instruction: []troupe.Section{{Source: "group", Text: "You choose the next speaker in a conversation, from:" + list.String()}},
		Messages:    []troupe.Message{troupe.User(transcript(r.turn.History()) + "\n" + question)},
		Settings:    r.Settings, Turn: r.turn,
	}
	if r.Instruction != nil {
		text, err := r.Instruction(ctx, r.turn)
		if err != nil {
			return 0, nil, err
		}
		request.Instruction = append(request.Instruction, troupe.Section{Source: "instruction", Text: text})
	}
	var usage *troupe.Usage
	for _, note := range []string{"", "Your last answer named none of them, or several. " + question} {
		reply, err := troupe.Collect(troupe.Retry(2)(r.Model).Generate(ctx, request.WithNote(note)))
		if troupe.IsRefusal(err) { // the member then finds what is refused, and has it left out
			break
		} else if err != nil {
			return 0, nil, err
		}
		usage = usage.Plus(reply.Usage)
		if i := nameIn(reply.Message().Text, names); i >= 0 {
			return candidates[i], usage, nil
		}
	}
	return fallback, usage, nil
}

// nameIn returns the one name that the text has as a whole word, or -1. A name
// inside a longer one, as writer is in "ghost writer", does not count.
func nameIn(text string, names []string) int {
	byLength := slices.SortedFunc(slices.Values(names), func(a, b string) int { return len(b) - len(a) })
	found := -1
	for _, name := range byLength {
		word := regexp.MustCompile(`(?i)(^|[^a-z0-9])` + regexp.QuoteMeta(name) + `($|[^a-z0-9])`)
		if word.MatchString(text) {
			if found >= 0 {
				return -1
			}
			found, text = slices.Index(names, name), word.ReplaceAllString(text, " ")
		}
	}
	return found
}

func transcript(history []troupe.Message) string {
	var lines []string
	for i, size := len(history)-1, 0; i >= 0 && size < maxTranscript; i-- {
		line := history[i].Text
		if runes := []rune(line); len(runes) > maxQuote {
			line = string(runes[:maxQuote/2]) + " […] " + string(runes[len(runes)-maxQuote/2:])
		}
		if history[i].Agent == "" { // the others' are named already
			line = "user: " + line
		}
		lines, size = append(lines, line+"\n"), size+len(line)
	}
	slices.Reverse(lines)
	return strings.Join(lines, "")
}
