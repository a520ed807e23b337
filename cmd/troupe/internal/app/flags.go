package app

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/internal/defaults"
	"github.com/troupe/troupe/workspace"
)

// AddFlags adds the flags that every command takes.
func (a *App) AddFlags(root *cobra.Command) {
	f := root.PersistentFlags()
	f.StringArrayVarP(&a.Workspaces, "workspace", "w", nil, "workspace `DIR`; repeat it to merge several, the later winning (default .)")
	f.StringVarP(&a.AgentName, "agent", "a", "", "the `AGENT` to talk to, by name or id")
	f.StringVarP(&a.Model, "model", "m", "", "`PROVIDER/MODEL` for every agent, such as "+defaults.Example+" or local/model.gguf")
	f.StringVar(&a.toolFormat, "tool-format", "", "write every agent's tool calls in the text format `ID`, or leave them to the server with native")
	f.StringVar(&a.db, "db", "", "SQLite `PATH` or postgres:// URL (default $TROUPE_DB, or .troupe/troupe.db in the first workspace)")
	f.BoolVar(&a.JSON, "json", false, "print JSON")
	_ = root.MarkPersistentFlagDirname("workspace")
	CompleteFlag(root, "agent", a.CompleteFromWorkspace(offerAgents))
	CompleteFlag(root, "tool-format", cobra.FixedCompletions(workspace.ToolFormats(), cobra.ShellCompDirectiveNoFileComp))
}

// AddConversationFlag adds -c, and sets cmd.PreRunE to check it.
func (a *App) AddConversationFlag(cmd *cobra.Command, id *string, usage string) {
	cmd.Flags().StringVarP(id, "conversation", "c", "", usage)
	CompleteFlag(cmd, "conversation", a.CompleteFromDatabase(offerConversations))
	// An unset shell variable must not silently start a new conversation.
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if *id == "" && cmd.Flags().Changed("conversation") {
			return console.Usagef("-c is empty; give a conversation's id, or leave the flag out")
		}
		return nil
	}
}

// SplitPair reads the value of a flag whose form is, say, KEY=VALUE.
func SplitPair(flag, form, pair string) (key, value string, err error) {
	key, value, ok := strings.Cut(pair, "=")
	if key = strings.TrimSpace(key); !ok || key == "" {
		return "", "", console.Usagef("%s takes %s, not %q", flag, form, pair)
	}
	return key, value, nil
}

// AddStateFlag adds --state, whose values [ParseState] reads.
func AddStateFlag(cmd *cobra.Command, pairs *[]string) {
	cmd.Flags().StringArrayVar(pairs, "state", nil, "set a state variable, as `KEY=VALUE`; an empty value removes it")
	CompleteFlag(cmd, "state", cobra.NoFileCompletions)
}

// ParseState reads the values of --state.
func ParseState(pairs []string) (troupe.State, error) {
	state := troupe.State{}
	for _, pair := range pairs {
		key, value, err := SplitPair("--state", "KEY=VALUE", pair)
		if err != nil {
			return nil, err
		}
		state[key] = value
	}
	return state, nil
}
