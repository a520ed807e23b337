package troupe

import (
	"cmp"
	"slices"
	"strings"
)

// A Menu offers the user buttons. Put its [Menu.Part] in an agent's message, or in a tool's
// [Result]: an [Assistant] adds the menus of its latest results to its answer.
type Menu struct {
	// Title and Text stand above the buttons, as on a card. Both are plain text.
	Title   string   `json:"title,omitempty"`
	Text    string   `json:"text,omitempty"`
	Buttons []Button `json:"buttons,omitempty"`
	// Multiple lets the user choose several buttons, whose replies are joined by ", ".
	Multiple bool `json:"multiple,omitempty"`
}

// A Button sends a reply as the user's message, or opens a URL.
type Button struct {
	Label string `json:"label"`
	// Reply is the Label if it is empty.
	Reply string `json:"reply,omitempty"`
	// URL makes the button a link. The web page opens only http, https and mailto.
	URL string `json:"url,omitempty"`
}

// Part returns the menu as a text part. Models read its Text, and so do clients that draw no buttons.
func (m Menu) Part() Part { return m.partWith(validText) }

// partWith is Part for a copy of the menu in which each text has been changed.
func (m Menu) partWith(change func(string) string) Part {
	m.Title, m.Text, m.Buttons = change(m.Title), change(m.Text), slices.Clone(m.Buttons)
	lines := slices.DeleteFunc([]string{m.Title, m.Text}, isBlank)
	if m.Multiple {
		lines = append(lines, "Choose any of these:")
	}
	for i, b := range m.Buttons {
		b = Button{change(cmp.Or(b.Label, b.Reply, b.URL)), change(b.Reply), change(b.URL)}
		line := b.Label
		if b.URL != "" && b.URL != b.Label {
			line += ": " + b.URL
		} else if b.Reply != "" && b.Reply != b.Label {
			line += ` (reply "` + b.Reply + `")`
		}
		m.Buttons[i], lines = b, append(lines, "- "+strings.Join(strings.Fields(line), " "))
	}
	return Part{Text: strings.Join(lines, "\n"), Menu: &m}
}

// withMenus adds to an answer that has no menu those of the latest reply's results that had any.
func withMenus(parts []Part, replies [][]callState) []Part {
	isMenu := func(p Part) bool { return p.Menu != nil }
	for i := len(replies) - 1; i >= 0 && !slices.ContainsFunc(parts, isMenu); i-- {
		for _, call := range replies[i] {
			if call.result == nil || call.result.Error {
				continue
			}
			for _, part := range call.result.Parts {
				if isMenu(part) && len(parts) < maxParts && !slices.ContainsFunc(parts, func(p Part) bool { return p.Text == part.Text }) {
					parts = append(parts, part)
				}
			}
		}
	}
	return parts
}
