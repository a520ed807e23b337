package workspace

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace/internal/botsharp"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// A botLibrary is the workspace's BotSharp folders, which lend each other their parts.
// It does not change once it is linked.
type botLibrary struct {
	folders []*botFolder
	agents  []*botAgent
	// functions holds the file behind each tool that has one.
	functions map[*troupe.Tool]*botFunction
	// protected holds the state keys that no model may set.
	protected map[string]bool
	workspace *Workspace
}

// readAgentFolder reads agents/ID/. Without an agent.json it only lends its parts.
func (l *loader) readAgentFolder(entry *overlay.Entry) {
	if l.bots == nil {
		l.bots = &botLibrary{functions: map[*troupe.Tool]*botFunction{}, protected: l.protected, workspace: l.workspace}
	}
	folder := l.readBotFolder(entry)
	l.bots.folders = append(l.bots.folders, folder)
	if manifest := entry.Child("agent.json"); manifest != nil {
		agent := l.readBotAgent(l.open(manifest), folder)
		l.bots.agents, l.specs = append(l.bots.agents, agent), append(l.specs, agent.agentSpec)
		return
	}
	if !folder.isEmpty() && !folder.holdsUtilities() {
		l.open(entry).report(SeverityWarning, 1, "the folder is no agent, since it has no agent.json; add one, or also load the workspace that has it")
	}
	for _, child := range entry.Entries() {
		if name := strings.ToLower(child.Name); strings.HasSuffix(name, ".md") && name != "readme.md" {
			l.open(child).report(SeverityWarning, 1, "the file is ignored; to make it an agent, move it up into agents/")
		}
	}
}

// linkBots completes the BotSharp agents, once every folder has been read.
func (l *loader) linkBots() {
	if l.bots == nil {
		return
	}
	for _, folder := range l.bots.folders {
		for _, function := range folder.functions {
			l.implement(function)
		}
	}
	for _, a := range l.bots.agents {
		l.checkBotName(a)
		a.inheritParts()
	}
	for _, a := range l.bots.agents {
		l.linkBot(a)
	}
	for _, folder := range l.bots.folders {
		for _, template := range folder.templates {
			template.reportFault(SeverityWarning)
		}
	}
}

func (l *loader) checkBotName(a *botAgent) {
	for _, other := range l.specs {
		switch {
		case other == a.agentSpec:
		case strings.EqualFold(other.info.ID, a.info.ID) && l.lookUp(a.info.ID) != a.agentSpec:
			a.fail(1, "%s has the same id; change one of them", other.info.File)
		case strings.EqualFold(other.info.Name, a.info.Name):
			a.file.report(SeverityWarning, 1, "%s is also named %q; rename one, or choose them by id", other.info.File, a.info.Name)
		}
	}
}

func (l *loader) linkBot(a *botAgent) {
	a.linkInstructions()
	a.samples = a.folder.samples
	l.linkRules(a)
	for _, function := range a.functions {
		if function.tool != nil {
			a.tools = append(a.tools, function.tool)
		} else if a.info.Type != routerType {
			a.file.report(SeverityWarning, 1, `%s is left out, since only a router can route; add "type": "routing"`, function.name)
		}
	}
	l.linkBotUtilities(a)
	a.check(func() { l.linkMCPTools(a) })

	a.modelMiddleware = []troupe.ModelMiddleware{onRequest(a.bots.offer), onRequest(a.narrow), onRequest(a.answerItself)}
	a.compose = func(assistant *troupe.Assistant) troupe.Agent { return a.running(assistant) }
	if a.info.Type == routerType {
		l.linkBotRouter(a)
	}
}

// folder returns the folder of an agent's id or name, or nil.
func (b *botLibrary) folder(idOrName string) *botFolder {
	if a := b.agent(idOrName); a != nil {
		return a.folder
	}
	if i := slices.IndexFunc(b.folders, func(f *botFolder) bool { return strings.EqualFold(f.name, idOrName) }); i >= 0 {
		return b.folders[i]
	}
	return nil
}

// agent returns nil if no BotSharp agent has that id or name.
func (b *botLibrary) agent(idOrName string) *botAgent {
	for _, a := range b.agents {
		if a.info.Is(idOrName) || strings.EqualFold(a.folder.name, idOrName) {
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
			return next.Generate(ctx, botsharp.KeepLast(request, a.maxMessages))
		}),
	}})
}
