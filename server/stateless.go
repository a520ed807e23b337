package server

import (
	"context"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/chat"
)

// stateless is the id of a conversation that is not stored.
const stateless = "(stateless)"

// answerStateless runs a turn on a log that is thrown away, and declines what only a person could allow.
func (s *Server) answerStateless(c *completion) ([]troupe.Call, error) {
	if c.agent.Describe().SpeaksFirst {
		return nil, invalid("%s is a guide, which keeps its form between turns; create a conversation, and name it in %s", c.Model, conversationHeader)
	}
	history, inputs, err := c.Seed(c.Model, s.catalog.typeOf(c.agent) == taskType)
	if err != nil {
		return nil, err
	}
	if c.caller.ID != "" {
		inputs = append([]troupe.Input{troupe.SetState(c.caller.Identity())}, inputs...)
	}
	done, err := s.admitUnstored(c.request)
	if err != nil {
		return nil, err
	}
	defer done()
	c.conversation = troupe.Conversation{ID: stateless, Agent: c.Model, Owner: c.caller.ID}
	ctx, cancel := s.whileAlive(troupe.WithCredential(c.Context(), s.credential(c.request)))
	defer cancel()
	meter := s.newMeter(troupe.NewMemoryStore(), c.conversation)
	defer meter.settle()
	if err := chat.Store(ctx, meter.Store, c.conversation, history); err != nil {
		return nil, err
	}
	for len(inputs) > 0 {
		log, err := c.take(ctx, s.runner(served{Agent: c.agent, meter: meter}, meter), meter, inputs)
		own, rest := c.split(log)
		if err != nil || len(own) > 0 {
			return own, err
		}
		inputs = nil
		for _, call := range rest.Waiting {
			inputs = append(inputs, troupe.Deny(call.ID, "it needs a person or a client that this chat does not have"))
		}
	}
	return nil, nil
}

func (c *completion) take(ctx context.Context, runner *troupe.Runner, meter *meter, inputs []troupe.Input) ([]troupe.Event, error) {
	for event, err := range runner.Send(ctx, meter.conversation.ID, inputs...) {
		if err != nil {
			return nil, err
		}
		if meter.hear(&event); event.Type == troupe.EventToolStart && !event.ReadOnly {
			// Clients repeat a request whose connection breaks before its response has begun.
			if c.acted = true; c.stream != nil {
				c.stream.flush()
			}
		}
		seen := c.view.Of(&event)
		if seen == nil {
			continue
		}
		c.hear(seen)
		if c.hear(nil); event.Status == troupe.StatusFailed {
			return nil, failureOf(seen)
		}
	}
	return meter.Read(ctx, meter.conversation.ID, 0, 0)
}
