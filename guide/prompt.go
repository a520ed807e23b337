package guide

import (
	"fmt"
	"slices"
	"strings"
)

const (
	utilityName = "guided conversation"

	turnInstruction = "You lead this conversation, to fill in a form. Reply only by calling " + TurnTool + ". " +
		"Put in artifact what the user has told you, and never guess a value. Ask for one thing at a time. " +
		"To finish, say farewell and set end; if the user asked to stop, set user_quit too."
	speakerInstruction = "You lead this conversation, to fill in a form. Write short messages in plain words, and ask for one thing at a time. " +
		"Never say that something has been done, unless a tool did it."

	aside = "(A note for you, not from the user.)"
)

// withRules returns the part of the prompt that is the same in every turn.
func (g *Guide) withRules(instruction string) string {
	if len(g.Rules) == 0 {
		return instruction
	}
	return instruction + "\nRules:\n- " + strings.Join(g.Rules, "\n- ")
}

// note is the part that changes. It ends the request, so the rest can be cached.
func (d *draft) note() string {
	lines := []string{aside, "Form so far: " + d.form.ordered(d.answers).String()}
	open := unanswered(d.form.fields, d.answers)
	failed := slices.DeleteFunc(slices.Clone(open), func(name string) bool { return d.failures[name] < maxFailures })
	open = slices.DeleteFunc(open, func(name string) bool { return slices.Contains(failed, name) })
	if asked := slices.DeleteFunc(slices.Clone(open), d.form.isGenerated); len(asked) > 0 {
		lines = append(lines, "Unanswered: "+strings.Join(asked, ", "))
	}
	lines = append(lines, d.ownFields()...)
	if len(failed) > 0 {
		lines = append(lines, "Do not ask again for: "+strings.Join(failed, ", "))
	}
	switch {
	case d.last:
		return strings.Join(append(lines, "This is the last turn. Ask nothing more: say farewell, and set end."), "\n")
	case d.remaining == 0:
		return strings.Join(lines, "\n")
	case d.exact:
		lines = append(lines, fmt.Sprintf("Turns left, with this one: %d. Use them all: an agenda must add up to exactly %[1]d.", d.remaining))
	default:
		lines = append(lines, fmt.Sprintf("Turns left, with this one: %d. You may finish earlier; an agenda must add up to at most %[1]d.", d.remaining))
	}
	lines = append(lines, "Agenda:\n"+d.plan.String())
	if len(d.plan) == 0 {
		lines = append(lines, fmt.Sprintf(`Make a short agenda now. The shortest is [{"title":"The whole form","resource":%d}].`, d.remaining))
	}
	return strings.Join(lines, "\n")
}

func (d *draft) closingNote() string {
	return strings.Join(slices.Concat(
		[]string{aside, "The conversation is over. Form so far: " + d.form.ordered(d.answers).String()}, d.ownFields(),
		[]string{"Read the conversation again. Call " + TurnTool + " with the fields that are wrong, or that the user answered and the form lacks, and an empty message."},
	), "\n")
}

// ownFields is the line of a note, if any, about the empty fields that the guide writes itself.
func (d *draft) ownFields() []string {
	own := slices.DeleteFunc(unanswered(d.form.fields, d.answers), func(name string) bool { return !d.form.isGenerated(name) })
	if len(own) == 0 {
		return nil
	}
	return []string{"Write yourself, by the end: " + strings.Join(own, ", ")}
}
