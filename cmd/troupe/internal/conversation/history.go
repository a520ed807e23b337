package conversation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/content"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/logpage"
	"github.com/troupe/troupe/internal/printable"
)

// These bound the events that are held at once.
const historyPage, historyBytes = 1000, 1 << 20

// HistoryCommand returns "troupe history".
func HistoryCommand(a *app.App) *cobra.Command {
	var id string
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List conversations, or print one's stored events",
		Long:  "List conversations, the latest first, or with -c print one's stored events.\nWith --json, each conversation or event is a line.",
		Example: `  troupe history
  troupe history -c trip --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.CheckFolders(); err != nil {
				return err
			}
			store, err := a.Database().OpenExisting(cmd.Context())
			if err != nil {
				return err
			}
			defer store.Close()
			if id == "" {
				return listConversations(cmd.Context(), a, store)
			}
			return printLog(cmd.Context(), a, store, id)
		},
	}
	a.AddConversationFlag(cmd, &id, "print the events of the conversation `ID`")
	return cmd
}

func listConversations(ctx context.Context, a *app.App, store troupe.Store) error {
	all, err := store.List(ctx, troupe.Query{})
	if err != nil {
		return err
	}
	if a.AgentName != "" {
		all = slices.DeleteFunc(all, func(c troupe.Conversation) bool { return !strings.EqualFold(c.Agent, a.AgentName) })
	}
	if a.JSON {
		for _, c := range all {
			a.Stdout.JSON(c)
		}
		return nil
	}
	if len(all) == 0 {
		a.Note(term.Dim, "%s in %s", console.JoinFilled(" with ", "no conversations", a.AgentName), a.Database())
		return nil
	}
	rows := [][]string{a.Heading("ID", "AGENT", "STATUS", "UPDATED", "TITLE")}
	for _, c := range all {
		rows = append(rows, []string{
			printable.Line(c.ID), printable.Line(c.Agent), string(c.Status),
			c.Updated.Local().Format("2006-01-02 15:04"), printable.Brief(c.Title, console.TitleWidth),
		})
	}
	fmt.Fprint(a.Stdout, term.Columns(rows))
	return nil
}

func printLog(ctx context.Context, a *app.App, store troupe.Store, id string) error {
	for after := int64(0); a.Stdout.Err() == nil; {
		events, err := logpage.Read(ctx, store, id, after, historyPage, historyBytes)
		if errors.Is(err, troupe.ErrNotFound) {
			return a.Database().NoConversation(id)
		}
		if err != nil || len(events) == 0 {
			return err
		}
		for i := range events {
			printEvent(a.Console, &events[i])
		}
		after = events[len(events)-1].Seq
	}
	return nil
}

// printEvent indents all lines but the first, so that a message's text cannot look like another event.
func printEvent(out *console.Console, e *troupe.Event) {
	if out.JSON {
		out.Stdout.JSON(e)
		return
	}
	label, detail := describeEvent(e)
	if e.Path != "" {
		label = e.Path + " " + label
	}
	detail = strings.ReplaceAll(printable.Clean(strings.TrimSpace(detail)), "\n", "\n        ")
	line := fmt.Sprintf("%s  %s  %s", out.OutStyle.Paint(term.Dim, fmt.Sprintf("%4d", e.Seq)), out.OutStyle.Paint(term.Bold, printable.Line(label)), detail)
	fmt.Fprintln(out.Stdout, strings.TrimRight(line, " "))
}

func describeEvent(e *troupe.Event) (label, detail string) {
	label = string(e.Type)
	words := []string{e.CallID, string(e.Status), string(e.Needs), string(e.Outcome)}
	if e.Finish != "" {
		words = append(words, "("+string(e.Finish)+")")
	}
	switch {
	case e.Type == troupe.EventMessage && e.Role == troupe.RoleUser:
		label = "user"
	case e.Type == troupe.EventMessage:
		label = e.Agent
	case e.Type == troupe.EventDecision && e.Approve:
		words = append(words, "approved")
	case e.Type == troupe.EventDecision:
		words = append(words, "denied")
	case e.Error && e.Outcome == "":
		words = append(words, "error")
	}
	for _, key := range slices.Sorted(maps.Keys(e.State)) {
		words = append(words, key+"="+strconv.Quote(e.State[key]))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Switches)) {
		words = append(words, name+"="+onOrOff(e.Switches[name]))
	}
	if e.By != "" && e.By != sender() {
		words = append(words, "by "+printable.Line(e.By))
	}
	detail = console.JoinFilled(": ", console.JoinFilled(" ", words...), content.Text(&e.Message))
	if e.Type == troupe.EventMessage || e.Type == troupe.EventToolWait || e.Type == troupe.EventToolStart {
		return label, console.JoinFilled("\n", detail, listCalls(e.Calls))
	}
	return label, console.JoinFilled(" ", detail, string(e.Data))
}
