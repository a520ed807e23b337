package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/eval"
	"github.com/troupe/troupe/internal/defaults"
)

const (
	maxRepeat   = 1000
	maxParallel = 256
)

// An evaluation is one use of the eval command.
type evaluation struct {
	*app
	models           []string
	judge, user      string
	repeat, parallel int
	threshold        float64
	timeout          time.Duration
	record, replay   bool
	junit, save      string
}

func (a *app) evalCommand() *cobra.Command {
	e := &evaluation{app: a}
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
			if cmd.Flags().Changed("save") || a.conversation != "" {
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
	a.addConversationFlag(cmd, "the conversation `ID` for --save")
	return cmd
}

func (e *evaluation) checkFlags() error {
	switch {
	case e.repeat < 1 || e.repeat > maxRepeat:
		return usagef("--repeat is from 1 to %d", maxRepeat)
	case e.parallel < 1 || e.parallel > maxParallel:
		return usagef("--parallel is from 1 to %d", maxParallel)
	case !(e.threshold > 0 && e.threshold <= 1):
		return usagef("--threshold is a share above 0 and up to 1, such as 0.8")
	case e.timeout <= 0:
		return usagef("--timeout is a time such as 30s or 2m")
	case e.record && e.replay:
		return usagef("give --record or --replay, not both")
	case (e.record || e.replay) && len(e.models) > 1:
		return usagef("a case has one recording, so --record and --replay take at most one -m")
	case e.record && e.repeat > 1:
		return usagef("a case has one recording, so --record takes no --repeat")
	}
	for i, model := range e.models {
		if strings.TrimSpace(model) == "" || slices.Contains(e.models[:i], model) {
			return usagef("-m %q is empty or given twice; name each model once", model)
		}
	}
	return nil
}

func (e *evaluation) evaluate(ctx context.Context, filters []string) error {
	if err := e.checkFlags(); err != nil {
		return err
	}
	ctx, stop := untilInterrupt(ctx)
	defer stop()
	contenders, err := e.loadContenders(ctx)
	for _, c := range contenders {
		defer c.workspace.Close()
	}
	if err != nil {
		return err
	}
	first := contenders[0].workspace
	options, err := e.runOptions(first)
	if err != nil {
		return err
	}
	e.warnOfProblems(first)
	cases, problems := e.loadCases(ctx, first, true)
	if len(cases) == 0 && len(problems) == 0 {
		return fmt.Errorf("there are no cases in %s; write a .yaml file there, or save a conversation with --save NAME -c ID", filepath.Join(e.folders()[0], evalsFolder))
	}
	// What a filter misses may be in a broken file, which the report then shows.
	if cases, err = chooseCases(cases, filters); err != nil && len(problems) == 0 {
		return err
	}
	for i := range contenders {
		if err := e.enter(&contenders[i], cases); err != nil {
			return err
		}
	}
	// Before the runs, so that a bad path costs no tokens and no old report outlives a crash.
	if err := e.writeJUnit(nil); err != nil {
		return err
	}

	report := &evalReport{Problems: problems, Interrupted: !e.runAll(ctx, contenders, options)}
	report.sum(contenders, e.threshold)
	if e.json {
		e.stdout.json(report)
	} else {
		e.printEvalReport(report)
	}
	if err := e.writeJUnit(report); err != nil || report.Passed {
		return err
	}
	return errReported
}

func (e *evaluation) saveCase(ctx context.Context, args []string) error {
	name := strings.TrimSpace(e.save)
	switch {
	case name == "" || e.conversation == "" || len(args) > 0:
		return usagef("to save a conversation as a case: %s", shellLine(program(), "eval", "--save", "NAME", "-c", "ID"))
	case strings.ContainsAny(name, `/\`) || !filepath.IsLocal(name) || strings.ContainsAny(name[:1], ".#~"):
		return usagef("--save takes a name such as lost-order, not %q; the file goes into %s", name, evalsFolder)
	}
	if err := e.checkFolders(); err != nil {
		return err
	}
	if extension := filepath.Ext(name); strings.EqualFold(extension, ".yaml") || strings.EqualFold(extension, ".yml") {
		name = strings.TrimSuffix(name, extension)
	}
	// A file of that name in any workspace would hide the new one, or be hidden by it.
	for _, dir := range e.folders() {
		for _, extension := range []string{".yaml", ".yml"} {
			path := spelledAsOnDisk(dir, evalsFolder+"/"+name+extension)
			if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s exists; choose another name", path)
			}
		}
	}
	store, err := e.existingDatabase(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	if _, err := store.Get(ctx, e.conversation); errors.Is(err, troupe.ErrNotFound) {
		return e.unknownConversation()
	}
	path := spelledAsOnDisk(e.folders()[0], evalsFolder+"/"+name+".yaml")
	if err := eval.Save(ctx, store, e.conversation, path); err != nil {
		return err
	}
	e.tellOfFile("created", path)
	e.note(term.Dim, "it expects the same replies and calls; loosen what may vary, and remove what is private")
	return nil
}
