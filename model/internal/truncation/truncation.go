// Package truncation detects a server that has dropped a part of the prompt without saying so.
package truncation

import (
	"fmt"
	"iter"
	"unicode"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/transcript"
)

const (
	// No server cuts a prompt to less. One that reports less counts in another
	// way, such as without what it had cached.
	minTruncatedTokens = 1000
	// Text with fewer bytes for each token read is not worth counting.
	ordinaryTokenSize = 5
)

// Notice reports a server that read only a part of the prompt, as
// Ollama does without a word when its context is too small. It is empty unless
// the text must have a quarter more tokens than were read.
func Notice(request *troupe.Request, usage *troupe.Usage) string {
	read := usage.Input + usage.CacheWrite
	if usage.CacheRead > usage.Input {
		read += usage.CacheRead
	}
	if read < minTruncatedTokens {
		return ""
	}
	size := 0
	for text := range promptTexts(request) {
		size += len(text)
	}
	if size/ordinaryTokenSize < read {
		return ""
	}
	tokens := 0
	for text := range promptTexts(request) {
		if tokens += fewestTokens(text); tokens > read+read/4 {
			return fmt.Sprintf("model %s read only %d tokens of a longer prompt, and dropped the rest; "+
				"raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH), or set contextWindow to it", usage.Model, read)
		}
	}
	return ""
}

func promptTexts(request *troupe.Request) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, section := range request.Instruction {
			if !yield(section.Text) {
				return
			}
		}
		for i := range request.Messages {
			m := &request.Messages[i]
			if !yield(m.Text) {
				return
			}
			for j := range m.Parts {
				text, ok := transcript.FileText(&m.Parts[j])
				if !ok {
					text = m.Parts[j].Text
				}
				if !yield(text) {
					return
				}
			}
		}
	}
}

// fewestTokens is a low estimate: a token for each word, and more for a long
// one, as in scripts that have no spaces.
func fewestTokens(text string) int {
	const lettersPerToken = 8
	tokens, word := 0, 0
	for _, r := range text {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r):
			if word > 0 {
				tokens += max(1, word/lettersPerToken)
			}
			word = 0
		case r < utf8.RuneSelf:
			word++
		default:
			word += 2
		}
	}
	return tokens + (word+lettersPerToken-1)/lettersPerToken
}
