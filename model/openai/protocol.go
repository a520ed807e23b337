package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/modelfacts"
	"github.com/troupe/troupe/model/internal/answer"
	"github.com/troupe/troupe/model/internal/transcript"
	"github.com/troupe/troupe/model/internal/wire"
)

// A protocol is one API of a model's server, with the dialect that it has accepted.
type protocol struct {
	api     API
	client  *wire.Client
	dialect atomic.Uint64
	// served says that a reply has begun under it.
	served atomic.Bool
	// other is the API to try if this one cannot serve the model, or nil.
	other *protocol
}

// protocols returns the one to start with. It has no other if the user chose it.
func (s *settings) protocols(facts *modelfacts.Facts) (*protocol, error) {
	base, err := s.base()
	if err != nil {
		return nil, err
	}
	s.addAccount(base)
	var first *protocol
	for _, api := range s.apis(base) {
		p := &protocol{api: api}
		if p.client, err = s.Client(base.JoinPath(string(api)), s.keyHeader(base.Hostname()), makerURL, "Authorization"); err != nil {
			return nil, err
		}
		p.dialect.Store(uint64(guessDialect(api, s.Model, s.service) | cacheDialect(s.Model, s.service, facts)))
		if first == nil {
			first = p
		} else {
			first.other, p.other = p, first
		}
	}
	return first, nil
}

// apis lists those that may serve the model, the likeliest first.
func (s *settings) apis(base *url.URL) []API {
	switch {
	case s.api != "":
		return []API{s.api}
	case wire.ContainsAny(s.Model, "-audio", "-search"): // OpenAI serves these only under Chat Completions
	case modelfacts.ServiceAt(base.String()) == modelfacts.OpenAI:
		return []API{Responses}
	case strings.HasSuffix(base.Path, "/openai/v1") && isNumbered(strings.ToLower(s.Model), "gpt-", '5'): // Azure, under any host name
		return []API{Responses, ChatCompletions}
	}
	return []API{ChatCompletions, Responses}
}

// An attempt sends one request in one form after another, until a reply begins. A status
// of 200 is not enough, since an error or a web page may follow it.
type attempt struct {
	model   *Model
	request *troupe.Request
	yield   func(troupe.Chunk, error) bool
	// protocol and dialect are the form that is being tried.
	protocol *protocol
	dialect  dialect
	// notice tells what the reply has to do without.
	notice string
	// unsure says that the form is an answer to a failure which may have passed by itself.
	unsure bool
	begun  bool
}

// run starts under the API that last served the model.
func (a *attempt) run(ctx context.Context) error {
	p := a.model.protocol.Load()
	var chatErr, responsesErr error
	err := a.under(ctx, p, 0)
	if p.api == ChatCompletions && p.other != nil && a.wantsResponses(err) {
		p, chatErr = p.other, err
		err = a.under(ctx, p, 0)
	}
	if p.api == Responses && p.other != nil && a.chatMayServe(err) {
		a.unsure = isTemporary(err)
		if p, responsesErr, err = p.other, err, chatErr; err == nil {
			err = a.under(ctx, p, 0)
		}
	}
	if p.api == ChatCompletions && a.wantsResponses(err) && a.request.Reasoning == "" && len(a.request.Tools) > 0 {
		if plainErr := a.under(ctx, p, toolsWithoutEffort); !a.wantsResponses(plainErr) && !faultOf(plainErr).Says("effort", "'none'") {
			return plainErr
		}
	}
	if responsesErr != nil && a.wantsResponses(err) && (isTemporary(responsesErr) || a.model.serves(ctx, p.other)) {
		return responsesErr
	}
	return err
}

func (a *attempt) wantsResponses(err error) bool { return !a.begun && faultOf(err).WantsResponses() }

// chatMayServe reports whether a failure under Responses may be due to that API.
func (a *attempt) chatMayServe(err error) bool {
	_, failed := errors.AsType[*troupe.ModelError](err)
	switch {
	case a.begun || !failed || errors.Is(err, troupe.ErrContextExceeded) || errors.Is(err, troupe.ErrFiltered):
		return false
	case a.protocol.served.Load(): // but not with this agent's extra
		return len(a.request.Extra) > 0 && faultOf(err).Says("unknown parameter", "unsupported parameter")
	}
	return !isTemporary(err) || wire.IsUnexplained(err)
}

// serves tells an API that is missing from one that has refused a request's content.
func (m *Model) serves(ctx context.Context, p *protocol) bool {
	trial := attempt{model: m, request: &troupe.Request{Messages: []troupe.Message{troupe.User("Hi")}}, yield: func(troupe.Chunk, error) bool { return false }}
	return p.served.Load() || errors.Is(trial.under(ctx, p, 0), wire.ErrStopped)
}

// under sends the request, in another dialect for as long as a failure suggests one.
func (a *attempt) under(ctx context.Context, p *protocol, quirks dialect) error {
	m, request := a.model, a.request
	if a.protocol, a.dialect, a.notice = p, dialect(p.dialect.Load())|quirks, ""; quirks.has(toolsWithoutEffort) {
		a.notice = fmt.Sprintf("model %s calls tools without reasoning, since it can do both only under the Responses API", m.name)
	}
	for {
		err := a.exchange(ctx)
		if err == nil || a.begun {
			return err
		}
		added := wire.Amendment(a.dialect, suggestedBy(faultOf(err))|a.dialect.suspects(err), func(dst []byte, d dialect) []byte { return m.appendRequest(dst, d, request) })
		switch a.dialect |= added; {
		case added == 0:
			return err
		case added == noCacheFields:
			a.unsure = a.unsure || isTemporary(err)
		case added == noSampling:
			a.notice = fmt.Sprintf("model %s takes no temperature or topP, and answers without them", m.name)
		case added.has(refusedEfforts):
			a.notice = fmt.Sprintf("model %s does not take reasoning: %s, and uses %s", m.name, request.Reasoning, cmp.Or(a.dialect.effort(request), "its default"))
		}
	}
}

func (a *attempt) exchange(ctx context.Context) error {
	m, body := a.model, wire.NewBody()
	body.Bytes = m.appendRequest(body.Bytes, a.dialect, a.request)
	stream, err := a.protocol.client.Post(ctx, body)
	if err != nil {
		return err
	}
	if a.dialect.ignoresChoice(stream.Header, a.request.ToolChoice) {
		stream.Close()
		a.dialect |= unnamedChoice
		return a.exchange(ctx)
	}
	defer stream.Close()
	if a.protocol.api == Responses {
		r := response{model: m, out: answer.Writer{Yield: a.pass, Request: a.request, Habit: &m.habit, Stops: a.request.Stop}}
		return r.read(ctx, stream)
	}
	r := reply{model: m, out: answer.Writer{Yield: a.pass, Request: a.request, Habit: &m.habit}}
	return r.read(ctx, stream)
}

func (a *attempt) pass(chunk troupe.Chunk, err error) bool {
	return (a.begun || a.begin()) && a.yield(chunk, err)
}

// begin remembers the form that has worked, and tells what it has cost.
func (a *attempt) begin() bool {
	m, p, d := a.model, a.protocol, a.dialect
	a.begun = true
	p.served.Store(true)
	// One outage must not cost the cache, or the reasoning, until the process ends.
	if !a.unsure || m.wasUnsure.Swap(true) {
		if !a.request.Summary {
			d |= cacheSettled
		}
		p.dialect.Or(uint64(d &^ forOneRequest))
		m.protocol.Store(p)
	}
	if d.has(noSignedReasoning) {
		m.refused.add(a.request)
	}
	takes := func(part troupe.Part) bool { return d.canAttach(&part) }
	return transcript.ReportLosses(a.request, takes, a.yield) && (a.notice == "" || a.yield(troupe.Chunk{Notice: a.notice}, nil))
}

func isTemporary(err error) bool {
	failure, ok := errors.AsType[*troupe.ModelError](err)
	return ok && failure.Temporary
}

// faultOf returns the server's refusal, which is empty for any other outcome.
func faultOf(err error) *wire.Fault {
	if fault, ok := errors.AsType[*wire.Fault](err); ok {
		return fault
	}
	return &noFault
}

var noFault wire.Fault
