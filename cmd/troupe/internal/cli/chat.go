package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/defaults"
	"github.com/troupe/troupe/internal/printable"
)

// recapWidth is how many columns of an earlier message a continued chat shows.
const recapWidth = 200

// A chat is a session with someone at the keyboard, or with lines from a pipe.
type chat struct {
	*session
	editor      *term.Editor
	interactive bool
	// files go with the next message.
	files []troupe.Part
	// failed says that a turn or a command went wrong, which matters to a script.
	failed bool
}

func (a *app) chatCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "chat",
		Short: "Talk to an agent",
		Long: `Talk to an agent. Ctrl-C ends a turn, Ctrl-D leaves, and /help lists the commands.
From a pipe, each line is a message.`,
		Example: `  troupe chat
  troupe chat -w demo -a support -m ` + defaults.Example + `
  troupe chat -c trip --enable http`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			files, err := readAttachments(a.attachments)
			if err != nil {
				return err
			}
			s, err := a.openSession(cmd.Context())
			if err != nil {
				return err
			}
			defer s.close()
			c := &chat{session: s, files: files, editor: term.NewEditor(a.stdin, a.stderr), interactive: term.IsTerminal(a.stdin)}
			c.editor.Complete = c.completions
			return c.talk(cmd.Context())
		},
	}
	a.addTalkFlags(cmd, "continue the conversation `ID`, or create it")
	return cmd
}

func (c *chat) talk(ctx context.Context) error {
	if c.interactive {
		defer ignoreInterrupts()()
	}
	err := c.begin(ctx)
	for c.survives(ctx, err) {
		err = c.next(ctx)
	}
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case len(c.waits) > 0:
		c.explainWait()
		return troupe.ErrWaiting
	case c.stored:
		c.explainContinuing("chat")
	}
	if c.failed && !c.interactive {
		return errReported
	}
	return nil
}

// survives reports an error that the chat can go on after.
func (c *chat) survives(ctx context.Context, err error) bool {
	switch {
	case ctx.Err() != nil, c.stdout.err != nil, errors.Is(err, io.EOF), errors.As(err, new(inputError)):
		return false
	case errors.Is(err, errCancelled) && !c.interactive:
		return false
	case errors.Is(err, errCancelled):
		c.note(term.Dim, "cancelled")
	case err != nil:
		c.report(err)
		c.failed = true
	}
	return true
}

// inputError is a fault of stdin, which reading again will not mend.
type inputError struct{ error }

// begin greets, and takes up what the conversation had left unfinished.
func (c *chat) begin(ctx context.Context) error {
	if c.interactive {
		c.note(term.Dim, "Talking to %s. /help lists the commands; Ctrl-D leaves.", c.introduction())
		c.recap()
	}
	switch {
	case c.agentOpens():
		return c.exchange(ctx, c.sending(troupe.Begin()))
	case c.stored:
		return c.exchange(ctx, c.resume)
	}
	return nil
}

// introduction names the agent and its model.
func (c *chat) introduction() string {
	name := c.agent.Describe().Name
	for _, info := range c.workspace.Agents() {
		if info.Name == name && info.Model != "" {
			return name + " (" + info.Model + ")"
		}
	}
	return name
}

// recap shows where a continued conversation stood, and lets the arrow keys reach its messages.
func (c *chat) recap() {
	var question, answer string
	for i := range c.earlier {
		switch e := &c.earlier[i]; {
		case e.Type == troupe.EventMessage && e.Role == troupe.RoleUser:
			question, answer = contentOf(&e.Message), ""
			c.editor.Remember(e.Text)
		case e.IsAnswer() && !inBranch(e):
			answer = contentOf(&e.Message)
		}
	}
	if question != "" {
		c.note(term.Dim, "> %s", printable.Brief(question, recapWidth))
	}
	if answer != "" {
		c.note(term.Dim, "%s", printable.Brief(answer, recapWidth))
	}
}

// next reads a line and acts on it.
func (c *chat) next(ctx context.Context) error {
	if c.interactive {
		fmt.Fprint(c.stderr, "\n")
	}
	line, err := c.read(ctx, c.errStyle.Paint(term.Bold, "> "))
	if errors.Is(err, term.ErrInterrupt) {
		c.note(term.Dim, "Ctrl-D or /quit leaves")
		return nil
	}
	if err != nil || strings.TrimSpace(line) == "" {
		return err
	}
	c.editor.Remember(line)
	if name, argument, ok := cutSlashCommand(line); ok {
		return c.runSlashCommand(ctx, name, argument)
	}
	message := troupe.User(line, c.files...)
	c.files = nil
	return c.exchange(ctx, c.sending(message))
}

func (c *chat) read(ctx context.Context, prompt string) (string, error) {
	line, err := c.editor.ReadLine(ctx, prompt)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, term.ErrInterrupt) {
		err = inputError{err}
	}
	return line, err
}

// exchange runs a turn, asking about each call that waits, until it needs the next message.
func (c *chat) exchange(ctx context.Context, turn func(context.Context) error) error {
	for {
		turnCtx, stop := untilInterrupt(ctx)
		err := turn(turnCtx)
		stop()
		if !errors.Is(err, troupe.ErrWaiting) {
			return err
		}
		if len(c.waits) == 0 {
			return nil
		}
		input, err := c.ask(ctx, c.waits[0])
		if errors.Is(err, term.ErrInterrupt) {
			input = troupe.Cancel()
		} else if err != nil {
			return err
		}
		turn = c.sending(input)
	}
}

func (c *chat) sending(input troupe.Input) func(context.Context) error {
	return func(ctx context.Context) error { return c.send(ctx, input) }
}
