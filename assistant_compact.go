package troupe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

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

// tokenBudget is the window less room for the reply.
func (l *loop) tokenBudget(s *setup) int {
	window := cmp.Or(s.Settings.ContextWindow, s.model.ContextWindow)
	reply := min(window/5, 16000)
	if s.Settings.MaxTokens > 0 {
		reply = min(s.Settings.MaxTokens, window/2)
	}
	budget := cmp.Or(window-reply, maxRequestTokens)
	return min(budget, cmp.Or(l.budget, s.learned.Tokens, budget))
}

// compact shortens the request's messages by the mildest means that is enough.
func (l *loop) compact(ctx context.Context, s *setup, request *Request, budget int) (err error) {
	fixed := requestTokens(request) - messageTokens(request.Messages)
	room := max(budget-fixed, budget/4)               // the estimate of what is fixed may be too high
	if budget == cmp.Or(l.budget, s.learned.Tokens) { // unless the model itself has shown that
		room = max(budget-fixed, 1)
	}
	cut, err := l.capTexts(ctx, s, request.Messages, room)
	if err == nil && messageTokens(request.Messages) > room && l.turn.branch == nil && !request.DryRun {
		if err := l.summarise(ctx, s, room); err != nil {
			return err
		}
		if request.Messages, err = l.messages(ctx, s); err == nil && messageTokens(request.Messages) > room {
			cut, err = l.capTexts(ctx, s, request.Messages, room)
		} else {
			cut = -1
		}
	}
	if err == nil {
		err = l.loadFiles(ctx, s, request.Messages)
	}
	if err != nil {
		return err
	}
	request.Tools = s.tools
	if cut = max(cut, squeeze(request.Messages, room)); cut < 0 {
		return nil
	}
	loss := "long texts were cut to fit the model's context window, so the model did not see all of them"
	if s.Settings.ContextWindow == 0 && budget != cmp.Or(l.budget, s.learned.Tokens) {
		loss += "; if the model can read more, set contextWindow"
	}
	return l.reportLoss(loss, cut > lastAnswer(request.Messages))
}

// capTexts keeps the files, and any one result, from filling the window. Like the functions
// below, it returns the index of the last message whose text it has cut, or -1.
func (l *loop) capTexts(ctx context.Context, s *setup, messages []Message, room int) (cut int, err error) {
	if err := l.cutFiles(ctx, s, messages, tokens.Bytes(room/2)); err != nil {
		return -1, err
	}
	return capResults(messages, room/2), nil
}

func capResults(messages []Message, most int) (cut int) {
	cut, limit := -1, max(tokens.Bytes(most), shortestCut)
	for i := range messages {
		if m := &messages[i]; m.Role == RoleTool && m.textSize() > limit {
			m.flatten()
			m.Text, cut = cutText(m.Text, limit), i
		}
	}
	return cut
}

// textSize leaves out the message's files.
func (m *Message) textSize() int {
	size := len(m.Text)
	for i := range m.Parts {
		size += len(m.Parts[i].Text)
	}
	return size
}

// flatten moves a message's texts out of its parts, so that they can be cut as one.
func (m *Message) flatten() {
	texts := []string{m.Text}
	m.Parts = slices.DeleteFunc(slices.Clone(m.Parts), func(part Part) bool {
		if part.MediaType == "" {
			texts = append(texts, part.Text)
		}
		return part.MediaType == ""
	})
	m.Text = strings.Join(slices.DeleteFunc(texts, isBlank), "\n")
}

func leftOut(file string) string {
	return fmt.Sprintf("[The file %q was left out to save space.]", file)
}

// squeeze makes messages fit: the oldest results give way to a notice, and then the
// longest texts are halved.
func squeeze(messages []Message, room int) (cut int) {
	const gone = "[This result was removed to save space.]"
	excess := messageTokens(messages) - room
	if cut = -1; excess <= 0 {
		return cut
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
			m.Text, m.Parts, cut = gone, nil, i
			excess += m.tokens()
		}
	}
	if excess > 0 {
		cut = max(cut, halve(messages, room))
	}
	return cut
}

// halve shortens the longest text, again and again, until messages fit or all are short.
func halve(messages []Message, room int) (cut int) {
	cut, whole := -1, make([]string, len(messages))
	for i := range messages {
		messages[i].flatten()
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
		m.Text, cut = cutText(whole[longest], max(len(m.Text)/2, shortestCut/2)), max(cut, longest)
		excess += m.tokens()
	}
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
		if part.isMedia() {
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
