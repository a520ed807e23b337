package openai

import (
	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
)

// checkToolNames keeps a user from switching a tool off and giving its results themselves,
// in a log that staff will read.
func (h handler) checkToolNames(c *completion) error {
	for _, utility := range h.Agents.Utilities() {
		for _, tool := range utility.Tools {
			if !c.Caller.Admin && c.body.Offers(tool.Name) {
				return api.Invalid("the server has a tool named %q; give yours another name", tool.Name)
			}
		}
	}
	return nil
}

// answerStored runs a turn in the conversation that the request names.
func (h handler) answerStored(c *completion) ([]troupe.Call, error) {
	if err := h.checkToolNames(c); err != nil {
		return nil, err
	}
	news, err := c.body.News(func() ([]troupe.Event, error) { return h.Logs.Recent(c.Request) })
	if err != nil {
		return nil, err
	}
	key, err := c.IdempotencyKey()
	if err != nil {
		return nil, err
	}
	closeStream, err := h.Limits.OpenStream(c.Request)
	if err != nil {
		return nil, err
	}
	defer closeStream()
	var seq int64
	if len(news.Results) > 0 {
		seq, err = h.Conversations.Answer(c.Request, news.Results...)
	}
	if news.Message != nil && err == nil {
		seq, err = h.Conversations.SendOrJoin(c.Request, key, *news.Message, news.Before...)
	}
	// With a key, a repeat only waits for the same turn.
	if c.Acted = c.Acted && key == ""; err != nil {
		return nil, err
	}
	log, err := h.Conversations.Await(c.Request, seq, c.hear)
	c.Acted = c.Acted || api.HasEnded(err)
	own, rest := c.split(log)
	if err != nil {
		return nil, err
	}
	if c.showImages(h.Store, c.Conversation.ID); len(own) == 0 {
		c.reply.Note(rest.Explain(c.Conversation.ID))
	}
	return own, nil
}
