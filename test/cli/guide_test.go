//go:build unix

package cli_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAGuidesMessageIsShownOnceAboveItsProgress(t *testing.T) {
	lesson, err := filepath.Abs("../../examples/poetry-lesson")
	d := newDesk(t, "false")
	d.check(err)
	s := d.open([]string{"NO_COLOR=1", "TROUPE_DB=" + filepath.Join(t.TempDir(), "troupe.db")}, "chat", "-w", lesson, "-a", "lesson")
	s.expect("heard ", "7 turns left · 0 of 4 fields filled")
	// The escape keeps the echo of what is typed apart from the reply.
	s.answer(`call take_turn {"artifact":{"subject":"rain"},"agenda":[{"title":"Draft","resource":7}],"message":"\u0057rite it."}` + "\r")
	s.expect("Write it.", "6 turns left · Draft · 1 of 4 fields filled")
	s.answer(ctrlD)
	s.wantExit(0)
	if strings.Count(s.all, "Write it.") != 1 {
		t.Errorf("the screen got %q", s.all)
	}
}
