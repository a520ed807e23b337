package utilities

import (
	"cmp"
	"context"
	"errors"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/tool/calculator"
	"github.com/troupe/troupe/tool/httpreq"
	"github.com/troupe/troupe/tool/image"
	"github.com/troupe/troupe/tool/pdf"
	"github.com/troupe/troupe/tool/web"
	"github.com/troupe/troupe/workspace/internal/provider"
	"github.com/troupe/troupe/workspace/internal/source"
)

func (l *loader) builtInUtilities() []definition {
	// The readers use a model, which any part of troupe.yaml may change.
	settings := cmp.Or(l.Config.File, &source.File{}).Text
	var defs []definition
	for _, utility := range l.Given {
		defs = append(defs, definition{name: utility.Name, configure: func(*conf.Section) builder {
			return func(context.Context, *Build) (*troupe.Utility, error) { return utility, nil }
		}})
	}
	return append(defs, []definition{
		{name: "calculator", harmless: true, configure: func(*conf.Section) builder {
			return func(context.Context, *Build) (*troupe.Utility, error) { return calculator.New(), nil }
		}},
		{name: "http", configure: configureHTTP},
		{name: "web", configure: configureWeb},
		{name: "image-generator", configure: configureImageGenerator},
		{name: "image-reader", version: settings, configure: func(keys *conf.Section) builder {
			model, sees := l.Config.VisionModel(keys.Get("model"))
			if !sees { // The model would invent an answer.
				model = provider.Failing(errors.New("local models cannot see images; set utilities.image-reader.model in troupe.yaml"))
			}
			hosts := conf.Words(keys.Get("allowHosts"))
			return builtIn(image.NewReader, image.ReaderConfig{Model: model, AllowHosts: hosts}, image.ReaderConfig{Model: model})
		}},
		{name: "pdf-reader", version: settings, configure: func(keys *conf.Section) builder {
			options := pdf.Config{MaxTextBytes: keys.Get("maxTextBytes").Count(1), AllowHosts: conf.Words(keys.Get("allowHosts"))}
			if model, sees := l.Config.VisionModel(keys.Get("model")); sees {
				options.Vision = model
			}
			return builtIn(pdf.New, options, pdf.Config{})
		}},
	}...)
}

// builtIn falls back on a plain configuration, so that the tools are there to say that
// their settings are broken.
func builtIn[Config any](create func(Config) (*troupe.Utility, error), options, plain Config) builder {
	return func(context.Context, *Build) (*troupe.Utility, error) {
		utility, err := create(options)
		if err != nil {
			utility, _ = create(plain)
		}
		return utility, err
	}
}

func configureHTTP(keys *conf.Section) builder {
	return builtIn(httpreq.New, httpreq.Config{
		BaseAddress:          keys.Get("baseAddress").Word(),
		Headers:              conf.Texts(keys.Get("headers")),
		ForwardAuthorization: keys.Get("forwardAuthorization").Bool(),
		Origin:               keys.Get("origin").Word(),
		AllowHosts:           conf.Words(keys.Get("allowHosts")),
		Timeout:              keys.Get("timeout").Duration(),
		MaxResponseBytes:     keys.Get("maxResponseBytes").Count(1),
	}, httpreq.Config{})
}

func configureWeb(keys *conf.Section) builder {
	return builtIn(web.New, web.Config{
		Search:        keys.Get("search").OneOf("searxng", "brave", "tavily"),
		SearchAddress: keys.Get("searchAddress").Word(),
		APIKey:        keys.Get("apiKey").Word(),
		AllowHosts:    conf.Words(keys.Get("allowHosts")),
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
		AllowHosts:  conf.Words(keys.Get("allowHosts")),
		Timeout:     keys.Get("timeout").Duration(),
	}, image.GeneratorConfig{})
}
