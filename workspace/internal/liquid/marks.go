package liquid

import (
	"regexp"
	"strings"
)

// Past these limits, braces are Liquid's.
const (
	maxMarks     = 10_000
	maxMarkBytes = 16 << 10
)

// A Mark is a {{ ... }} or a {% ... %} in a Markdown text, or the start of one that is not
// closed. A raw block or a comment is one mark.
type Mark struct {
	Text string
	// Offset is where it starts in the text.
	Offset int
	// code is the span or block of code that holds it, if any.
	code            *string
	isClosed, isRaw bool
	fate            fate
}

func (m *Mark) isTag() bool { return m.Text[1] == '%' }

// findMarks stops once it has more than maxMarks.
func findMarks(text string) (marks []*Mark) {
	var code *string
	codeEnd, endless := 0, map[string]int{}
	for i := 0; i < len(text) && len(marks) <= maxMarks; {
		if i >= codeEnd {
			code, codeEnd = nil, len(text)
		}
		switch rest := text[i:codeEnd]; {
		case strings.HasPrefix(rest, "{{"), strings.HasPrefix(rest, "{%"):
			m := markAt(rest, i, endless)
			m.code = code
			marks, i = append(marks, m), i+len(m.Text)
		case code == nil && (rest[0] == '`' || rest[0] == '~'):
			run := len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			if n := codeLength(text[:i], rest, run); n > 0 {
				code, codeEnd = new(rest[:n]), i+n
			}
			i += run
		default:
			i++
		}
	}
	return marks
}

// markAt reads the mark that text starts with. So that no search is repeated, endless
// holds the offset up to which a block of each tag is known to have no end.
func markAt(text string, offset int, endless map[string]int) *Mark {
	closer := map[byte]string{'{': "}}", '%': "%}"}[text[1]]
	end := markupEnd(text[:min(len(text), maxMarkBytes)], closer)
	if end < 0 {
		opener := len(text) - len(strings.TrimLeft(text, "{"))
		return &Mark{Text: text[:max(opener, 2)], Offset: offset}
	}
	m := &Mark{Text: text[:end+2], Offset: offset, isClosed: true}
	tag := splitTag(strings.TrimSuffix(strings.TrimPrefix(text[2:end], "-"), "-"), 0).tag
	if ending, rest := verbatimEnds()[tag], text[end+2:]; m.isTag() && ending != nil && offset+len(text) > endless[tag] {
		if at := ending.FindStringIndex(rest); at != nil {
			m.Text, m.isRaw = text[:end+2+at[1]], tag == "raw"
		} else {
			endless[tag] = offset + len(text)
		}
	}
	return m
}

var ticks = regexp.MustCompile("`+")

// codeLength measures the fenced block or the span of code that text starts with, or
// returns 0. The text starts with a run of backticks or tildes.
func codeLength(before, text string, run int) int {
	line, _, _ := strings.Cut(text[:min(len(text), maxMarkBytes)], "\n")
	before = strings.TrimRight(before, " \t>")
	if run >= 3 && (before == "" || strings.HasSuffix(before, "\n")) && !strings.Contains(line[min(run, len(line)):], "`") {
		n := 0
		for line := range strings.Lines(text) {
			fence := strings.Trim(line, " \t>\n")
			if n += len(line); n > len(line) && len(fence) >= run && strings.Trim(fence, text[:1]) == "" {
				break
			}
		}
		return n
	}
	for at := run; text[0] == '`' && at < len(line); {
		next := ticks.FindStringIndex(line[at:])
		if next == nil {
			break
		}
		if at += next[1]; next[1]-next[0] == run {
			return at
		}
	}
	return 0
}
