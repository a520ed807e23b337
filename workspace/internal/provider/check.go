package provider

import (
	"github.com/troupe/troupe/model/local"
	"github.com/troupe/troupe/workspace/checkup"
)

// Check returns what a model would download, or why it could not be asked. It uses no network.
func (t Table) Check(name Name) (downloads []string, err error) {
	switch p := t.Find(name.provider); {
	case p.Err != nil:
		return nil, p.Err
	case p.IsLocal():
		return local.New(name.model).Check()
	default:
		return nil, p.lacks(name.model)
	}
}

// Keys says which hosted providers have a key.
func (t Table) Keys() []checkup.Key {
	var keys []checkup.Key
	for _, p := range t {
		if !p.IsLocal() {
			keys = append(keys, checkup.Key{Provider: p.Name, Setting: p.keySetting, Set: p.key != ""})
		}
	}
	return keys
}

// WhyDefault gives the reason for the choice of [Table.Default].
func (t Table) WhyDefault() string {
	if p := t.Find(t.Default().provider); !p.IsLocal() {
		return "no model is named, and " + p.Name + " is the first provider with a key"
	}
	return "no model is named, and no provider with a default model has a key"
}
