package llama

import (
	"fmt"
	"strings"
	"sync"
)

const tailSize = 16 << 10

// A tail keeps the end of a child's output, to say why it failed.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	if extra := len(t.text) - tailSize; extra > 0 {
		t.text = append(t.text[:0], t.text[extra:]...)
	}
	return len(p), nil
}

// explain adds to err the first line that reports an error, since the later
// ones are its consequences, or else the last line.
func (t *tail) explain(err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	cause := ""
	for line := range strings.Lines(string(t.text)) {
		if line = strings.TrimSpace(line); line != "" {
			cause = line
		}
		if strings.Contains(strings.ToLower(line), "error") {
			break
		}
	}
	if cause == "" {
		return err
	}
	return fmt.Errorf("%w: %.300s", err, cause)
}

func (t *tail) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = nil
}
