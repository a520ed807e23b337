package openai

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/chat"
	"github.com/troupe/troupe/server/internal/conversations"
)

// A completion is one request to /v1/chat/completions.
type completion struct {
	*api.Request
	body  chat.Request
	agent troupe.Agent
	reply *chat.Reply
	// stream is nil unless the client has asked for one.
	stream *api.Stream
	// fingerprint is that of a stateless request, and replied tells [repeats] that it is over.
	fingerprint fingerprint
	replied     func()
}

func (h handler) complete(r *api.Request) error {
	c := &completion{Request: r, replied: func() {}}
	defer func() { c.replied() }()
	answer := h.answerStateless
	if id := r.Header.Get(conversationHeader); id != "" {
		if err := h.Conversations.Reach(r, id); err != nil {
			return err
		}
		answer = h.answerStored
	} else {
		c.fingerprint = fingerprintOf(r)
	}
	if err := h.prepare(c); err != nil {
		return err
	}
	if c.body.Stream {
		c.stream = api.NewStream(r.Out)
		defer c.stream.Close()
		c.reply.Chunk = func(chunk *chat.Completion) { c.send(chunk) }
	}
	calls, err := answer(c)
	if err != nil && c.Acted {
		err = r.Final(err)
	}
	if err != nil {
		err = c.explain(err)
	} else {
		c.reply.WriteNotices()
	}
	switch {
	case err != nil && c.body.Stream && c.stream.Close():
		p := r.ProblemOf(err)
		c.send(chat.ErrorOf(p.Status, p.Detail))
	case err != nil:
		return err
	case c.body.Stream:
		c.reply.Finish(calls)
		c.stream.Send(0, []byte("[DONE]"))
	default:
		r.Out.JSON(http.StatusOK, api.JSON, c.reply.Finish(calls))
	}
	return nil
}

func (h handler) prepare(c *completion) (err error) {
	if err := c.Decode(&c.body, false); err != nil {
		return err
	}
	name := c.body.Model
	if c.Conversation.ID != "" {
		name = c.Conversation.Agent
		if err := h.Agents.CheckStillOpen(c.Request); err != nil {
			return err
		}
		if named, err := h.Agents.AgentFor(c.Request, c.body.Model, http.StatusNotFound); c.body.Model != "" && err == nil && !strings.EqualFold(named.Describe().Name, name) {
			return api.Invalid("this conversation is with %q; give that as the model", name)
		}
	}
	if c.agent, err = h.Agents.AgentFor(c.Request, name, http.StatusNotFound); err != nil {
		return err
	}
	c.body.Model, c.body.Trusted = c.agent.Describe().Name, c.Caller.Admin
	c.reply = c.body.NewReply()
	c.reply.Named = c.agent.Describe().ManySpeakers
	return nil
}

// explain returns the problem for a failure, with the notices, which may hold its cause.
func (c *completion) explain(err error) error {
	if api.HasEnded(err) && !c.reply.Begun() { // the model has had its retries
		c.Out.Header().Set("X-Should-Retry", "false")
	}
	p := c.ProblemOf(err)
	p.Detail = chat.Explain(p.Detail, c.reply.Notices)
	return p
}

// showImages adds the turn's images to the reply. kept is the conversation's id, if it is stored.
func (c *completion) showImages(store troupe.Store, kept string) {
	read := func(blob string) ([]byte, error) { return store.Blob(c.Context(), c.Conversation.ID, blob) }
	for _, part := range c.reply.Files(kept, troupe.Part.IsImage, read) {
		c.reply.Show(part)
	}
}

func (c *completion) send(body any) {
	text, _ := json.Marshal(body) // only strings and numbers
	c.stream.Send(0, text)
}

func (c *completion) hear(event *troupe.Event) {
	if event != nil {
		c.reply.Add(event)
	} else if c.stream != nil && c.reply.Begun() {
		c.stream.Flush()
	}
}

// split returns the calls that are the client's to run, and the others.
func (c *completion) split(log []troupe.Event) (own []troupe.Call, rest conversations.Waits) {
	all := conversations.WaitsIn(c.View, log)
	rest.TakenOverBy = all.TakenOverBy
	for _, call := range all.Waiting {
		if call.Needs == troupe.NeedResult && c.body.Offers(call.Name) {
			own = append(own, call.Call)
		} else {
			rest.Waiting = append(rest.Waiting, call)
		}
	}
	return own, rest
}
