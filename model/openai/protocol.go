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
	"github.com/troupe/troupe/model/internal/wire"
)

// A protocol is one API of a model's server, with the dialect that it has accepted.
type protocol struct {
	api     API
	client  *wire.Client
	dialect atomic.Uint64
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
			first.other = p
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

// A posted request has been accepted.
type posted struct {
	*wire.Stream
	api     API
	dialect dialect
	// notice tells what the reply has to do without.
	notice string
}

// post sends the request under the API that last served the model, and under the
// other one if the refusal asks for that.
func (m *Model) post(ctx context.Context, request *troupe.Request) (posted, error) {
	p := m.protocol.Load()
	accepted, err := m.postUnder(ctx, p, 0, request)
	if p.other != nil && (p.api == ChatCompletions && faultOf(err).WantsResponses() || p.api == Responses && faultOf(err).LacksResponses()) {
		second, secondErr := m.postUnder(ctx, p.other, 0, request)
		if p.other.api == ChatCompletions || !faultOf(secondErr).LacksResponses() {
			p, accepted, err = p.other, second, secondErr
		}
	}
	if p.api == ChatCompletions && faultOf(err).WantsResponses() && request.Reasoning == "" && len(request.Tools) > 0 {
		// Responses is out of reach, and the user has not asked for reasoning.
		if plain, plainErr := m.postUnder(ctx, p, toolsWithoutEffort, request); !faultOf(plainErr).IsBadRequest() {
			accepted, err = plain, plainErr
			accepted.notice = fmt.Sprintf("model %s calls tools without reasoning, since it can do both only under the Responses API", m.name)
		}
	}
	if err == nil {
		m.protocol.Store(p)
	}
	return accepted, err
}

// faultOf returns the server's refusal, which is empty for any other outcome.
func faultOf(err error) *wire.Fault {
	if fault, ok := errors.AsType[*wire.Fault](err); ok {
		return fault
	}
	return &noFault
}

var noFault wire.Fault

// postUnder sends the request, in another dialect for as long as a refusal suggests one.
func (m *Model) postUnder(ctx context.Context, p *protocol, quirks dialect, request *troupe.Request) (posted, error) {
	known, notice := dialect(p.dialect.Load()), ""
	for d := known | quirks; ; {
		body := wire.NewBody()
		body.Bytes = m.appendRequest(body.Bytes, d, request)
		stream, err := p.client.Post(ctx, body)
		if err == nil && d.ignoresChoice(stream.Header, request.ToolChoice) {
			stream.Close()
			d |= unnamedChoice
			continue
		}
		if err == nil {
			if d |= accepted; d != known {
				p.dialect.Or(uint64(d &^ forOneRequest))
			}
			if d.has(noSignedReasoning) {
				m.refused.add(request)
			}
			return posted{stream, p.api, d, notice}, nil
		}
		fault := faultOf(err)
		added := wire.Amendment(d, suggestedBy(fault)|d.suspects(fault), func(dst []byte, d dialect) []byte { return m.appendRequest(dst, d, request) })
		switch d |= added; {
		case added == 0:
			return posted{}, err
		case added == noSampling:
			notice = fmt.Sprintf("model %s takes no temperature or topP, and answers without them", m.name)
		case added.has(refusedEfforts):
			notice = fmt.Sprintf("model %s does not take reasoning: %s, and uses %s", m.name, request.Reasoning, cmp.Or(d.effort(request), "its default"))
		}
	}
}
