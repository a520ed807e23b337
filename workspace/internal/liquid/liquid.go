// Package liquid renders Liquid templates that read no files and do bounded work.
//
//	template, err := liquid.Compile("Hello, {{ name }}.", 1)
//	text, err := template.Render(map[string]any{"name": "Ada"}, time.Now())
//
// The engine and most filters are github.com/osteele/liquid's. BotSharp's
// templates are in Fluid's dialect, which that engine reads differently, so a
// template is first translated. In the result:
//
//   - "-" trims all white space beside a tag, but only from literal text;
//   - backslash escapes in strings are decoded;
//   - "" and [] equal empty, and nil does not;
//   - "and" and "or" have equal rank and group from the right;
//   - "for" runs once over a string;
//   - <>, startswith, endswith, blank, echo, liquid, increment and decrement work.
package liquid

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	engine "github.com/osteele/liquid"
)

// An Error is a fault at a line of a template's file.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// A Template is compiled Liquid. It is safe for concurrent use.
type Template struct {
	// compiled is nil if the template is only text.
	compiled  *engine.Template
	constants []string
	links     []Link
}

// Compile checks and compiles a text that starts on firstLine of its file. Its
// error is an [*Error].
func Compile(text string, firstLine int) (*Template, error) {
	return compile(text, firstLine, translator{})
}

func compile(text string, firstLine int, t translator) (*Template, error) {
	if !strings.Contains(text, "{{") && !strings.Contains(text, "{%") {
		return &Template{constants: []string{text}}, nil
	}
	pieces, err := scan(text, firstLine)
	if err != nil {
		return nil, err
	}
	if err := t.translate(pieces); err != nil {
		return nil, err
	}
	compiled, parseErr := sharedEngine().ParseString(t.out.String())
	if parseErr != nil {
		return nil, &Error{firstLine, "invalid Liquid: " + rootCause(parseErr).Error()}
	}
	return &Template{compiled: compiled, constants: t.constants, links: t.links}, nil
}

// IsText reports whether the template holds no Liquid, and so needs no variables.
func (t *Template) IsText() bool { return t.compiled == nil }

// Render fills the template in. The variables are data: Liquid inside them is
// never run. To the filters for dates, "now" is now, and its zone is the local one. The error is an [*Error].
func (t *Template) Render(variables map[string]any, now time.Time) (string, error) {
	return t.RenderLinked(variables, now, nil)
}

// RenderLinked is Render for a template of [CompileLinked]. A link prints nothing
// if find returns nil for it, or if it leads back to itself.
func (t *Template) RenderLinked(variables map[string]any, now time.Time, find func(Link) *Template) (text string, err error) {
	if t.IsText() {
		return t.constants[0], nil
	}
	r := &rendering{now: now, find: find, open: []*Template{t}}
	defer func() {
		if cause := recover(); cause != nil { // Some filters panic on odd input.
			text, err = "", r.failure(fmt.Errorf("%.200v", cause))
		}
	}()
	bindings := make(map[string]any, len(variables)+2)
	maps.Copy(bindings, variables)
	for name, value := range variables {
		if plain := identifier(name); plain != name {
			bindings[plain] = value
		}
	}
	bindings[renderingName], bindings[constantsName] = r, t.constants
	text, renderErr := t.compiled.RenderString(bindings)
	if renderErr != nil {
		return "", r.failure(rootCause(renderErr))
	}
	return text, nil
}

// rootCause drops the engine's wrapping, which quotes the translated text.
func rootCause(err error) error {
	for {
		var wrapper interface{ Cause() error }
		if !errors.As(err, &wrapper) || wrapper.Cause() == nil {
			return err
		}
		err = wrapper.Cause()
	}
}
