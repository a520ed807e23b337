package conversation

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/content"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/defaults"
	"github.com/troupe/troupe/internal/printable"
)

// recapWidth is how many columns of an earlier message a continued chat shows.
const recapWidth = 200

// recapEvents is how far back a continued chat looks for the messages that the arrow keys reach.
const recapEvents = 1000

// A chat is a session with someone at the keyboard, or with lines from a pipe.
type chat struct {
	*session
	editor      *term.Editor
	interactive bool
	// failed says that a turn or a command went wrong, which matters to a script.
	failed bool
}

// ChatCommand returns "troupe chat".
func ChatCommand(a *app.App) *cobra.Command {
	var o *options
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
			s, err := openSession(cmd.Context(), a, o)
			if err != nil {
				return err
			}
			defer s.close()
			c := &chat{session: s, editor: term.NewEditor(a.Stdin, a.Stderr), interactive: term.IsTerminal(a.Stdin)}
			c.editor.Complete, c.editor.Warn = c.completions, a.Warn
			return c.talk(cmd.Context())
		},
	}
	o = addOptions(a, cmd, "continue the conversation `ID`, or create it")
	return cmd
}

func (c *chat) talk(ctx context.Context) error {
	if c.interactive {
		defer console.IgnoreInterrupts()()
	}
	err := c.begin(ctx)
	for c.goesOnAfter(ctx, err) {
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
		return console.ErrReported
	}
	return nil
}

// goesOnAfter reports whether the chat can go on after err, and if so prints it.
func (c *chat) goesOnAfter(ctx context.Context, err error) bool {
	switch {
	case ctx.Err() != nil, c.Stdout.Err() != nil, errors.Is(err, io.EOF), errors.As(err, new(inputError)):
		return false
	case errors.Is(err, console.ErrCancelled) && !c.interactive:
		return false
	case errors.Is(err, console.ErrCancelled):
		c.Note(term.Dim, "cancelled")
	case err != nil:
		c.Report(err)
		c.failed = true
	}
	return true
}

// inputError is a failure of stdin, which reading again will not fix.
type inputError struct{ error }

// begin greets the user, and resumes the conversation's unfinished turn.
func (c *chat) begin(ctx context.Context) error {
	if c.interactive {
		c.Note(term.Dim, "Talking to %s. /help lists the commands; Ctrl-D leaves.", c.introduction())
		if err := c.recap(ctx); err != nil {
			return err
		}
	}
	switch {
	case c.agentOpens:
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

// recap shows where a continued conversation stood, and lets the arrow keys reach its latest messages.
func (c *chat) recap(ctx context.Context) error {
	if !c.stored {
		return nil
	}
	latest, err := c.store.Read(ctx, c.id, max(c.lastSeq()-recapEvents, 0), 0)
	var question, answer string
	for i := range latest {
		switch e := &latest[i]; {
		case e.Type == troupe.EventMessage && e.Role == troupe.RoleUser:
			question, answer = content.Text(&e.Message), ""
			c.editor.Remember(e.Text)
		case e.IsAnswer() && !inBranch(e):
			answer = content.Text(&e.Message)
		}
	}
	if question != "" {
		c.Note(term.Dim, "> %s", printable.Brief(question, recapWidth))
	}
	if answer != "" {
		c.Note(term.Dim, "%s", printable.Brief(answer, recapWidth))
	}
	return err
}

// next reads a line and acts on it.
func (c *chat) next(ctx context.Context) error {
	if c.interactive {
		fmt.Fprint(c.Stderr, "\n")
	}
	line, err := c.read(ctx, c.ErrStyle.Paint(term.Bold, "> "))
	if errors.Is(err, term.ErrInterrupt) {
		c.Note(term.Dim, "Ctrl-D or /quit leaves")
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
		turnCtx, stop := console.UntilInterrupt(ctx)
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
