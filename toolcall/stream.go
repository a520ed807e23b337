package toolcall

import (
	"cmp"
	"iter"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/toolcall/internal/parser"
)

const forbiddenCall = "You cannot call tools now. Reply in words."

// A reading says how the reply to one request is read.
type reading struct {
	parser.Config
	show Formatter
	// forbidden keeps the calls in the text from running.
	forbidden bool
	// nativeFirst says that calls are expected from the server, not in the text.
	nativeFirst bool
}

func (f *Format) reading(syntax *callsyntax.Syntax, request *troupe.Request) reading {
	return reading{
		Config: parser.Config{
			Syntax: syntax, Tools: request.Tools, Read: f.Read, Source: f.Show != nil,
			OpenReasoning: f.OpenReasoning && (!f.switchable || request.Reasoning != "none"),
			// A marker in a summary or in a JSON answer is only mentioned.
			NoCalls: len(request.Tools) == 0 || request.Output != nil && request.ToolChoice.None,
		},
		show: f.Show, forbidden: request.ToolChoice.None,
	}
}

func (r reading) of(reply iter.Seq2[troupe.Chunk, error]) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		s := &stream{reading: r, yield: yield}
		defer s.stop()
		for chunk, err := range reply {
			if err != nil {
				yield(troupe.Chunk{}, err)
				return
			}
			if chunk.Reset {
				s.stop()
				*s = stream{reading: r, yield: yield}
			}
			if s.take(&chunk); s.stopped {
				return
			}
			if s.parser != nil && s.parser.Full() {
				break
			}
		}
		s.end()
	}
}

// A stream is one reply on its way through the parser.
type stream struct {
	reading
	yield   func(troupe.Chunk, error) bool
	stopped bool
	parser  *parser.Parser

	// A server may return a call and also leave it in the text. Calls from the
	// expected source are live; the others are held until they are known to be new.
	live, held callList
	// last is what the reply's last chunk says.
	last troupe.Chunk
	// reasoning is kept where it may have to be sent again, and text where a formatter changes it.
	reasoning, text strings.Builder
	reshaped        bool
}

func (s *stream) send(chunk troupe.Chunk) { s.stopped = s.stopped || !s.yield(chunk, nil) }

func (s *stream) stop() {
	if s.parser != nil {
		s.parser.Stop()
	}
}

func (s *stream) take(chunk *troupe.Chunk) {
	if chunk.Finish != "" && !chunk.Reset {
		// A notice that explains the finish stays with it.
		s.last.Notice, s.last.Lasting = chunk.Notice, chunk.Lasting
	} else if chunk.Reset || chunk.Notice != "" {
		s.send(troupe.Chunk{Reset: chunk.Reset, Model: chunk.Model, Notice: chunk.Notice, Lasting: chunk.Lasting})
	}
	if chunk.Reasoning != "" {
		s.OpenReasoning = false
		s.reason(chunk.Reasoning)
	}
	if chunk.Text != "" {
		if s.parser == nil {
			s.parser = parser.New(s.Config)
		}
		s.use(s.parser.Feed(chunk.Text))
	}
	if chunk.Part != nil {
		s.send(troupe.Chunk{Part: chunk.Part})
	}
	if chunk.Call != nil {
		s.call(chunk.Call, s.nativeFirst)
	}
	if chunk.Native != nil || chunk.Usage != nil || chunk.Finish != "" {
		s.last.Native, s.last.Usage, s.last.Finish = cmp.Or(chunk.Native, s.last.Native), cmp.Or(chunk.Usage, s.last.Usage), cmp.Or(chunk.Finish, s.last.Finish)
	}
}

func (s *stream) use(pieces []parser.Piece) {
	for i := range pieces {
		switch piece := &pieces[i]; piece.Kind {
		case parser.Text:
			if s.show == nil {
				s.send(troupe.Chunk{Text: piece.Text})
			} else {
				s.format(Piece{Text: piece.Text})
			}
		case parser.Reasoning:
			s.reason(piece.Text)
		case parser.Source:
			s.format(Piece{Source: piece.Text})
		case parser.Call:
			if s.show != nil && piece.Call.Name != "" {
				s.format(Piece{Tool: piece.Call.Name})
			}
			if s.forbidden && piece.Call.Name != "" {
				piece.Call.Problem = forbiddenCall
			}
			s.call(piece.Call, !s.nativeFirst)
		case parser.Withdraw:
			s.withdraw()
		}
	}
}

func (s *stream) format(piece Piece) {
	shown := s.show(piece)
	s.text.WriteString(piece.Text)
	if s.reshaped = s.reshaped || shown != piece.Text; shown != "" {
		s.send(troupe.Chunk{Text: shown})
	}
}

func (s *stream) reason(text string) {
	if s.Syntax.Markup.Unmarked {
		s.reasoning.WriteString(text)
	}
	s.send(troupe.Chunk{Reasoning: text})
}

func (s *stream) call(piece *troupe.CallChunk, live bool) {
	if !live {
		s.held.add(piece)
		return
	}
	s.live.add(piece)
	s.send(troupe.Chunk{Call: piece})
}

// withdraw takes back the calls in the text. Only reasoning can have come before them.
func (s *stream) withdraw() {
	if s.nativeFirst {
		s.held = callList{}
	} else {
		s.live = callList{}
		s.send(troupe.Chunk{Reset: true, Reasoning: s.reasoning.String()})
	}
}

func (s *stream) end() {
	if s.parser != nil {
		s.use(s.parser.End())
	}
	for _, call := range s.held.missingFrom(&s.live) {
		s.send(troupe.Chunk{Call: call})
	}
	if s.reshaped {
		s.last.Native = original{s.text.String(), s.last.Native}.record()
	}
	if s.last != (troupe.Chunk{}) {
		s.send(s.last)
	}
}
