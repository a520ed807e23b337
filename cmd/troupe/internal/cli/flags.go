package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe/internal/defaults"
	"github.com/troupe/troupe/workspace"
)

// flags holds the flags that more than one command takes.
type flags struct {
	workspaces           []string
	agentName, model, db string
	toolFormat           string
	json                 bool

	conversation           string
	state, enable, disable []string
	attachments            []string
}

func (a *app) addCommonFlags(root *cobra.Command) {
	f := root.PersistentFlags()
	f.StringArrayVarP(&a.workspaces, "workspace", "w", nil, "workspace `DIR`; repeat it to merge several, the later winning (default .)")
	f.StringVarP(&a.agentName, "agent", "a", "", "the `AGENT` to talk to, by name or id")
	f.StringVarP(&a.model, "model", "m", "", "`PROVIDER/MODEL` for every agent, such as "+defaults.Example+" or local/model.gguf")
	f.StringVar(&a.toolFormat, "tool-format", "", "write every agent's tool calls in the text format `ID`, or leave them to the server with native")
	f.StringVar(&a.db, "db", "", "SQLite `PATH` or postgres:// URL (default $TROUPE_DB, or .troupe/troupe.db in the first workspace)")
	f.BoolVar(&a.json, "json", false, "print JSON")
	_ = root.MarkPersistentFlagDirname("workspace")
	completeFlag(root, "agent", a.completeAgents)
	completeFlag(root, "tool-format", cobra.FixedCompletions(workspace.ToolFormats(), cobra.ShellCompDirectiveNoFileComp))
}

func (a *app) addConversationFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVarP(&a.conversation, "conversation", "c", "", usage)
	completeFlag(cmd, "conversation", a.completeConversations)
	// An unset shell variable must not start another conversation in silence.
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if a.conversation == "" && cmd.Flags().Changed("conversation") {
			return usagef("-c is empty; give a conversation's id, or leave the flag out")
		}
		return nil
	}
}

// addTalkFlags adds the flags that a [session] and its first message are made from.
func (a *app) addTalkFlags(cmd *cobra.Command, conversationUsage string) {
	a.addConversationFlag(cmd, conversationUsage)
	a.addStateFlag(cmd)
	a.addSwitchFlags(cmd)
	cmd.Flags().StringArrayVar(&a.attachments, "attach", nil, "send `FILE` with the message")
}

// commandLine returns a command that reaches the same conversation, in the same setting.
func (f *flags) commandLine(command, conversation string, more ...string) string {
	words := []string{program(), command}
	for _, dir := range f.workspaces {
		words = append(words, "-w", dir)
	}
	for _, flag := range [][]string{{"--db", withoutPassword(f.db)}, {"-a", f.agentName}, {"-m", f.model}, {"--tool-format", f.toolFormat}, {"-c", conversation}} {
		if flag[1] != "" {
			words = append(words, flag...)
		}
	}
	if f.json {
		words = append(words, "--json")
	}
	return shellLine(append(words, more...)...)
}

// program returns the shortest word that starts this program again.
func program() string {
	name := filepath.Base(os.Args[0])
	onPath, _ := exec.LookPath(name)
	if self, err := filepath.Abs(os.Args[0]); err == nil && self == onPath {
		return name
	}
	return os.Args[0]
}

// shellLine joins words so that a shell reads them back as they are.
func shellLine(words ...string) string {
	plain := regexp.MustCompile(`^[\w./:=@+-]+$`)
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case plain.MatchString(word):
			quoted[i] = word
		case runtime.GOOS == "windows":
			quoted[i] = `"` + word + `"`
		default:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// splitPair reads the value of a flag whose form is, say, KEY=VALUE.
func splitPair(flag, form, pair string) (key, value string, err error) {
	key, value, ok := strings.Cut(pair, "=")
	if key = strings.TrimSpace(key); !ok || key == "" {
		return "", "", usagef("%s takes %s, not %q", flag, form, pair)
	}
	return key, value, nil
}
