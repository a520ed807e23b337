// Package menutext writes a message with its menus for readers that get only text.
package menutext

import (
	"strings"

	"github.com/troupe/troupe"
)

// Of returns a message's text, and then each of its menus and text parts as a paragraph.
func Of(m *troupe.Message) string {
	paragraphs := []string{m.Text}
	for _, part := range m.Parts {
		if part.Menu != nil || part.MediaType == "" && part.Text != "" {
			paragraphs = append(paragraphs, part.Text)
		}
	}
	if m.Text == "" {
		paragraphs = paragraphs[1:]
	}
	return strings.Join(paragraphs, "\n\n")
}
