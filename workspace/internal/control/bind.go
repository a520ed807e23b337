package control

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/schema"
	"github.com/troupe/troupe/workspace/internal/source"
)

// Binds are the pairs of parameter and state key that hold for a utility.
type Binds []*conf.Value

// read adds what one folder's file says. Only false lifts a bind.
func (b Binds) read(value *conf.Value) Binds {
	lift := func(later *conf.Value, meant func(*conf.Value) bool) {
		b = slices.DeleteFunc(b, func(earlier *conf.Value) bool {
			if meant(earlier) && earlier.Word() != later.Word() {
				source.ReportLift(earlier, later, "the bind of "+earlier.Key())
			}
			return meant(earlier)
		})
	}
	switch {
	case conf.IsFalse(value):
		lift(value, func(*conf.Value) bool { return true })
		return b
	case value != nil && !value.IsSet():
		value.Want("pairs such as {customer_id: user_id}")
	}
	for _, pair := range value.Pairs() {
		lift(pair, func(earlier *conf.Value) bool {
			return earlier.File() != pair.File() && schema.SameName(earlier.Key(), pair.Key())
		})
		if pair.Word() == "" {
			pair.Want("the name of a state variable")
		} else if !conf.IsFalse(pair) {
			b = append(b, pair)
		}
	}
	return b
}

// Parameters names the parameters that are bound.
func (b Binds) Parameters() []string {
	var names []string
	for _, pair := range b {
		names = append(names, pair.Key())
	}
	return names
}

// apply binds the parameters that the tool declares, and guards the others.
func (b Binds) apply(tool *troupe.Tool) *troupe.Tool {
	declared, others := map[string]string{}, map[string]string{}
	for _, pair := range b {
		if declares(tool, pair.Key()) {
			declared[pair.Key()] = pair.Word()
		} else {
			others[pair.Key()] = pair.Word()
		}
	}
	if run := tool.Run; run != nil && len(others) > 0 {
		guarded := *tool
		guarded.Run = func(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
			if err := checkUndeclared(call, others); err != nil {
				return troupe.Result{}, err
			}
			return run(ctx, call)
		}
		tool = &guarded
	}
	return tool.Bind(declared)
}

// checkUndeclared keeps a free-form object from carrying someone else's value.
func checkUndeclared(call *troupe.Invocation, keys map[string]string) error {
	arguments, err := jsonx.Parse(call.Arguments)
	state := call.Turn.State()
	schema.Replace(arguments, func(path []string, given jsonx.Value) (jsonx.Value, bool) {
		for name, key := range keys {
			if schema.IsAt(name, path) && given.Kind != jsonx.Null && (state[key] == "" || given.Text != state[key]) {
				err = fmt.Errorf("the call did not run, since %s is not yours to choose; leave it out", path[len(path)-1])
			}
		}
		return given, false
	})
	return err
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
