package workspace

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

// controls are the settings that every utility takes.
type controls struct {
	utility   string
	approvals approvals
	// floors are approvals that hold whatever the first ones say.
	floors []approvals
	binds  binds
}

func isControl(key string) bool { return conf.SameKey(key, "approval") || conf.SameKey(key, "bind") }

// admitControls makes their keys known ones.
func admitControls(keys *conf.Section) {
	keys.Get("approval")
	keys.Get("bind")
}

// readControls takes a utility's settings in each folder, the earliest first.
func readControls(utility string, layers []*conf.Value) *controls {
	c := &controls{utility: utility}
	for _, settings := range layers {
		c.approvals = append(c.approvals, readApprovals(settings.Find("approval"))...)
		c.binds = c.binds.read(settings.Find("bind"))
	}
	if len(layers) > 1 {
		c.approvals.reportLifts(utility)
	}
	return c
}

// tighten adds the restrictions of other. Where both bind a parameter, c's bind stays.
func (c *controls) tighten(other *controls) {
	c.floors = append(c.floors, other.approvals)
	for _, pair := range other.binds {
		if !slices.ContainsFunc(c.binds, func(own *conf.Value) bool { return schema.SameName(own.Key(), pair.Key()) }) {
			c.binds = append(c.binds, pair)
		}
	}
}

// check reports the names that none of the tools has. If some tools are missing, a name
// may be one of theirs, and is reported only if it is nearly that of another.
func (c *controls) check(tools []*troupe.Tool, complete bool, report func(*conf.Value, error)) {
	var names, bare []string
	for _, tool := range tools {
		names, bare = append(names, tool.Name), append(bare, strings.TrimPrefix(tool.Name, c.utility+"_"))
	}
	for _, rule := range c.approvals {
		found := rule.tool == "" || slices.ContainsFunc(names, func(name string) bool { return namesTool(c.utility, rule.tool, name) })
		if !found && (complete || suggest.Mistypes(strings.TrimPrefix(rule.tool, c.utility+"_"), bare...)) {
			report(rule.value, fmt.Errorf("approval: %s has no tool %.80q%s", c.utility, rule.tool, advice(rule.tool, names)))
		}
	}
	for _, pair := range c.binds {
		if slices.ContainsFunc(tools, func(tool *troupe.Tool) bool { return declares(tool, pair.Key()) }) {
			continue
		}
		if known := parameterNames(tools); complete || suggest.Mistypes(pair.Key(), known...) {
			report(pair, fmt.Errorf("bind: no tool of %s has the parameter %.80q%s", c.utility, pair.Key(), advice(pair.Key(), known)))
		}
	}
}

// restrict applies the controls to a utility's tools, and to those that it discovers.
func (c *controls) restrict(utility *troupe.Utility) {
	if len(c.approvals)+len(slices.Concat(c.floors...))+len(c.binds) == 0 {
		return
	}
	changeTools(utility, func(tools []*troupe.Tool, discovered bool) ([]*troupe.Tool, error) {
		var unknown error
		if discovered && len(tools) > 0 {
			c.check(tools, true, func(_ *conf.Value, err error) { unknown = err })
		}
		if unknown != nil {
			return nil, fmt.Errorf("its tools are withheld until its settings are fixed: %w", unknown)
		}
		return c.apply(tools), nil
	})
}

// apply never lowers an approval that a tool's own file asks for.
func (c *controls) apply(tools []*troupe.Tool) []*troupe.Tool {
	controlled := make([]*troupe.Tool, len(tools))
	searched := slices.ContainsFunc(tools, func(tool *troupe.Tool) bool { return tool.Hidden })
	for i, original := range tools {
		tool := *original
		onlyFinds := searched && !tool.Hidden && tool.ReadOnly
		applies := func(rule approvalRule) bool {
			return rule.tool == "" && !onlyFinds || rule.tool != "" && namesTool(c.utility, rule.tool, tool.Name)
		}
		for _, rules := range append([]approvals{c.approvals}, c.floors...) {
			tool.Approval = stricterNeed(tool.Approval, rules.decide(applies, nil).need)
		}
		controlled[i] = c.binds.apply(&tool)
	}
	return controlled
}

// outOfOrder is a refusal. It tells the model no more than what has to happen first.
func outOfOrder(utility, until string) error {
	return fmt.Errorf("%s is out of order until %s; nothing was run", utility, until)
}

// withhold makes each call fail, without first asking a person to approve it.
func withhold(utility *troupe.Utility, refusal error) {
	if utility.Discover != nil {
		utility.Discover = func(context.Context) ([]*troupe.Tool, error) { return nil, refusal }
	}
	utility.Tools = slices.Clone(utility.Tools)
	for i, tool := range utility.Tools {
		utility.Tools[i] = &troupe.Tool{
			Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters, Unchecked: true,
			ReadOnly: tool.ReadOnly, Contained: true, When: tool.When, Hidden: tool.Hidden,
			Run: func(context.Context, *troupe.Invocation) (troupe.Result, error) { return troupe.Result{}, refusal },
		}
	}
}

// changeTools replaces a utility's tools, and those that it discovers whenever they differ.
func changeTools(utility *troupe.Utility, change func(tools []*troupe.Tool, discovered bool) ([]*troupe.Tool, error)) {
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
