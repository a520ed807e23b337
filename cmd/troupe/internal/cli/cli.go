// Package cli is the troupe command.
//
//	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
//
// It only assembles the commands, which are in the packages beside it.
package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/check"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/conversation"
	"github.com/troupe/troupe/cmd/troupe/internal/doctor"
	"github.com/troupe/troupe/cmd/troupe/internal/evals"
	"github.com/troupe/troupe/cmd/troupe/internal/scaffold"
	"github.com/troupe/troupe/cmd/troupe/internal/serve"
	"github.com/troupe/troupe/cmd/troupe/internal/tools"
	"github.com/troupe/troupe/cmd/troupe/internal/version"
)

// Main runs a command line and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := app.New(console.New(stdin, stdout, stderr))
	ctx, stop := console.UntilShutdown(context.Background())
	defer stop()
	defer a.Close()
	root := newRoot(a)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	return a.Report(cmp.Or(a.Stdout.Err(), err))
}

func newRoot(a *app.App) *cobra.Command {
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
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(flagError)
	a.AddFlags(root)
	root.AddCommand(
		scaffold.InitCommand(a),
		conversation.ChatCommand(a),
		conversation.RunCommand(a),
		check.Command(a),
		conversation.PromptCommand(a),
		tools.CallCommand(a),
		tools.ParseCommand(a.Console),
		conversation.HistoryCommand(a),
		conversation.ArtifactsCommand(a),
		serve.Command(a),
		evals.Command(a),
		doctor.Command(a),
		scaffold.SchemaCommand(a.Console),
		version.Command(a.Console),
	)
	root.InitDefaultCompletionCmd()
	checkUsage(root)
	version.AddFlag(a.Console, root) // after checkUsage, which also sets RunE
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = checkHelpTopic
	return root
}
