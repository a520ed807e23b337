package conversation

import (
	"context"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
)

// A wait is a call that cannot go on without someone.
type wait struct {
	troupe.Call
	needs troupe.Need
	// why is what the person should know, if anything.
	why string
}

func waitsOf(log []troupe.Event) []wait {
	var waits []wait
	for _, e := range troupe.Waiting(log) {
		for _, call := range e.Calls {
			waits = append(waits, wait{call, e.Needs, e.Text})
		}
	}
	return waits
}

// describe leaves nothing out, since a person decides on it.
func (w wait) describe() string {
	if w.needs == troupe.NeedResult {
		return "needs a result: " + describeCall(w.Call)
	}
	return console.JoinFilled(" · ", "needs approval: "+describeCall(w.Call), w.why)
}

// explainWait prints the commands that continue a waiting turn.
func (s *session) explainWait() {
	for _, w := range s.waits {
		s.Note(term.Yellow, "%s", w.describe())
		if w.needs == troupe.NeedResult {
			s.Hint("answer", s.app.CommandFor("run", s.id, "--result", w.ID+"=TEXT"))
		} else {
			s.Hint("allow", s.app.CommandFor("run", s.id, "--approve", w.ID))
			s.Hint("refuse", s.app.CommandFor("run", s.id, "--deny", w.ID))
		}
	}
	if len(s.waits) == 0 {
		s.Note(term.Yellow, "the turn waits for a reply")
		s.Hint("reply", s.app.CommandFor("run", s.id, "TEXT"))
	}
}

// ask has the person at the keyboard settle a call.
func (c *chat) ask(ctx context.Context, w wait) (troupe.Input, error) {
	c.Note(term.Yellow, "%s", w.describe())
	if w.needs == troupe.NeedResult {
		text, err := c.read(ctx, "result> ")
		return troupe.Complete(w.ID, troupe.Result{Text: text}), err
	}
	for {
		answer, err := c.read(ctx, "allow? (y, n, or why not) ")
		if err != nil {
			return nil, err
		}
		switch answer = strings.TrimSpace(answer); strings.ToLower(answer) {
		case "":
		case "y", "yes":
			return troupe.Approve(w.ID), nil
		case "n", "no":
			return troupe.Deny(w.ID, ""), nil
		default:
			return troupe.Deny(w.ID, answer), nil
		}
	}
}
