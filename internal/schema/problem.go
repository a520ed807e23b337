package schema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/suggest"
)

// maxChoices is how many values of an enum are listed.
const maxChoices = 20

// fail records a problem. It is put into words only if someone will read them.
func (c *checker) fail(words func() string) {
	if c.failures++; c.quiet || c.done() {
		return
	}
	if problem := words(); !slices.Contains(c.problems, problem) {
		c.problems = append(c.problems, problem)
	}
}

func (c *checker) mustBe(wanted func() string, v jsonx.Value) {
	c.fail(func() string { return c.path.subject() + " must be " + wanted() + ", not " + show(v) })
}

func (o outcome) err() error {
	if len(o.problems) > maxProblems {
		o.problems = append(o.problems[:maxProblems], "and there are more problems")
	}
	return errors.New(strings.Join(o.problems, "; "))
}

// A valuePath leads to the value that is being checked.
type valuePath []step

// subject names the current value.
func (p valuePath) subject() string {
	if len(p) == 0 {
		return "the value"
	}
	return quotePath(p)
}

// member names a member of the current value.
func (p valuePath) member(name string) string {
	return quotePath(append(slices.Clone(p), step{name, -1}))
}

func quotePath(path []step) string {
	var text []byte
	for i, s := range path {
		if s.index >= 0 {
			text = fmt.Appendf(text, "[%d]", s.index)
			continue
		}
		if i > 0 {
			text = append(text, '.')
		}
		text = append(text, shorten(s.name, 64)...)
	}
	return strconv.Quote(string(text))
}

func show(v jsonx.Value) string { return shorten(v.String(), 60) }

func shorten(text string, length int) string {
	if len(text) <= length {
		return text
	}
	return strings.ToValidUTF8(text[:length], "") + "..."
}

// choices words an enum and the value that is not in it.
func choices(allowed []jsonx.Value, v jsonx.Value) string {
	if len(allowed) == 1 {
		return show(allowed[0]) + ", not " + show(v)
	}
	var listed, texts []string
	for i, a := range allowed {
		if i < maxChoices {
			listed = append(listed, show(a))
		}
		if a.Kind == jsonx.String {
			texts = append(texts, a.Text)
		}
	}
	words := "one of " + strings.Join(listed, ", ")
	if more := len(allowed) - maxChoices; more > 0 {
		words += fmt.Sprintf(" and %d more", more)
	}
	return words + ", not " + show(v) + suggest.Hint(v.Text, texts)
}
