package console

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestHintsSurviveAShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no sh")
	}
	words := []string{"plain", "two words", "it's", "$HOME", "`id`", "a;b", "*", "~", "", "é"}
	got, err := exec.Command("sh", "-c", `printf '%s|' `+shellLine(words...)).Output()
	if want := strings.Join(words, "|") + "|"; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
