package workspace

import (
	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/tool/calculator"
	"github.com/troupe/troupe/tool/httpreq"
)

// builtInUtilities are in order of name.
func builtInUtilities() []utilitySource {
	return []utilitySource{
		{name: "calculator", harmless: true, build: func(*conf.Section) (*troupe.Utility, error) { return calculator.New(), nil }},
		{name: "http", build: buildHTTP},
	}
}

func buildHTTP(keys *conf.Section) (*troupe.Utility, error) {
	config := httpreq.Config{
		BaseAddress:          keys.Get("baseAddress").Word(),
		Headers:              map[string]string{},
		ForwardAuthorization: keys.Get("forwardAuthorization").Bool(),
		Origin:               keys.Get("origin").Word(),
		Timeout:              keys.Get("timeout").Duration(),
		MaxResponseBytes:     keys.Get("maxResponseBytes").Count(1),
	}
	for _, header := range keys.Get("headers").Pairs() {
		config.Headers[header.Key()] = header.Text()
	}
	for _, host := range keys.Get("allowHosts").Names() {
		config.AllowHosts = append(config.AllowHosts, host.Word())
	}
	utility, err := httpreq.New(config)
	if err != nil {
		utility, _ = httpreq.New(httpreq.Config{}) // The zero Config is valid.
	}
	return utility, err
}

// builtInAssistant is the agent of a workspace that has none of its own.
func (l *loader) builtInAssistant() *loadedAgent {
	spec := agentSpec{
		info:        AgentInfo{ID: assistantName, Name: assistantName, Type: taskType, Description: "Answers questions and does sums."},
		instruction: troupe.Text("You are a helpful assistant."),
		settings:    l.config.defaults,
	}
	if calc, err := l.utility("calculator"); err == nil {
		spec.utilities = []*troupe.Utility{calc}
	}
	return l.assemble(spec)
}
