package answer

import (
	"strings"
	"sync/atomic"

	"github.com/troupe/troupe"
)

const (
	space = " \t\r\n"
	// A tag does not count across more white space than this.
	maxGap = 64
	// A text that mentions closing tags this often is an answer.
	maxMentions = 16
)

// A tagPair is what a family of models writes around its reasoning.
type tagPair struct{ open, close string }

var (
	tagPairs = []tagPair{
		{"<think>", "</think>"}, {"<thought>", "</thought>"}, {"<seed:think>", "</seed:think>"}, {"<mm:think>", "</mm:think>"},
		{"<thinking>", "</thinking>"}, {"<reasoning>", "</reasoning>"}, {"[THINK]", "[/THINK]"}, {"◁think▷", "◁/think▷"},
		{"<|channel>thought", "<channel|>"}, {"<|START_THINKING|>", "<|END_THINKING|>"}, {"<|begin_of_thought|>", "<|end_of_thought|>"},
	}
	// openedByPrompts are those whose opening tag a chat template may write, so that a reply lacks it.
	openedByPrompts = tagPairs[:5]
)

// A Habit remembers whether a model's last reply began as reasoning without an
// opening tag. The next one is then shown as reasoning from its start, and nothing
// has to be withdrawn. It never changes what a finished reply holds.
type Habit struct{ beginsThinking atomic.Bool }

// A tagReader sets apart the reasoning that a server leaves at the start of the text.
// It holds back only what may be a tag.
type tagReader struct {
	// all is the whole text, of which the chunks are slices. It is not yet yielded from sent on.
	all   strings.Builder
	sent  int
	state tagState
	pair  tagPair
	// closing is where the closing tag is, in the state afterLoneTag.
	closing, mentions int
	// hasThought is set once a block of reasoning has ended.
	hasThought bool
	// firm is set once the reply has something that a reset would lose.
	firm bool
	// presumed is set while undecided text is shown as reasoning.
	presumed bool
}

type tagState uint8

const (
	atStart tagState = iota
	inThought
	// inEither is text that a closing tag may yet show to be reasoning.
	inEither
	afterLoneTag
	inAnswer
)

func (t *tagReader) add(w *Writer, piece []byte) {
	t.all.Grow(max(len(piece), 256-t.all.Len())) // it doubles, where Write alone would grow in small steps
	t.all.Write(piece)
	for t.step(w) {
	}
}

// step reads on in one state, and reports whether it has come to another.
func (t *tagReader) step(w *Writer) bool {
	rest := t.all.String()[t.sent:]
	switch t.state {
	case atStart:
		return t.readStart(w, rest)
	case inThought:
		reasoning, _, closed := strings.Cut(rest, t.pair.close)
		if !closed {
			t.send(w, beforePartOf(rest, t.pair.close), true)
			return false
		}
		t.send(w, len(reasoning), true)
		t.sent += len(t.pair.close)
		t.state, t.hasThought, t.firm = atStart, true, true
		return true
	case inEither:
		return t.findLoneTag(w, rest)
	case afterLoneTag:
		after := t.all.String()[t.closing+len(t.pair.close):]
		switch next := strings.TrimLeft(after, space); {
		case len(after)-len(next) > maxGap:
		case next == "":
			return false
		case continuesSentence(after):
			t.passMention(w)
			return true
		}
		t.takeLoneTag(w)
		return true
	}
	t.send(w, len(rest), false)
	return false
}

func (t *tagReader) readStart(w *Writer, rest string) bool {
	start := strings.TrimLeft(rest, space)
	gap := len(rest) - len(start)
	if t.hasThought {
		t.sent, gap = t.sent+gap, 0
	}
	for i := 0; i < len(tagPairs) && gap <= maxGap; i++ {
		switch pair := tagPairs[i]; {
		case strings.HasPrefix(start, pair.open):
			// A prompt may ask for the other tags as a part of the answer.
			if i == 0 || !promptHas(w.Request, pair.open) {
				t.sent += gap + len(pair.open)
				t.state, t.pair = inThought, pair
				return true
			}
		case i < len(openedByPrompts) && strings.HasPrefix(start, pair.close):
			t.state, t.pair, t.closing = afterLoneTag, pair, t.sent+gap
			return true
		case strings.HasPrefix(pair.open, start), strings.HasPrefix(pair.close, start):
			return false
		}
	}
	if t.state = inAnswer; !t.firm {
		t.state, t.presumed = inEither, w.Habit.beginsThinking.Load()
	}
	return true
}

func (t *tagReader) findLoneTag(w *Writer, rest string) bool {
	for at := 0; ; at++ {
		next := strings.IndexByte(rest[at:], '<')
		if next < 0 {
			t.send(w, len(rest), t.presumed)
			return false
		}
		at += next
		for _, pair := range openedByPrompts {
			if strings.HasPrefix(rest[at:], pair.close) {
				t.send(w, at, t.presumed)
				t.state, t.pair, t.closing = afterLoneTag, pair, t.sent
				if !endsThought(t.all.String()[:t.closing], pair, promptHas(w.Request, pair.close)) {
					t.passMention(w)
				}
				return true
			}
			if strings.HasPrefix(pair.close, rest[at:]) {
				t.send(w, at, t.presumed)
				return false
			}
		}
	}
}

func (t *tagReader) passMention(w *Writer) {
	t.send(w, t.closing+len(t.pair.close)-t.sent, t.presumed)
	if t.state, t.mentions = inEither, t.mentions+1; t.firm || t.mentions == maxMentions {
		t.takeAsAnswer(w)
	}
}

// takeLoneTag makes reasoning of all that stands before the closing tag.
func (t *tagReader) takeLoneTag(w *Writer) {
	if !t.firm && t.sent > 0 {
		if w.Habit.beginsThinking.Store(true); !t.presumed {
			w.Emit(troupe.Chunk{Reset: true, Reasoning: t.all.String()[:t.closing]})
		}
	}
	t.sent = t.closing + len(t.pair.close)
	t.state, t.hasThought, t.firm, t.presumed = atStart, true, true, false
}

func (t *tagReader) takeAsAnswer(w *Writer) {
	if t.presumed {
		w.Habit.beginsThinking.Store(false)
		w.Emit(troupe.Chunk{Reset: true, Text: t.all.String()[:t.sent]})
	}
	t.state, t.presumed = inAnswer, false
}

// settle decides what the text so far is, before the reply gains something that a reset
// would lose. A closing tag with no text after it counts only if the reply goes on.
func (t *tagReader) settle(w *Writer, goesOn bool) {
	switch {
	case t.state == afterLoneTag && goesOn:
		t.takeLoneTag(w)
	case t.state == afterLoneTag && !t.firm, t.state == inEither:
		t.takeAsAnswer(w)
		t.step(w)
	}
	t.firm = true
}

func (t *tagReader) end(w *Writer, cutOff bool) {
	t.settle(w, cutOff)
	rest := t.all.String()[t.sent:]
	if !t.hasThought || t.state != atStart || strings.Trim(rest, space) != "" {
		t.send(w, len(rest), t.state == inThought)
	}
}

// send yields the next n bytes.
func (t *tagReader) send(w *Writer, n int, asReasoning bool) {
	text := t.all.String()[t.sent : t.sent+n]
	switch t.sent += n; {
	case n == 0:
	case asReasoning:
		w.Emit(troupe.Chunk{Reasoning: text})
	default:
		w.Emit(troupe.Chunk{Text: text})
	}
}
