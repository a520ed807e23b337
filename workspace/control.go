package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/schema"
)

// controls are the settings that every utility takes.
type controls struct {
	utility string
	// all is the approval that each tool needs, and named that of single tools.
	all   troupe.Need
	named []namedApproval
	// bind gives the state key of each bound parameter.
	bind     map[string]string
	bindings []*conf.Value
}

type namedApproval struct {
	name  string
	need  troupe.Need
	value *conf.Value
}

func isControl(key string) bool {
	return strings.EqualFold(key, "approval") || strings.EqualFold(key, "bind")
}

// readControls applies approval and bind to the utility. If its tools are all
// known, a name that none of them has is an error.
func (l *loader) readControls(keys *conf.Section, complete bool, utility *troupe.Utility) {
	c := controls{utility: utility.Name, bind: map[string]string{}, bindings: keys.Get("bind").Pairs()}
	c.readApproval(keys.Get("approval"))
	for _, binding := range c.bindings {
		if c.bind[binding.Key()] = binding.Word(); binding.Word() == "" {
			binding.Want("the name of a state variable")
		}
		l.protected[binding.Word()] = true
	}
	if c.all == "" && len(c.named) == 0 && len(c.bind) == 0 {
		return
	}
	if complete && utility.Discover == nil {
		c.check(utility.Tools, func(value *conf.Value, err error) { value.Errorf("%v", err) })
	}
	changeTools(utility, func(tools []*troupe.Tool, discovered bool) ([]*troupe.Tool, error) {
		var unknown error
		if discovered && len(tools) > 0 {
			c.check(tools, func(_ *conf.Value, err error) { unknown = err })
		}
		if unknown != nil {
			return nil, fmt.Errorf("its tools are withheld until its settings are fixed: %w", unknown)
		}
		return c.apply(tools), nil
	})
}

func (c *controls) readApproval(value *conf.Value) {
	_, isTruth := value.Truth()
	switch {
	case value == nil:
	case value.IsMapping():
		for _, pair := range value.Pairs() {
			c.named = append(c.named, namedApproval{pair.Key(), readNeed(pair), pair})
		}
	case value.IsList():
		for _, name := range value.Names() {
			c.named = append(c.named, namedApproval{name.Word(), troupe.NeedApproval, name})
		}
	case isTruth || !value.IsSet() || strings.EqualFold(value.Word(), string(troupe.NeedStaff)):
		c.all = readNeed(value)
	default:
		value.Want("one of true, false, staff, or a list of tools in [brackets]")
	}
}

func readNeed(value *conf.Value) troupe.Need {
	switch on, isTruth := value.Truth(); {
	case !value.IsSet():
		value.Want("true, false or staff")
	case on:
		return troupe.NeedApproval
	case !isTruth:
		return troupe.Need(value.OneOf("true", "false", string(troupe.NeedStaff)))
	}
	return ""
}

// names reports whether name means the tool, with or without the utility's prefix.
func (c *controls) names(name string, tool *troupe.Tool) bool {
	plain := strings.NewReplacer("-", "_", ".", "_", " ", "_")
	name, full := plain.Replace(name), plain.Replace(tool.Name)
	return strings.EqualFold(name, full) || strings.EqualFold(plain.Replace(c.utility)+"_"+name, full)
}

func (c *controls) check(tools []*troupe.Tool, report func(*conf.Value, error)) {
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	for _, approval := range c.named {
		if !slices.ContainsFunc(tools, func(tool *troupe.Tool) bool { return c.names(approval.name, tool) }) {
			report(approval.value, fmt.Errorf("approval: %s has no tool %.80q%s", c.utility, approval.name, advice(approval.name, names)))
		}
	}
	for _, binding := range c.bindings {
		if !slices.ContainsFunc(tools, func(tool *troupe.Tool) bool { return declares(tool, binding.Key()) }) {
			known := parameterNames(tools)
			report(binding, fmt.Errorf("bind: no tool of %s has the parameter %.80q%s", c.utility, binding.Key(), advice(binding.Key(), known)))
		}
	}
}

// apply never lowers an approval that a tool's own file asks for.
func (c *controls) apply(tools []*troupe.Tool) []*troupe.Tool {
	controlled := make([]*troupe.Tool, len(tools))
	searched := slices.ContainsFunc(tools, func(tool *troupe.Tool) bool { return tool.Hidden })
	for i, original := range tools {
		tool := *original
		need := c.all
		if searched && !tool.Hidden && tool.ReadOnly { // it only finds the others
			need = ""
		}
		for _, approval := range c.named {
			if c.names(approval.name, &tool) {
				need = approval.need
			}
		}
		if need != "" && tool.Approval != troupe.NeedStaff {
			tool.Approval = need
		}
		own := maps.Clone(c.bind)
		maps.DeleteFunc(own, func(name, _ string) bool { return !declares(&tool, name) })
		controlled[i] = tool.Bind(own)
	}
	return controlled
}

func declares(tool *troupe.Tool, parameter string) bool {
	return len(schema.Places(tool.Parameters.JSON(), parameter)) > 0
}

func parameterNames(tools []*troupe.Tool) []string {
	var schema struct{ Properties map[string]json.RawMessage }
	for _, tool := range tools {
		// Each adds to the map. A schema of another shape has no parameters.
		_ = json.Unmarshal(tool.Parameters.JSON(), &schema)
	}
	return slices.Sorted(maps.Keys(schema.Properties))
}

// withhold makes each call fail. The model is told no more than the file's name.
func withhold(utility *troupe.Utility, fileName string) {
	err := fmt.Errorf("%s is out of order until its settings in %s are fixed; nothing was run", utility.Name, fileName)
	if utility.Discover != nil {
		utility.Discover = func(context.Context) ([]*troupe.Tool, error) { return nil, err }
	}
	utility.Tools = slices.Clone(utility.Tools)
	for i, original := range utility.Tools {
		tool := *original
		tool.Approval, tool.NeedsCredential, tool.Retries = "", false, 0
		tool.Run = func(context.Context, *troupe.Invocation) (troupe.Result, error) { return troupe.Result{}, err }
		utility.Tools[i] = &tool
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
