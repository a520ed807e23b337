package parser

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/jsonx"
)

// tagged reads a call whose keys and values stand between markers. Only a closing
// marker shows that no more arguments were to come.
func (p *Parser) tagged() {
	m := p.markup
	p.begin()
	p.name()
	given := map[string]bool{}
	for index := 0; !p.broken; index++ {
		if p.next(); p.markerAt(0, m.Call.Close, m.Section.Close) != "" {
			p.writeEnd(index)
			return
		}
		if !p.accept(m.Key.Open...) {
			p.expectedMarker("an argument or the end of the call", m.Key.Open, m.Call.Close)
			return
		}
		key, end, ok := p.keyAt(0)
		if p.take(end); !ok || key.name == "" {
			p.expectedMarker("an argument's name and value", m.Key.Close, m.Value.Open)
			return
		}
		p.writeKey(index, key.name)
		p.taggedValue(key, given)
		given[key.name] = true
	}
}

// expectedMarker is expected for a reply that may end inside the marker.
func (p *Parser) expectedMarker(what string, lists ...[]string) {
	if p.endsWithin(0, slices.Concat(lists...)) {
		p.take(len(p.rest))
	}
	p.expected(what)
}

// keyAt looks at what stands between a key's opening marker, which ends at offset i, and its value.
func (p *Parser) keyAt(i int) (key tag, end int, ok bool) {
	m := p.markup
	if len(m.Value.Open) == 0 {
		return p.tagAt(i)
	}
	end = p.past(i, maxTag, func(c byte) bool { return c != '<' })
	key.name = strings.TrimSpace(p.rest[i:end])
	for _, markers := range [][]string{m.Key.Close, m.Value.Open} {
		end = p.gap(end)
		marker := p.markerAt(end, markers)
		if end += len(marker); marker == "" {
			return key, end, false
		}
	}
	return key, end, true
}

func (p *Parser) taggedValue(key tag, given map[string]bool) {
	kinds := p.declared().Kinds(key.name)
	if key.isString == "true" || key.isString == "" && kinds == callsyntax.KindsOf(jsonx.String) {
		p.write(`"`)
		p.rawValue(given, p.writeEscaped)
		p.write(`"`)
		return
	}
	text := gather(func(use func(string)) { p.rawValue(given, use) })
	if key.isString != "false" {
		p.typed(text, kinds)
	} else if strict, err := jsonx.Mend(text); err != nil {
		p.fault(err.Error())
	} else {
		p.write(string(strict))
	}
}

// rawValue hands on a value in which nothing is escaped. A closing marker is data
// unless the next argument or the end of the call follows it.
func (p *Parser) rawValue(given map[string]bool, use func(string)) {
	m := p.markup
	closers := m.Value.Close
	// Where a value has lines of its own, one line break at each end is not its own.
	if strings.HasSuffix(p.layout.AfterKey, "\n") {
		lineBreak := p.take(len(p.markerAt(0, []string{"\r\n", "\n"})))
		closers = []string{"\n" + closers[0], closers[0]}
		if lineBreak == "\r\n" {
			closers = append(closers, lineBreak+closers[1])
		}
	}
	for set := newMarkerSet(closers, m.Key.Open); ; {
		marker := p.until(set, use)
		switch {
		case marker == "":
			p.fail(cutOff)
			return
		case slices.Contains(closers, marker):
			if next := p.gap(len(marker)); !p.has(next) || p.markerAt(next, m.Key.Open, m.Call.Close, m.Section.Close) != "" {
				p.take(len(marker))
				return
			}
		default:
			// A model that left out a closing marker would hide one argument in another.
			if key, _, ok := p.keyAt(len(marker)); ok && !given[key.name] && p.declared().Has(key.name) {
				p.fault(fmt.Sprintf("the argument %q begins before the one before it has ended", key.name))
			}
		}
		use(p.take(len(marker)))
	}
}
