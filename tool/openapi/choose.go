package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/tool/openapi/internal/spec"
)

var methods = strings.Fields("GET HEAD POST PUT PATCH DELETE OPTIONS TRACE")

// An entry is an operation and the name of its tool.
type entry struct {
	name string
	*spec.Operation
}

// choose names all operations before it filters them, so that no setting changes a name.
func (b *builder) choose() (searchName string, chosen []entry, err error) {
	operations := b.api.Operations
	uses := map[string]int{}
	for _, op := range operations {
		uses[op.ID]++
	}
	texts := []string{"search_tools"}
	for _, op := range operations {
		text := op.ID
		if text == "" || uses[text] > 1 {
			text = strings.TrimSpace(text + " " + strings.ToLower(op.Method) + " " + op.Path)
		}
		texts = append(texts, text)
	}
	names := toolname.Unique(b.config.Name, texts)

	include, exclude := newFilter(b.config.Include), newFilter(b.config.Exclude)
	var known []string
	for i, op := range operations {
		labels := append([]string{names[i+1], op.ID, op.Method, op.Path, op.Method + " " + op.Path}, op.Tags...)
		labels = append(labels, strings.TrimPrefix(names[i+1], strings.TrimSuffix(names[0], texts[0])))
		included, excluded := include.matches(labels), exclude.matches(labels)
		if (included || len(include.patterns) == 0) && !excluded {
			chosen = append(chosen, entry{names[i+1], op})
		}
		known = append(append(known, op.ID), op.Tags...)
	}
	for _, pattern := range include.unused() {
		b.warnOnce(fmt.Sprintf("include: %q matches no operation%s", pattern, suggest.Hint(pattern, known)))
	}
	for _, pattern := range exclude.unused() {
		// A slip here would leave an operation on. A method may be there for later ones.
		if !slices.Contains(methods, strings.ToUpper(strings.TrimSpace(pattern))) {
			err = errors.Join(err, fmt.Errorf("exclude: %q matches no operation%s", pattern, cmp.Or(suggest.Hint(pattern, known), "; correct or remove it")))
		}
	}
	if len(operations) == 0 {
		b.warnOnce(`it has no operations, so there are no tools; list them under "paths"`)
	}
	return names[0], chosen, err
}

// A filter remembers which of its patterns have matched.
type filter struct {
	patterns []string
	used     map[string]bool
}

func newFilter(patterns []string) filter { return filter{patterns, map[string]bool{}} }

func (f filter) matches(labels []string) (found bool) {
	for _, pattern := range f.patterns {
		if slices.ContainsFunc(labels, func(label string) bool { return label != "" && wildcardMatch(pattern, label) }) {
			found, f.used[pattern] = true, true
		}
	}
	return found
}

func (f filter) unused() []string {
	return slices.DeleteFunc(slices.Clone(f.patterns), func(pattern string) bool { return f.used[pattern] })
}

// wildcardMatch differs from path.Match in that * crosses slashes and nothing else is special.
func wildcardMatch(pattern, text string) bool {
	parts := strings.Split(strings.ToLower(strings.TrimSpace(pattern)), "*")
	rest, ok := strings.CutPrefix(strings.ToLower(text), parts[0])
	if len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}
