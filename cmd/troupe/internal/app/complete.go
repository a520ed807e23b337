package app

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/internal/printable"
	"github.com/troupe/troupe/workspace"
)

// maxOffered is how many of the latest conversations a shell is offered.
const maxOffered = 100

// Offers are what a shell may complete a word to. A failure offers nothing.
type Offers []cobra.Completion

// Add offers a word.
func (o *Offers) Add(word, description string) {
	*o = append(*o, console.JoinFilled("\t", printable.Line(word), printable.Brief(description, console.TitleWidth)))
}

// CompleteFromWorkspace returns a completion that loads the workspace and lets list make the offers.
func (a *App) CompleteFromWorkspace(list func(*workspace.Workspace, *Offers)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var found Offers
		if ws, err := a.Load(cmd.Context()); err == nil {
			defer ws.Close()
			list(ws, &found)
		}
		return found, cobra.ShellCompDirectiveNoFileComp
	}
}

// CompleteFromDatabase does the same with the database, and keeps the offers in order.
func (a *App) CompleteFromDatabase(list func(context.Context, troupe.Store, *Offers)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var found Offers
		if store, err := a.Database().OpenExisting(cmd.Context()); err == nil {
			defer store.Close()
			list(cmd.Context(), store, &found)
		}
		return found, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func offerAgents(ws *workspace.Workspace, found *Offers) {
	for _, agent := range ws.Agents() {
		found.Add(agent.Name, agent.Description)
	}
}

func offerConversations(ctx context.Context, store troupe.Store, found *Offers) {
	latest, _ := store.List(ctx, troupe.Query{Limit: maxOffered})
	for _, conversation := range latest {
		found.Add(conversation.ID, conversation.Title)
	}
}

// CompleteFlag sets a flag's completion. It panics if cmd has no such flag.
func CompleteFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err)
	}
}
