package workspace

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/tool/calculator"
	"github.com/troupe/troupe/tool/httpreq"
	"github.com/troupe/troupe/tool/image"
	"github.com/troupe/troupe/tool/pdf"
	"github.com/troupe/troupe/tool/web"
	"github.com/troupe/troupe/workspace/internal/provider"
)

func (l *loader) builtInUtilities() []utilitySource {
	// The readers use a model, which any part of troupe.yaml may change.
	settings := cmp.Or(l.config.file, &file{}).text
	var sources []utilitySource
	for _, utility := range l.workspace.options.Utilities {
		sources = append(sources, utilitySource{name: utility.Name, configure: func(*conf.Section) builder {
			return func(context.Context, *build) (*troupe.Utility, error) { return utility, nil }
		}})
	}
	return append(sources, []utilitySource{
		{name: "calculator", harmless: true, configure: func(*conf.Section) builder {
			return func(context.Context, *build) (*troupe.Utility, error) { return calculator.New(), nil }
		}},
		{name: "http", configure: configureHTTP},
		{name: "web", configure: configureWeb},
		{name: "image-generator", configure: configureImageGenerator},
		{name: "image-reader", version: settings, configure: func(keys *conf.Section) builder {
			model, sees := l.visionModel(keys.Get("model"))
			if !sees { // it would invent an answer
				model = provider.Failing(errors.New("local models cannot see images; set utilities.image-reader.model in troupe.yaml"))
			}
			hosts := words(keys.Get("allowHosts"))
			return builtIn(image.NewReader, image.ReaderConfig{Model: model, AllowHosts: hosts}, image.ReaderConfig{Model: model})
		}},
		{name: "pdf-reader", version: settings, configure: func(keys *conf.Section) builder {
			config := pdf.Config{MaxTextBytes: keys.Get("maxTextBytes").Count(1), AllowHosts: words(keys.Get("allowHosts"))}
			if model, sees := l.visionModel(keys.Get("model")); sees {
				config.Vision = model
			}
			return builtIn(pdf.New, config, pdf.Config{})
		}},
	}...)
}

// builtIn falls back on a plain config, so that the tools are there to say that
// their settings are broken.
func builtIn[Config any](create func(Config) (*troupe.Utility, error), config, plain Config) builder {
	return func(context.Context, *build) (*troupe.Utility, error) {
		utility, err := create(config)
		if err != nil {
			utility, _ = create(plain)
		}
		return utility, err
	}
}

func configureHTTP(keys *conf.Section) builder {
	return builtIn(httpreq.New, httpreq.Config{
		BaseAddress:          keys.Get("baseAddress").Word(),
		Headers:              texts(keys.Get("headers")),
		ForwardAuthorization: keys.Get("forwardAuthorization").Bool(),
		Origin:               keys.Get("origin").Word(),
		AllowHosts:           words(keys.Get("allowHosts")),
		Timeout:              keys.Get("timeout").Duration(),
		MaxResponseBytes:     keys.Get("maxResponseBytes").Count(1),
	}, httpreq.Config{})
}

func configureWeb(keys *conf.Section) builder {
	return builtIn(web.New, web.Config{
		Search:        keys.Get("search").OneOf("searxng", "brave", "tavily"),
		SearchAddress: keys.Get("searchAddress").Word(),
		APIKey:        keys.Get("apiKey").Word(),
		AllowHosts:    words(keys.Get("allowHosts")),
		Timeout:       keys.Get("timeout").Duration(),
		MaxTextBytes:  keys.Get("maxTextBytes").Count(1),
	}, web.Config{})
}

func configureImageGenerator(keys *conf.Section) builder {
	return builtIn(image.NewGenerator, image.GeneratorConfig{
		Model:       keys.Get("model").Word(),
		BaseAddress: keys.Get("baseAddress").Word(),
		APIKey:      keys.Get("apiKey").Word(),
		Size:        keys.Get("size").Word(),
		Quality:     keys.Get("quality").Word(),
		AllowHosts:  words(keys.Get("allowHosts")),
		Timeout:     keys.Get("timeout").Duration(),
	}, image.GeneratorConfig{})
}

// visionModel returns the model that a reader names, or else the workspace's. It
// does not see if it is a local one.
func (l *loader) visionModel(value *conf.Value) (model troupe.Model, sees bool) {
	models := l.models
	if value.IsSet() {
		models.override = models.readModel(l.config.dirOf(value), value, false)
	}
	model, name := models.choose(&agentSpec{})
	prefix, _, _ := strings.Cut(name, "/")
	found := models.providers.Find(prefix)
	return l.workspace.withMiddleware(model), found != nil && !found.IsLocal()
}

func words(list *conf.Value) []string {
	var all []string
	for _, item := range list.Names() {
		all = append(all, item.Word())
	}
	return all
}

func texts(mapping *conf.Value) map[string]string {
	all := map[string]string{}
	for _, pair := range mapping.Pairs() {
		all[pair.Key()] = pair.Text()
	}
	return all
}

const (
	assistantDescription = "Answers questions and does sums."
	assistantInstruction = "You are a helpful assistant."
	assistantUtility     = "calculator"
)

// builtInAssistant is the agent of a workspace that has none of its own.
func (l *loader) builtInAssistant() *agentSpec {
	spec := &agentSpec{
		file:        &file{},
		info:        AgentInfo{ID: assistantName, Name: assistantName, Type: taskType, Description: assistantDescription},
		instruction: troupe.Text(assistantInstruction),
		settings:    l.config.defaults,
	}
	if calc, err := l.utility(assistantUtility); err == nil {
		spec.utilities = []*troupe.Utility{calc}
	}
	return spec
}
