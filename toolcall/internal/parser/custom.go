package parser

import "strings"

// custom reads a call with the format's own function. Its text ends at the first
// closing marker, unless it is unreadable there and the marker is inside a string.
func (p *Parser) custom() {
	var body strings.Builder
	var inString, escaped bool
	keep := func(text string) {
		body.WriteString(text)
		for i := range len(text) {
			inString = inString != (text[i] == '"' && !escaped)
			escaped = inString && text[i] == '\\' && !escaped
		}
	}
	closers := newMarkerSet(p.markup.Call.Close)
	marker := p.until(closers, keep)
	if marker == "" {
		p.fail(cutOff)
		return
	}
	calls, err := p.config.Read(body.String())
	if err != nil && inString {
		for marker != "" && inString {
			keep(p.take(len(marker)))
			marker = p.until(closers, keep)
		}
		if marker != "" {
			calls, err = p.config.Read(body.String())
		}
	}
	if p.checkSize(); err != nil {
		p.fault(err.Error())
		return
	}
	for _, call := range calls {
		p.begin()
		p.setName(call.Name)
		p.writeArguments(string(call.Arguments))
	}
}
