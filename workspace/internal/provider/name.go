package provider

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/troupe/troupe/internal/defaults"
	"github.com/troupe/troupe/internal/suggest"
)

// A Name is a model's name that has been checked. The zero Name is no model.
type Name struct {
	provider string
	// model is empty only for the default local model.
	model string
	// isDefault says that troupe chose the model.
	isDefault bool
}

// Parse reads PROVIDER/MODEL. The provider may be in any letter case, and
// "local" alone is the default local model.
func (t Table) Parse(text string) (Name, error) {
	text = strings.TrimSpace(text)
	prefix, model, hasSlash := strings.Cut(text, "/")
	name := Name{provider: strings.ToLower(strings.TrimSpace(prefix)), model: strings.TrimSpace(model)}
	p := t.Find(name.provider)
	known := p != nil
	switch {
	case strings.ContainsFunc(text, unicode.IsControl):
		return Name{}, fmt.Errorf("the model %.80q must be on one line", text)
	case known && (name.model != "" || name.provider == localName):
		return name, nil
	case known:
		return Name{}, fmt.Errorf("the model %q lacks a name; write it like %s/%s", text, p.Name, cmp.Or(p.defaultModel, "MODEL"))
	case strings.EqualFold(filepath.Ext(text), ".gguf"):
		return Name{}, fmt.Errorf("unknown model %.200q (did you mean %.206q?)", text, localName+"/"+text)
	case !hasSlash:
		return Name{}, fmt.Errorf("unknown model %.80q; write PROVIDER/MODEL, such as %s, or local", text, defaults.Example)
	}
	if hint := suggest.Hint(name.provider, t.Names()); hint != "" {
		return Name{}, fmt.Errorf("unknown provider %q in the model %.80q%s", prefix, text, hint)
	}
	return Name{}, fmt.Errorf("unknown provider %.40q in the model %.80q; choose from %s, or define it under providers in troupe.yaml",
		prefix, text, strings.Join(t.Names(), ", "))
}

// Default is the usual model of the first known provider that has a key and an
// address, or else the default local model.
func (t Table) Default() Name {
	for _, p := range t {
		if p.defaultModel != "" && p.address != "" && (p.key != "" || p.keyWithheld) {
			return Name{provider: p.Name, model: p.defaultModel, isDefault: true}
		}
	}
	return Name{provider: localName}
}

// In returns the name as it reads in a file of the folder dir: the relative path
// of a local model's file starts there, if such a file is there.
func (n Name) In(dir string) Name {
	if n.provider != localName || filepath.IsAbs(n.model) {
		return n
	}
	path := filepath.Join(dir, n.model)
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		n.model = path
	}
	return n
}

// IsZero reports whether n names no model.
func (n Name) IsZero() bool { return n == Name{} }

// String returns the name as [Table.Parse] reads it.
func (n Name) String() string {
	if n.model == "" {
		return n.provider
	}
	return n.provider + "/" + n.model
}
