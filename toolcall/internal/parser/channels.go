package parser

import (
	"slices"
	"strings"
)

const channelMarker, recipientMarker = "<|channel|>", "to="

// channels reads Harmony's messages. The prompt has begun the first one's header.
func (p *Parser) channels() {
	m := p.markup
	sets := map[Kind]*markerSet{
		Text: newMarkerSet(m.Call.Open, m.Call.Close),
		// A header that reasoning only mentions starts no call.
		Reasoning: newMarkerSet([]string{"<|start|>", "<|end|>", "<|return|>", channelMarker + "final"}),
	}
	kind, begun := Text, map[Kind]bool{}
	if p.markerAt(p.gap(0), []string{recipientMarker + m.NamePrefix}, m.Call.Open) != "" {
		p.markerOnly(p.gap(0))
		kind = p.message(begun)
	}
	for {
		switch marker := p.pass(kind, sets[kind]); {
		case marker == "":
			return
		case slices.Contains(m.Call.Close, marker):
			p.take(len(marker))
			kind = Text
		default:
			kind = p.message(begun)
		}
	}
}

// message reads a header, and the call if it begins one. It returns what the text after it is.
func (p *Parser) message(begun map[Kind]bool) Kind {
	length, marker := p.header()
	header := p.rest[:length]
	_, recipient, addressed := strings.Cut(header, recipientMarker)
	recipient = recipient[:len(recipient)-len(strings.TrimLeftFunc(recipient, func(r rune) bool { return r >= 0x80 || isNameByte(byte(r)) }))]
	kind := Text
	switch {
	case addressed && recipient != "assistant":
		p.addressedCall(recipient, length, marker)
		return Text
	case marker == "" && (p.has(length) || strings.Contains(strings.TrimSpace(header), " ")):
		// Text that only mentions a marker.
		p.emit(Text, p.take(max(len(p.markerAt(0, p.markup.Call.Open)), 1)))
		return Text
	case addressed || strings.Contains(header, channelMarker+"analysis"):
		kind = Reasoning // or a result that the model made up
	}
	if p.take(length + len(marker)); begun[kind] {
		p.emit(kind, "\n")
	}
	begun[kind] = true
	return kind
}

// header returns the length of the header that comes next, and the marker that ends it, if one does.
func (p *Parser) header() (length int, marker string) {
	for ; length < maxTag && p.has(length); length++ {
		if p.at(length) != '<' {
			continue
		}
		if marker = p.markerAt(length, p.markup.NameEnd); marker != "" || p.markerAt(length, p.markup.Call.Close) != "" {
			break
		}
	}
	return length, marker
}

func (p *Parser) addressedCall(recipient string, length int, marker string) {
	p.enter(false)
	defer p.leave()
	p.begin()
	if p.take(length + len(marker)); marker == "" {
		p.expected("the end of the header")
	} else {
		p.setName(strings.TrimPrefix(recipient, p.markup.NamePrefix))
		p.namedArguments()
	}
	p.closer()
}
