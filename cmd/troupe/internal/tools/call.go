// Package tools is "troupe tool call" and "troupe parse", which try tools and their call formats without a model.
package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/content"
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

// A caller is one use of "troupe tool call".
type caller struct {
	app                *app.App
	state, attachments []string
}

// CallCommand returns "troupe tool", with its command "call".
func CallCommand(a *app.App) *cobra.Command {
	c := &caller{app: a}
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
		ValidArgsFunction: c.complete,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := console.UntilInterrupt(cmd.Context())
			defer stop()
			return c.call(ctx, args[0], append(args, "{}")[1])
		},
	}
	app.AddStateFlag(call, &c.state)
	call.Flags().StringArrayVar(&c.attachments, "attach", nil, "put `FILE` where the tool finds a conversation's files")
	tool := &cobra.Command{Use: "tool", Short: "Try a tool without a model", Long: `Try a tool without a model. "troupe check" lists the tools.`, Example: example}
	tool.AddCommand(call)
	return tool
}

func (c *caller) complete(cmd *cobra.Command, args []string, word string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return c.app.CompleteFromWorkspace(func(ws *workspace.Workspace, found *app.Offers) {
		tools, _ := c.toolsOf(ws)
		for _, tool := range tools {
			found.Add(tool.Name, tool.Description)
		}
	})(cmd, args, word)
}

func (c *caller) call(ctx context.Context, name, arguments string) error {
	state, err := app.ParseState(c.state)
	if err != nil {
		return err
	}
	files, err := content.ReadAttachments(c.attachments)
	if err != nil {
		return err
	}
	ws, err := c.app.Load(ctx)
	if err != nil {
		return err
	}
	defer ws.Close()
	// A problem may be why the tool is unknown.
	c.app.WarnOfProblems(ws)
	tool, err := c.findTool(ctx, ws, name)
	if err != nil {
		return err
	}
	if arguments == "-" {
		if arguments, err = c.app.ReadStdin(ctx); err != nil {
			return err
		}
	}
	result := tool.Invoke(ctx, arguments, state, files...)
	for _, part := range result.Parts {
		content.Save(c.app.Console, c.app.Folders()[0], part)
	}
	switch {
	case result.Error && ctx.Err() != nil:
		return context.Cause(ctx)
	case c.app.JSON:
		c.app.Stdout.JSON(resultInfo{tool.Name, result.Text, result.Error, result.Parts, result.State})
	default:
		c.app.Stdout.Text(content.Text(&troupe.Message{Text: result.Text, Parts: result.Parts}))
	}
	if result.Error {
		return console.ErrReported
	}
	return nil
}

func (c *caller) findTool(ctx context.Context, ws *workspace.Workspace, name string) (*troupe.Tool, error) {
	tools, err := c.toolsOf(ws)
	if err != nil {
		return nil, err
	}
	// Only the server that the name points to is started.
	for _, utility := range ws.Utilities() {
		prefix := strings.TrimSuffix(toolname.Make(utility.Name, "x"), "x")
		if utility.Discover != nil && strings.HasPrefix(name, prefix) && !slices.ContainsFunc(tools, func(t *troupe.Tool) bool { return t.Name == name }) {
			found, err := app.AllTools(ctx, utility)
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
			return nil, console.Usagef("%q is a utility; name one of its tools, such as %q", name, utility.Tools[0].Name)
		case utility.Discover != nil:
			return nil, console.Usagef(`%q is a utility; name one of its tools, which "troupe check --connect" lists`, name)
		}
	}
	return nil, console.Unknown("tool", name, names)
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

// toolsOf returns the agent's own tools, then those of every utility.
func (c *caller) toolsOf(ws *workspace.Workspace) ([]*troupe.Tool, error) {
	var tools []*troupe.Tool
	if agent, err := c.app.NamedAgent(ws); err == nil {
		tools = append(tools, agent.Describe().Tools...)
	} else if c.app.AgentName != "" {
		return nil, err
	}
	for _, utility := range ws.Utilities() {
		tools = append(tools, utility.Tools...)
	}
	return tools, nil
}
