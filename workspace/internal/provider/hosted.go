package provider

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/remedy"
	"github.com/troupe/troupe/model/anthropic"
	"github.com/troupe/troupe/model/gemini"
	"github.com/troupe/troupe/model/openai"
)

// connect always names the address and the key, so that a client never takes its
// own maker's from the environment.
func (p *Provider) connect(model string, isDefault bool) troupe.Model {
	if err := p.lacks(model); err != nil {
		return Failing(err)
	}
	var client troupe.Model
	switch p.API {
	case Anthropic:
		client = anthropic.New(model, options(p, anthropic.WithBaseURL, anthropic.WithAPIKey, anthropic.WithHeader)...)
	case Gemini:
		client = gemini.New(model, options(p, gemini.WithBaseURL, gemini.WithAPIKey, gemini.WithHeader)...)
	default:
		api := map[API]openai.API{Chat: openai.ChatCompletions, Responses: openai.Responses}[p.API]
		client = openai.New(model, append(options(p, openai.WithBaseURL, openai.WithAPIKey, openai.WithHeader), openai.WithAPI(api), openai.WithService(string(p.service)))...)
	}
	name := Name{provider: p.Name, model: model, isDefault: isDefault}
	return &reworded{client, name, p.settingNames(name)}
}

// lacks returns the setting that a hosted model cannot be asked without.
func (p *Provider) lacks(model string) error {
	switch {
	case p.address == "":
		return fmt.Errorf("model %s/%s has no address; set %s", p.Name, model, p.addressSetting)
	case p.key == "" && !p.keyless && len(p.Headers) == 0:
		return fmt.Errorf("model %s/%s has no API key; set %s, or %s for another server", p.Name, model, p.keySetting, p.addressSetting)
	}
	return nil
}

func options[O any](p *Provider, address, key func(string) O, header func(name, value string) O) []O {
	all := []O{address(p.address), key(p.key)}
	for name, value := range p.Headers {
		all = append(all, header(name, value))
	}
	return all
}

// settingNames replaces a client's words for its settings with the provider's.
func (p *Provider) settingNames(name Name) *strings.Replacer {
	pairs := []string{remedy.ChooseResponses, "set " + p.setting("api") + " to responses"}
	if name.isDefault {
		pairs = append(pairs, remedy.CheckModelName, fmt.Sprintf("troupe chose %s as the default, because no model is named; "+
			"choose another with -m %s/MODEL, TROUPE_MODEL, or model in troupe.yaml", name, p.Name))
	}
	for _, words := range []string{"the base URL", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"} {
		pairs = append(pairs, words, p.addressSetting)
	}
	for _, words := range []string{
		"the key that was set for this model", "ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY or GEMINI_API_KEY",
		"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY", "GEMINI_API_KEY",
	} {
		pairs = append(pairs, words, p.keySetting)
	}
	return strings.NewReplacer(pairs...)
}

// A reworded model goes by the name, and its errors by the settings, that its user knows.
type reworded struct {
	client troupe.Model
	name   Name
	names  *strings.Replacer
}

func (m *reworded) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		for chunk, err := range m.client.Generate(ctx, request) {
			if !yield(chunk, reword(err, m.names)) {
				return
			}
		}
	}
}

func reword(err error, names *strings.Replacer) error {
	failure, ok := errors.AsType[*troupe.ModelError](err)
	if !ok {
		return err
	}
	changed := *failure
	changed.Message = names.Replace(failure.Message)
	return &changed
}

func (m *reworded) Describe() troupe.ModelInfo {
	info := troupe.DescribeModel(m.client)
	info.Provider, info.Name = m.name.provider, m.name.model
	return info
}

// Failing returns a model that answers each request with an error.
func Failing(cause error) troupe.Model {
	return troupe.ModelFunc(func(context.Context, *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		return func(yield func(troupe.Chunk, error) bool) {
			yield(troupe.Chunk{}, &troupe.ModelError{Message: cause.Error(), Err: cause})
		}
	})
}
