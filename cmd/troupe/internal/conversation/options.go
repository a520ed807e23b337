package conversation

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/workspace"
)

// options are the flags that a [session] and its first message are made from.
type options struct {
	conversation                        string
	state, enable, disable, attachments []string
}

func addOptions(a *app.App, cmd *cobra.Command, conversationUsage string) *options {
	o, f := &options{}, cmd.Flags()
	a.AddConversationFlag(cmd, &o.conversation, conversationUsage)
	app.AddStateFlag(cmd, &o.state)
	f.StringSliceVar(&o.enable, "enable", nil, "switch the utility `NAME` on for this conversation")
	f.StringSliceVar(&o.disable, "disable", nil, "switch the utility `NAME` off for this conversation")
	f.StringArrayVar(&o.attachments, "attach", nil, "send `FILE` with the message")
	app.CompleteFlag(cmd, "enable", a.CompleteFromWorkspace(offerUtilities))
	app.CompleteFlag(cmd, "disable", a.CompleteFromWorkspace(offerUtilities))
	return o
}

func offerUtilities(ws *workspace.Workspace, found *app.Offers) {
	for _, utility := range ws.Utilities() {
		found.Add(utility.Name, utility.Description)
	}
}

// settingsFor turns --state, --enable and --disable into inputs.
func (o *options) settingsFor(ws *workspace.Workspace) ([]troupe.Event, error) {
	state, err := app.ParseState(o.state)
	if err != nil {
		return nil, err
	}
	var settings []troupe.Event
	if len(state) > 0 {
		settings = append(settings, troupe.SetState(state))
	}
	var enabled []string
	for i, given := range slices.Concat(o.enable, o.disable) {
		switch name, err := utilityName(ws, given); {
		case err != nil:
			return nil, err
		case i < len(o.enable):
			enabled = append(enabled, name)
			settings = append(settings, troupe.Enable(name))
		case slices.Contains(enabled, name):
			return nil, console.Usagef("both --enable and --disable name %q; leave one out", name)
		default:
			settings = append(settings, troupe.Disable(name))
		}
	}
	return settings, nil
}

// utilityName returns a utility's name as the workspace spells it.
func utilityName(ws *workspace.Workspace, name string) (string, error) {
	if utility, err := ws.Utility(strings.TrimSpace(name)); err == nil {
		return utility.Name, nil
	}
	var names []string
	for _, utility := range ws.Utilities() {
		names = append(names, utility.Name)
	}
	return "", console.Unknown("utility", name, names)
}
