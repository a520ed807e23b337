package troupe

import (
	"context"
	"fmt"
	"strings"

	"github.com/troupe/troupe/internal/tokens"
)

const summaryInstruction = "Summarise this conversation for the assistant that will continue it, in at most %d words. " +
	"Keep names, numbers, decisions, what was done, and what is still open. Reply with the summary alone."

// summaryFailed is stored and shown to users, so it leaves the provider's error out.
const summaryFailed = "old turns were left out of this reply, because their summary failed; the next turn tries again"

// maxSummaryCalls is how many windows of turns one summary reads in full. Turns pile up
// while summaries fail.
const maxSummaryCalls = 4

// summarise lets old turns leave the history: so many that the next ones fit for
// a long while, and the prefix that providers cache stays as it is.
func (l *loop) summarise(ctx context.Context, s *setup, room int) error {
	log, previous := l.turn.unsummarised()
	floor := l.floor
	if previous != nil {
		floor = max(floor, previous.Before)
	}
	kept := l.turn.keepFrom(log, floor, room*2/5)
	if kept == 0 {
		return nil
	}
	text, usage, err := l.writeSummary(ctx, s, l.turn.history(nil, 0, kept), room)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err == nil {
		return l.emit(Event{Type: EventSummary, Message: Message{Text: text}, Before: kept, Usage: usage})
	}
	l.floor = kept
	if err := l.notifyOnce(fmt.Sprintf("the summary of old turns failed: %v", err)); err != nil {
		return err
	}
	return l.emit(Event{Type: EventNotice, Message: Message{Text: summaryFailed}, Usage: usage, Meta: Meta{Lasting: true}})
}

// writeSummary has the model read messages a window at a time, each after the summary so far.
func (l *loop) writeSummary(ctx context.Context, s *setup, messages []Message, room int) (summary string, usage *Usage, err error) {
	window, longest := max(tokens.Bytes(room)*4/5, shortestCut), max(tokens.Bytes(room)/4, shortestCut)
	model, _ := s.wrappedModel()
	rest := transcript(messages, window)
	for calls := maxSummaryCalls; rest != ""; calls-- {
		var next string
		next, rest = splitLines(rest, max(window-len(summary), len(rest)/calls))
		if summary != "" {
			summary = summaryLabel + summary + "\n"
		}
		request := &Request{
			Instruction: []Section{{Source: "summary", Text: fmt.Sprintf(summaryInstruction, min(max(room/10, 30), 1000))}},
			Messages:    []Message{User(summary + cutText(next, max(window-len(summary), shortestCut)))},
			Settings:    s.Settings, Turn: l.turn, Summary: true,
		}
		request.Stop = nil
		reply, err := Collect(model.Generate(ctx, request))
		if err != nil {
			return "", usage, err
		}
		summary, usage = cutText(strings.TrimSpace(reply.Message().Text), longest), usage.Plus(reply.Usage)
		switch {
		case reply.Finish == FinishFiltered || reply.Finish == FinishLength && summary == "":
			return "", usage, &IncompleteError{Finish: reply.Finish, limit: request.MaxTokens}
		case summary == "":
			return "", usage, fmt.Errorf("%w: its reply was empty", ErrNoAnswer)
		}
	}
	return summary, usage, nil
}

// splitLines cuts text after the last line that ends within size bytes, or else after its first.
func splitLines(text string, size int) (head, rest string) {
	end := strings.LastIndexByte(text[:min(size, len(text))], '\n')
	if end < 0 {
		end = strings.IndexByte(text, '\n')
	}
	return text[:end+1], text[end+1:]
}

// keepFrom returns the start of the oldest turn that fits in room with all after
// it, which is the present one at the latest. It is 0 if no turn would leave.
func (t *Turn) keepFrom(log span, floor int64, room int) int64 {
	var keep int64
	for e := range log.after(floor - 1).backward() {
		switch {
		case e.Type == EventTurnStart && len(e.Takes) > 0:
			for _, seq := range e.Takes {
				if taken := log.at(seq); taken != nil {
					room -= taken.tokens()
				}
			}
			if room < 0 && keep > 0 {
				return keep
			}
			keep = e.Seq
		case e.IsAnswer() || e.Path == t.path && (e.Type == EventToolResult || e.Role == RoleAssistant):
			room -= e.tokens()
		}
	}
	return 0
}

// transcript writes messages as lines of plain text, which any provider accepts without
// the tools. None takes more than a quarter of a window of so many bytes.
func transcript(messages []Message, window int) string {
	var text strings.Builder
	for i := range messages {
		m := &messages[i]
		if m.Text != "" && m.Text != continueText {
			fmt.Fprintf(&text, "%s: %s\n", m.Role, cutText(m.Text, max(window/4, shortestCut)))
		}
		for _, part := range m.Parts {
			fmt.Fprintf(&text, "%s attached: %s%s\n", m.Role, part.Name, cutText(part.Text, shortestCut))
		}
		for _, call := range m.Calls {
			fmt.Fprintf(&text, "assistant called %s: %s\n", call.Name, cutText(string(call.Arguments), shortestCut))
		}
	}
	return text.String()
}
