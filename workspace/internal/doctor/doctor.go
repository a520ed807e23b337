// Package doctor finds what a loaded workspace lacks on this machine: keys, downloads and
// programs. It uses no network, and starts no process.
package doctor

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/checkup"
	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/config"
	"github.com/troupe/troupe/workspace/internal/provider"
)

// Examine reports on every agent that a loader has made or, if agent names one, on that
// one and those that it contains.
func Examine(l *agents.Loader, agent string) checkup.Report {
	report := &checkup.Report{Agents: []checkup.Agent{}, Keys: l.Config.Models.Providers.Keys()}
	specs := l.Specs
	if only := l.LookUp(strings.TrimSpace(agent)); only != nil {
		specs = withParts(l, nil, only)
	} else if err := l.Roster.Default.Err; errors.Is(err, catalog.ErrUnknownAgent) {
		report.Add(checkup.Note, "agents", strings.TrimPrefix(err.Error(), catalog.ErrUnknownAgent.Error()+": "))
	} else if err != nil && !slices.Contains(l.Roster.Agents, l.Roster.Default) {
		report.Add(checkup.Error, "agents", "the default agent cannot be chosen: "+err.Error())
	}
	examined := map[provider.Name]bool{}
	for _, spec := range specs {
		agent := checkup.Agent{Name: spec.Info.Name}
		switch name, why := l.Config.Models.Pick(spec.Wish()); {
		case spec.Err != nil:
			agent.Why = "it cannot run"
			report.Add(checkup.Error, agent.Name, spec.Err.Error())
		case spec.AsksNoModel:
			agent.Why = "only its members ask a model"
		case name.IsZero():
			agent.Why = why
			report.Add(checkup.Error, agent.Name, "cannot choose a model: "+l.Config.Models.Undecided.Error())
		default:
			agent.Shutdown = l.Config.Models.Providers.Shutdown(name, time.Now())
			if agent.Model, agent.Why = name.String(), why; !examined[name] {
				examined[name] = true
				examineModel(report, l.Config.Models.Providers, name)
				// A file that names such a model has the warning among its problems.
				if agent.Shutdown != "" && !l.Config.Models.IsFromFile(spec.Wish()) {
					report.Add(checkup.Warning, name.String(), agent.Shutdown)
				}
			}
		}
		if spec.HasExamples && spec.Err == nil {
			examineEmbedder(report, &l.Config.Models, spec)
		}
		report.Agents = append(report.Agents, agent)
	}
	for _, utility := range l.Utilities.All {
		switch b, path := l.Utilities.Builds[utility.Name], l.Utilities.Files[utility.Name]; {
		case b == nil:
		case b.Commands != nil:
			examineManifest(report, path, *b.Commands)
		case b.Server != nil:
			examineMCP(report, *b.Server)
		case b.Unread:
			report.Add(checkup.Note, utility.Name, path+` was not read, as that may download; "troupe check" reads it`)
		}
	}
	return *report
}

// withParts adds an agent to found, with all that it contains.
func withParts(l *agents.Loader, found []*agents.Spec, spec *agents.Spec) []*agents.Spec {
	if spec == nil || slices.Contains(found, spec) {
		return found
	}
	found = append(found, spec)
	for _, name := range spec.Info.Members {
		found = withParts(l, found, l.LookUp(name))
	}
	for _, consulted := range spec.Consults {
		if other := l.LookUp(consulted.Name); other != nil && other.Err == nil {
			found = withParts(l, found, other)
		}
	}
	return found
}

// examineEmbedder finds no errors, since a router does without one.
func examineEmbedder(report *checkup.Report, models *config.Models, router *agents.Spec) {
	name, subject := models.PickEmbedder(router.Wish()), router.Info.Name
	if name.IsZero() {
		if !models.HasChosenEmbeddings() {
			report.Add(checkup.Note, subject, "its model reads the agents' examples; to route at once by them, set embeddings in troupe.yaml")
		}
		return
	}
	switch downloads, err := models.Providers.CheckEmbedder(name); {
	case err != nil:
		report.Add(checkup.Warning, subject, "it cannot route by examples, and will ask its model: "+err.Error())
	case len(downloads) > 0:
		report.Add(checkup.Note, subject, "to route by examples, the first turn downloads "+strings.Join(downloads, ", and ")+"; run one while you are online")
	default:
		report.Add(checkup.Note, subject, "it routes by examples, with the embeddings of "+name.String())
	}
}

func examineModel(report *checkup.Report, providers provider.Table, name provider.Name) {
	downloads, err := providers.Check(name)
	if err != nil {
		report.Add(checkup.Error, name.String(), err.Error())
	}
	for _, download := range downloads {
		report.Add(checkup.Note, name.String(), "the first turn downloads "+download+"; run one while you are online")
	}
}
