package chat

import (
	"slices"
	"strings"

	"github.com/troupe/troupe"
)

// News is what a request adds to a stored conversation: all that follows its last
// assistant's message.
type News struct {
	Results []troupe.Event
	// Message is nil if there are only results. Before goes just before it.
	Message *troupe.Event
	Before  []troupe.Input
}

// News joins several users' messages in a row. It then reads the recent log, since a
// client that resends its history after a failure has sent some of them already.
func (r *Request) News(recent func() ([]troupe.Event, error)) (news News, err error) {
	messages, system, err := r.dialogue()
	if err != nil {
		return news, err
	}
	var said []troupe.Message
	for _, m := range slices.Backward(messages) {
		if m.Role == troupe.RoleAssistant {
			break
		}
		if m.Role == troupe.RoleTool {
			news.Results = append(news.Results, troupe.Complete(m.CallID, troupe.Result{Text: m.Text, Parts: m.Parts}))
		} else {
			said = append(said, m)
		}
	}
	if slices.Reverse(said); len(said) > 1 {
		log, err := recent()
		if err != nil {
			return news, err
		}
		said = unsent(said, log)
	}
	if len(said) > 0 {
		news.Message = &troupe.Event{Type: troupe.EventMessage, Message: joined(said)}
		news.Before, err = r.opening(system, news.Message)
	} else if news.Results == nil {
		err = invalid("messages must end in a user's message or in tool results")
	}
	return news, err
}

// unsent returns the messages after the last one that the log has. The final one always counts.
func unsent(said []troupe.Message, log []troupe.Event) []troupe.Message {
	last := len(said) - 1
	for _, event := range slices.Backward(log) {
		// This very request may be a repeat, and must then be joined as it was before.
		if event.Type != troupe.EventMessage || event.Role != troupe.RoleUser || endsWith(event.Message, said[last]) {
			continue
		}
		for i, m := range slices.Backward(said[:last]) {
			if endsWith(event.Message, m) {
				return said[i+1:]
			}
		}
		break
	}
	return said
}

func endsWith(stored, given troupe.Message) bool {
	extra := len(stored.Parts) - len(given.Parts)
	return (given.Text == "" || strings.HasSuffix("\n\n"+stored.Text, "\n\n"+given.Text)) && extra >= 0 &&
		slices.EqualFunc(stored.Parts[extra:], given.Parts, func(a, b troupe.Part) bool {
			return a.URL == b.URL && (b.Data == nil || a.Blob == troupe.BlobHash(b.Data))
		})
}

func joined(messages []troupe.Message) troupe.Message {
	var texts []string
	var parts []troupe.Part
	for _, m := range messages {
		if parts = append(parts, m.Parts...); m.Text != "" {
			texts = append(texts, m.Text)
		}
	}
	return troupe.User(strings.Join(texts, "\n\n"), parts...)
}
