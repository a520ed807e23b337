package liquid

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/suggest"
)

const maxDepth = 64

// The translated template reaches its texts and its budget through these variables.
const (
	constantsName = "__constants"
	renderingName = "__rendering"
)

// A translator writes a template that the engine reads as Fluid reads the original.
type translator struct {
	out       strings.Builder
	constants []string
	// open holds the blocks that have not ended, outermost first.
	open []piece
	// linked allows BotSharp's own tags.
	linked bool
	links  []Link
}

func (t *translator) translate(pieces []piece) error {
	for _, p := range pieces {
		if p.tag == "" && p.text == "" {
			continue
		}
		fmt.Fprintf(&t.out, "{%% %s %d %%}", stepTag, p.line)
		if p.tag == "" {
			t.print(t.constant(p.text))
		} else if err := t.tag(p); err != nil {
			return &Error{p.line, err.Error()}
		}
	}
	if len(t.open) > 0 {
		return unclosed(t.open[len(t.open)-1])
	}
	return nil
}

// constant keeps a text out of the engine's parser.
func (t *translator) constant(text string) string {
	t.constants = append(t.constants, text)
	return fmt.Sprintf("%s[%d]", constantsName, len(t.constants)-1)
}

func (t *translator) print(value string) {
	fmt.Fprintf(&t.out, "{{ %s }}", apply(value, printFilter))
}

func (t *translator) tag(p piece) error {
	if t.linked && (p.tag == "render_graph" || p.tag == "endrender_graph") {
		return nil // with no graph plugin, the body is ordinary text
	}
	if err := t.nest(p); err != nil {
		return err
	}
	e := &expression{translator: t, rest: p.text}
	e.advance()
	args, prints := "", false
	switch p.tag {
	case "echo":
		if prints, args = true, "nil"; p.text != "" {
			args = e.condition()
		}
	case "increment", "decrement":
		prints, args = true, apply(t.constant(e.name()), "__"+p.tag)
	case "if", "elsif", "unless", "case":
		args = e.condition()
	case "when":
		args = e.alternatives()
	case "for", "tablerow":
		args = e.loop()
	case "capture":
		args = e.name()
	case "assign":
		args = e.name()
		e.expect("=")
		args += " = " + e.condition()
	case "link":
		args = e.link(p.line)
	case "cycle":
		prints, args = true, e.cycle(p.text)
	}
	if e.token != "" {
		e.unexpected()
	}
	switch {
	case e.err != nil:
		return fmt.Errorf("invalid Liquid in %.60q: %w", p.source(), e.err)
	case prints:
		t.print(args)
	default:
		fmt.Fprintf(&t.out, "{%% %s %s %%}", p.tag, args)
	}
	return nil
}

func (p piece) source() string {
	if p.tag == "echo" {
		return p.text
	}
	return strings.TrimSpace(p.tag + " " + p.text)
}

// nest checks that a tag exists, and may stand where it does.
func (t *translator) nest(p piece) error {
	blocks := []string{"if", "unless", "case", "for", "tablerow", "capture"}
	simple := []string{"echo", "assign", "cycle", "increment", "decrement"}
	switch block, ends := strings.CutPrefix(p.tag, "end"); {
	case slices.Contains(blocks, p.tag):
		if t.open = append(t.open, p); len(t.open) > maxDepth {
			return fmt.Errorf("tags nest more than %d deep; flatten them", maxDepth)
		}
	case ends && slices.Contains(blocks, block):
		if err := t.directlyInside(p, block); err != nil {
			return err
		}
		t.open = t.open[:len(t.open)-1]
	case p.tag == "else":
		return t.directlyInside(p, "if", "unless", "case", "for")
	case p.tag == "elsif":
		return t.directlyInside(p, "if")
	case p.tag == "when":
		return t.directlyInside(p, "case")
	case p.tag == "break", p.tag == "continue":
		if !slices.ContainsFunc(t.open, func(open piece) bool { return open.tag == "for" || open.tag == "tablerow" }) {
			return fmt.Errorf("{%% %s %%} must be inside {%% for %%}", p.tag)
		}
	case p.tag == "link" && t.linked:
	case p.tag == "include", p.tag == "render", p.tag == "link":
		return errors.New("a template cannot read other files; paste the text in")
	case !slices.Contains(simple, p.tag):
		known := slices.Concat(blocks, simple, []string{"elsif", "else", "when", "comment", "raw"})
		for _, block := range blocks {
			known = append(known, "end"+block)
		}
		return fmt.Errorf("unknown Liquid tag %.40q%s", p.tag, suggest.Hint(p.tag, known))
	}
	return nil
}

func (t *translator) directlyInside(p piece, blocks ...string) error {
	if len(t.open) == 0 {
		return fmt.Errorf("{%% %s %%} has no {%% %s %%} before it; add one, or remove this tag", p.tag, blocks[0])
	}
	if inner := t.open[len(t.open)-1]; !slices.Contains(blocks, inner.tag) {
		return fmt.Errorf("{%% %s %%} is inside the {%% %s %%} of line %d; add {%% end%[2]s %%} before it", p.tag, inner.tag, inner.line)
	}
	return nil
}
