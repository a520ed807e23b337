package provider

import (
	"cmp"
	"fmt"
	"time"

	"github.com/troupe/troupe/internal/modelfacts"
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

// shutdownNotice is how long before a model's shutdown its users are warned.
const shutdownNotice = 90 * 24 * time.Hour

// Shutdown returns a warning if a model is past or near its shutdown date, or else "".
func (t Table) Shutdown(name Name, now time.Time) string {
	p := t.Find(name.provider)
	if p == nil || p.IsLocal() {
		return ""
	}
	facts := modelfacts.Find(cmp.Or(modelfacts.ServiceAt(p.address), p.service), name.model)
	date, verb := facts.Info.Shutdown, "shuts down"
	if date.IsZero() || date.Sub(now) > shutdownNotice {
		return ""
	}
	if date.Before(now) {
		verb = "shut down"
	}
	return fmt.Sprintf("the provider %s %s the model %s on %s; choose another model", facts.Service, verb, name.model, date.Format(time.DateOnly))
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
