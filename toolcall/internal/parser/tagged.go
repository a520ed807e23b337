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
func (r *bodyReader) tagged() {
	m := r.markup
	r.begin()
	r.name()
	given := map[string]bool{}
	for index := 0; !r.broken; index++ {
		if r.next(); r.markerAt(0, m.Call.Close, m.Section.Close) != "" {
			r.writeEnd(index)
			return
		}
		if !r.accept(m.Key.Open...) {
			r.expectedMarker("an argument or the end of the call", m.Key.Open, m.Call.Close)
			return
		}
		key, end, ok := r.keyAt(0)
		if r.take(end); !ok || key.name == "" {
			r.expectedMarker("an argument's name and value", m.Key.Close, m.Value.Open)
			return
		}
		r.writeKey(index, key.name)
		r.taggedValue(key, given)
		given[key.name] = true
	}
}

// expectedMarker is expected for a reply that may end inside the marker.
func (r *bodyReader) expectedMarker(what string, lists ...[]string) {
	if r.endsWithin(0, slices.Concat(lists...)) {
		r.take(len(r.rest))
	}
	r.expected(what)
}

// keyAt looks at what stands between a key's opening marker, which ends at offset i, and its value.
func (r *bodyReader) keyAt(i int) (key tag, end int, ok bool) {
	m := r.markup
	if len(m.Value.Open) == 0 {
		return r.tagAt(i)
	}
	end = r.past(i, maxTag, func(c byte) bool { return c != '<' })
	key.name = strings.TrimSpace(r.rest[i:end])
	for _, markers := range [][]string{m.Key.Close, m.Value.Open} {
		end = r.gap(end)
		marker := r.markerAt(end, markers)
		if end += len(marker); marker == "" {
			return key, end, false
		}
	}
	return key, end, true
}

func (r *bodyReader) taggedValue(key tag, given map[string]bool) {
	kinds := r.declared().Kinds(key.name)
	if key.isString == "true" || key.isString == "" && kinds == callsyntax.KindsOf(jsonx.String) {
		r.write(`"`)
		r.rawValue(given, r.writeEscaped)
		r.write(`"`)
		return
	}
	text := gather(func(use func(string)) { r.rawValue(given, use) })
	if key.isString != "false" {
		r.typed(text, kinds)
	} else if strict, err := jsonx.Mend(text); err != nil {
		r.fault(err.Error())
	} else {
		r.write(string(strict))
	}
}

// rawValue hands on a value in which nothing is escaped. A closing marker is data
// unless the next argument or the end of the call follows it.
func (r *bodyReader) rawValue(given map[string]bool, use func(string)) {
	m := r.markup
	closers := m.Value.Close
	// Where a value has lines of its own, one line break at each end is not its own.
	if strings.HasSuffix(r.layout.AfterKey, "\n") {
		lineBreak := r.take(len(r.markerAt(0, []string{"\r\n", "\n"})))
		closers = []string{"\n" + closers[0], closers[0]}
		if lineBreak == "\r\n" {
			closers = append(closers, lineBreak+closers[1])
		}
	}
	for set := newMarkerSet(closers, m.Key.Open); ; {
		marker := r.until(set, use)
		switch {
		case marker == "":
			r.fail(cutOff)
			return
		case slices.Contains(closers, marker):
			if next := r.gap(len(marker)); !r.has(next) || r.markerAt(next, m.Key.Open, m.Call.Close, m.Section.Close) != "" {
				r.take(len(marker))
				return
			}
		default:
			// A model that left out a closing marker would hide one argument in another.
			if key, _, ok := r.keyAt(len(marker)); ok && !given[key.name] && r.declared().Has(key.name) {
				r.fault(fmt.Sprintf("the argument %q begins before the one before it has ended", key.name))
			}
		}
		use(r.take(len(marker)))
	}
}
