package openai

import (
	"context"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/chat"
	"github.com/troupe/troupe/server/internal/turns"
)

// answerStateless runs a turn on a log that is thrown away, and declines what only a person could allow.
func (h handler) answerStateless(c *completion) ([]troupe.Call, error) {
	profile := c.agent.Describe()
	if profile.SpeaksFirst {
		return nil, api.Invalid("%s is a guide, which keeps its form between turns; create a conversation, and name it in %s", c.body.Model, conversationHeader)
	}
	history, inputs, err := c.body.Seed(c.body.Model, profile.Kind == "")
	if err != nil {
		return nil, err
	}
	if c.Caller.ID != "" {
		inputs = append([]troupe.Input{troupe.SetState(c.Caller.Identity())}, inputs...)
	}
	done, err := h.Limits.AdmitUnstored(c.Request)
	if err != nil {
		return nil, err
	}
	defer done()
	c.Conversation = troupe.Conversation{ID: api.StatelessID, Agent: c.body.Model, Owner: c.Caller.ID}
	ctx, cancel := c.WhileAlive(troupe.WithCredential(c.Context(), c.Credential()))
	defer cancel()
	meter := h.Turns.NewMeter(troupe.NewMemoryStore(), c.Conversation)
	defer meter.Charge()
	if err := chat.Store(ctx, meter.Store, c.Conversation, history); err != nil {
		return nil, err
	}
	for len(inputs) > 0 {
		log, err := h.take(ctx, c, meter, inputs)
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

func (h handler) take(ctx context.Context, c *completion, meter *turns.Meter, inputs []troupe.Input) ([]troupe.Event, error) {
	for event, err := range meter.Runner(c.agent).Send(ctx, api.StatelessID, inputs...) {
		if err != nil {
			return nil, err
		}
		if meter.Hear(&event); event.Type == troupe.EventToolStart && !event.ReadOnly && !event.Contained && !c.Acted {
			// The tool runs only if this loop goes on.
			replied, err := h.repeats.begin(c.Context(), c.fingerprint)
			if err != nil {
				return nil, err
			}
			c.Acted, c.replied = true, replied
		}
		seen := c.View.Of(&event)
		if seen == nil {
			continue
		}
		c.hear(seen)
		if c.hear(nil); event.Status == troupe.StatusFailed {
			return nil, api.FailureOf(seen)
		}
	}
	return meter.Read(ctx, api.StatelessID, 0, 0)
}
