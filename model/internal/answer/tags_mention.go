package answer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/troupe/troupe"
)

const sentenceEnds = ".!?。！？"

// endsThought reports whether a closing tag after this text ends reasoning, rather than
// being a part of the answer. If the prompt has the tag, only the plainest form counts.
func endsThought(before string, pair tagPair, inPrompt bool) bool {
	said := strings.TrimRight(before, space)
	line := before[strings.LastIndexByte(before, '\n')+1:]
	last, _ := utf8.DecodeLastRuneInString(said)
	switch {
	case last == ':' || last == '：' || isFenced(before):
		return false
	case isOpened(before, pair, !inPrompt && line == "" && strings.ContainsRune(sentenceEnds, last)):
		return false
	case strings.Trim(line, " ") == "":
		return len(line) < len("    ") && (!inPrompt || strings.Count(before[len(said):], "\n") == 1)
	case inPrompt || strings.HasPrefix(line, "    ") || line[0] == '\t' || isQuoted(line):
		return false
	case strings.ContainsRune(sentenceEnds, last):
		return true
	}
	// A mention in a sentence has a space or a quotation mark before it.
	return len(said) == len(before) && last < utf8.RuneSelf && (unicode.IsLetter(last) || unicode.IsDigit(last) || strings.ContainsRune(")}$", last))
}

// isOpened reports whether the text has an opening tag that it has not closed. Before the plainest
// form of a closing tag, one that is a word in a sentence does not count.
func isOpened(text string, pair tagPair, plainest bool) bool {
	open := strings.Count(text, strings.TrimSuffix(pair.open, ">")) - strings.Count(text, pair.close)
	for plainest && open > 0 {
		before, after, found := strings.Cut(text, pair.open)
		if !found {
			break
		}
		isWord := strings.HasSuffix(before, " ") && strings.TrimLeft(after, " ") != "" && continuesSentence(after) && after[0] != '.'
		if text = after; isWord || strings.HasSuffix(before, "`") && strings.HasPrefix(after, "`") {
			open--
		}
	}
	return open > 0
}

// continuesSentence reports whether the text after a tag treats it as a word.
func continuesSentence(after string) bool {
	next := strings.TrimLeft(after, " ")
	return strings.IndexByte(".,;:)?'", next[0]) >= 0 || len(next) < len(after) && 'a' <= next[0] && next[0] <= 'z'
}

// isFenced reports whether text ends inside a block of code.
func isFenced(text string) bool {
	fence := ""
	for line := range strings.Lines(text) {
		if fence != "" {
			if strings.HasPrefix(strings.TrimLeft(line, " \t>"), fence) {
				fence = ""
			}
			continue
		}
		if at := max(strings.Index(line, "```"), strings.Index(line, "~~~")); at >= 0 {
			info := strings.TrimLeft(line[at:], line[at:at+1])
			// Models also open a block at the end of a sentence, but the sentence does not go on.
			inSentence := strings.ContainsFunc(line[:at], unicode.IsLetter) && len(strings.Fields(info)) > 1 &&
				strings.ContainsAny(info[len(strings.TrimRight(info, space))-1:], ".!?")
			if run := line[at : len(line)-len(info)]; !strings.Contains(info, run) && !inSentence {
				fence = run
			}
		}
	}
	return fence != ""
}

// isQuoted reports whether a line ends inside a span of code or a quotation, such as a string of JSON.
func isQuoted(line string) bool {
	count := func(mark string) int { return strings.Count(line, mark) }
	return (count("`")-count("``"))%2 == 1 || (count(`"`)-count(`\"`))%2 == 1 || count("“") > count("”") || count("<code") > count("</code")
}

// promptHas reports whether the model was told of a tag, by its instruction, a user or a tool.
func promptHas(request *troupe.Request, tag string) bool {
	return slices.ContainsFunc(request.Instruction, func(s troupe.Section) bool { return strings.Contains(s.Text, tag) }) ||
		slices.ContainsFunc(request.Messages, func(m troupe.Message) bool { return m.Role != troupe.RoleAssistant && strings.Contains(m.Text, tag) })
}
