// Package route hands a conversation to the agent that suits it.
//
//	desk := &route.Router{
//		Agent: &troupe.Assistant{Name: "desk", Model: model},
//		Tasks: []route.Task{
//			{Agent: orders},
//			{Agent: refunds, Requires: []route.Field{{Name: "order_number", Redirect: "orders"}}},
//		},
//	}
//
// The router's model chooses with the tool route_to_agent, from the agents' names
// and descriptions. A task agent gives the conversation back with fallback_to_router.
// With an Embedder, a message that is clearly like one task's Examples goes there at once.
package route

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/relay"
	"github.com/troupe/troupe/internal/suggest"
)

// The tools that a router lends.
const (
	RouteTool    = "route_to_agent"
	FallbackTool = "fallback_to_router"
)

// maxReturns is how often in one turn agents may give the conversation back. After
// that the router must answer by itself.
const maxReturns = 3

// A Router is an agent that chooses among others. Do not change it while it runs.
type Router struct {
	// Agent decides, and may also answer by itself. It is a [troupe.Assistant], or
	// wraps one. The router has its name, and its utilities are those that task agents merge.
	Agent troupe.Agent
	Tasks []Task
	// Eager asks Agent about every message. Otherwise a task agent keeps the
	// conversation until it gives it back, and a follow-up costs one model call.
	Eager bool
	// Always makes Agent route. It answers, or uses a tool of its own, only if it has
	// been given the conversation back. Small models need that.
	Always bool
	// Prompt, if set, replaces the part of the instruction that lists the tasks.
	Prompt troupe.Prompt
	// Protected lists state that the model must not set, besides what the caller has set.
	Protected []string
	// Embedder, if set, compares each message with the tasks' Examples. If one task is the sure
	// choice, the router hands over without running Agent, or any middleware around it.
	// Otherwise, and if the embedder fails or is slow, Agent decides.
	Embedder troupe.Embedder
	// Cache, if set, is a folder that keeps the examples' vectors for later processes.
	// It never holds a user's message.
	Cache string

	index atomic.Value // of the examples, from the first message on
}

// A Task is an agent that a router can choose.
type Task struct {
	Agent    troupe.Agent
	Requires []Field
	// Examples are requests that belong to this agent. A router without an Embedder lists
	// the first five in its instruction.
	Examples []string
	// Hidden keeps the agent from the model, so that only a redirect leads to it.
	Hidden bool
	// Eager makes the router decide again on the message after this agent's answer.
	Eager bool
	// Fallback names the task that takes over, in the router's place, if this one gives up.
	Fallback string
}

// A Field is a state variable that a task agent works with. The router's model
// fills it in if the user has given it.
type Field struct {
	Name        string
	Description string
	// Redirect names the task that runs first while the field is missing. Without
	// one, the agent runs all the same, and is told to ask.
	Redirect string
	// Optional fields are filled in, but never missed.
	Optional bool
	// Number makes the field missing while it holds anything but a number.
	Number bool
}

// Describe implements [troupe.Agent].
func (r *Router) Describe() troupe.Profile {
	profile := troupe.Profile{Name: "router"}
	if r.Agent != nil {
		profile = r.Agent.Describe()
	}
	profile.Kind = "router"
	return profile
}

// Validate reports what would fail every turn.
func (r *Router) Validate() error {
	if r.Agent == nil || slices.ContainsFunc(r.Tasks, func(t Task) bool { return t.Agent == nil }) {
		return errors.New("a router, and each of its tasks, needs an Agent")
	}
	for i, task := range r.Tasks {
		name := task.name()
		if r.find(name) != &r.Tasks[i] {
			return fmt.Errorf("the router has two agents named %q; rename one", name)
		}
		if slices.ContainsFunc(task.Examples, func(example string) bool { return strings.TrimSpace(example) == "" }) {
			return fmt.Errorf("%s has an empty example; remove it", name)
		}
		if task.Fallback != "" && r.find(task.Fallback) == nil {
			return fmt.Errorf("%s falls back on %q, which is not one of the router's agents%s", name, task.Fallback, suggest.Hint(task.Fallback, r.names()))
		}
		for _, field := range task.Requires {
			if field.Redirect != "" && r.find(field.Redirect) == nil {
				return fmt.Errorf("%s redirects to %q, which is not one of the router's agents%s", name, field.Redirect, suggest.Hint(field.Redirect, r.names()))
			}
		}
	}
	return nil
}

func (t *Task) name() string { return t.Agent.Describe().Name }

func (r *Router) find(name string) *Task {
	for i := range r.Tasks {
		if strings.EqualFold(r.Tasks[i].name(), strings.TrimSpace(name)) {
			return &r.Tasks[i]
		}
	}
	return nil
}

func (r *Router) names() []string {
	names := make([]string, len(r.Tasks))
	for i := range r.Tasks {
		names[i] = r.Tasks[i].name()
	}
	return names
}

// Run implements [troupe.Agent].
func (r *Router) Run(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
	return func(yield func(troupe.Event, error) bool) {
		if err := r.Validate(); err != nil {
			yield(troupe.Event{}, err)
			return
		}
		for {
			next, ok := r.step(ctx, turn, yield)
			if !ok || !yield(next.event(), nil) {
				return
			}
		}
	}
}

// step runs whoever holds the conversation, and returns the move that follows, if any.
func (r *Router) step(ctx context.Context, turn *troupe.Turn, yield func(troupe.Event, error) bool) (move, bool) {
	at := lastMove(turn)
	fresh := at.seq <= turn.Since() // nothing has moved since the user spoke
	if !fresh && at.Answered {
		return move{}, false
	}
	if fresh && len(at.Stack) > 0 && !r.Eager {
		if next := r.settle(at.Stack, at.redirected(), turn.State()); !next.same(at) {
			return next, true
		}
	}
	part := turn.After(max(turn.Since(), at.seq))
	task := r.find(at.top())
	if task == nil || fresh && (r.Eager || task.Eager) {
		return r.decide(ctx, turn, part, at, yield)
	}

	if !relay.All(part.Lend(r.taskUtility(task, at)).Delegate(ctx, task.Agent), yield) {
		return move{}, false
	}
	back, ok := part.Child(task.name()).HandedBack()
	if !ok {
		return move{}, false
	}
	return r.afterReturn(at, &back, turn), true
}

// decide lets the router's own agent speak, in the part of the turn after the last move.
func (r *Router) decide(ctx context.Context, turn, part *troupe.Turn, at move, yield func(troupe.Event, error) bool) (move, bool) {
	returns := returnsIn(turn)
	match, err := r.match(ctx, part, at, returns)
	if err != nil && ctx.Err() == nil {
		notice := troupe.Message{Text: fmt.Sprintf("the router asks its model, since it could not use the agents' examples: %v", err)}
		if !yield(troupe.Event{Type: troupe.EventNotice, Message: notice}, nil) {
			return move{}, false
		}
	}
	if like := match.sure; like != nil {
		next := r.settle([]string{like.Agent}, false, turn.State())
		next.ChosenBy, next.reason = "examples", fmt.Sprintf("by its examples: like %.100q", like.Text)
		return next, true
	}
	utility, err := r.routerUtility(returns, &match)
	if err != nil {
		yield(troupe.Event{}, err)
		return move{}, false
	}
	if !relay.All(r.Agent.Run(ctx, part.Lend(utility)), yield) {
		return move{}, false
	}
	choice, ok := choiceIn(part)
	if !ok {
		_, gaveUp := part.HandedBack()
		return move{Answered: true}, len(at.Stack) > 0 && !gaveUp
	}
	stack := []string{choice.Agent}
	if goal := r.find(choice.Goal); goal != nil && !goal.Hidden && goal != r.find(choice.Agent) {
		stack = []string{goal.name(), choice.Agent}
	}
	next := r.settle(stack, false, turn.State())
	next.ChosenBy, next.reason = "model", choice.Reason
	return next, true
}
