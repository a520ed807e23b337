// Package provider turns a name such as openai/gpt-6-luna into a model.
//
//	providers := provider.Known()
//	name, err := providers.Parse("openai/gpt-6-luna")
//	...
//	var pool provider.Pool
//	defer pool.Close()
//	model := providers.Model(&pool, name, provider.Config{})
//
// Nothing is started, downloaded or called before a model's first request.
package provider

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/defaults"
	"github.com/troupe/troupe/internal/modelfacts"
	"github.com/troupe/troupe/internal/netguard"
)

const localName = "local"

// An API is the protocol that a provider speaks.
type API string

// The APIs.
const (
	// openAI is Responses or Chat Completions, by the address and the server's answers.
	openAI    API = "openai"
	Chat      API = "chat"
	Responses API = "responses"
	Anthropic API = "anthropic"
	Gemini    API = "gemini"
)

// A Provider is the service behind a prefix.
type Provider struct {
	Name    string
	API     API
	Headers map[string]string
	// ToolFormat is a checked format for its models, or empty.
	ToolFormat string
	// GPULayers is for the local provider; nil means as many as fit.
	GPULayers *int
	// Err, if set, is what its models answer with.
	Err error

	address, key string
	// usualPath is added to an address that has no path.
	usualPath string
	// addressSetting and keySetting name what a user must change.
	addressSetting, keySetting string
	// keyless is set unless the address is known to want a key.
	keyless bool
	// keyWithheld is set if the environment has a key for another address.
	keyWithheld  bool
	defaultModel string
	// service is set for a built-in provider, whose address may be a proxy's.
	service modelfacts.Service
}

// A Table lists providers, in the order in which [Table.Default] tries them.
type Table []*Provider

// Known returns the built-in providers, as the environment sets them.
func Known() Table {
	groq := known("groq", openAI, defaults.Groq, "https://api.groq.com", "GROQ_BASE_URL", "GROQ_API_KEY")
	azure := known("azure", openAI, defaults.Azure, "", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY")
	ollama := known("ollama", openAI, "", "", "OLLAMA_HOST", "OLLAMA_API_KEY")
	ollama.address, ollama.keyless = ollamaAddress(ollama.address), true
	for p, path := range map[*Provider]string{groq: "/openai/v1", azure: "/openai/v1", ollama: "/v1"} {
		p.usualPath = path
		p.address = p.withPath(p.address)
	}
	return Table{
		known("openai", openAI, defaults.OpenAI, "https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
		known("anthropic", Anthropic, defaults.Anthropic, "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
		known("gemini", Gemini, defaults.Gemini, "https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_API_KEY", "GEMINI_API_KEY"),
		known("openrouter", openAI, defaults.OpenRouter, "https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL", "OPENROUTER_API_KEY"),
		known("deepseek", openAI, defaults.DeepSeek, "https://api.deepseek.com", "DEEPSEEK_BASE_URL", "DEEPSEEK_API_KEY"),
		groq, azure, ollama, {Name: localName},
	}
}

func known(name string, api API, defaultModel, address, addressVariable string, keyVariables ...string) *Provider {
	given := strings.TrimSpace(os.Getenv(addressVariable))
	p := &Provider{
		Name: name, API: api, defaultModel: defaultModel, address: cmp.Or(given, address), keyless: given != "",
		addressSetting: addressVariable, keySetting: strings.Join(keyVariables, " or "),
	}
	if name != string(modelfacts.OpenAI) { // OPENAI_BASE_URL is how people name any server
		p.service = modelfacts.Service(name)
	}
	for _, variable := range keyVariables {
		if p.key = strings.TrimSpace(os.Getenv(variable)); p.key != "" {
			p.keySetting = variable
			break
		}
	}
	return p
}

// ollamaAddress reads OLLAMA_HOST as Ollama does: it may lack a scheme, a host or a port.
func ollamaAddress(given string) string {
	if strings.Contains(given, "://") {
		return given
	}
	host, path, _ := strings.Cut(given, "/")
	name, port, err := net.SplitHostPort(host)
	if err != nil {
		name, port = strings.Trim(host, "[]"), "11434"
	}
	if name == "" || net.ParseIP(name).IsUnspecified() {
		name = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(name, port) + "/" + path
}

// withPath leaves a bad address for the model to report.
func (p *Provider) withPath(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || strings.Trim(parsed.Path, "/") != "" {
		return address
	}
	parsed.Path = p.usualPath
	return parsed.String()
}

// Find returns the provider of a name in any letter case, or nil.
func (t Table) Find(name string) *Provider {
	if at := slices.IndexFunc(t, func(p *Provider) bool { return strings.EqualFold(p.Name, name) }); at >= 0 {
		return t[at]
	}
	return nil
}

// Add defines a provider that imitates OpenAI, and has no address yet.
func (t *Table) Add(name string) *Provider {
	p := &Provider{Name: strings.ToLower(name), API: openAI, keyless: true}
	p.addressSetting, p.keySetting = p.setting("baseUrl"), p.setting("apiKey")
	*t = append(*t, p)
	return p
}

// Names lists the prefixes.
func (t Table) Names() []string {
	var all []string
	for _, p := range t {
		all = append(all, p.Name)
	}
	return all
}

// IsLocal reports whether p runs its models on this machine, and has no address or key.
func (p *Provider) IsLocal() bool { return p.Name == localName }

// IsSetUp reports whether p has a key, or an address that may need none. One with
// a fault counts, so that its conversations do not go to another provider.
func (p *Provider) IsSetUp() bool { return p.key != "" || p.keyless || p.IsLocal() || p.Err != nil }

// Server returns where p connects, without a password or a query, which may hold a key.
func (p *Provider) Server() string {
	address, err := url.Parse(p.address)
	if err != nil {
		return ""
	}
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

// SetAddress points p at a server. If that is another one, the environment's
// key stays behind, and its variable is returned.
func (p *Provider) SetAddress(address string) (withheld string) {
	address = p.withPath(address)
	if netguard.SameService(address, p.address) {
		p.address = address
		return ""
	}
	if p.keyWithheld = p.key != ""; p.keyWithheld {
		withheld = p.keySetting
	}
	p.address, p.addressSetting = address, p.setting("baseUrl")
	p.SetKey("")
	return withheld
}

// SetKey replaces the environment's key. An empty one sends none.
func (p *Provider) SetKey(key string) {
	p.key, p.keySetting, p.keyless = key, p.setting("apiKey"), true
}

func (p *Provider) setting(key string) string {
	return fmt.Sprintf("providers.%s.%s in troupe.yaml", p.Name, key)
}
