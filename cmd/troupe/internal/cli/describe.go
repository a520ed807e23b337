package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe/troupe"
)

// inBranch reports whether an event is part of work whose result alone is shown.
func inBranch(e *troupe.Event) bool { return strings.Contains(e.Path, "#") }

func describeCall(call troupe.Call) string { return call.Name + " " + string(call.Arguments) }

// contentOf returns a message's text, with a line for each of its files.
func contentOf(m *troupe.Message) string {
	var lines []string
	if m.Text != "" {
		lines = append(lines, m.Text)
	}
	for _, part := range m.Parts {
		if part.MediaType == "" {
			lines = append(lines, part.Text)
		} else {
			lines = append(lines, "["+strings.TrimSpace(part.MediaType+" "+cmp.Or(part.Name, part.URL))+"]")
		}
	}
	return strings.Join(lines, "\n")
}

func listCalls(calls []troupe.Call) string {
	var lines []string
	for _, call := range calls {
		lines = append(lines, "→ "+call.ID+" "+describeCall(call))
	}
	return strings.Join(lines, "\n")
}

func joinFilled(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), separator)
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
