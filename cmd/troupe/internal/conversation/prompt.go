package conversation

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/content"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/printable"
)

// standInMessage opens the previewed turn when no message is given.
const standInMessage = "(the next message)"

type promptReport struct {
	System   string           `json:"system"`
	Tools    []toolInfo       `json:"tools"`
	Messages []troupe.Message `json:"messages"`
}

type toolInfo struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// PromptCommand returns "troupe prompt".
func PromptCommand(a *app.App) *cobra.Command {
	var o *options
	cmd := &cobra.Command{
		Use:   "prompt [TEXT]",
		Short: "Show what the agent's model would be sent",
		Long:  "Show the instruction, tools and messages that the agent's model would be sent if TEXT\nwere the next message. No model is called and nothing is stored.",
		Example: `  troupe prompt -a support --state plan=gold
  troupe prompt -c trip --enable http --json`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return preview(cmd.Context(), a, o, strings.Join(args, " "))
		},
	}
	o = addOptions(a, cmd, "preview the next turn of the conversation `ID`")
	return cmd
}

func preview(ctx context.Context, a *app.App, o *options, text string) error {
	s, err := openSession(ctx, a, o)
	if err != nil {
		return err
	}
	defer s.close()
	if strings.TrimSpace(text) == "" {
		text = standInMessage
	}
	request, err := s.runner.Preview(ctx, s.id, s.withSettings([]troupe.Input{troupe.User(text, s.files...)})...)
	if err != nil {
		return err
	}
	if !a.JSON {
		printRequest(a.Console, request)
		return nil
	}
	report := promptReport{System: request.System(), Tools: []toolInfo{}, Messages: request.Messages}
	for _, tool := range request.Tools {
		report.Tools = append(report.Tools, toolInfo{tool.Name, tool.Description, tool.Parameters.JSON()})
	}
	a.Stdout.JSON(report)
	return nil
}

func printRequest(out *console.Console, request *troupe.Request) {
	gap := ""
	section := func(title string, lines ...string) {
		fmt.Fprintln(out.Stdout, gap+out.OutStyle.Paint(term.Bold, "── "+printable.Line(title)))
		out.Stdout.Text(console.JoinFilled("\n", lines...))
		gap = "\n"
	}
	for _, part := range request.Instruction {
		section(console.JoinFilled(": ", "system", part.Source), part.Text)
	}
	for _, tool := range request.Tools {
		section("tool: "+tool.Name, tool.Description, string(tool.Parameters.JSON()))
	}
	for _, message := range request.Messages {
		section(console.JoinFilled(": ", string(message.Role), message.CallID), content.Text(&message), listCalls(message.Calls))
	}
}
