package server

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/chat"
)

const conversationHeader = "X-Troupe-Conversation"

type modelList struct {
	Object string  `json:"object"`
	Data   []model `json:"data"`
}

type model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

func modelOf(agent string) model { return model{ID: agent, Object: "model", OwnedBy: "troupe"} }

func (s *Server) listModels(r *request, _ none) (modelList, error) {
	list := modelList{"list", []model{}}
	for _, name := range s.namesFor(r) {
		list.Data = append(list.Data, modelOf(name))
	}
	return list, nil
}

func (s *Server) getModel(r *request, _ none) (model, error) {
	agent, err := s.agentFor(r, r.PathValue("agent"), http.StatusNotFound)
	if err != nil {
		return model{}, err
	}
	return modelOf(agent.Describe().Name), nil
}

// A completion is one request to /v1/chat/completions.
type completion struct {
	*request
	chat.Request
	agent troupe.Agent
	reply *chat.Reply
	// stream is nil unless the client has asked for one.
	stream *stream
}

func (s *Server) complete(r *request) error {
	c := &completion{request: r}
	answer := s.answerStateless
	if id := r.Header.Get(conversationHeader); id != "" {
		if err := s.reach(r, id); err != nil {
			return err
		}
		answer = s.answerStored
	}
	if err := s.prepare(c); err != nil {
		return err
	}
	if c.Stream {
		c.stream = newStream(r.out)
		defer c.stream.close()
		c.reply.Chunk = func(chunk *chat.Completion) { c.send(chunk) }
	}
	calls, err := answer(c)
	if err != nil && c.acted {
		err = s.final(r, err)
	}
	switch {
	case err != nil && c.Stream && c.stream.close():
		p := s.problemOf(r, err)
		c.send(chat.ErrorOf(p.Status, p.Detail))
	case err != nil:
		if hasEnded(err) { // the model has had its retries
			r.out.Header().Set("X-Should-Retry", "false")
		}
		return err
	case c.Stream:
		c.reply.Finish(calls)
		c.stream.send(0, []byte("[DONE]"))
	default:
		r.out.json(http.StatusOK, jsonType, c.reply.Finish(calls))
	}
	return nil
}

func (s *Server) prepare(c *completion) (err error) {
	if err := c.decode(&c.Request, false); err != nil {
		return err
	}
	name := c.Model
	if c.conversation.ID != "" {
		name = c.conversation.Agent
		if err := s.checkStillOpen(c.request); err != nil {
			return err
		}
		if named, err := s.agentFor(c.request, c.Model, http.StatusNotFound); c.Model != "" && err == nil && !strings.EqualFold(named.Describe().Name, name) {
			return invalid("this conversation is with %q; give that as the model", name)
		}
	}
	if c.agent, err = s.agentFor(c.request, name, http.StatusNotFound); err != nil {
		return err
	}
	c.Model, c.Trusted = c.agent.Describe().Name, c.caller.Admin
	c.reply = c.NewReply()
	c.reply.Named = s.catalog.typeOf(c.agent) == groupType
	return nil
}

func (c *completion) send(body any) {
	text, _ := json.Marshal(body) // only strings and numbers
	c.stream.send(0, text)
}

func (c *completion) hear(event *troupe.Event) {
	if event != nil {
		c.reply.Add(event)
	} else if c.stream != nil && c.reply.Begun() {
		c.stream.flush()
	}
}

// split returns the calls that are the client's to run, and the others.
func (c *completion) split(log []troupe.Event) (own []troupe.Call, rest waits) {
	all := c.waitsIn(log)
	rest.TakenOverBy = all.TakenOverBy
	for _, call := range all.Waiting {
		if call.Needs == troupe.NeedResult && c.Offers(call.Name) {
			own = append(own, call.Call)
		} else {
			rest.Waiting = append(rest.Waiting, call)
		}
	}
	return own, rest
}

// checkToolNames keeps a user from switching a tool off and giving its results themselves,
// in a log that staff will read.
func (s *Server) checkToolNames(c *completion) error {
	for _, utility := range s.catalog.utilities() {
		for _, tool := range utility.Tools {
			if !c.caller.Admin && c.Offers(tool.Name) {
				return invalid("the server has a tool named %q; give yours another name", tool.Name)
			}
		}
	}
	return nil
}

func (s *Server) answerStored(c *completion) ([]troupe.Call, error) {
	if err := s.checkToolNames(c); err != nil {
		return nil, err
	}
	news, err := c.News()
	if err != nil {
		return nil, err
	}
	key, err := c.idempotencyKey()
	if err != nil {
		return nil, err
	}
	closeStream, err := s.openStream(c.request)
	if err != nil {
		return nil, err
	}
	defer closeStream()
	var seq int64
	if len(news.Results) > 0 {
		seq, err = s.settle(c.request, news.Results...)
	}
	if news.Message != nil && err == nil {
		seq, err = s.sendOrJoin(c.request, key, *news.Message, news.Before...)
	}
	// With a key, a repeat only waits for the same turn.
	if c.acted = c.acted && key == ""; err != nil {
		return nil, err
	}
	log, err := s.await(c.request, seq, c.hear)
	c.acted = c.acted || hasEnded(err)
	own, rest := c.split(log)
	if len(own) == 0 && err == nil {
		c.reply.Note(rest.explain(c.conversation.ID))
	}
	return own, err
}
