package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace"
)

func (a *app) addStateFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&a.state, "state", nil, "set a state variable, as `KEY=VALUE`; an empty value removes it")
	completeFlag(cmd, "state", cobra.NoFileCompletions)
}

func (a *app) addSwitchFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringSliceVar(&a.enable, "enable", nil, "switch the utility `NAME` on for this conversation")
	f.StringSliceVar(&a.disable, "disable", nil, "switch the utility `NAME` off for this conversation")
	completeFlag(cmd, "enable", a.completeUtilities)
	completeFlag(cmd, "disable", a.completeUtilities)
}

func (f *flags) givenState() (troupe.State, error) {
	state := troupe.State{}
	for _, pair := range f.state {
		key, value, err := splitPair("--state", "KEY=VALUE", pair)
		if err != nil {
			return nil, err
		}
		state[key] = value
	}
	return state, nil
}

// settingsFor turns --state, --enable and --disable into inputs.
func (f *flags) settingsFor(ws *workspace.Workspace) ([]troupe.Event, error) {
	state, err := f.givenState()
	if err != nil {
		return nil, err
	}
	var settings []troupe.Event
	if len(state) > 0 {
		settings = append(settings, troupe.SetState(state))
	}
	var enabled []string
	for i, given := range slices.Concat(f.enable, f.disable) {
		switch name, err := utilityName(ws, given); {
		case err != nil:
			return nil, err
		case i < len(f.enable):
			enabled = append(enabled, name)
			settings = append(settings, troupe.Enable(name))
		case slices.Contains(enabled, name):
			return nil, usagef("both --enable and --disable name %q; leave one out", name)
		default:
			settings = append(settings, troupe.Disable(name))
		}
	}
	return settings, nil
}
