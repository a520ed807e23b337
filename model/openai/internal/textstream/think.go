package textstream

import "strings"

const (
	thinkOpen, thinkClose = "<think>", "</think>"
	space                 = " \t\r\n"
	// A reply that starts with more white space than this has no reasoning.
	maxLeadingSpace = 64
)

// ThinkTags sets apart the reasoning that a server leaves between tags at the
// start of the text. Tags anywhere else are text.
type ThinkTags struct {
	state thinkState
	// held may be the start of a tag.
	held string
}

type thinkState uint8

const (
	beforeThought thinkState = iota
	inThought
	afterThought
	inAnswer
)

// Split takes the next piece, and returns its text and its reasoning.
func (t *ThinkTags) Split(piece string) (text, reasoning string) {
	text, t.held = t.held+piece, ""
	if t.state == beforeThought {
		start := strings.TrimLeft(text, space)
		if rest, opened := strings.CutPrefix(start, thinkOpen); opened {
			text, t.state = rest, inThought
		} else if strings.HasPrefix(thinkOpen, start) && len(text)-len(start) <= maxLeadingSpace {
			t.held = text
			return "", ""
		} else {
			t.state = inAnswer
		}
	}
	if t.state == inThought {
		var closed bool
		if reasoning, text, closed = strings.Cut(text, thinkClose); !closed {
			safe := beforePartOf(reasoning, thinkClose)
			t.held = reasoning[safe:]
			return "", reasoning[:safe]
		}
		t.state = afterThought
	}
	if t.state == afterThought {
		if text = strings.TrimLeft(text, space); text != "" {
			t.state = inAnswer
		}
	}
	return text, reasoning
}

// Rest returns what was held when the reply ended.
func (t *ThinkTags) Rest() (text, reasoning string) {
	if t.state == inThought {
		return "", t.held
	}
	return t.held, ""
}
