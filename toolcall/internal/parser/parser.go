// Package parser finds reasoning and tool calls in a model's text as it arrives.
//
//	p := parser.New(parser.Config{Syntax: syntax, Tools: tools})
//	defer p.Stop()
//	for text := range chunks {
//		use(p.Feed(text))
//	}
//	use(p.End())
//
// The reading is plain recursive descent in a coroutine, which sleeps whenever it
// needs a byte that has not come. So where the chunks were cut cannot matter.
//
// It has five layers, and each uses only those before it: input looks ahead in the text,
// callWriter builds calls, valueReader reads their values, bodyReader reads one call,
// and [Parser] finds the calls in a reply.
package parser

import (
	"iter"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
)

// Limits in bytes. docs/tool-formats.md lists them.
const (
	// MaxCall leaves room within the limit of a reply, so that the model hears of it.
	MaxCall = 15 << 20
	maxName = 256
	// maxTag and maxGap bound the look ahead, which keeps the time linear.
	maxTag = 512
	maxGap = 256
)

// Config says what to look for.
type Config struct {
	Syntax *callsyntax.Syntax
	Tools  []*troupe.Tool
	// Read, if set, reads what stands between a call's markers.
	Read func(body string) ([]troupe.Call, error)
	// OpenReasoning says that the reply begins inside a reasoning block.
	OpenReasoning bool
	// NoCalls makes the markers of calls ordinary text.
	NoCalls bool
	// Source asks for pieces of that kind.
	Source bool
}

// A Piece is the next thing that was found.
type Piece struct {
	Kind Kind
	Text string
	Call *troupe.CallChunk
}

// A Kind says what a [Piece] is.
type Kind uint8

// The kinds.
const (
	Text Kind = iota
	Reasoning
	// Call is a part of a call. Its arguments are strict JSON.
	Call
	// Source is the model's own text of a call.
	Source
	// Withdraw takes back all calls so far: they had no marker, and turned out to be text.
	Withdraw
)

// A Parser reads one reply.
type Parser struct {
	bodyReader

	resume func() (struct{}, bool)
	stop   func()

	// halfRune is the start of a character whose end has not come.
	halfRune string
	// watched is set while the coroutine only passes on text of the kind passing,
	// which Feed can then do without waking it.
	watched *markerSet
	passing Kind
	// unclosed says that a closing marker may yet come, after text.
	unclosed bool
}

// New returns a parser, which must be stopped.
func New(config Config) *Parser {
	p := &Parser{}
	p.config, p.markup, p.layout = config, &config.Syntax.Markup, &config.Syntax.Layout
	p.resume, p.stop = iter.Pull(func(sleep func(struct{}) bool) {
		p.wait = func() {
			if p.checkSize(); !p.ended {
				p.flush()
				p.ended = !sleep(struct{}{})
			}
		}
		p.reply()
	})
	return p
}

// Feed takes the next text. The pieces are valid until the next call.
func (p *Parser) Feed(text string) []Piece {
	p.found = p.found[:0]
	if p.halfRune != "" || text != "" && text[len(text)-1] >= utf8.RuneSelf {
		text, p.halfRune = cutHalfRune(p.halfRune + text)
	}
	p.feed(text)
	return p.found
}

func (p *Parser) feed(text string) {
	if text == "" || p.silent {
		return
	}
	if p.watched != nil && p.rest == "" {
		at, _ := p.watched.find(text, false)
		if p.emit(p.passing, text[:at]); at == len(text) {
			return
		}
		text = text[at:]
	}
	p.rest += text
	p.resume()
}

// End says that the reply is over, and returns what was held back.
func (p *Parser) End() []Piece {
	p.found = p.found[:0]
	p.feed(p.halfRune)
	p.stop()
	return p.found
}

// Stop frees the parser.
func (p *Parser) Stop() { p.stop() }

// Full reports whether a call has passed [MaxCall], so that the reply should end.
func (p *Parser) Full() bool { return p.full }

func cutHalfRune(text string) (whole, half string) {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRuneInString(text[i:]) {
				return text[:i], text[i:]
			}
			break
		}
	}
	return text, ""
}
