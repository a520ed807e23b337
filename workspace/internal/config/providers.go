package config

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/workspace/internal/provider"
	"github.com/troupe/troupe/workspace/internal/source"
)

// readProviders applies the providers of troupe.yaml. One with a fault answers with
// that fault: without its settings, a conversation could go to the wrong server.
func (m *Models) readProviders(f *source.File, providers *conf.Value) {
	var entries []*conf.Value
	unreadable := f.ErrorIn(func() { entries = providers.Pairs() })
	lines := map[*provider.Provider]int{}
	m.Configured = lines
	for _, settings := range entries {
		name := settings.Key()
		p := m.Providers.Find(name)
		isNew := p == nil
		if isNew {
			p = m.Providers.Add(name)
		}
		fault := f.ErrorIn(func() {
			switch {
			case lines[p] != 0:
				settings.Errorf("%s is already set on line %d; remove one of them", name, lines[p])
			case name == "" || strings.ContainsFunc(name, func(r rune) bool { return r == '/' || unicode.IsSpace(r) }):
				settings.Errorf("the provider's name %.40q must be one word, without a slash", name)
			default:
				m.readProvider(p, settings, isNew)
			}
		})
		p.Err, lines[p] = cmp.Or(fault, p.Err), settings.Line()
	}
	m.withholdProviders(unreadable)
}

// withholdProviders makes every hosted model answer with a fault that leaves the providers'
// addresses in doubt. It does nothing for a nil fault.
func (m *Models) withholdProviders(fault error) {
	for _, p := range m.Providers {
		if fault != nil && !p.IsLocal() {
			p.Err = fault
		}
	}
}

func (m *Models) readProvider(p *provider.Provider, settings *conf.Value, isNew bool) {
	keys := settings.Section()
	p.ToolFormat = m.ReadFormat(keys.Get("toolFormat"))
	if p.IsLocal() {
		if layers := keys.Get("gpuLayers"); layers.IsSet() {
			p.GPULayers = new(layers.Count(0))
		}
		keys.Unknown((*conf.Value).Errorf)
		return
	}
	api := keys.Get("api").OneOf(string(provider.Chat), string(provider.Responses), string(provider.Anthropic), string(provider.Gemini))
	p.API = cmp.Or(provider.API(api), p.API)
	p.Headers = map[string]string{}
	for _, header := range keys.Get("headers").Pairs() {
		p.Headers[header.Key()] = header.Word()
	}
	address, key := keys.Get("baseUrl"), keys.Get("apiKey")
	keys.Unknown((*conf.Value).Errorf)

	switch text := address.Word(); {
	case address == nil && isNew:
		settings.Errorf("the provider %.40q needs a baseUrl%s", settings.Key(), suggest.Hint(p.Name, provider.Known().Names()))
	case address == nil:
	case text == "" && address.IsSet(), address.Unset((*conf.Value).Warnf) != nil:
		// An unset variable is only a warning, since this provider may not be used.
		p.Err = fmt.Errorf("providers.%s.baseUrl on line %d of troupe.yaml is empty; set its variable", p.Name, address.Line())
	case !isHTTPAddress(text):
		address.Errorf("%s must be an HTTP address, such as http://localhost:8000/v1", address.Key()) // not quoted: it may hold a password
	default:
		if variable := p.SetAddress(text); variable != "" && key == nil {
			address.Warnf(`%s is not sent to this address; write apiKey: "${%[1]s}" to send it, or apiKey: "" to send none`, variable)
		}
	}
	if key != nil {
		p.SetKey(key.Word())
	}
}

func isHTTPAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}
