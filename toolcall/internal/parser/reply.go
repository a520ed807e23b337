package parser

import (
	"slices"

	"github.com/troupe/troupe/internal/callsyntax"
)

// reply reads the whole reply.
func (p *Parser) reply() {
	p.reasoning()
	switch {
	case p.markup.Family == callsyntax.Channels:
		p.channels()
	case p.config.NoCalls:
		p.pass(Text, newMarkerSet())
	default:
		if p.markup.Unmarked {
			p.unmarked()
		}
		p.prose()
	}
}

// reasoning reads the blocks of reasoning that open the reply.
func (p *Parser) reasoning() {
	pairs := []callsyntax.Pair{{Open: []string{"<think>"}, Close: []string{"</think>"}}, p.markup.Reasoning}
	either := slices.Concat(pairs[0].Close, pairs[1].Close)
	for open := p.config.OpenReasoning; ; open = false {
		closers := either
		if i := slices.IndexFunc(pairs, func(pair callsyntax.Pair) bool { return p.accept(pair.Open...) }); i >= 0 {
			closers = pairs[i].Close
		} else if !open && p.markerAt(p.gap(0), either) == "" {
			return
		}
		p.next()
		p.take(len(p.pass(Reasoning, newMarkerSet(closers))))
		// The line breaks belong to the block, but indentation belongs to the answer.
		for p.at(0) == '\n' || p.at(0) == '\r' {
			p.take(1)
		}
	}
}

// prose reads text, and the calls within it.
func (p *Parser) prose() {
	m := p.markup
	openers := slices.Concat(m.Section.Open, m.Call.Open)
	if m.Loose != "" {
		openers = slices.Concat(m.Section.Open, []string{m.Loose})
	}
	set, withClosers := newMarkerSet(openers), newMarkerSet(openers, m.Call.Close, m.Section.Close)
	for {
		if p.unclosed {
			set = withClosers
		}
		switch marker := p.pass(Text, set); {
		case marker == "":
			return
		case marker == m.Loose && !p.offeredAt(len(marker)):
			p.emit(Text, p.take(len(marker)))
		case slices.Contains(openers, marker):
			p.marked()
		default:
			p.markerOnly(len(marker))
		}
	}
}

// markerOnly takes n bytes that are neither text nor a part of any call.
func (p *Parser) markerOnly(n int) {
	if marker := p.take(n); p.config.Source {
		p.emit(Source, marker)
	}
}

func (p *Parser) offeredAt(i int) bool {
	end := p.past(i, maxName, isNameByte)
	return p.offered(p.rest[i:end])
}

// pass is until for text that is only emitted.
func (p *Parser) pass(kind Kind, set *markerSet) string {
	p.watched, p.passing = set, kind
	marker := p.until(set, func(text string) { p.emit(kind, text) })
	p.watched = nil
	return marker
}
