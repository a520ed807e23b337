package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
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

func (a *app) promptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prompt [TEXT]",
		Short: "Show what the agent's model would be sent",
		Long:  "Show the instruction, tools and messages that the agent's model would be sent if TEXT\nwere the next message. No model is called and nothing is stored.",
		Example: `  troupe prompt -a support --state plan=gold
  troupe prompt -c trip --enable http --json`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.prompt(cmd.Context(), strings.Join(args, " "))
		},
	}
	a.addTalkFlags(cmd, "preview the next turn of the conversation `ID`")
	return cmd
}

func (a *app) prompt(ctx context.Context, text string) error {
	files, err := readAttachments(a.attachments)
	if err != nil {
		return err
	}
	s, err := a.openSession(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	if strings.TrimSpace(text) == "" {
		text = standInMessage
	}
	request, err := s.runner.Preview(ctx, s.id, s.withSettings([]troupe.Input{troupe.User(text, files...)})...)
	if err != nil {
		return err
	}
	if !a.json {
		a.printRequest(request)
		return nil
	}
	report := promptReport{System: request.System(), Tools: []toolInfo{}, Messages: request.Messages}
	for _, tool := range request.Tools {
		report.Tools = append(report.Tools, toolInfo{tool.Name, tool.Description, tool.Parameters.JSON()})
	}
	a.stdout.json(report)
	return nil
}

func (a *app) printRequest(request *troupe.Request) {
	gap := ""
	section := func(title string, lines ...string) {
		fmt.Fprintln(a.stdout, gap+a.outStyle.Paint(term.Bold, "── "+printable.Line(title)))
		a.stdout.text(joinFilled("\n", lines...))
		gap = "\n"
	}
	for _, part := range request.Instruction {
		section(joinFilled(": ", "system", part.Source), part.Text)
	}
	for _, tool := range request.Tools {
		section("tool: "+tool.Name, tool.Description, string(tool.Parameters.JSON()))
	}
	for _, message := range request.Messages {
		section(joinFilled(": ", string(message.Role), message.CallID), contentOf(&message), listCalls(message.Calls))
	}
}
