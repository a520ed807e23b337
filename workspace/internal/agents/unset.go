package agents

import (
	"slices"
	"strings"

	"github.com/troupe/troupe/workspace/internal/liquid"
	"github.com/troupe/troupe/workspace/internal/prompt"
	"github.com/troupe/troupe/workspace/internal/source"
)

// A placeholder is a variable that an instruction prints with no guard and no default.
type placeholder struct {
	name, text string
	line       int
}

func placeholdersIn(passage source.Passage) (all []placeholder) {
	line, counted := passage.Line, 0
	for _, mark := range liquid.Sift(passage.Text, liquid.Unknown).Bare {
		line, counted = line+strings.Count(passage.Text[counted:mark.Offset], "\n"), mark.Offset
		all = append(all, placeholder{mark.Variable(), mark.Text, line})
	}
	return all
}

// reportPlaceholders warns, once for each file that may be another runtime's, of a
// variable that nothing in the workspace is known to set.
func (l *Loader) reportPlaceholders() {
	known := map[string]bool{}
	for _, name := range slices.Concat(prompt.BuiltInVariables(), l.Protected.Keys(), l.Config.Server.UserState) {
		known[name] = true
	}
	for _, spec := range l.Specs {
		for _, field := range spec.Requires {
			known[field.Name] = true
		}
	}
	for _, spec := range l.Specs {
		if i := slices.IndexFunc(spec.placeholders, func(p placeholder) bool { return !known[p.name] }); i >= 0 {
			p := spec.placeholders[i]
			spec.File.Warnf(p.line, `%.40q prints nothing unless the state variable %.40s is set; add "liquid: false" to send the instruction as written, or "liquid: true" if it is a template`, p.text, p.name)
		}
	}
}
