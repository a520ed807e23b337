package local

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"unicode"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/zone"
)

// recall spares the server reading what comes before the first message, if an earlier one has read it.
func (w *writer) recall(ctx context.Context, request *troupe.Request) {
	w.client.Recall(ctx, func() (string, bool) {
		// The prefix is cut from a prompt that never held the messages.
		marker := rand.Text()
		opening, blank := *request, *w
		opening.Messages, blank.history = []troupe.Message{troupe.User(marker)}, nil
		body, _, err := blank.completion(ctx, &opening)
		prefix, _, found := strings.Cut(body.Get("prompt").Text, marker)
		return strings.TrimRight(prefix, " "), err == nil && found && impersonal(request)
	})
}

// impersonal reports whether the instruction may outlive its conversation, because it is an
// agent's own and was written when there was nothing of the user's to put in it.
func impersonal(request *troupe.Request) bool {
	if request.Turn == nil {
		return false
	}
	for key := range request.Turn.State() {
		if key != zone.Key {
			return false
		}
	}
	var said []string
	for _, event := range request.Turn.Recent() {
		if event.Type == troupe.EventMessage || event.Type == troupe.EventSummary {
			said = append(said, strings.TrimSpace(event.Text))
		}
	}
	return len(said) == 1 && !slices.ContainsFunc(request.Instruction, func(section troupe.Section) bool {
		own := section.Source == "instruction" || section.Source == callsyntax.Section || strings.HasPrefix(section.Source, "utility ")
		return !own || quotes(section.Text, said[0])
	})
}

// quotes reports whether text holds message, other than as a piece of a word, as "this" holds "hi".
func quotes(text, message string) bool {
	words := func(s string) string {
		return " " + strings.Join(strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return r < 128 && !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ") + " "
	}
	return strings.Contains(words(text), words(message))
}
