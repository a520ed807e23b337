package troupe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/schema"
)

// binds say which of a tool's parameters come from state.
type binds struct {
	// whole is the schema with those parameters, and keys has their state keys by name.
	whole  *Schema
	keys   map[string]string
	places map[string][]schema.Place
}

// names puts longer ones last, so that body_id wins over id.
func (b *binds) names() []string {
	return slices.SortedFunc(maps.Keys(b.keys), func(x, y string) int { return cmp.Or(len(x)-len(y), strings.Compare(x, y)) })
}

// Bind returns a copy of the tool in which parameters are filled from state, so that
// the model neither sees nor sets them. The map gives each parameter's state key. A
// name covers every spelling and place: customer_id is also customerId,
// body_customer_id, order.customer_id and customer.id.
//
// The values are filled in before a person or a client is asked, and the call runs
// with what they saw. Calls fail while a key is unset, if a model or a server's
// user has set it, or if the tool has no parameter of a name.
func (t *Tool) Bind(keys map[string]string) *Tool {
	if len(keys) == 0 {
		return t
	}
	b := &binds{whole: t.Parameters, keys: map[string]string{}, places: map[string][]schema.Place{}}
	if t.binds != nil {
		b.whole = t.binds.whole
		maps.Copy(b.keys, t.binds.keys)
	}
	maps.Copy(b.keys, keys)
	shown := t.Parameters.JSON()
	for name := range b.keys {
		b.places[name] = schema.Places(b.whole.JSON(), name)
	}
	for _, name := range b.names() {
		shown, _ = schema.Without(shown, name)
	}
	bound := *t
	bound.binds = b
	bound.Parameters, _ = ParseSchema(shown) // less of a schema that compiled
	if b.whole != nil && b.whole.foreign {
		bound.Parameters = bound.Parameters.Foreign()
	}
	if t.Run != nil {
		// The runner has filled the call. This holds if Run is called by another tool, or
		// if middleware has rewritten the arguments.
		bound.Run = func(ctx context.Context, call *Invocation) (_ Result, err error) {
			filled := *call
			if filled.Call, err = b.fill(call.Call, call.started, call.Turn.Recent()); err != nil {
				return Result{}, fmt.Errorf("the call did not run: %w", err)
			}
			return t.Run(context.WithValue(ctx, invocationKey{}, &filled), &filled)
		}
	}
	return &bound
}

// Bound returns the state key of each parameter that [Tool.Bind] fills, by its path,
// such as "order.customer_id".
func (t *Tool) Bound() map[string]string {
	if t.binds == nil {
		return nil
	}
	bound := map[string]string{}
	for _, name := range t.binds.names() {
		for _, place := range t.binds.places[name] {
			bound[place.String()] = t.binds.keys[name]
		}
	}
	return bound
}

// fill returns the call with its bound values. Those that shown already has stay as
// they are there, whatever the state is by now.
func (b *binds) fill(call, shown Call, log []Event) (Call, error) {
	arguments, err := jsonx.Parse(call.Arguments)
	if err != nil {
		return call, err
	}
	kept := boundValues(shown)
	call.Bound = maps.Collect(maps.All(shown.Bound))
	for _, name := range b.names() {
		places, key, filled := b.places[name], b.keys[name], false
		if len(places) == 0 {
			return call, fmt.Errorf("the tool has no parameter %q to bind, so its Bind must be corrected", name)
		}
		text, unset := bindable(log, key)
		arguments = schema.Fill(arguments, name, places, func(path string) jsonx.Value {
			filled = filled || slices.ContainsFunc(places, func(p schema.Place) bool { return p.String() == path })
			if value, ok := kept[path]; ok {
				return value
			}
			call.Bound[path], err = key, cmp.Or(err, unset)
			return jsonx.NewString(text)
		})
		if !filled { // to leave a filter out would be to lift it
			return call, fmt.Errorf("it needs a value in %q", places[0].Path[0])
		}
	}
	if err != nil {
		return call, err
	}
	if call.Arguments, err = b.whole.check(arguments.Append(nil)); err != nil {
		return call, fmt.Errorf("a value from state does not fit: %w", err)
	}
	return call, nil
}

// boundValues returns what was filled into a call, by path.
func boundValues(call Call) map[string]jsonx.Value {
	if len(call.Bound) == 0 {
		return nil
	}
	values := map[string]jsonx.Value{}
	arguments, _ := jsonx.Parse(call.Arguments)
	schema.Replace(arguments, func(path []string, value jsonx.Value) (jsonx.Value, bool) {
		if at := strings.Join(path, "."); call.Bound[at] != "" {
			values[at] = value
		}
		return value, false
	})
	return values
}

// bindable returns a state variable, or why no parameter can be bound to it.
func bindable(log []Event, key string) (string, error) {
	for i := len(log) - 1; i >= 0; i-- {
		value, set := log[i].State[key]
		if !set || log[i].Type == EventClientResult {
			continue
		}
		if log[i].Untrusted {
			return "", fmt.Errorf("it needs the state variable %q from the program, but a model or the user has set it", key)
		}
		if value != "" {
			return value, nil
		}
		break
	}
	return "", fmt.Errorf("it needs the state variable %q, which is not set", key)
}
