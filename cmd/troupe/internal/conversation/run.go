package conversation

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
)

// runFlags continue a turn that is interrupted or waiting.
type runFlags struct {
	resume                bool
	approve, deny, result []string
}

// RunCommand returns "troupe run".
func RunCommand(a *app.App) *cobra.Command {
	var r runFlags
	var o *options
	cmd := &cobra.Command{
		Use:   "run [TEXT]",
		Short: "Run one turn and print the reply",
		Long: `Run one turn. The reply goes to stdout and progress to stderr. Without TEXT, or
if it is "-", the message is read from stdin. With --json, each event is a line.

Exit codes: 0 done, 1 failed or cut off, 2 wrong usage, 3 waiting for a decision or a result.`,
		Example: `  troupe run "What is 1234 * 5678?"
  troupe run -c trip --attach map.png "Where is this?"
  git diff | troupe run -a reviewer
  troupe run -c trip --approve call_1
  troupe run -c trip --resume`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := console.UntilInterrupt(cmd.Context())
			defer stop()
			return run(ctx, a, o, r, args)
		},
	}
	o = addOptions(a, cmd, "continue the conversation `ID`, or create it")
	f := cmd.Flags()
	f.BoolVar(&r.resume, "resume", false, "finish the conversation's interrupted turn")
	f.StringArrayVar(&r.approve, "approve", nil, "let the waiting `CALL` run")
	f.StringArrayVar(&r.deny, "deny", nil, "refuse a waiting call, as `CALL[=REASON]`")
	f.StringArrayVar(&r.result, "result", nil, "give the result of a waiting call, as `CALL=TEXT`")
	for _, name := range []string{"approve", "deny", "result"} {
		app.CompleteFlag(cmd, name, a.CompleteFromDatabase(o.offerWaitingCalls))
	}
	return cmd
}

func (o *options) offerWaitingCalls(ctx context.Context, store troupe.Store, found *app.Offers) {
	log, _ := readRecent(ctx, store, o.conversation)
	for _, wait := range waitsOf(log) {
		found.Add(wait.ID, describeCall(wait.Call))
	}
}

func run(ctx context.Context, a *app.App, o *options, r runFlags, args []string) error {
	inputs, err := r.decisions()
	if err != nil {
		return err
	}
	continues := r.resume || len(inputs) > 0
	if continues && o.conversation == "" {
		return console.Usagef("--resume, --approve, --deny and --result need -c ID; \"troupe history\" lists the conversations")
	}
	if r.resume && len(args)+len(o.attachments) > 0 {
		return console.Usagef("--resume takes no message; leave it out to send one")
	}
	s, err := openSession(ctx, a, o)
	if err != nil {
		return err
	}
	defer s.close()
	if continues && !s.stored {
		return a.Database().NoConversation(s.id)
	}
	text := strings.Join(args, " ")
	if text == "-" || len(args) == 0 && !continues && (!s.agentOpens || !term.IsTerminal(a.Stdin)) {
		if text, err = readMessage(ctx, a.Console); err != nil {
			return err
		}
	}
	switch {
	case strings.TrimSpace(text) != "" || len(s.files) > 0:
		inputs = append(inputs, troupe.User(text, s.files...))
	case continues:
	case s.agentOpens:
		inputs = append(inputs, troupe.Begin())
	default:
		return console.Usagef("the message is empty; give it as an argument or on stdin")
	}
	return s.runOnce(ctx, inputs)
}

// runOnce sends the inputs or, if there are none, resumes.
func (s *session) runOnce(ctx context.Context, inputs []troupe.Input) (err error) {
	status := troupe.StatusOf(s.earlier)
	if len(inputs) > 0 {
		if status == troupe.StatusRunning {
			s.Note(term.Dim, "an earlier turn has not ended, and goes first")
		}
		err = s.send(ctx, inputs...)
	} else if err = s.resume(ctx); err == nil && status == troupe.StatusIdle {
		s.Note(term.Dim, "nothing to resume: the last turn has ended")
	}
	switch {
	case errors.Is(err, troupe.ErrWaiting):
		s.explainWait()
	case err == nil && !s.named:
		s.explainContinuing("run")
	}
	return err
}

func (r runFlags) decisions() ([]troupe.Input, error) {
	var inputs []troupe.Input
	for _, call := range r.approve {
		inputs = append(inputs, troupe.Approve(call))
	}
	for _, denial := range r.deny {
		call, reason, _ := strings.Cut(denial, "=")
		inputs = append(inputs, troupe.Deny(call, reason))
	}
	for _, pair := range r.result {
		call, text, err := app.SplitPair("--result", "CALL=TEXT", pair)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, troupe.Complete(call, troupe.Result{Text: text}))
	}
	return inputs, nil
}

func readMessage(ctx context.Context, c *console.Console) (string, error) {
	if term.IsTerminal(c.Stdin) {
		c.Note(term.Dim, "type the message, then Ctrl-D on a line of its own")
	}
	return c.ReadStdin(ctx)
}
