package troupe

import (
	"cmp"
	"context"
	"slices"
)

// needs returns what a call must wait for, or "", and why if the tool does not say.
func (c *callState) needs(ctx context.Context, tool *Tool, turn *Turn) (need Need, why string) {
	undecided := !c.approved && c.start == nil
	switch {
	case undecided && tool.inDoubt(turn.Recent()):
		return cmp.Or(tool.Approval, NeedApproval), afterUnknown
	case undecided && tool.Approval != "":
		return tool.Approval, ""
	case tool.Run == nil:
		return NeedResult, ""
	case tool.NeedsCredential && Credential(ctx) == "" && turn.hadCredential():
		return NeedCredential, ""
	}
	return "", ""
}

const afterUnknown = "An earlier call of this tool may or may not have taken effect. Check that before you approve this one."

// inDoubt reports whether a call of the tool has an unknown outcome, and no person has
// let the tool run since. A new call has a new key, so nothing else would stop a repeat.
func (t *Tool) inDoubt(log []Event) bool {
	if t.ReadOnly || t.nested { // an agent's own calls are asked about
		return false
	}
	for i := len(log) - 1; i >= 0; i-- {
		if log[i].Outcome == OutcomeUnknown && log[i].Name == t.Name {
			return !ranApproved(log[i:], t.Name)
		}
	}
	return false
}

func ranApproved(log []Event, tool string) bool {
	var asked []string
	for i := range log {
		switch e := &log[i]; {
		case e.Name != tool:
		case e.Type == EventToolWait && (e.Needs == NeedApproval || e.Needs == NeedStaff):
			asked = append(asked, e.CallID)
		case e.Type == EventToolStart && slices.Contains(asked, e.CallID):
			return true
		}
	}
	return false
}
