package cli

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
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/logpage"
	"github.com/troupe/troupe/internal/printable"
)

const (
	// These bound the events that are held at once.
	historyPage, historyBytes = 1000, 1 << 20
	titleWidth                = 60
)

func (a *app) historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List conversations, or print one's stored events",
		Long:  "List conversations, the latest first, or with -c print one's stored events.\nWith --json, each conversation or event is a line.",
		Example: `  troupe history
  troupe history -c trip --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.checkFolders(); err != nil {
				return err
			}
			store, err := a.existingDatabase(cmd.Context())
			if err != nil {
				return err
			}
			defer store.Close()
			if a.conversation == "" {
				return a.listConversations(cmd.Context(), store)
			}
			return a.printLog(cmd.Context(), store)
		},
	}
	a.addConversationFlag(cmd, "print the events of the conversation `ID`")
	return cmd
}

func (a *app) listConversations(ctx context.Context, store troupe.Store) error {
	all, err := store.List(ctx, troupe.Query{})
	if err != nil {
		return err
	}
	if a.agentName != "" {
		all = slices.DeleteFunc(all, func(c troupe.Conversation) bool { return !strings.EqualFold(c.Agent, a.agentName) })
	}
	if a.json {
		for _, c := range all {
			a.stdout.json(c)
		}
		return nil
	}
	if len(all) == 0 {
		a.note(term.Dim, "%s in %s", joinFilled(" with ", "no conversations", a.agentName), a.databaseName())
		return nil
	}
	rows := [][]string{a.heading("ID", "AGENT", "STATUS", "UPDATED", "TITLE")}
	for _, c := range all {
		rows = append(rows, []string{
			printable.Line(c.ID), printable.Line(c.Agent), string(c.Status),
			c.Updated.Local().Format("2006-01-02 15:04"), printable.Brief(c.Title, titleWidth),
		})
	}
	fmt.Fprint(a.stdout, term.Columns(rows))
	return nil
}

func (a *app) printLog(ctx context.Context, store troupe.Store) error {
	for after := int64(0); a.stdout.err == nil; {
		events, err := logpage.Read(ctx, store, a.conversation, after, historyPage, historyBytes)
		if errors.Is(err, troupe.ErrNotFound) {
			return a.unknownConversation()
		}
		if err != nil || len(events) == 0 {
			return err
		}
		for i := range events {
			a.printEvent(&events[i])
		}
		after = events[len(events)-1].Seq
	}
	return nil
}

// printEvent indents all lines but the first, so that text cannot pass for an event.
func (a *app) printEvent(e *troupe.Event) {
	if a.json {
		a.stdout.json(e)
		return
	}
	label, detail := describeEvent(e)
	if e.Path != "" {
		label = e.Path + " " + label
	}
	detail = strings.ReplaceAll(printable.Clean(strings.TrimSpace(detail)), "\n", "\n        ")
	line := fmt.Sprintf("%s  %s  %s", a.outStyle.Paint(term.Dim, fmt.Sprintf("%4d", e.Seq)), a.outStyle.Paint(term.Bold, printable.Line(label)), detail)
	fmt.Fprintln(a.stdout, strings.TrimRight(line, " "))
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
	detail = joinFilled(": ", joinFilled(" ", words...), contentOf(&e.Message))
	if e.Type == troupe.EventMessage || e.Type == troupe.EventToolWait || e.Type == troupe.EventToolStart {
		return label, joinFilled("\n", detail, listCalls(e.Calls))
	}
	return label, joinFilled(" ", detail, string(e.Data))
}
