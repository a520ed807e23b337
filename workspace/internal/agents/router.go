package agents

import (
	"path/filepath"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/userdir"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/workspace/internal/liquid"
	"github.com/troupe/troupe/workspace/internal/source"
)

// A Requirement is a field that a task agent needs, with the line of its redirect.
type Requirement struct {
	route.Field
	Line int
}

func readRequirements(list *conf.Value) []Requirement {
	var all []Requirement
	for _, item := range source.Items(list) {
		if !item.IsMapping() {
			all = append(all, Requirement{Field: route.Field{Name: item.Word()}})
			continue
		}
		keys := item.Section()
		all = append(all, Requirement{route.Field{
			Name:        source.Required(item, keys, "field").Word(),
			Description: keys.Get("description").Word(),
			Redirect:    keys.Get("redirect").Word(),
			Optional:    keys.Get("optional").Bool(),
		}, keys.Get("redirect").Line()})
		keys.UnknownInShared()
	}
	return all
}

// maxExamples bounds the time that a router takes to embed them.
const maxExamples = 1000

// readExamples leaves alone the dialogues that other runtimes keep under this key.
func readExamples(spec *Spec, list *conf.Value) {
	isNested := func(item *conf.Value) bool { return item.IsList() || item.IsMapping() }
	if spec.author == liquid.Other && slices.ContainsFunc(list.List(), isNested) {
		spec.ignored = append(spec.ignored, list)
		return
	}
	for _, item := range list.List() {
		switch {
		case len(spec.examples) == maxExamples:
			item.Warnf("an agent has at most %d examples, so this and the later ones are left out", maxExamples)
			return
		case isNested(item):
			item.Warnf("this example is left out, as it is not a text; if it has a colon, put it in quotes")
		case item.Word() != "":
			spec.examples = append(spec.examples, item.Word())
		}
	}
}

// checkRequirements turns each redirect into the name of an agent that exists.
func (l *Loader) checkRequirements(spec *Spec) {
	for i := range spec.Requires {
		if field := &spec.Requires[i]; field.Redirect != "" {
			target := l.resolve(spec, Reference{field.Redirect, field.Line})
			if field.Redirect = ""; target != nil {
				field.Redirect = target.Info.Name
			}
		}
	}
}

func (l *Loader) readRouter(keys *conf.Section, spec *Spec) {
	router := route.Router{Eager: keys.Get("mode").OneOf("lazy", "eager") == "eager", Always: keys.Get("alwaysRoute").Bool()}
	agents := keys.Get("agents")
	var tasks []Reference
	for _, name := range agents.Names() {
		tasks = append(tasks, referenceTo(name))
	}
	if len(tasks) == 0 {
		spec.Fail(keys.Get("type").Line(), "a router needs agents to choose from; add agents: [NAME, ...]")
	}
	spec.Info.Functions = []string{route.RouteTool}
	spec.Compose = func(assistant *troupe.Assistant) troupe.Agent {
		router.Agent = assistant
		return l.LinkRouter(spec, router, tasks)
	}
}

// LinkRouter gives a router its tasks, and the agents that those redirect to. One
// that is broken is left out, so that the others still work.
func (l *Loader) LinkRouter(spec *Spec, router route.Router, tasks []Reference) *route.Router {
	offered := len(tasks)
	for i := 0; i < len(tasks); i++ {
		member := l.member(spec, tasks[i])
		if !l.usable(spec, tasks[i], member) || slices.Contains(spec.Info.Members, member.Info.Name) {
			continue
		}
		task := route.Task{Agent: member.Loaded.Agent, Examples: member.examples, Hidden: i >= offered}
		spec.HasExamples = spec.HasExamples || !task.Hidden && len(task.Examples) > 0
		for _, field := range member.Requires {
			if task.Requires = append(task.Requires, field.Field); field.Redirect != "" {
				tasks = append(tasks, Reference{field.Redirect, tasks[i].Line})
			}
		}
		router.Tasks, spec.Info.Members = append(router.Tasks, task), append(spec.Info.Members, member.Info.Name)
	}
	for _, task := range router.Tasks {
		for i, field := range task.Requires {
			if !slices.Contains(spec.Info.Members, field.Redirect) {
				task.Requires[i].Redirect = ""
			}
		}
	}
	router.Protected = l.Protected.Keys()
	models := &l.Config.Models
	if name := models.PickEmbedder(spec.Wish()); spec.HasExamples && !name.IsZero() {
		router.Embedder = models.Providers.Embedder(models.Choices.Pool, name)
		if cache, err := userdir.Cache(); err == nil {
			router.Cache = filepath.Join(cache, "examples", models.Providers.Fingerprint(name))
		}
	}
	return &router
}
