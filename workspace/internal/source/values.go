package source

import (
	"slices"

	"github.com/troupe/troupe/internal/conf"
)

// Items returns the items of a list of names, in which an item may also be a mapping.
func Items(list *conf.Value) []*conf.Value {
	if list.IsList() && slices.ContainsFunc(list.List(), (*conf.Value).IsMapping) {
		return list.List()
	}
	return list.Names()
}

// Required returns a key of a mapping, and reports the mapping if it lacks that.
func Required(mapping *conf.Value, keys *conf.Section, key string) *conf.Value {
	value := keys.Get(key)
	if value.Word() == "" {
		mapping.Errorf("an item of %s lacks %q; add it", mapping.Key(), key)
		return nil
	}
	return value
}
