package troupe

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Fixed limits. docs/reference.md lists them, and those that are settings.
const (
	maxIDLength    = 200
	maxInputText   = 4 << 20
	maxParts       = 100
	maxStateSize   = 1 << 20
	maxResultText  = 1 << 20
	maxReplySize   = 16 << 20
	maxReplyCalls  = 128
	maxNesting     = 16
	maxIdleClaims  = 5
	maxRevealed    = 64
	maxRepeats     = 3
	maxShrinks     = 8
	maxPagesRead   = 100_000
	maxTrials      = 100
	maxRetryAfter  = 2 * time.Minute
	watchDelay     = 20 * time.Millisecond
	cancelGrace    = 2 * time.Second
	closingTimeout = 30 * time.Second

	// maxRequestTokens stands in for a context window that is not known.
	maxRequestTokens = 4 << 20
	// maxRequestFiles is the size at which the files of earlier turns leave a request.
	maxRequestFiles = 16 << 20
)

// MaxFileSize is the most bytes that a file in a message may have.
const MaxFileSize = 32 << 20

func checkConversationID(id string) error {
	if id == "" || len(id) > maxIDLength || !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) {
		return fmt.Errorf("%w: a conversation id is 1 to %d bytes of printable text, not %.40q", ErrInvalid, maxIDLength, id)
	}
	return nil
}

func checkSize(e *Event) error {
	text, state := len(e.Text)+len(e.Data), 0
	for _, part := range e.Parts {
		text += len(part.Text)
		if len(part.Data) > MaxFileSize {
			return fmt.Errorf("the file %q has %d bytes; the limit is %d MiB", part.Name, len(part.Data), MaxFileSize>>20)
		}
	}
	for key, value := range e.State {
		state += len(key) + len(value)
	}
	switch {
	case text > maxInputText:
		return fmt.Errorf("the text has %d bytes; the limit is %d MiB", text, maxInputText>>20)
	case len(e.Parts) > maxParts:
		return fmt.Errorf("there are %d parts; the limit is %d", len(e.Parts), maxParts)
	case state > maxStateSize:
		return fmt.Errorf("the state has %d bytes; the limit is %d MiB", state, maxStateSize>>20)
	}
	return nil
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// cutText keeps about limit bytes of text, mostly its start, and says what is gone.
func cutText(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := limit*3/4, len(text)-limit/4
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return fmt.Sprintf("%s\n[%d bytes were cut here to save space]\n%s", text[:head], tail-head, text[tail:])
}
