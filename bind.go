package troupe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/schema"
)

// Bind returns a copy of the tool in which parameters are filled from state, so
// that the model neither sees nor sets them. The map gives each parameter's state
// key. While a key is unset, calls fail. Parameters that the tool lacks are
// ignored; if it has none of them, Bind returns the tool itself.
func (t *Tool) Bind(keys map[string]string) *Tool {
	bound := *t
	var names []string
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		if reduced := bound.Parameters.without(name); reduced != nil {
			bound.Parameters, names = reduced, append(names, name)
		}
	}
	if len(names) == 0 {
		return t
	}
	if t.Run == nil {
		return &bound
	}
	keys = maps.Clone(keys)
	bound.Run = func(ctx context.Context, call *Invocation) (Result, error) {
		arguments, err := jsonx.Parse(call.Arguments)
		if err != nil {
			return Result{}, err
		}
		state := call.Turn.State()
		for _, name := range names {
			value := state[keys[name]]
			if value == "" {
				return Result{}, fmt.Errorf("the call did not run: it needs the state variable %q, which is not set", keys[name])
			}
			// Any letter case, because encoding/json reads them all into one field.
			arguments.Members = slices.DeleteFunc(arguments.Members, func(m jsonx.Member) bool { return strings.EqualFold(m.Name, name) })
			arguments.Set(name, jsonx.NewString(value))
		}
		filled := *call
		if filled.Arguments, err = t.Parameters.check(arguments.Append(nil)); err != nil {
			return Result{}, fmt.Errorf("the call did not run: a value from state does not fit: %w", err)
		}
		return t.Run(context.WithValue(ctx, invocationKey{}, &filled), &filled)
	}
	return &bound
}

// without returns the schema less one property, or nil if it has no such property.
func (s *Schema) without(name string) *Schema {
	text, err := schema.Without(s.JSON(), name)
	if err != nil {
		return nil
	}
	before, _ := jsonx.Parse(s.JSON())
	if reduced, _ := jsonx.Parse(text); jsonx.Equal(before, reduced) {
		return nil
	}
	reduced, _ := ParseSchema(text) // less of a schema that compiled
	return reduced
}
