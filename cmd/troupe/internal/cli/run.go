package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/textfile"
)

// runFlags continue a turn that is interrupted or waiting.
type runFlags struct {
	resume                bool
	approve, deny, result []string
}

func (a *app) runCommand() *cobra.Command {
	var r runFlags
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
			ctx, stop := untilInterrupt(cmd.Context())
			defer stop()
			return a.run(ctx, r, args)
		},
	}
	a.addTalkFlags(cmd, "continue the conversation `ID`, or create it")
	f := cmd.Flags()
	f.BoolVar(&r.resume, "resume", false, "finish the conversation's interrupted turn")
	f.StringArrayVar(&r.approve, "approve", nil, "let the waiting `CALL` run")
	f.StringArrayVar(&r.deny, "deny", nil, "refuse a waiting call, as `CALL[=REASON]`")
	f.StringArrayVar(&r.result, "result", nil, "give the result of a waiting call, as `CALL=TEXT`")
	for _, name := range []string{"approve", "deny", "result"} {
		completeFlag(cmd, name, a.completeCalls)
	}
	return cmd
}

func (a *app) run(ctx context.Context, r runFlags, args []string) error {
	inputs, err := r.decisions()
	if err != nil {
		return err
	}
	continues := r.resume || len(inputs) > 0
	if continues && a.conversation == "" {
		return usagef("--resume, --approve, --deny and --result need -c ID; \"troupe history\" lists the conversations")
	}
	if r.resume && len(args)+len(a.attachments) > 0 {
		return usagef("--resume takes no message; leave it out to send one")
	}
	files, err := readAttachments(a.attachments)
	if err != nil {
		return err
	}
	s, err := a.openSession(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	if continues && !s.stored {
		return a.unknownConversation()
	}
	text := strings.Join(args, " ")
	if text == "-" || len(args) == 0 && !continues && (!s.agentOpens() || !term.IsTerminal(a.stdin)) {
		if text, err = a.readMessage(ctx); err != nil {
			return err
		}
	}
	switch {
	case strings.TrimSpace(text) != "" || len(files) > 0:
		inputs = append(inputs, troupe.User(text, files...))
	case continues:
	case s.agentOpens():
		inputs = append(inputs, troupe.Begin())
	default:
		return usagef("the message is empty; give it as an argument or on stdin")
	}
	return s.runOnce(ctx, inputs)
}

// runOnce sends the inputs or, if there are none, resumes.
func (s *session) runOnce(ctx context.Context, inputs []troupe.Input) (err error) {
	status := troupe.StatusOf(s.earlier)
	if len(inputs) > 0 {
		if status == troupe.StatusRunning {
			s.note(term.Dim, "an earlier turn has not ended, and goes first")
		}
		err = s.send(ctx, inputs...)
	} else if err = s.resume(ctx); err == nil && status == troupe.StatusIdle {
		s.note(term.Dim, "nothing to resume: the last turn has ended")
	}
	switch {
	case errors.Is(err, troupe.ErrWaiting):
		s.explainWait()
	case err == nil && s.conversation == "":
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
		call, text, err := splitPair("--result", "CALL=TEXT", pair)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, troupe.Complete(call, troupe.Result{Text: text}))
	}
	return inputs, nil
}

func (a *app) readMessage(ctx context.Context) (string, error) {
	if term.IsTerminal(a.stdin) {
		a.note(term.Dim, "type the message, then Ctrl-D on a line of its own")
	}
	return a.readStdin(ctx)
}

// readStdin returns all of stdin as text, without the line ends that close it.
func (a *app) readStdin(ctx context.Context) (string, error) {
	return term.Await(ctx, func() (string, error) {
		data, err := io.ReadAll(io.LimitReader(a.stdin, term.MaxInput+1))
		if err != nil {
			return "", err
		}
		if len(data) > term.MaxInput {
			return "", usagef("stdin is over %d MiB; send less at once", term.MaxInput>>20)
		}
		text, err := textfile.Decode(data)
		if err != nil {
			return "", usagef("stdin is not UTF-8 or UTF-16 text; convert it, or send a file with --attach")
		}
		return strings.TrimRight(text, "\n"), nil
	})
}
