package middleware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/printable"
)

// maxShown is how many columns of a call's arguments or result are printed.
const maxShown = 200

// Print writes a transcript of an agent, and of those inside it, as it speaks. Where
// several speak at once, one streams and the others follow whole. Control characters
// are made visible, and errors of w are ignored.
func Print(w io.Writer) troupe.Middleware {
	p := &printer{w: w}
	return func(next troupe.Agent) troupe.Agent {
		return &agent{next, func(ctx context.Context, turn *troupe.Turn, yield func(troupe.Event, error) bool) {
			show := func(*troupe.Event, error) {}
			if ctx.Value(p) == nil { // else an agent around this one prints its events
				ctx = context.WithValue(ctx, p, true)
				t := &transcript{printer: p, agent: next.Describe().Name}
				t.begin(turn.Recent())
				defer t.end()
				show = t.show
			}
			for event, err := range next.Run(ctx, turn) {
				if show(&event, err); !yield(event, err) || err != nil {
					return
				}
			}
		}}
	}
}

// A printer keeps the lines of all runs apart.
type printer struct {
	w  io.Writer
	mu sync.Mutex
	// open is who has begun a line, and held the lines that wait for its end.
	open speaker
	held []string
}

type speaker struct {
	run  *transcript
	path string
}

func (p *printer) line(text string) {
	if p.open.run != nil {
		p.held = append(p.held, text)
		return
	}
	fmt.Fprintln(p.w, text)
}

func (p *printer) closeLine(ending string) {
	fmt.Fprintln(p.w, ending)
	held := p.held
	p.open, p.held = speaker{}, nil
	for _, text := range held {
		p.line(text)
	}
}

// A transcript is one run's use of a printer.
type transcript struct {
	*printer
	agent string
	// late holds the paths whose message began while another's was streaming.
	late []string
}

// begin prints the user's messages, unless an agent has already worked on them.
func (t *transcript) begin(log []troupe.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := len(log) - 1; i >= 0 && log[i].Agent == ""; i-- {
		if log[i].Type != troupe.EventTurnStart {
			continue
		}
		for j := range log[:i] {
			if e := &log[j]; e.Type == troupe.EventMessage && slices.Contains(log[i].Takes, e.Seq) {
				t.line("user: " + content(e))
			}
		}
		return
	}
}

func (t *transcript) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open.run == t {
		t.closeLine(" [cut off]")
	}
}

func (t *transcript) show(e *troupe.Event, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	name, self := printable.Line(cmp.Or(e.Agent, t.agent)+branchOf(e.Path)), speaker{t, e.Path}
	switch {
	case errors.Is(err, troupe.ErrWaiting):
		t.line("[waiting]")
	case err != nil:
		t.line("[failed: " + printable.Line(err.Error()) + "]")
	case e.Type == troupe.EventDelta && e.Text != "":
		t.stream(self, name, e.Text)
	case e.Type == troupe.EventReset:
		if t.finish(self) {
			t.closeLine(" [withdrawn]")
		}
	case e.Type == troupe.EventMessage:
		if t.finish(self) {
			t.closeLine(files(e.Parts))
		} else if text := content(e); text != "" {
			t.line(name + ": " + text)
		}
		for _, call := range e.Calls {
			t.line(fmt.Sprintf("%s calls %s %s", name, printable.Line(call.Name), printable.Brief(string(call.Arguments), maxShown)))
		}
	case e.Type == troupe.EventToolResult && e.Error:
		t.line(fmt.Sprintf("  %s failed: %s", printable.Line(e.Name), printable.Brief(content(e), maxShown)))
	case e.Type == troupe.EventToolResult:
		t.line(fmt.Sprintf("  %s returned: %s", printable.Line(e.Name), printable.Brief(content(e), maxShown)))
	case e.Type == troupe.EventToolWait:
		t.line(fmt.Sprintf("  %s needs: %s", printable.Line(e.Name), e.Needs))
	case e.Type == troupe.EventNotice:
		t.line("[" + printable.Line(e.Text) + "]")
	}
}

func (t *transcript) stream(self speaker, name, text string) {
	switch {
	case t.open == self:
		fmt.Fprint(t.w, printable.Clean(text))
	case slices.Contains(t.late, self.path):
	case t.open.run != nil:
		t.late = append(t.late, self.path)
	default:
		t.open = self
		fmt.Fprint(t.w, name, ": ", printable.Clean(text))
	}
}

// finish ends a speaker's message, and reports whether it was streamed.
func (t *transcript) finish(self speaker) bool {
	t.late = slices.DeleteFunc(t.late, func(path string) bool { return path == self.path })
	return t.open == self
}

// branchOf returns the innermost "#" segment of a path. It tells work on the side
// from what the user is told.
func branchOf(path string) string {
	i := strings.LastIndexByte(path, '#')
	if i < 0 {
		return ""
	}
	branch, _, _ := strings.Cut(path[i:], "/")
	return branch
}

func content(e *troupe.Event) string {
	return strings.TrimSpace(printable.Clean(e.Text) + files(e.Parts))
}

func files(parts []troupe.Part) string {
	var text strings.Builder
	for _, part := range parts {
		if part.MediaType == "" && part.Text != "" {
			text.WriteString(" " + printable.Clean(part.Text))
		} else {
			text.WriteString(" [" + printable.Line(cmp.Or(part.Name, part.MediaType, "file")) + "]")
		}
	}
	return text.String()
}
