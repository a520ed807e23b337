package parser

import "strings"

// custom reads a call with the format's own function. Its text ends at the first
// closing marker, unless it is unreadable there and the marker is inside a string.
func (r *bodyReader) custom() {
	var body strings.Builder
	var inString, escaped bool
	keep := func(text string) {
		body.WriteString(text)
		for i := range len(text) {
			inString = inString != (text[i] == '"' && !escaped)
			escaped = inString && text[i] == '\\' && !escaped
		}
	}
	closers := newMarkerSet(r.markup.Call.Close)
	marker := r.until(closers, keep)
	if marker == "" {
		r.fail(cutOff)
		return
	}
	calls, err := r.config.Read(body.String())
	if err != nil && inString {
		for marker != "" && inString {
			keep(r.take(len(marker)))
			marker = r.until(closers, keep)
		}
		if marker != "" {
			calls, err = r.config.Read(body.String())
		}
	}
	if r.checkSize(); err != nil {
		r.fault(err.Error())
		return
	}
	for _, call := range calls {
		r.begin()
		r.setName(call.Name)
		r.writeArguments(string(call.Arguments))
	}
}
