package command

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/internal/textfile"
)

const stderrBytes = 4000

// A head keeps the start of a stream. It takes the rest too, so that a command is
// not stopped halfway through its work.
type head struct {
	limit int

	mu    sync.Mutex // The interpreter writes from several goroutines.
	kept  []byte
	total int64
}

func (h *head) Write(data []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept = append(h.kept, data[:min(len(data), h.limit+secret.Margin-len(h.kept))]...)
	h.total += int64(len(data))
	return len(data), nil
}

func (h *head) empty() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.total == 0
}

func (h *head) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	decode, whole := textfile.DecodeStart, h.total == int64(len(h.kept))
	if whole {
		decode = textfile.Decode
	}
	text, remark := readable(decode(h.kept, ""))
	if len(text) <= h.limit && whole {
		return text + remark
	}
	text = strings.ToValidUTF8(secret.Cut(text, 0, min(len(text), h.limit)), "")
	return fmt.Sprintf("%s\n[The output was cut here; it had %d bytes.]%s", text, h.total, remark)
}

// A tail keeps the end of a stream.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, data...)
	start := max(0, len(t.kept)-stderrBytes-secret.Margin)
	for skipped := 1; start > 0 && skipped < utf8.UTFMax && !utf8.RuneStart(t.kept[start]); skipped++ {
		start++
	}
	t.kept = t.kept[start:]
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text, remark := readable(textfile.Decode(t.kept, ""))
	if len(text) <= stderrBytes {
		return text + remark
	}
	return "[The start was cut.]\n" + strings.ToValidUTF8(secret.Cut(text, len(text)-stderrBytes, len(text)), "") + remark
}

// readable makes output fit for a model and for a database, which may refuse NUL.
func readable(output textfile.Text) (text, remark string) {
	return strings.ReplaceAll(strings.TrimPrefix(output.Raw, "\ufeff"), "\x00", ""), output.Remark("The output")
}

func (j *job) failure(summary string) troupe.Result {
	if refusal := j.watch.Refusal(); refusal != nil {
		summary += fmt.Sprintf(" It was refused a file: %v.", refusal)
	}
	if !j.stdout.empty() {
		summary += "\nOutput:\n" + strings.TrimRight(j.stdout.String(), "\n")
	}
	if stderr := j.stderr.String(); stderr != "" {
		summary += "\nStderr:\n" + strings.TrimRight(stderr, "\n")
	}
	return troupe.Result{Text: summary, Error: true}
}

// scriptAdvice explains the shell's words for the two usual faults of a new script.
func scriptAdvice(exit exitError, stderr string) string {
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(stderr), word) })
	}
	switch {
	case says(`"no new privileges" flag`):
		return ` If it needs sudo, give the function "privileged": true.`
	case exit != "exit code 126" && exit != "exit code 127": // the program did start
	case says("required file not found", "bad interpreter", `\r'`, `\r’`, "\r: "):
		return " If it runs a script, save that with LF line ends, not CRLF, and check its #! line."
	case says("permission denied"):
		return " If it runs a script, make that executable with chmod +x."
	}
	return ""
}
