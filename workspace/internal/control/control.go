// Package control puts the approvals and binds of troupe.yaml on a utility's tools, and
// makes the tools refuse while their settings are in doubt.
package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/schema"
	"github.com/troupe/troupe/internal/suggest"
)

// Controls are the settings that every utility takes.
type Controls struct {
	utility   string
	approvals Approvals
	// floors are further approvals, which the ones above cannot lower.
	floors []Approvals
	Binds  Binds
}

// IsKey reports whether a key of a utility's settings is approval or bind.
func IsKey(key string) bool { return conf.SameKey(key, "approval") || conf.SameKey(key, "bind") }

// AllowKeys keeps approval and bind from being reported as unknown keys.
func AllowKeys(keys *conf.Section) {
	keys.Get("approval")
	keys.Get("bind")
}

// Read takes a utility's settings in each folder, the earliest first.
func Read(utility string, layers []*conf.Value) *Controls {
	c := &Controls{utility: utility}
	for _, settings := range layers {
		c.approvals = append(c.approvals, readApprovals(settings.Find("approval"))...)
		c.Binds = c.Binds.read(settings.Find("bind"))
	}
	if len(layers) > 1 {
		c.approvals.reportLifts(utility)
	}
	return c
}

// Tighten adds the restrictions of other. Where both bind a parameter, c's bind stays.
func (c *Controls) Tighten(other *Controls) {
	c.floors = append(c.floors, other.approvals)
	for _, pair := range other.Binds {
		if !slices.ContainsFunc(c.Binds, func(own *conf.Value) bool { return schema.SameName(own.Key(), pair.Key()) }) {
			c.Binds = append(c.Binds, pair)
		}
	}
}

// Inherit adds approvals that hold whatever troupe.yaml says.
func (c *Controls) Inherit(rules Approvals) { c.floors = append(c.floors, rules) }

// Check reports the names that none of the tools has. If some tools are missing, a name
// may be one of theirs, and is reported only if it is nearly that of another.
func (c *Controls) Check(tools []*troupe.Tool, complete bool, report func(*conf.Value, error)) {
	var names, bare []string
	for _, tool := range tools {
		names, bare = append(names, tool.Name), append(bare, strings.TrimPrefix(tool.Name, c.utility+"_"))
	}
	for _, rule := range c.approvals {
		found := rule.Tool == "" || slices.ContainsFunc(names, func(name string) bool { return namesTool(c.utility, rule.Tool, name) })
		if !found && (complete || suggest.Mistypes(strings.TrimPrefix(rule.Tool, c.utility+"_"), bare...)) {
			report(rule.value, fmt.Errorf("approval: %s has no tool %.80q%s", c.utility, rule.Tool, suggest.Advice(rule.Tool, names)))
		}
	}
	for _, pair := range c.Binds {
		if slices.ContainsFunc(tools, func(tool *troupe.Tool) bool { return declares(tool, pair.Key()) }) {
			continue
		}
		if known := parameterNames(tools); complete || suggest.Mistypes(pair.Key(), known...) {
			report(pair, fmt.Errorf("bind: no tool of %s has the parameter %.80q%s", c.utility, pair.Key(), suggest.Advice(pair.Key(), known)))
		}
	}
}

// Restrict applies the controls to a utility's tools, and to those that it discovers.
func (c *Controls) Restrict(utility *troupe.Utility) {
	if len(c.approvals)+len(slices.Concat(c.floors...))+len(c.Binds) == 0 {
		return
	}
	ChangeTools(utility, func(tools []*troupe.Tool, discovered bool) ([]*troupe.Tool, error) {
		var unknown error
		if discovered && len(tools) > 0 {
			c.Check(tools, true, func(_ *conf.Value, err error) { unknown = err })
		}
		if unknown != nil {
			return nil, fmt.Errorf("its tools are withheld until its settings are fixed: %w", unknown)
		}
		return c.apply(tools), nil
	})
}

// apply never lowers an approval that a tool's own file asks for.
func (c *Controls) apply(tools []*troupe.Tool) []*troupe.Tool {
	controlled := make([]*troupe.Tool, len(tools))
	searched := slices.ContainsFunc(tools, func(tool *troupe.Tool) bool { return tool.Hidden })
	for i, original := range tools {
		tool := *original
		onlyFinds := searched && !tool.Hidden && tool.ReadOnly
		applies := func(rule Rule) bool {
			return rule.Tool == "" && !onlyFinds || rule.Tool != "" && namesTool(c.utility, rule.Tool, tool.Name)
		}
		for _, rules := range append([]Approvals{c.approvals}, c.floors...) {
			tool.Approval = StricterNeed(tool.Approval, rules.decide(applies, nil).Need)
		}
		controlled[i] = c.Binds.apply(&tool)
	}
	return controlled
}

// ChangeTools replaces a utility's tools, and those that it discovers whenever they differ.
func ChangeTools(utility *troupe.Utility, change func(tools []*troupe.Tool, discovered bool) ([]*troupe.Tool, error)) {
	utility.Tools, _ = change(utility.Tools, false)
	discover := utility.Discover
	if discover == nil {
		return
	}
	var mu sync.Mutex
	var last, changed []*troupe.Tool
	var refusal error
	utility.Discover = func(ctx context.Context) ([]*troupe.Tool, error) {
		found, err := discover(ctx)
		mu.Lock()
		defer mu.Unlock()
		if !slices.Equal(found, last) {
			last = found
			changed, refusal = change(found, true)
		}
		return changed, errors.Join(err, refusal)
	}
}
