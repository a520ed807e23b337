package callsyntax

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe"
)

// A guard breaks up markers in what users and tools wrote, with a zero-width space.
// So a result cannot close its wrapper, nobody can forge one, and a model that
// quotes such text makes no call.
type guard struct {
	stems  []string
	starts [256]bool
}

func guardOf(syntax *Syntax) *guard {
	m, g := &syntax.Markup, &guard{}
	markers := slices.Concat(syntax.Result.Markers, m.Section.Open, m.Call.Open)
	if m.Loose != "" {
		markers = slices.Concat(syntax.Result.Markers, m.Section.Open, []string{m.Loose})
	}
	for _, marker := range markers {
		// A model also reads </Tool_Response > as the end.
		if len(marker) > len("<ab>") {
			marker = strings.TrimSuffix(marker, ">")
		}
		g.stems, g.starts[marker[0]] = append(g.stems, marker), true
	}
	return g
}

func (g *guard) message(message troupe.Message) troupe.Message {
	message.Text, message.Parts = g.text(message.Text), slices.Clone(message.Parts)
	for i := range message.Parts {
		part := &message.Parts[i]
		// Providers put a file of text into the prompt.
		if part.Text = g.text(part.Text); len(part.Data) > 0 && utf8.Valid(part.Data) && part.MediaType != "application/pdf" {
			part.Data = []byte(g.text(string(part.Data)))
		}
	}
	return message
}

func (g *guard) text(text string) string {
	var safe strings.Builder
	copied := 0
	for i := range len(text) {
		if g.starts[text[i]] && slices.ContainsFunc(g.stems, func(stem string) bool { return startsWith(text[i:], stem) }) {
			_, size := utf8.DecodeRuneInString(text[i:])
			safe.WriteString(text[copied:i+size] + "\u200b")
			copied = i + size
		}
	}
	if copied == 0 {
		return text
	}
	return safe.String() + text[copied:]
}

// startsWith leaves longer words alone, such as <responseCode>, and words in another case.
func startsWith(text, stem string) bool {
	isLetter := func(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
	n := len(stem)
	if len(text) < n || len(text) > n && isLetter(stem[n-1]) && isLetter(text[n]) {
		return false
	}
	return text[:n] == stem || !isLetter(stem[0]) && strings.EqualFold(text[:n], stem)
}
