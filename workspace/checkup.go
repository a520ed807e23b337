package workspace

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace/checkup"
	"github.com/troupe/troupe/workspace/internal/provider"
)

// examine fills the report of "troupe doctor".
func (l *loader) examine(report *checkup.Report) {
	*report = checkup.Report{Only: report.Only, Agents: []checkup.Agent{}, Keys: l.models.providers.Keys()}
	specs := l.specs
	if only := l.lookUp(strings.TrimSpace(report.Only)); only != nil {
		specs = l.withParts(nil, only)
	} else if err := l.defaultAgent.err; errors.Is(err, ErrUnknownAgent) {
		report.Add(checkup.Note, "agents", strings.TrimPrefix(err.Error(), ErrUnknownAgent.Error()+": "))
	} else if err != nil && !slices.Contains(l.agents, l.defaultAgent) {
		report.Add(checkup.Error, "agents", "the default agent cannot be chosen: "+err.Error())
	}
	examined := map[provider.Name]bool{}
	for _, spec := range specs {
		agent := checkup.Agent{Name: spec.info.Name}
		switch name, why := l.models.pick(spec); {
		case spec.err != nil:
			agent.Why = "it cannot run"
			report.Add(checkup.Error, agent.Name, spec.err.Error())
		case spec.asksNoModel:
			agent.Why = "only its members ask a model"
		case name.IsZero():
			agent.Why = why
			report.Add(checkup.Error, agent.Name, "cannot choose a model: "+l.models.undecided.Error())
		default:
			if agent.Model, agent.Why = name.String(), why; !examined[name] {
				examined[name] = true
				l.models.examine(report, name)
			}
		}
		report.Agents = append(report.Agents, agent)
	}
	for _, utility := range l.utilities {
		if b := l.builds[utility.Name]; b != nil && b.examine != nil {
			b.examine(report)
		}
	}
}

// withParts adds an agent to found, with all that it contains.
func (l *loader) withParts(found []*agentSpec, spec *agentSpec) []*agentSpec {
	if spec == nil || slices.Contains(found, spec) {
		return found
	}
	found = append(found, spec)
	for _, name := range spec.info.Members {
		found = l.withParts(found, l.lookUp(name))
	}
	for _, consulted := range spec.consults {
		if other := l.lookUp(consulted.name); other != nil && other.err == nil {
			found = l.withParts(found, other)
		}
	}
	return found
}

func (m *models) examine(report *checkup.Report, name provider.Name) {
	downloads, err := m.providers.Check(name)
	if err != nil {
		report.Add(checkup.Error, name.String(), err.Error())
	}
	for _, download := range downloads {
		report.Add(checkup.Note, name.String(), "the first turn downloads "+download+"; run one while you are online")
	}
}

// unreadAPI stands in for an API, since any description may lead to a download. Its
// Discover keeps settings from being checked against tools that it does not have.
func unreadAPI(b *build, path string) *troupe.Utility {
	b.examine = func(report *checkup.Report) {
		report.Add(checkup.Note, b.name, path+` was not read, as that may download; "troupe check" reads it`)
	}
	return &troupe.Utility{Name: b.name, Discover: func(context.Context) ([]*troupe.Tool, error) { return nil, nil }}
}
