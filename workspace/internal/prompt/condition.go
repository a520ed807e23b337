package prompt

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/liquid"
	"github.com/troupe/troupe/workspace/internal/source"
)

// Protected holds the state variables that no model may set, because a condition or a bind reads them.
type Protected map[string]bool

// Keys returns the variables' names in order.
func (p Protected) Keys() []string { return slices.Sorted(maps.Keys(p)) }

// CompileCondition reads what may follow "if" in Liquid. It returns nil for none.
func (p Protected) CompileCondition(f *source.File, value *conf.Value) func(troupe.State) bool {
	if value == nil {
		return nil
	}
	if text := value.Word(); text == "" || strings.Contains(text, "{%") || strings.Contains(text, "{{") {
		value.Want(`a condition with no braces, such as tier == "gold"`)
		return nil
	}
	return p.CompileVisibility(f, source.Passage{Text: "{% if " + value.Word() + " %}visible{% endif %}", Line: value.Line()})
}

// CompileVisibility reads Liquid that prints "visible" while something is offered.
// One that is broken never does. No model may set the state that it reads.
func (p Protected) CompileVisibility(f *source.File, source source.Passage) func(troupe.State) bool {
	// Every word but the texts that are compared with, which errs on the safe side.
	for _, match := range regexp.MustCompile(`\[\s*["']([^"']*)["']\s*\]|"[^"]*"|'[^']*'|([\pL_][\pL\pN_-]*)`).FindAllStringSubmatch(source.Text, -1) {
		p[match[1]+match[2]] = true
	}
	template, err := liquid.Compile(source.Text, source.Line)
	if err != nil {
		f.Problems = append(f.Problems, Problem(f.Entry.Path, err))
		return func(troupe.State) bool { return false }
	}
	return func(state troupe.State) bool {
		now := time.Now() // in the machine's zone, since a user who chose it could get around opening hours
		text, err := template.Render(Variables(state, now), now)
		if err != nil {
			f.WarnLate(Problem(f.Entry.Path, err), "the condition counts as false")
		}
		return err == nil && strings.EqualFold(strings.TrimSpace(text), "visible")
	}
}
