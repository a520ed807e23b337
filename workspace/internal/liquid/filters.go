package liquid

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	engine "github.com/osteele/liquid"
	"github.com/osteele/liquid/filters"
	"github.com/osteele/liquid/render"
	"github.com/osteele/liquid/values"
)

const (
	stepTag     = "__step"
	printFilter = "__print"
)

// A filter gets its input as args[0].
type filter func(r *rendering, args []any) (any, error)

type filterSet map[string]filter

// AddFilter takes a filter in the engine's form: a function of any signature.
func (set filterSet) AddFilter(name string, function any) {
	set[name] = func(_ *rendering, args []any) (any, error) {
		return values.Call(reflect.ValueOf(function), args)
	}
}

var sharedEngine = sync.OnceValue(func() *engine.Engine {
	e := engine.NewEngine()
	e.UnregisterTag("include")
	e.UnregisterTag("render")
	e.RegisterTag(stepTag, func(ctx render.Context) (string, error) {
		line, _ := strconv.Atoi(ctx.TagArgs())
		return "", ctx.Get(renderingName).(*rendering).step(line)
	})
	e.RegisterTag("link", renderLink)
	all := dialectFilters()
	maps.Copy(all, publicFilters())
	for name, f := range all {
		e.RegisterFilter(name, metered(name, f))
	}
	e.RegisterFilter(printFilter, func(value any, r *rendering) (any, error) { return value, r.print(value) })
	return e
})

func metered(name string, f filter) func(any, *rendering, ...any) (any, error) {
	return func(input any, r *rendering, rest ...any) (any, error) {
		args := append([]any{input}, rest...)
		if err := r.charge(int64(size(args)) + growth(name, args)); err != nil {
			return nil, err
		}
		result, err := f(r, args)
		if err != nil {
			return nil, r.fail(fmt.Errorf("%s: %w", strings.TrimPrefix(name, "__"), err))
		}
		return result, r.charge(int64(size(result)))
	}
}

// publicFilters are those that a template may name.
var publicFilters = sync.OnceValue(func() filterSet {
	set := filterSet{}
	filters.AddStandardFilters(set)
	addMissingFilters(set)
	addFormatFilters(set)
	return set
})

// dialectFilters stand for the operators and tags that the engine lacks.
func dialectFilters() filterSet {
	set := filterSet{
		"__increment": func(r *rendering, args []any) (any, error) { return r.count(text(args[0]), 1) - 1, nil },
		"__decrement": func(r *rendering, args []any) (any, error) { return r.count(text(args[0]), -1), nil },
		"__cycle": func(r *rendering, args []any) (any, error) {
			group, choices := "cycle "+text(args[1]), args[2:]
			return choices[(r.count(group, 1)-1)%len(choices)], nil
		},
	}
	set.AddFilter("__empty", isEmpty)
	set.AddFilter("__blank", func(v any) bool {
		s, isText := v.(string)
		return v == nil || v == false || isEmpty(v) || isText && strings.TrimSpace(s) == ""
	})
	set.AddFilter("__startswith", func(a, b any) bool { return a != nil && b != nil && strings.HasPrefix(text(a), text(b)) })
	set.AddFilter("__endswith", func(a, b any) bool { return a != nil && b != nil && strings.HasSuffix(text(a), text(b)) })
	set.AddFilter("__list", list)
	set.AddFilter("__integer", integer)
	set.AddFilter("__range", numbers)
	return set
}

func (r *rendering) count(name string, by int) int {
	if r.counters == nil {
		r.counters = map[string]int{}
	}
	r.counters[name] += by
	return r.counters[name]
}

func isEmpty(value any) bool {
	v := reflect.ValueOf(value)
	return slices.Contains([]reflect.Kind{reflect.String, reflect.Slice, reflect.Map}, v.Kind()) && v.Len() == 0
}

func text(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// integer reads state too, which is always text. What is no number counts as 0.
func integer(value any) int {
	n, _ := strconv.ParseFloat(strings.TrimSpace(text(value)), 64)
	return int(max(-1e9, min(n, 1e9)))
}

func numbers(from, to any) ([]any, error) {
	first, last := integer(from), integer(to)
	if last-first >= maxRange {
		return nil, fmt.Errorf("it has more than %d numbers; shorten it", maxRange)
	}
	items := []any{}
	for n := first; n <= last; n++ {
		items = append(items, n)
	}
	return items, nil
}

// list returns what "for" runs over. A mapping gives [key, value] pairs, sorted
// so that a prompt repeats exactly.
func list(value any) []any {
	items := []any{}
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Invalid:
	case reflect.Slice:
		for _, item := range v.Seq2() {
			items = append(items, item.Interface())
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			items = append(items, []any{key.Interface(), v.MapIndex(key).Interface()})
		}
	default:
		items = append(items, value)
	}
	return items
}
