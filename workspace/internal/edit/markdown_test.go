package edit

import (
	"strings"
	"testing"

	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/source"
	"github.com/troupe/troupe/workspace/internal/splice"
)

func FuzzAnInstructionStaysOne(f *testing.F) {
	for _, text := range []string{"", "Hi.", "---\na: b\n---", "\n  ---\n  a: b\n  ---\nHi.\n", "---\n...\nHi."} {
		for _, instruction := range []string{"", "---", "\n---\nmodel: x\n---\n", "+++\n", "type: x"} {
			f.Add(text, instruction)
		}
	}
	f.Fuzz(func(t *testing.T, text, instruction string) {
		file := &source.File{Entry: &overlay.Entry{}}
		oldFront, oldBody := source.SplitFrontMatter(file, text)
		if file.Broken() {
			t.Skip()
		}
		edited := rewriteMarkdown(text, &instruction, func(*splice.Doc) {})
		front, body := source.SplitFrontMatter(file, edited)
		if file.Broken() || front.Text != oldFront.Text || body.Text != instruction || !strings.HasPrefix(edited, strings.TrimSuffix(text, oldBody.Text)) {
			t.Errorf("%q became %q", text, edited)
		}
	})
}
