package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
)

// A utilitySource is a utility that has been found, before its settings are known.
type utilitySource struct {
	name string
	// harmless utilities work even while troupe.yaml is unreadable.
	harmless bool
	// build takes the keys that it knows. It returns a utility even with an error,
	// so that the agents that list it still load.
	build func(settings *conf.Section) (*troupe.Utility, error)
}

func (l *loader) loadUtilities() {
	for _, source := range builtInUtilities() {
		l.utilities = append(l.utilities, l.loadUtility(source))
	}
	for _, settings := range l.config.utilities {
		if _, err := l.utility(settings.Key()); err != nil {
			settings.Errorf("%v", err)
		}
	}
}

func (l *loader) loadUtility(source utilitySource) (utility *troupe.Utility) {
	c := &l.config
	broken := cmp.Or(c.file, &file{}).errorIn(func() {
		settings := c.utilitySettings(source.name)
		keys := settings.Section()
		var err error
		if utility, err = source.build(keys); err != nil && settings != nil {
			blame(settings, err).Errorf("%s: %v", source.name, err)
		}
		requireApproval(utility, keys.Get("approval"))
		bind(utility, keys.Get("bind"))
		// A misspelt "approval" must not leave the utility running without one.
		keys.Unknown((*conf.Value).Errorf)
	})
	if !source.harmless {
		broken = cmp.Or(broken, c.unreadable, c.unreadableUtilities)
	}
	if broken != nil {
		withhold(utility, c.file.entry.Name)
	}
	return utility
}

// blame finds the setting that an error starts with.
func blame(settings *conf.Value, err error) *conf.Value {
	key := err.Error()
	if end := strings.IndexAny(key, ": "); end >= 0 {
		key = key[:end]
	}
	return cmp.Or(settings.Section().Get(key), settings)
}

func requireApproval(utility *troupe.Utility, value *conf.Value) {
	var need troupe.Need
	switch on, isTruth := value.Truth(); {
	case value == nil, isTruth && !on:
		return
	case !value.IsSet():
		value.Want("true, false or staff")
	case on:
		need = troupe.NeedApproval
	default:
		need = troupe.Need(value.OneOf("true", "false", string(troupe.NeedStaff)))
	}
	for _, tool := range utility.Tools {
		tool.Approval = need
	}
}

// bind fills parameters from state, in each tool that has them.
func bind(utility *troupe.Utility, bindings *conf.Value) {
	stateKeys := map[string]string{}
	for _, binding := range bindings.Pairs() {
		parameter, known := binding.Key(), parameterNames(utility)
		if stateKeys[parameter] = binding.Word(); stateKeys[parameter] == "" {
			binding.Want("the name of a state variable")
		} else if !slices.Contains(known, parameter) {
			binding.Errorf("bind: no tool of %s has the parameter %.80q%s", utility.Name, parameter, advice(parameter, known))
		}
	}
	for i, tool := range utility.Tools {
		utility.Tools[i] = tool.Bind(stateKeys)
	}
}

func parameterNames(utility *troupe.Utility) []string {
	var schema struct{ Properties map[string]json.RawMessage }
	for _, tool := range utility.Tools {
		// Each adds to the map. A schema of another shape has no parameters.
		_ = json.Unmarshal(tool.Parameters.JSON(), &schema)
	}
	return slices.Sorted(maps.Keys(schema.Properties))
}

// withhold makes each call fail. The model is told no more than the file's name.
func withhold(utility *troupe.Utility, fileName string) {
	err := fmt.Errorf("%s is out of order until its settings in %s are fixed; nothing was run", utility.Name, fileName)
	for _, tool := range utility.Tools {
		tool.Approval, tool.NeedsCredential, tool.Retries = "", false, 0
		tool.Run = func(context.Context, *troupe.Invocation) (troupe.Result, error) { return troupe.Result{}, err }
	}
}
