package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/printable"
	"github.com/troupe/troupe/workspace"
)

// maxOffered is how many of the latest conversations a shell is offered.
const maxOffered = 100

// offers are what a shell may complete a word to. A failure offers nothing.
type offers []cobra.Completion

func (o *offers) add(word, description string) {
	*o = append(*o, joinFilled("\t", printable.Line(word), printable.Brief(description, titleWidth)))
}

func (a *app) fromWorkspace(ctx context.Context, list func(*workspace.Workspace, *offers)) ([]cobra.Completion, cobra.ShellCompDirective) {
	var found offers
	if ws, err := a.load(ctx); err == nil {
		defer ws.Close()
		list(ws, &found)
	}
	return found, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) fromDatabase(ctx context.Context, list func(troupe.Store, *offers)) ([]cobra.Completion, cobra.ShellCompDirective) {
	var found offers
	if store, err := a.existingDatabase(ctx); err == nil {
		defer store.Close()
		list(store, &found)
	}
	return found, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func (a *app) completeAgents(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return a.fromWorkspace(cmd.Context(), func(ws *workspace.Workspace, found *offers) {
		for _, agent := range ws.Agents() {
			found.add(agent.Name, agent.Description)
		}
	})
}

func (a *app) completeUtilities(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return a.fromWorkspace(cmd.Context(), func(ws *workspace.Workspace, found *offers) {
		for _, utility := range ws.Utilities() {
			found.add(utility.Name, utility.Description)
		}
	})
}

func (a *app) completeTools(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.fromWorkspace(cmd.Context(), func(ws *workspace.Workspace, found *offers) {
		tools, _ := a.toolsOf(ws)
		for _, tool := range tools {
			found.add(tool.Name, tool.Description)
		}
	})
}

func (a *app) completeConversations(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return a.fromDatabase(cmd.Context(), func(store troupe.Store, found *offers) {
		latest, _ := store.List(cmd.Context(), troupe.Query{Limit: maxOffered})
		for _, conversation := range latest {
			found.add(conversation.ID, conversation.Title)
		}
	})
}

func (a *app) completeCalls(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return a.fromDatabase(cmd.Context(), func(store troupe.Store, found *offers) {
		log, _ := store.Read(cmd.Context(), a.conversation, 0, 0)
		for _, wait := range waitsOf(log) {
			found.add(wait.ID, describeCall(wait.Call))
		}
	})
}

// completeFlag can fail only for a flag that was never defined.
func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err)
	}
}
