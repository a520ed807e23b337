package conf

import (
	"iter"
	"slices"
)

// Find returns the value of a key as [Section.Get] matches it, or nil. It reports nothing.
func (v *Value) Find(key string) *Value {
	if !v.IsMapping() {
		return nil
	}
	if i := slices.IndexFunc(v.items, func(item *Value) bool { return SameKey(item.key, key) }); i >= 0 {
		return v.items[i]
	}
	return nil
}

// SameKey reports whether two texts spell one key of a [Section].
func SameKey(a, b string) bool { return foldKey(a) == foldKey(b) }

// All yields a value and each of its parts, at any depth.
func (v *Value) All() iter.Seq[*Value] {
	return func(yield func(*Value) bool) { walk(v, yield) }
}

func walk(v *Value, yield func(*Value) bool) bool {
	return v == nil || yield(v) && !slices.ContainsFunc(v.items, func(item *Value) bool { return !walk(item, yield) })
}

// Merge returns a mapping with the keys of both, each of which keeps its file and line.
// For a key that both have, as same tells, it takes what both returns. Either may be nil.
func Merge(earlier, later *Value, same func(a, b string) bool, both func(earlier, later *Value) *Value) *Value {
	switch {
	case !later.IsSet() && earlier != nil:
		return earlier
	case !earlier.IsMapping() || !later.IsMapping():
		return later
	}
	merged := *later
	merged.items = slices.Clone(earlier.items)
	// A key that one file repeats stays repeated, to be reported.
	matched := make([]bool, len(earlier.items))
	for _, item := range later.items {
		if i := slices.IndexFunc(earlier.items, func(other *Value) bool { return same(other.key, item.key) }); i >= 0 && !matched[i] {
			merged.items[i], matched[i] = both(earlier.items[i], item), true
		} else {
			merged.items = append(merged.items, item)
		}
	}
	return &merged
}

// With returns a copy of a mapping, which may be missing, with item in place of its key's value.
func (v *Value) With(item *Value) *Value {
	pair := &Value{source: item.source, key: item.key, line: item.line, kind: mapping, items: []*Value{item}}
	if v != nil {
		pair.key = v.key
	}
	return Merge(v, pair, SameKey, func(_, later *Value) *Value { return later })
}

// Join returns a list with the items of both values, at the place of the later.
func Join(earlier, later *Value) *Value {
	joined := *later
	joined.kind, joined.unset, joined.items = list, nil, slices.Concat(earlier.List(), later.List())
	return &joined
}

// Without returns a copy of a mapping that lacks a key.
func (v *Value) Without(key string) *Value {
	rest := *v
	rest.items = slices.DeleteFunc(slices.Clone(v.items), func(item *Value) bool { return SameKey(item.key, key) })
	return &rest
}
