package agents

import (
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/group"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/workspace/internal/source"
)

func (l *Loader) readGroup(keys *conf.Section, spec *Spec) {
	g := &group.Group{
		Order:         group.Order(keys.Get("order").OneOf("round-robin", "model", "graph", "parallel")),
		MaxRounds:     keys.Get("maxRounds").Count(1),
		Until:         replyContains(keys.Get("until")),
		Introductions: map[string]string{},
	}
	members := keys.Get("members").Names()
	if len(members) == 0 {
		spec.Fail(keys.Get("type").Line(), "a group needs members; add members: [NAME, ...]")
	}
	var names []string
	isMember := func(name string) bool {
		return slices.ContainsFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
	}
	for _, member := range members {
		if isMember(member.Word()) && g.Order != group.Parallel {
			member.Errorf("%s is a member twice; remove one", member.Word())
		}
		names = append(names, member.Word())
	}
	checked := func(name string, at *conf.Value) string {
		if at != nil && !isMember(name) {
			at.Errorf("%.80q is no member of this group%s", name, suggest.Advice(name, names))
		}
		return name
	}

	transitions := keys.Get("transitions")
	for _, item := range transitions.List() {
		keys := item.Section()
		from, to := source.Required(item, keys, "from"), source.Required(item, keys, "to")
		g.Transitions = append(g.Transitions, group.Transition{From: checked(from.Word(), from), To: checked(to.Word(), to), When: replyContains(keys.Get("when"))})
		keys.Unknown((*conf.Value).Errorf)
	}
	switch {
	case len(g.Transitions) > 0 && g.Order == "":
		g.Order = group.Graph
	case len(g.Transitions) > 0 && g.Order != group.Graph:
		transitions.Warnf("transitions are ignored unless the order is graph")
	case len(g.Transitions) == 0 && g.Order == group.Graph:
		keys.Get("order").Errorf("the order graph needs transitions: [{from, to}, ...]")
	}
	for _, introduction := range keys.Get("introductions").Pairs() {
		g.Introductions[checked(introduction.Key(), introduction)] = introduction.Word()
	}

	spec.AsksNoModel = g.Order != group.ByModel && g.Order != group.Graph
	spec.Compose = func(own *troupe.Assistant) troupe.Agent {
		g.Name, g.Description, g.Utilities = own.Name, own.Description, own.Describe().Utilities
		g.Model, g.Settings, g.Instruction = l.Config.Models.WithMiddleware(own.Model), own.Settings, own.Instruction
		for _, name := range members {
			l.addMember(spec, g, referenceTo(name))
		}
		if err := g.Validate(); err != nil && spec.Err == nil {
			spec.Fail(keys.Get("members").Line(), "%v", err)
		}
		return g
	}
}

func (l *Loader) addMember(spec *Spec, g *group.Group, name Reference) {
	if l.LookUp(name.Name) == nil && (strings.EqualFold(name.Name, "human") || strings.EqualFold(name.Name, "user")) {
		g.Members = append(g.Members, group.Human(name.Name))
		return
	}
	switch member := l.member(spec, name); {
	case member == nil:
	case member.Err != nil:
		spec.Fail(name.Line, "the member %s cannot run: %v", member.Info.Name, member.Err)
	default:
		g.Members, spec.Info.Members = append(g.Members, member.Loaded.Agent), append(spec.Info.Members, member.Info.Name)
	}
}

func replyContains(value *conf.Value) group.Condition {
	if text := value.Word(); text != "" {
		return group.Contains(text)
	}
	return nil
}
