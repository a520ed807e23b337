// Package agenttest holds conversations for the tests of agents made of agents.
package agenttest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/troupe/troupe"
)

const id = "test"

// A Conversation uses a new runner each time, so that only the log carries over.
type Conversation struct {
	t     *testing.T
	agent troupe.Agent
	store troupe.Store
	// StopAt, if set, is the seq at which the run shuts down and another resumes.
	StopAt int64
}

// New starts a conversation in memory.
func New(t *testing.T, agent troupe.Agent) *Conversation {
	return &Conversation{t: t, agent: agent, store: troupe.NewMemoryStore()}
}

// Try sends inputs, and returns all the events that follow.
func (c *Conversation) Try(inputs ...troupe.Input) (events []troupe.Event, err error) {
	runner := func() *troupe.Runner { return troupe.NewRunner(c.agent, troupe.WithStore(c.store)) }
	ctx, stop := context.WithCancelCause(c.t.Context())
	defer stop(nil)
	for stream := runner().Send(ctx, id, inputs...); ; stream = runner().Resume(c.t.Context(), id) {
		err = nil
		for event, failure := range stream {
			if err = failure; err == nil {
				events = append(events, event)
			}
			if event.Seq == c.StopAt && event.Seq > 0 {
				stop(troupe.ErrShutdown)
			}
		}
		if !errors.Is(err, troupe.ErrShutdown) {
			return events, err
		}
	}
}

// Send returns the answers to the inputs that the user sees, as "AGENT: TEXT; ...".
func (c *Conversation) Send(inputs ...troupe.Input) string {
	c.t.Helper()
	events, err := c.Try(inputs...)
	if err != nil {
		c.t.Fatal(err)
	}
	var answers []string
	for _, event := range events {
		if event.IsAnswer() && !strings.Contains(event.Path, "#") {
			answers = append(answers, event.Agent+": "+event.Text)
		}
	}
	return strings.Join(answers, "; ")
}

// Say sends a user's message.
func (c *Conversation) Say(text string) string {
	c.t.Helper()
	return c.Send(troupe.User(text))
}

// Log returns the stored events.
func (c *Conversation) Log() []troupe.Event {
	log, _ := c.store.Read(c.t.Context(), id, 0, 0) // none before the first input
	return log
}

// Names joins the Name of each stored event of a type with commas.
func (c *Conversation) Names(kind troupe.EventType) string {
	var names []string
	for _, event := range c.Log() {
		if event.Type == kind {
			names = append(names, event.Name)
		}
	}
	return strings.Join(names, ",")
}

// Tool returns a tool that always gives this result.
func Tool(name string, result troupe.Result) *troupe.Tool {
	return &troupe.Tool{Name: name, Run: func(context.Context, *troupe.Invocation) (troupe.Result, error) { return result, nil }}
}

// Equal fails the test if the values differ.
func Equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// Contains fails the test if got lacks want.
func Contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q lacks %q", got, want)
	}
}

// ExtendEachOther checks that each request repeats the one before, but for its note.
func ExtendEachOther(t *testing.T, requests []*troupe.Request) {
	t.Helper()
	tools := func(request *troupe.Request) (all []string) {
		for _, tool := range request.Tools {
			all = append(all, tool.Name, tool.Description, string(tool.Parameters.JSON()))
		}
		return all
	}
	for i, request := range requests[1:] {
		before := slices.DeleteFunc(slices.Clone(requests[i].Messages), func(m troupe.Message) bool { return m.Ephemeral })
		Equal(t, request.System(), requests[i].System())
		Equal(t, tools(request), tools(requests[i]))
		Equal(t, request.Messages[:min(len(before), len(request.Messages))], before)
	}
}
