package parser

import (
	"strings"

	"github.com/troupe/troupe/internal/callsyntax"
)

// marked reads calls from an opening marker on.
func (p *Parser) marked() {
	p.enter(false)
	defer p.leave()
	m := p.markup
	var inSection, empty, loose bool
	var between string
	for first := true; ; first = false {
		p.finish()
		gap := p.gap(0)
		if gap > 0 && !inSection {
			between = p.rest[:gap]
		}
		switch {
		case p.accept(m.Section.Open...):
			inSection, empty = true, true
		case (first || inSection || m.Loose == "") && p.accept(m.Call.Open...):
			loose, empty = !inSection, false
			p.body()
			p.closer()
		case empty:
			empty = false
			p.next()
			p.expected("a call")
			p.skip()
		case (inSection || loose) && p.accept(m.Section.Close...):
			inSection, loose = false, false
		case p.stopped():
			return
		case !p.has(gap), inSection && p.endsWithin(gap, m.Section.Close):
			p.take(len(p.rest))
			return
		case inSection && p.endsWithin(gap, m.Call.Open):
			p.take(len(p.rest))
			p.expected("a call")
			return
		default:
			// White space between calls is left out, unless it alone parts the text around them.
			if gap == 0 && !p.config.Source {
				p.emit(Text, between)
			}
			p.unclosed = p.unclosed || inSection
			return
		}
	}
}

// stopped drops the rest of the reply if the model's turn has ended.
func (p *Parser) stopped() bool {
	if !p.accept(p.markup.Stop...) {
		return false
	}
	p.finish()
	p.tentative = false
	p.flush()
	p.silent, p.ended = true, true
	return true
}

// closer takes the closing marker, which complete arguments can do without.
func (p *Parser) closer() {
	closers := p.markup.Call.Close
	if !p.broken {
		switch gap := p.gap(0); {
		case p.accept(closers...):
		case p.endsWithin(gap, closers):
			p.take(len(p.rest))
		case strings.IndexByte("}]),", p.at(gap)) >= 0:
			// The arguments may have ended sooner than the model meant.
			p.take(gap)
			p.expected("the end of the call")
		default:
			p.unclosed = true
		}
	}
	if p.broken {
		p.skip()
	}
}

// skip passes the rest of a broken call. Markers in its strings are still data.
func (p *Parser) skip() {
	m := p.markup
	hasStrings := m.Family != callsyntax.Tagged && p.config.Read == nil
	for last := byte(','); p.has(0); {
		if marker := p.markerAt(0, m.Call.Close); marker != "" {
			p.take(len(marker))
			break
		}
		if p.markerAt(0, m.Call.Open, m.Section.Open, m.Section.Close) != "" {
			break
		}
		// A quote elsewhere, as in it's, opens no string.
		c := p.at(0)
		if hasStrings && (c == '<' || strings.IndexByte("{[(,:=", last) >= 0) && p.atString() {
			p.quoted(discard)
		} else {
			p.take(1)
		}
		if !isSpace(c) {
			last = c
		}
	}
	p.broken = false
}

// unmarked reads a reply that is calls and nothing else, or leaves it unread.
// Its arguments stream before that is known, so they may have to be withdrawn.
func (p *Parser) unmarked() {
	p.enter(true)
	defer p.leave()
	p.body()
	switch m := p.markup; {
	case !p.recognised || p.refuted:
	case p.broken:
		p.skip()
		return
	default:
		p.accept(m.Call.Close...)
		if p.next(); p.endsWithin(0, m.Call.Close) {
			p.take(len(p.rest))
			return
		}
		if p.stopped() || p.markerAt(0, m.Call.Open) != "" {
			return
		}
	}
	if p.recognised && !p.silent {
		p.found = append(p.found, Piece{Kind: Withdraw})
	}
	p.rest, p.tape, p.call, p.calls, p.inBlock = string(p.tape)+p.rest, nil, call{}, 0, false
}
