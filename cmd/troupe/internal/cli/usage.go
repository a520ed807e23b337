package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/internal/suggest"
)

func flagError(cmd *cobra.Command, err error) error {
	hint := ""
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		hint = suggest.Hint("--"+unknown.GetSpecifiedName(), names)
	}
	if hint == "" && strings.HasSuffix(cmd.Use, "[TEXT]") && !errors.As(err, new(*pflag.ValueRequiredError)) {
		hint = " (put -- before a message that starts with a dash)"
	}
	return console.Usagef("%w%s; see %q", err, hint, cmd.CommandPath()+" --help")
}

// checkUsage makes wrong arguments and unknown commands usage errors, from cmd down.
func checkUsage(cmd *cobra.Command) {
	if cmd.HasSubCommands() {
		cmd.Args = unknownCommand
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	} else if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if check(cmd, args) != nil {
				return console.Usagef("wrong number of arguments (%d); usage: %s%s", len(args), cmd.UseLine(), missingFlag(cmd, args))
			}
			return nil
		}
	}
	for _, child := range cmd.Commands() {
		checkUsage(child)
	}
}

// missingFlag guesses which flag belongs before a lone argument.
func missingFlag(cmd *cobra.Command, args []string) string {
	if len(args) != 1 {
		return ""
	}
	if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
		return " (put -w before a workspace's folder)"
	}
	if cmd.Flags().ShorthandLookup("c") != nil {
		return " (put -a before an agent, or -c before a conversation)"
	}
	return ""
}

// checkHelpTopic refuses help for a command that does not exist.
func checkHelpTopic(help *cobra.Command, args []string) error {
	cmd, rest, _ := help.Root().Find(args)
	if !cmd.HasSubCommands() {
		return nil
	}
	return unknownCommand(cmd, rest)
}

func unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if !cmd.HasParent() && strings.Contains(args[0], " ") {
		return console.Usagef("a command is missing; to send this as a message: %s", console.CommandLine("run", args[0]))
	}
	var names []string
	for _, child := range cmd.Commands() {
		names = append(names, child.Name())
	}
	return console.Usagef("unknown command %q%s; see %q", args[0], suggest.Hint(args[0], names), cmd.CommandPath()+" --help")
}
