// Package botsharp reads agents in BotSharp's form, agents/ID/agent.json with its templates
// and function files, and makes them behave as they do there. docs/from/botsharp.md describes the form.
package botsharp

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/prompt"
)

// A Library is the workspace's BotSharp folders, which lend each other their parts.
// It does not change once it is linked.
type Library struct {
	folders []*botFolder
	agents  []*botAgent
	// functions holds the file behind each tool that has one.
	functions map[*troupe.Tool]*botFunction
	// protected holds the state keys that no model may set.
	protected prompt.Protected

	loader *agents.Loader
	// given are the program's own utilities, and tools its own tools.
	given []*troupe.Utility
	tools []*troupe.Tool
}

// NewLibrary returns a library that adds its agents to a loader. The program's utilities
// and tools implement the function files that have their names.
func NewLibrary(loader *agents.Loader, given []*troupe.Utility, tools []*troupe.Tool) *Library {
	return &Library{functions: map[*troupe.Tool]*botFunction{}, protected: loader.Protected, loader: loader, given: given, tools: tools}
}

// ReadFolder reads agents/ID/. Without an agent.json it only lends its parts.
func (l *Library) ReadFolder(entry *overlay.Entry) {
	folder := folderParser{l.loader.Tree, l.protected}.read(entry)
	l.folders = append(l.folders, folder)
	if manifest := entry.Child("agent.json"); manifest != nil {
		agent := l.readAgent(l.loader.Tree.Open(manifest), folder)
		l.agents, l.loader.Specs = append(l.agents, agent), append(l.loader.Specs, agent.Spec)
		return
	}
	if !folder.isEmpty() && !folder.holdsUtilities() {
		l.loader.Tree.Open(entry).Warnf(1, "the folder is no agent, since it has no agent.json; add one, or also load the workspace that has it")
	}
	for _, child := range entry.Entries() {
		if name := strings.ToLower(child.Name); strings.HasSuffix(name, ".md") && name != "readme.md" {
			l.loader.Tree.Open(child).Warnf(1, "the file is ignored; to make it an agent, move it up into agents/")
		}
	}
}

// Link completes the BotSharp agents, once every folder has been read.
func (l *Library) Link() {
	for _, folder := range l.folders {
		for _, function := range folder.functions {
			l.implement(function)
		}
	}
	for _, a := range l.agents {
		l.checkName(a)
		a.inheritParts()
	}
	for _, a := range l.agents {
		l.linkAgent(a)
	}
	for _, folder := range l.folders {
		for _, template := range folder.templates {
			template.reportFault(catalog.SeverityWarning)
		}
	}
}

func (l *Library) checkName(a *botAgent) {
	for _, other := range l.loader.Specs {
		switch {
		case other == a.Spec:
		case strings.EqualFold(other.Info.ID, a.Info.ID) && l.loader.LookUp(a.Info.ID) != a.Spec:
			a.Fail(1, "%s has the same id; change one of them", other.Info.File)
		case strings.EqualFold(other.Info.Name, a.Info.Name):
			a.File.Warnf(1, "%s is also named %q; rename one, or choose them by id", other.Info.File, a.Info.Name)
		}
	}
}

func (l *Library) linkAgent(a *botAgent) {
	a.linkInstructions()
	a.Samples = a.folder.samples
	l.linkRules(a)
	for _, function := range a.functions {
		if function.tool != nil {
			a.Tools = append(a.Tools, function.tool)
		} else if a.Info.Type != agents.RouterType {
			a.File.Warnf(1, `%s is left out, since only a router can route; add "type": "routing"`, function.name)
		}
	}
	l.linkUtilities(a)
	a.Check(func() { l.linkMCPTools(a) })

	a.ModelMiddleware = []troupe.ModelMiddleware{onRequest(followState), onRequest(a.library.offer), onRequest(a.narrow), onRequest(a.answerItself)}
	a.Compose = func(assistant *troupe.Assistant) troupe.Agent { return a.running(assistant) }
	if a.Info.Type == agents.RouterType {
		l.linkRouter(a)
	}
	if template, compose := findTemplate(a.templates, welcomeName), a.Compose; template != nil && template.fault == nil && !a.off {
		a.walk(template, func(*botTemplate) {})
		a.Compose = func(assistant *troupe.Assistant) troupe.Agent { return a.welcoming(compose(assistant), template) }
	}
}

// folder returns the folder of an agent's id or name, or nil.
func (l *Library) folder(idOrName string) *botFolder {
	if a := l.agent(idOrName); a != nil {
		return a.folder
	}
	if i := slices.IndexFunc(l.folders, func(f *botFolder) bool { return strings.EqualFold(f.name, idOrName) }); i >= 0 {
		return l.folders[i]
	}
	return nil
}

// agent returns nil if no BotSharp agent has that id or name.
func (l *Library) agent(idOrName string) *botAgent {
	for _, a := range l.agents {
		if a.Info.Is(idOrName) || strings.EqualFold(a.folder.name, idOrName) {
			return a
		}
	}
	return nil
}

type chunks = iter.Seq2[troupe.Chunk, error]

// onRequest makes middleware for the requests in which an agent takes its turn.
func onRequest(handle func(ctx context.Context, request *troupe.Request, next troupe.Model) chunks) troupe.ModelMiddleware {
	return func(next troupe.Model) troupe.Model {
		return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) chunks {
			if request.Summary || request.Turn == nil {
				return next.Generate(ctx, request)
			}
			return handle(ctx, request, next)
		})
	}
}

// A botRun is a BotSharp agent with another way to run.
type botRun struct {
	troupe.Agent
	run func(context.Context, *troupe.Turn) iter.Seq2[troupe.Event, error]
}

func (r botRun) Run(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
	return r.run(ctx, turn)
}

// limitHistory applies the entry agent's maxMessageCount to all the agents below it.
func (a *botAgent) limitHistory(turn *troupe.Turn) *troupe.Turn {
	if a.maxMessages <= 0 || turn.Path() != "" {
		return turn
	}
	return turn.Lend(&troupe.Utility{Name: "maxMessageCount", ModelMiddleware: []troupe.ModelMiddleware{
		onRequest(func(ctx context.Context, request *troupe.Request, next troupe.Model) chunks {
			return next.Generate(ctx, convention.KeepLast(request, a.maxMessages))
		}),
	}})
}
