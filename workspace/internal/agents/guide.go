package agents

import (
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/conf"
)

func (l *Loader) readGuide(keys *conf.Section, spec *Spec) {
	g := &guide.Guide{Assistant: &troupe.Assistant{}, Budget: readBudget(keys.Get("budget"))}
	g.Steps = guide.Steps(keys.Get("steps").OneOf(string(guide.SingleStep), string(guide.SeparateSteps)))
	for _, rule := range keys.Get("rules").List() {
		g.Rules = append(g.Rules, ruleText(rule))
	}
	if artifact := keys.Get("artifact"); artifact.IsSet() {
		readArtifact(spec.File, artifact, g)
	} else {
		spec.Fail(keys.Get("type").Line(), "a guide needs a form to fill in; add artifact: {properties: {NAME: {type: string}}}")
	}
	spec.Info.Functions = []string{guide.TurnTool}
	spec.Compose = func(assistant *troupe.Assistant) troupe.Agent {
		g.Assistant, g.Protected = assistant, l.Protected.Keys()
		return g
	}
}

// ruleText puts together again a sentence with a colon, which YAML reads as a mapping.
func ruleText(rule *conf.Value) string {
	if rule.IsMapping() && len(rule.Pairs()) == 1 {
		return strings.TrimSpace(rule.Pairs()[0].Key() + ": " + rule.Pairs()[0].Word())
	}
	return rule.Word()
}

func readBudget(value *conf.Value) (budget guide.Budget) {
	if value == nil {
		return budget
	}
	if !value.IsMapping() {
		value.Want("like {turns: 10} or {minutes: 5, mode: exact}")
		return budget
	}
	keys := value.Section()
	budget.Exact = keys.Get("mode").OneOf("exact", "maximum") == "exact"
	units := 0
	for _, unit := range []struct {
		key    string
		length time.Duration
	}{{"turns", 0}, {"seconds", time.Second}, {"minutes", time.Minute}} {
		quantity := keys.Get(unit.key)
		if quantity == nil {
			continue
		}
		if units++; units > 1 {
			quantity.Errorf("a budget has only one of turns, seconds and minutes; remove %s", unit.key)
		} else if !quantity.IsSet() {
			quantity.Want("a number above 0")
		} else if unit.length == 0 {
			budget.Turns = quantity.Count(1)
		} else if n := quantity.Number(0, 1e7); n != nil {
			if budget.Time = time.Duration(*n * float64(unit.length)); budget.Time <= 0 {
				quantity.Want("a number above 0")
			}
		}
	}
	keys.Unknown((*conf.Value).Errorf)
	if units == 0 {
		value.Errorf("the budget needs turns, seconds or minutes; or remove it, for no limit")
	} else if err := (&guide.Guide{Assistant: &troupe.Assistant{}, Budget: guide.Budget{Turns: budget.Turns}}).Validate(); err != nil {
		value.Errorf("%v", err)
	}
	return budget
}
