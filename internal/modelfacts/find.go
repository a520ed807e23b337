package modelfacts

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/troupe/troupe"
)

// A Service serves models. Its value is its prefix in a workspace. An empty or
// unknown one stands for a gateway, or for a server of the user's own.
type Service string

// The services.
const (
	OpenAI     Service = "openai"
	Azure      Service = "azure"
	Anthropic  Service = "anthropic"
	Gemini     Service = "gemini"
	OpenRouter Service = "openrouter"
	DeepSeek   Service = "deepseek"
	Groq       Service = "groq"
	Mistral    Service = "mistral"
	XAI        Service = "xai"
	// Ollama has no rows: its users name their models, and set their windows.
	Ollama Service = "ollama"
)

var domains = [...]struct {
	name    string
	service Service
}{
	{"api.openai.com", OpenAI}, {"openai.azure.com", Azure}, {"cognitiveservices.azure.com", Azure}, {"services.ai.azure.com", Azure},
	{"api.anthropic.com", Anthropic}, {"generativelanguage.googleapis.com", Gemini}, {"openrouter.ai", OpenRouter},
	{"api.deepseek.com", DeepSeek}, {"api.groq.com", Groq}, {"api.mistral.ai", Mistral}, {"api.x.ai", XAI},
}

// ServiceAt returns the service that an address belongs to, or "".
func ServiceAt(address string) Service {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return ""
	}
	for _, domain := range domains {
		if strings.HasSuffix("."+strings.ToLower(parsed.Hostname()), "."+domain.name) {
			return domain.service
		}
	}
	if parsed.Port() == "11434" {
		return Ollama
	}
	return ""
}

// spelling splits a name into the routes that gateways put before a model, Bedrock's
// prefix, the model, and what only selects a version or a way of serving it. Anything
// else around a known name, such as "-distill" or ":7b", makes it another model.
var spelling = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((?:~?(?:openai|azure|azure_ai|anthropic|google|gemini|models|vertex_ai|bedrock|openrouter|litellm_proxy)/)*)` +
		`((?:[a-z-]+\.)?anthropic\.)?(.+?)(@\d{8}|@default)?(?::(?:nitro|floor|online|exacto|thinking))*$`)
})

var snapshot = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-(20\d\d-?\d\d-?\d\d|00\d|latest)$`) })

// Find returns what is known of the model that a service has under a name. A model with
// closed weights is the same wherever it is served, so its maker's row counts at any gateway.
func Find(service Service, name string) Facts {
	name = strings.ToLower(strings.TrimSpace(name))
	if service == Ollama || strings.ContainsAny(name, "\t\n") {
		return Facts{}
	}
	if facts := row(service, name); facts.Known() {
		return facts
	}
	parts := spelling().FindStringSubmatch(name)
	if parts == nil {
		return Facts{}
	}
	routes, bedrock, model, vertex := parts[1], parts[2], parts[3], parts[4]
	if strings.Contains(routes, "azure") {
		service = Azure
	}
	if strings.HasPrefix(model, "claude") {
		model = strings.ReplaceAll(model, ".", "-") // as gateways write its version
	}
	if bedrock+vertex != "" {
		model, _, _ = strings.Cut(model, "-v") // the cloud's own version, as in -v1:0
	}
	facts := findBase(service, routes, model)
	inCloud := service == Azure || bedrock+vertex != "" || strings.Contains(routes, "vertex") || strings.Contains(routes, "bedrock")
	if inCloud && facts.Service != Azure {
		facts.Info.Price, facts.Info.Shutdown = troupe.Price{}, time.Time{} // a cloud sets its own
	}
	return facts
}

// findBase takes a fine-tune, which is ft:BASE:OWNER::ID or BASE.ft-ID, for its base at another price.
func findBase(service Service, routes, model string) Facts {
	base, _, tuned := strings.Cut(model, ".ft-")
	if rest, ok := strings.CutPrefix(model, "ft:"); ok {
		base, _, _ = strings.Cut(rest, ":")
		tuned = true
	}
	facts := findSnapshot(service, routes, base)
	if tuned {
		facts.Info.Price = row(facts.Service, "ft:"+base).Info.Price
	}
	return facts
}

// findSnapshot takes a snapshot that is not listed for the model that it is a snapshot of.
func findSnapshot(service Service, routes, model string) Facts {
	for _, name := range [...]string{model, snapshot().ReplaceAllString(model, "")} {
		for _, own := range [...]string{routes + name, name} {
			if facts := row(service, own); facts.Known() {
				return facts
			}
		}
		for _, maker := range [...]Service{OpenAI, Anthropic, Gemini} {
			if facts := row(maker, name); facts.Known() && !facts.Has(OpenWeights) {
				return facts
			}
		}
	}
	return Facts{}
}
