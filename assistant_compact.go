package troupe

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/tokens"
)

// Tokenizers differ, so sizes are estimates that err on the large side. Where they
// still fall short, the provider's refusal lowers the budget.
const (
	tokensPerMessage = 6
	tokensPerFile    = 1000
	// shortestCut is the size in bytes below which cutting a text gains nothing.
	shortestCut = 240
)

// tokenBudget is the window less room for the reply, or 0 if that is not known.
func (l *loop) tokenBudget(s *setup) int {
	if l.budget > 0 {
		return l.budget
	}
	window := s.Settings.ContextWindow
	if window == 0 {
		window = DescribeModel(s.Model).ContextWindow
	}
	if s.Settings.MaxTokens > 0 {
		return window - min(s.Settings.MaxTokens, window/2)
	}
	return window - min(window/5, 16000)
}

// compact shortens the request's messages by the mildest means that is enough.
func (l *loop) compact(ctx context.Context, s *setup, request *Request, budget int) error {
	fixed := requestTokens(request) - messageTokens(request.Messages)
	room := max(budget-fixed, budget/4)
	cut := capResults(request.Messages, room/2)
	if messageTokens(request.Messages) > room && l.turn.branch == nil && !request.DryRun {
		if err := l.summarise(ctx, s, room); err != nil {
			return err
		}
		request.Messages = l.turn.history(s.Samples, l.floor, everything)
		cut = messageTokens(request.Messages) > room && capResults(request.Messages, room/2)
	}
	if err := l.loadFiles(ctx, s, request.Messages); err != nil {
		return err
	}
	if squeeze(request.Messages, room) || cut {
		return l.notifyOnce("long texts were cut in the request, to fit the model's context window")
	}
	return nil
}

// capResults keeps any one result from filling the window.
func capResults(messages []Message, most int) (cut bool) {
	limit := max(tokens.Bytes(most), shortestCut)
	for i := range messages {
		if m := &messages[i]; m.Role == RoleTool {
			cut = capResult(m, limit) || cut
		}
	}
	return cut
}

// capResult shares limit bytes out to a result's text, and then to its parts that are text.
func capResult(m *Message, limit int) (cut bool) {
	cut = len(m.Text) > limit
	m.Text = cutText(m.Text, limit)
	limit -= len(m.Text)
	m.Parts = slices.Clone(m.Parts)
	for i := range m.Parts {
		part, share := &m.Parts[i], max(limit, shortestCut)
		switch {
		case part.textSize() <= share:
		case part.MediaType == "":
			part.Text, cut = cutText(part.Text, share), true
		default:
			*part, cut = Part{Text: leftOut(part.Name)}, true
		}
		limit -= part.textSize()
	}
	return cut
}

func leftOut(file string) string {
	return fmt.Sprintf("[The file %q was left out to save space.]", file)
}

// squeeze makes messages fit: the oldest results give way to a notice, and then the
// longest texts are halved.
func squeeze(messages []Message, room int) (cut bool) {
	const gone = "[This result was removed to save space.]"
	excess := messageTokens(messages) - room
	if excess <= 0 {
		return false
	}
	latest := len(messages)
	for latest > 0 && messages[latest-1].Role == RoleTool {
		latest--
	}
	// They go a block at a time, so that the next requests keep this one's prefix.
	block := max(room/4, 1)
	spare := (block - excess%block) % block
	for i := 0; i < latest && excess > -spare; i++ {
		if m := &messages[i]; m.Role == RoleTool && (len(m.Text) > len(gone) || len(m.Parts) > 0) {
			excess -= m.tokens()
			m.Text, m.Parts, cut = gone, nil, true
			excess += m.tokens()
		}
	}
	return excess > 0 && halve(messages, room) || cut
}

// halve shortens the longest text, again and again, until messages fit or all are short.
func halve(messages []Message, room int) (cut bool) {
	whole := make([]string, len(messages))
	for i := range messages {
		cut = flatten(&messages[i]) || cut
		whole[i] = messages[i].Text
	}
	for excess := messageTokens(messages) - room; excess > 0; {
		longest := 0
		for i := range messages {
			if len(messages[i].Text) > len(messages[longest].Text) {
				longest = i
			}
		}
		m := &messages[longest]
		if len(m.Text) <= shortestCut {
			break
		}
		excess -= m.tokens()
		m.Text, cut = cutText(whole[longest], max(len(m.Text)/2, shortestCut/2)), true
		excess += m.tokens()
	}
	return cut
}

// flatten moves a message's texts and text files out of its parts, so that they can
// be halved as one. A file that is not in UTF-8 gives way to a notice.
func flatten(m *Message) (cut bool) {
	texts := []string{m.Text}
	m.Parts = slices.DeleteFunc(slices.Clone(m.Parts), func(part Part) bool {
		switch {
		case part.MediaType == "":
			texts = append(texts, part.Text)
		case !part.isTextFile() || part.textSize() <= shortestCut:
			return false
		case utf8.Valid(part.Data) && !slices.Contains(part.Data, 0):
			texts = append(texts, fmt.Sprintf("[The file %q reads:]\n%s", part.Name, part.Data))
		default:
			texts, cut = append(texts, leftOut(part.Name)), true
		}
		return true
	})
	m.Text = strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
	return cut
}

func requestTokens(request *Request) int {
	size := 0
	for _, section := range request.Instruction {
		size += len(section.Text)
	}
	for _, tool := range request.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters.JSON())
	}
	return tokens.In(size) + messageTokens(request.Messages)
}

func messageTokens(messages []Message) int {
	total := 0
	for i := range messages {
		total += messages[i].tokens()
	}
	return total
}

func (m *Message) tokens() int {
	size, extra := len(m.Text), tokensPerMessage
	for _, call := range m.Calls {
		size += len(call.Name) + len(call.Arguments)
	}
	for _, part := range m.Parts {
		size += part.textSize()
		if part.MediaType != "" && !part.isTextFile() {
			extra += tokensPerFile
		}
	}
	return extra + tokens.In(size)
}

func (p Part) isTextFile() bool {
	kind, _, _ := strings.Cut(p.MediaType, ";")
	return strings.HasPrefix(kind, "text/") ||
		strings.HasSuffix(kind, "json") || strings.HasSuffix(kind, "xml") || strings.HasSuffix(kind, "yaml")
}

func (p Part) textSize() int {
	if p.isTextFile() {
		return len(p.Text) + max(p.Size, len(p.Data))
	}
	return len(p.Text)
}
