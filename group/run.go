package group

import (
	"cmp"
	"context"
	"iter"
	"strconv"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/relay"
)

// eventGathered ends the task of a parallel group inside another agent.
const eventGathered troupe.EventType = "gathered"

// A run is one go of a group. Its methods that return a bool say whether to go on.
type run struct {
	*Group
	turn  *troupe.Turn
	yield func(troupe.Event, error) bool
}

// say stores an answer as a member's own.
func (r *run) say(name, text string, parts ...troupe.Part) bool {
	event := troupe.Say(text, parts...)
	event.Path, event.Agent = r.turn.Child(name).Path(), name
	return r.yield(event, nil)
}

func (r *run) introduce() bool {
	if _, begun := r.turn.Last(EventSpeaker); begun {
		return true
	}
	for _, name := range r.names() {
		for key, text := range r.Introductions {
			if _, said := r.turn.Child(name).Last(troupe.EventMessage); !said && strings.EqualFold(key, name) && !r.say(name, text) {
				return false
			}
		}
	}
	return true
}

func (r *run) talk(ctx context.Context) {
	lent := r.turn.Lend(r.implementations())
	for {
		rounds, speaker := 0, troupe.Event{}
		for event := range r.turn.Own() {
			if event.Type == EventSpeaker {
				rounds, speaker = rounds+1, *event
			}
		}
		last, reply := r.index(speaker.Name), ""
		if last >= 0 {
			// After a crash or a wait this is the member that was speaking.
			part := lent.After(speaker.Seq)
			if !relay.All(part.Delegate(ctx, r.Members[last]), r.yield) {
				return
			}
			child := part.Child(speaker.Name)
			if back, ok := child.HandedBack(); ok && back.Type == troupe.EventToolResult {
				return
			}
			reply = replyOf(r.Members[last], child)
			if rounds >= cmp.Or(r.MaxRounds, 10) || r.Until != nil && r.Until(reply, r.turn.State()) {
				return
			}
		}
		next, ok, err := r.next(ctx, last, reply)
		if err != nil {
			r.yield(troupe.Event{}, err)
		}
		if !ok || !r.yield(next, nil) {
			return
		}
	}
}

func replyOf(member troupe.Agent, turn *troupe.Turn) string {
	if isHuman(member) {
		text, _ := justSaid(turn)
		return text
	}
	answer, _ := turn.Answer()
	return answer.Text
}

// fanOut runs each member in a branch, and then gives their answers in order.
func (r *run) fanOut(ctx context.Context) {
	input, lent := r.turn.History(), r.implementations()
	branches := make([]*troupe.Turn, len(r.Members))
	work := make([]func(context.Context) iter.Seq2[troupe.Event, error], len(r.Members))
	for i, member := range r.Members {
		branches[i] = r.turn.Branch(strconv.Itoa(i+1), input...).Lend(lent)
		work[i] = func(ctx context.Context) iter.Seq2[troupe.Event, error] { return branches[i].Delegate(ctx, member) }
	}
	if !relay.All(r.turn.Parallel(ctx, work...), r.yield) {
		return
	}
	names := r.names()
	said := map[string]int{} // before a crash
	for _, name := range names {
		said[name] = 0
		for range r.turn.Child(name).Own() {
			said[name]++
		}
	}
	for i, name := range names {
		if answer, ok := branches[i].Answer(); ok {
			if said[name]--; said[name] < 0 && !r.say(name, answer.Text, answer.Parts...) {
				return
			}
		}
	}
	// No member of a branch can give the conversation back to a router, so the group does.
	if _, done := r.turn.HandedBack(); !done && r.turn.Path() != "" {
		r.yield(troupe.Event{Type: eventGathered, End: troupe.EndHandBack}, nil)
	}
}
