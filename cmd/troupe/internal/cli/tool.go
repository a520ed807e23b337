package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/workspace"
)

type resultInfo struct {
	Name  string        `json:"name"`
	Text  string        `json:"text"`
	Error bool          `json:"error"`
	Parts []troupe.Part `json:"parts,omitempty"`
	State troupe.State  `json:"state,omitempty"`
}

func (a *app) toolCommand() *cobra.Command {
	const example = `  troupe tool call calculator '{"expressions": ["6 * 7"]}'
  troupe tool call handle_http_request - < arguments.json`
	call := &cobra.Command{
		Use:   "call NAME [JSON]",
		Short: "Run one tool as an agent would, and print its result",
		Long: `Run one tool as an agent would, and print its result; an error result fails the command.
JSON holds the arguments: {} if it is left out, and stdin if it is "-".
No approval is asked for, no model is called and nothing is stored.`,
		Example:           example,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: a.completeTools,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := untilInterrupt(cmd.Context())
			defer stop()
			return a.callTool(ctx, args[0], append(args, "{}")[1])
		},
	}
	a.addStateFlag(call)
	call.Flags().StringArrayVar(&a.attachments, "attach", nil, "put `FILE` where the tool finds a conversation's files")
	tool := &cobra.Command{Use: "tool", Short: "Try a tool without a model", Long: `Try a tool without a model. "troupe check" lists the tools.`, Example: example}
	tool.AddCommand(call)
	return tool
}

func (a *app) callTool(ctx context.Context, name, arguments string) error {
	state, err := a.givenState()
	if err != nil {
		return err
	}
	files, err := readAttachments(a.attachments)
	if err != nil {
		return err
	}
	ws, err := a.load(ctx)
	if err != nil {
		return err
	}
	defer ws.Close()
	// A problem may be why the tool is unknown.
	a.warnOfProblems(ws)
	tool, err := a.findTool(ctx, ws, name)
	if err != nil {
		return err
	}
	if arguments == "-" {
		if arguments, err = a.readStdin(ctx); err != nil {
			return err
		}
	}
	result := tool.Invoke(ctx, arguments, state, files...)
	for _, part := range result.Parts {
		a.saveFile(part)
	}
	switch {
	case result.Error && ctx.Err() != nil:
		return context.Cause(ctx)
	case a.json:
		a.stdout.json(resultInfo{tool.Name, result.Text, result.Error, result.Parts, result.State})
	default:
		a.stdout.text(contentOf(&troupe.Message{Text: result.Text, Parts: result.Parts}))
	}
	if result.Error {
		return errReported
	}
	return nil
}

func (f *flags) findTool(ctx context.Context, ws *workspace.Workspace, name string) (*troupe.Tool, error) {
	tools, err := f.toolsOf(ws)
	if err != nil {
		return nil, err
	}
	// Only the server that the name points to is started.
	for _, utility := range ws.Utilities() {
		prefix := strings.TrimSuffix(toolname.Make(utility.Name, "x"), "x")
		if utility.Discover != nil && strings.HasPrefix(name, prefix) && !slices.ContainsFunc(tools, func(t *troupe.Tool) bool { return t.Name == name }) {
			found, err := allTools(ctx, utility)
			if len(found) == 0 && err != nil {
				return nil, err
			}
			tools = append(tools, found...)
		}
	}
	var names []string
	for _, tool := range tools {
		if tool.Name == name {
			return withMiddleware(tool, ws), nil
		}
		names = append(names, tool.Name)
	}
	for _, utility := range ws.Utilities() {
		switch {
		case !strings.EqualFold(utility.Name, name):
		case len(utility.Tools) > 0:
			return nil, usagef("%q is a utility; name one of its tools, such as %q", name, utility.Tools[0].Name)
		case utility.Discover != nil:
			return nil, usagef(`%q is a utility; name one of its tools, which "troupe check --connect" lists`, name)
		}
	}
	return nil, unknown("tool", name, names)
}

// withMiddleware returns the tool as it runs for an agent that has its utilities on.
func withMiddleware(tool *troupe.Tool, ws *workspace.Workspace) *troupe.Tool {
	wrapped := *tool
	for _, utility := range ws.Utilities() {
		if tool.Run != nil && slices.Contains(utility.Tools, tool) {
			wrapped.Run = troupe.Wrap(wrapped.Run, utility.ToolMiddleware...)
		}
	}
	return &wrapped
}

// allTools includes the tools that the utility must ask a server for.
func allTools(ctx context.Context, utility *troupe.Utility) ([]*troupe.Tool, error) {
	if utility.Discover == nil {
		return utility.Tools, nil
	}
	found, err := utility.Discover(ctx)
	if err != nil {
		err = fmt.Errorf("utility %s: %w", utility.Name, err)
	}
	return slices.Concat(utility.Tools, found), err
}

// toolsOf returns the agent's own tools, then those of every utility.
func (f *flags) toolsOf(ws *workspace.Workspace) ([]*troupe.Tool, error) {
	var tools []*troupe.Tool
	if agent, err := f.namedAgent(ws); err == nil {
		tools = append(tools, agent.Describe().Tools...)
	} else if f.agentName != "" {
		return nil, err
	}
	for _, utility := range ws.Utilities() {
		tools = append(tools, utility.Tools...)
	}
	return tools, nil
}
