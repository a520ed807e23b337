// Package cli is the troupe command.
//
//	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
//
// Each command has a file, with a method of app that returns it; root lists them.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/printable"
)

// app is what all commands share: the streams and the flags.
type app struct {
	stdin  io.Reader
	stdout *output
	stderr io.Writer
	// live says that a person reads stdout as it is written.
	live               bool
	outStyle, errStyle term.Style
	telemetry          telemetry

	flags
}

// Main runs a command line and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{
		stdin: stdin, stdout: &output{to: stdout}, stderr: stderr,
		live: term.IsTerminal(stdout), outStyle: term.StyleOf(stdout), errStyle: term.StyleOf(stderr),
	}
	ctx, stop := untilShutdown(context.Background())
	defer stop()
	defer a.flushSpans()
	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	return a.report(cmp.Or(a.stdout.err, err))
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "troupe",
		Short: "Run agents that are defined in a folder of files",
		Long: `troupe runs agents that are defined in a folder of files, on hosted or local models.

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 waiting.`,
		Example: `  troupe run "What is 1234 * 5678?"
  troupe init demo && troupe chat -w demo`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(flagError)
	a.addCommonFlags(root)
	root.AddCommand(
		a.initCommand(),
		a.chatCommand(),
		a.runCommand(),
		a.checkCommand(),
		a.promptCommand(),
		a.toolCommand(),
		a.parseCommand(),
		a.historyCommand(),
		a.artifactsCommand(),
		a.serveCommand(),
		a.evalCommand(),
		a.doctorCommand(),
		a.schemaCommand(),
		a.versionCommand(),
	)
	root.InitDefaultCompletionCmd()
	checkUsage(root)
	a.addVersionFlag(root)
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = checkHelpTopic
	return root
}

// note writes a line of progress. Its arguments may come from anywhere.
func (a *app) note(attribute term.Attribute, format string, args ...any) {
	fmt.Fprintln(a.stderr, a.errStyle.Paint(attribute, printable.Line(fmt.Sprintf(format, args...))))
}
