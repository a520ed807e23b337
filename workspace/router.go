package workspace

import (
	"maps"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/route"
)

const routerType = "router"

// A requirement is a field that a task agent needs, with the line of its redirect.
type requirement struct {
	route.Field
	line int
}

func readRequirements(list *conf.Value) []requirement {
	var all []requirement
	for _, item := range itemsOf(list) {
		if !item.IsMapping() {
			all = append(all, requirement{Field: route.Field{Name: item.Word()}})
			continue
		}
		keys := item.Section()
		all = append(all, requirement{route.Field{
			Name:        required(item, keys, "field").Word(),
			Description: keys.Get("description").Word(),
			Redirect:    keys.Get("redirect").Word(),
			Optional:    keys.Get("optional").Bool(),
		}, keys.Get("redirect").Line()})
		keys.UnknownInShared()
	}
	return all
}

// checkRequirements turns each redirect into the name of an agent that exists.
func (l *loader) checkRequirements(spec *agentSpec) {
	for i := range spec.requires {
		if field := &spec.requires[i]; field.Redirect != "" {
			target := l.resolve(spec, reference{field.Redirect, field.line})
			if field.Redirect = ""; target != nil {
				field.Redirect = target.info.Name
			}
		}
	}
}

func (l *loader) readRouter(keys *conf.Section, spec *agentSpec) {
	router := route.Router{Eager: keys.Get("mode").OneOf("lazy", "eager") == "eager", Always: keys.Get("alwaysRoute").Bool()}
	agents := keys.Get("agents")
	var tasks []reference
	for _, name := range agents.Names() {
		tasks = append(tasks, referenceTo(name))
	}
	if len(tasks) == 0 {
		spec.fail(keys.Get("type").Line(), "a router needs agents to choose from; add agents: [NAME, ...]")
	}
	spec.info.Functions = []string{route.RouteTool}
	spec.compose = func(assistant *troupe.Assistant) troupe.Agent {
		router.Agent = assistant
		return l.linkRouter(spec, router, tasks)
	}
}

// linkRouter gives a router its tasks, and the agents that those redirect to. One
// that is broken is left out, so that the others still work.
func (l *loader) linkRouter(spec *agentSpec, router route.Router, tasks []reference) *route.Router {
	offered := len(tasks)
	for i := 0; i < len(tasks); i++ {
		member := l.member(spec, tasks[i])
		if !l.usable(spec, tasks[i], member) || slices.Contains(spec.info.Members, member.info.Name) {
			continue
		}
		task := route.Task{Agent: member.loaded.agent, Hidden: i >= offered}
		for _, field := range member.requires {
			if task.Requires = append(task.Requires, field.Field); field.Redirect != "" {
				tasks = append(tasks, reference{field.Redirect, tasks[i].line})
			}
		}
		router.Tasks, spec.info.Members = append(router.Tasks, task), append(spec.info.Members, member.info.Name)
	}
	for _, task := range router.Tasks {
		for i, field := range task.Requires {
			if !slices.Contains(spec.info.Members, field.Redirect) {
				task.Requires[i].Redirect = ""
			}
		}
	}
	router.Protected = slices.Sorted(maps.Keys(l.protected))
	return &router
}
