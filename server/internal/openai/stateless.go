package openai

import (
	"context"
	"errors"
	"math"
	"net/http"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/chat"
	"github.com/troupe/troupe/server/internal/turns"
)

// answerStateless runs a turn on a log that is thrown away, and declines what only a person could allow.
func (h handler) answerStateless(c *completion) ([]troupe.Call, error) {
	profile := c.agent.Describe()
	if profile.Kind == "guide" {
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
	for {
		log, err := h.take(ctx, c, meter, inputs)
		if err != nil {
			return nil, err
		}
		own, rest := c.split(log)
		if len(own) > 0 || len(rest.Waiting) == 0 {
			c.showImages(meter.Store, "")
			return own, nil
		}
		inputs = nil
		for _, call := range rest.Waiting {
			c.reply.Mention("the call of " + call.Name + " was declined; it can wait for an answer only in a stored conversation")
			inputs = append(inputs, troupe.Deny(call.ID, "it needs a person or a client that this chat does not have"))
		}
	}
}

func (h handler) take(ctx context.Context, c *completion, meter *turns.Meter, inputs []troupe.Input) ([]troupe.Event, error) {
	var end *troupe.Event
	for event, err := range meter.Runner(c.agent).Send(ctx, api.StatelessID, inputs...) {
		if end != nil {
			return nil, c.failureOf(end, err)
		} else if err != nil {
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
			end = seen // its cause comes next
		}
	}
	return meter.Read(ctx, api.StatelessID, 0, 0)
}

// failureOf passes a provider's rate limit on, so that the client waits and tries again.
func (c *completion) failureOf(end *troupe.Event, cause error) error {
	if limit, ok := errors.AsType[*troupe.ModelError](cause); ok && limit.Status == http.StatusTooManyRequests && limit.Temporary && !c.Acted {
		return api.TooMany(max(1, int(math.Ceil(limit.RetryAfter.Seconds()))), "%s", end.Text)
	}
	return api.FailureOf(end)
}
