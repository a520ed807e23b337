package openai

import (
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/troupe/troupe/internal/modelfacts"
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
