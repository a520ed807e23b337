// Package group lets agents take turns on one conversation, or work side by side.
//
//	review := &group.Group{
//		Name:    "review",
//		Members: []troupe.Agent{writer, critic},
//		Until:   group.Contains("APPROVED"),
//	}
//
// A member sees its own messages as the assistant's, and the others' answers as
// named text. A group is an agent, so it can be a member or a router's task.
package group

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/suggest"
)

// EventSpeaker records that the member Name speaks next.
const EventSpeaker troupe.EventType = "speaker"

// An Order says who speaks next. Each user's message starts it anew, unless a
// member was waiting for that message.
type Order string

const (
	// RoundRobin goes through the members, and round again. It is the default.
	RoundRobin Order = "round-robin"
	// Graph starts with the first member and follows the Transitions. Where none
	// holds the turn ends, and where several do the Model chooses.
	Graph Order = "graph"
	// ByModel lets the Model choose by the members' names and descriptions.
	ByModel Order = "model"
	// Parallel gives every member the conversation at once, for one answer each.
	// A router above the group then has the conversation again.
	Parallel Order = "parallel"
)

// A Group is an agent made of members. Do not change it while it runs.
type Group struct {
	Name        string
	Description string
	Members     []troupe.Agent
	Order       Order
	Transitions []Transition
	// Model chooses speakers, with Settings. Instruction tells it how.
	Model       troupe.Model
	Settings    troupe.Settings
	Instruction troupe.Prompt
	// MaxRounds limits the replies to one message of the user's. The default is 10.
	MaxRounds int
	// Until ends the turn after a reply for which it holds.
	Until Condition
	// Introductions, by member, are said before the group's first round.
	Introductions map[string]string
	// Utilities are those that members can merge: see [troupe.Assistant].
	Utilities []*troupe.Utility
}

// A Transition lets the member To speak after From, if When is nil or holds.
type Transition struct {
	From, To string
	When     Condition
}

// A Condition looks at the last reply and the state. It is asked again after a
// crash, so it should depend on nothing else.
type Condition func(reply string, state troupe.State) bool

// Contains holds for a reply that contains text.
func Contains(text string) Condition {
	return func(reply string, _ troupe.State) bool { return strings.Contains(reply, text) }
}

// Describe implements [troupe.Agent].
func (g *Group) Describe() troupe.Profile {
	return troupe.Profile{Name: cmp.Or(g.Name, "group"), Description: g.Description, Kind: "group", ManySpeakers: true, Utilities: g.Utilities}
}

// Validate reports what would fail every turn.
func (g *Group) Validate() error {
	if len(g.Members) == 0 || slices.Contains(g.Members, nil) {
		return errors.New("a group needs members")
	}
	if g.contains(g, 0) {
		return fmt.Errorf("the group %q contains itself", g.Name)
	}
	names := g.names()
	for i, name := range names {
		if g.index(name) != i && g.Order != Parallel {
			return fmt.Errorf("two members are named %q; rename one", name)
		}
		if isHuman(g.Members[i]) && g.Order == Parallel {
			return errors.New("a person cannot be a member of a parallel group")
		}
	}
	var named []string
	for _, transition := range g.Transitions {
		named = append(named, transition.From, transition.To)
	}
	for name := range g.Introductions {
		named = append(named, name)
	}
	for _, name := range named {
		if g.index(name) < 0 {
			return fmt.Errorf("%q is no member of the group%s", name, suggest.Hint(name, names))
		}
	}
	switch g.Order {
	case "", RoundRobin, Graph, Parallel:
	case ByModel:
		if g.Model == nil {
			return errors.New("the order model needs a Model")
		}
	default:
		return fmt.Errorf("unknown order %q", g.Order)
	}
	return nil
}

// contains looks only so deep, since a member may contain itself without the group.
func (g *Group) contains(target *Group, depth int) bool {
	return depth < 16 && slices.ContainsFunc(g.Members, func(member troupe.Agent) bool {
		inner, ok := member.(*Group)
		return ok && (inner == target || inner.contains(target, depth+1))
	})
}

func (g *Group) names() []string {
	names := make([]string, len(g.Members))
	for i, member := range g.Members {
		names[i] = member.Describe().Name
	}
	return names
}

func (g *Group) index(name string) int {
	return slices.IndexFunc(g.Members, func(member troupe.Agent) bool { return strings.EqualFold(member.Describe().Name, name) })
}

// Run implements [troupe.Agent].
func (g *Group) Run(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
	return func(yield func(troupe.Event, error) bool) {
		r := &run{Group: g, turn: turn, yield: yield}
		if err := g.Validate(); err != nil {
			yield(troupe.Event{}, err)
		} else if g.Order == Parallel {
			r.fanOut(ctx)
		} else if r.introduce() {
			r.talk(ctx)
		}
	}
}
