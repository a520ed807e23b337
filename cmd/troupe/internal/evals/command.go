// Package evals is "troupe eval", which runs a workspace's cases and reports on them.
package evals

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/folder"
	"github.com/troupe/troupe/internal/defaults"
)

const (
	maxRepeat   = 1000
	maxParallel = 256
)

// An evaluation is one use of the eval command.
type evaluation struct {
	*console.Console
	app              *app.App
	conversation     string
	models           []string
	judge, user      string
	repeat, parallel int
	threshold        float64
	timeout          time.Duration
	record, replay   bool
	junit, save      string
}

// Command returns "troupe eval".
func Command(a *app.App) *cobra.Command {
	e := &evaluation{Console: a.Console, app: a}
	cmd := &cobra.Command{
		Use:   "eval [NAME or FILE]...",
		Short: "Run the cases in evals/",
		Long: `Hold the conversations in evals/*.yaml, and check what the agents do. Arguments choose
cases, by a part of the name or by the file. Tools really run, unless a case stubs them.
A replay runs no tool that may change things: it takes the result from the recording.`,
		Example: `  troupe eval
  troupe eval refund --repeat 10 --threshold 0.8
  troupe eval -m ` + defaults.Example + ` -m local
  troupe eval --record && troupe eval --replay --junit evals.xml
  troupe eval --save lost-order -c trip`,
		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("save") || e.conversation != "" {
				return e.saveCase(cmd.Context(), args)
			}
			return e.evaluate(cmd.Context(), args)
		},
	}
	f := cmd.Flags()
	f.StringArrayVarP(&e.models, "model", "m", nil, "`PROVIDER/MODEL` for every agent; repeat it to compare several")
	f.StringVar(&e.judge, "judge", "", "the `PROVIDER/MODEL` that judges rubrics (default the first -m, or the workspace's)")
	f.StringVar(&e.user, "user", "", "the `PROVIDER/MODEL` that plays simulated users (default the judge's)")
	f.IntVar(&e.repeat, "repeat", 1, "run each case `N` times")
	f.Float64Var(&e.threshold, "threshold", 1, "the `SHARE` of a case's runs that must pass, such as 0.8")
	f.IntVar(&e.parallel, "parallel", 4, "hold at most `N` conversations at once")
	f.DurationVar(&e.timeout, "timeout", 5*time.Minute, "the `TIME` that one run may take")
	f.BoolVar(&e.record, "record", false, "write the models' replies to evals/recordings/")
	f.BoolVar(&e.replay, "replay", false, "answer from evals/recordings/: call no model, and no tool that changes things")
	f.StringVar(&e.junit, "junit", "", "also write a JUnit report to `FILE`")
	f.StringVar(&e.save, "save", "", "run nothing, but write the conversation of -c to evals/`NAME`.yaml")
	a.AddConversationFlag(cmd, &e.conversation, "the conversation `ID` for --save")
	return cmd
}

func (e *evaluation) checkFlags() error {
	switch {
	case e.repeat < 1 || e.repeat > maxRepeat:
		return console.Usagef("--repeat is from 1 to %d", maxRepeat)
	case e.parallel < 1 || e.parallel > maxParallel:
		return console.Usagef("--parallel is from 1 to %d", maxParallel)
	case !(e.threshold > 0 && e.threshold <= 1):
		return console.Usagef("--threshold is a share above 0 and up to 1, such as 0.8")
	case e.timeout <= 0:
		return console.Usagef("--timeout is a time such as 30s or 2m")
	case e.record && e.replay:
		return console.Usagef("give --record or --replay, not both")
	case (e.record || e.replay) && len(e.models) > 1:
		return console.Usagef("a case has one recording, so --record and --replay take at most one -m")
	case e.record && e.repeat > 1:
		return console.Usagef("a case has one recording, so --record takes no --repeat")
	}
	for i, model := range e.models {
		if strings.TrimSpace(model) == "" || slices.Contains(e.models[:i], model) {
			return console.Usagef("-m %q is empty or given twice; name each model once", model)
		}
	}
	return nil
}

func (e *evaluation) evaluate(ctx context.Context, filters []string) error {
	if err := e.checkFlags(); err != nil {
		return err
	}
	ctx, stop := console.UntilInterrupt(ctx)
	defer stop()
	candidates, err := e.loadCandidates(ctx)
	for _, c := range candidates {
		defer c.workspace.Close()
	}
	if err != nil {
		return err
	}
	first := candidates[0].workspace
	options, err := e.runOptions(first)
	if err != nil {
		return err
	}
	e.app.WarnOfProblems(first)
	cases, problems := LoadCases(ctx, e.app.Folders(), first, true)
	if len(cases) == 0 && len(problems) == 0 {
		return fmt.Errorf("there are no cases in %s; write a .yaml file there, or save a conversation with --save NAME -c ID", filepath.Join(e.app.Folders()[0], folder.Evals))
	}
	// What a filter misses may be in a broken file, which the report then shows.
	if cases, err = chooseCases(cases, filters); err != nil && len(problems) == 0 {
		return err
	}
	for i := range candidates {
		if err := e.addTrials(&candidates[i], cases); err != nil {
			return err
		}
	}
	// Before the runs, so that a bad path costs no tokens and no old report outlives a crash.
	if err := e.writeJUnit(nil); err != nil {
		return err
	}

	report := &evalReport{Problems: problems, Interrupted: !e.runAll(ctx, candidates, options)}
	report.sum(candidates, e.threshold)
	if e.JSON {
		e.Stdout.JSON(report)
	} else {
		e.printReport(report)
	}
	if err := e.writeJUnit(report); err != nil || report.Passed {
		return err
	}
	return console.ErrReported
}
