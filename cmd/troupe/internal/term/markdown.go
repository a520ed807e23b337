package term

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/printable"
)

// maxHeld is how many bytes are held back while their meaning is open.
const maxHeld = 400

// Markdown shows a reply while it arrives. It never redraws: it holds back only
// what may yet turn out to be markup, so the result is the same however the text
// is cut. Without colour it passes the source through, markers and all.
type Markdown struct {
	out   io.Writer
	style Style

	partial string // the start of a character whose end has not come
	held    string // what is not yet shown of the present line
	kind    lineKind
	before  rune     // the character before held
	fence   string   // the marker that opened the present code block
	rows    []string // a table, which is aligned once it is whole
	midLine bool
}

type lineKind int

const (
	undecided lineKind = iota
	prose
	heading
	code
)

// NewMarkdown returns a renderer that writes to out.
func NewMarkdown(out io.Writer, style Style) *Markdown {
	return &Markdown{out: out, style: style}
}

// Add takes the next piece of the reply.
func (m *Markdown) Add(text string) {
	text, m.partial = splitPartialRune(m.partial + text)
	text = printable.Clean(text)
	if !m.style.Color {
		m.show(text)
		return
	}
	for line := range strings.Lines(text) {
		line, whole := strings.CutSuffix(line, "\n")
		m.held += line
		m.advance(whole)
	}
}

// End shows what was held back, ends the line, and gets ready for another reply.
func (m *Markdown) End() {
	if m.partial != "" {
		m.partial = ""
		m.Add(string(utf8.RuneError))
	}
	if m.held != "" {
		m.advance(true)
	}
	m.endTable()
	if m.midLine {
		m.show("\n")
	}
	*m = Markdown{out: m.out, style: m.style}
}

func (m *Markdown) show(text string) {
	if text != "" {
		fmt.Fprint(m.out, text)
		m.midLine = !strings.HasSuffix(text, "\n")
	}
}

// advance shows as much of the present line as is certain.
func (m *Markdown) advance(whole bool) {
	if m.kind == undecided && !m.beginLine(whole) {
		return
	}
	var text string
	if m.kind == code {
		text, m.held = m.style.Paint(Cyan, m.held), ""
	} else {
		text, m.held, m.before = m.style.inline(m.held, m.before, whole)
	}
	if m.kind == heading {
		text = m.style.Paint(Bold, m.style.Paint(underline, text))
	}
	if whole {
		text += "\n"
		m.kind = undecided
	}
	m.show(text)
}

// beginLine reads a line's marker. It reports whether text follows that can be shown now.
func (m *Markdown) beginLine(whole bool) bool {
	body := strings.TrimLeft(m.held, " \t")
	indent := m.held[:len(m.held)-len(body)]
	if !whole && len(m.held) <= maxHeld && m.needsMore(body) {
		return false
	}
	if whole && len(m.held) <= maxHeld && m.wholeLine(body) {
		m.held = ""
		return false
	}
	m.endTable()
	m.kind, m.before = prose, ' '
	marker, rest, spaced := strings.Cut(body, " ")
	switch {
	case m.fence != "":
		m.kind = code
	case !spaced || len(indent)+len(marker) > maxHeld:
	case len(marker) <= 6 && consistsOf(marker, "#"):
		m.kind, m.held = heading, rest
	case marker == "-" || marker == "*" || marker == "+":
		m.show(indent + "• ")
		m.held = rest
	case marker == ">":
		m.show(indent + m.style.Paint(Dim, "│ "))
		m.held = rest
	}
	return true
}

// needsMore reports whether the start of a line may still become a marker.
func (m *Markdown) needsMore(body string) bool {
	if m.fence != "" {
		return consistsOf(body, m.fence[:1]+" ")
	}
	return consistsOf(body, "#>+`~") || consistsOf(body, "-*_ ") || fenceOf(body) != "" || body[0] == '|'
}

// wholeLine handles fences, rules and table rows, and reports whether body was one.
func (m *Markdown) wholeLine(body string) bool {
	switch {
	case m.fence != "":
		if !strings.HasPrefix(body, m.fence) || !consistsOf(body, m.fence[:1]+" ") {
			return false
		}
		m.fence = ""
	case strings.HasPrefix(body, "|"):
		m.rows = append(m.rows, m.held)
	case fenceOf(body) != "" && !strings.Contains(body[len(fenceOf(body)):], "`"):
		m.endTable()
		m.fence = fenceOf(body)
	case isRule(body):
		m.endTable()
		m.show(m.style.Paint(Dim, strings.Repeat("─", 40)) + "\n")
	default:
		return false
	}
	return true
}

func (m *Markdown) endTable() {
	m.show(m.style.table(m.rows))
	m.rows = nil
}

func fenceOf(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	return leadingRun(line)
}

func isRule(line string) bool {
	marks := strings.ReplaceAll(line, " ", "")
	return len(marks) >= 3 && consistsOf(marks, "-*_") && leadingRun(marks) == marks
}

// leadingRun returns the repeats of text's first byte.
func leadingRun(text string) string {
	return text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
}

func consistsOf(text, characters string) bool { return strings.Trim(text, characters) == "" }

func splitPartialRune(text string) (whole, partial string) {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRuneInString(text[i:]) {
			return text[:i], text[i:]
		}
	}
	return text, ""
}
