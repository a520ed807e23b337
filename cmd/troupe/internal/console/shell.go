package console

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// CommandLine returns this program's name and args, for the user to paste into a shell.
func CommandLine(args ...string) string { return shellLine(append([]string{program()}, args...)...) }

// program returns the shortest word that starts this program again.
func program() string {
	name := filepath.Base(os.Args[0])
	onPath, _ := exec.LookPath(name)
	if self, err := filepath.Abs(os.Args[0]); err == nil && self == onPath {
		return name
	}
	return os.Args[0]
}

// shellLine joins words so that a shell reads them back as they are.
func shellLine(words ...string) string {
	plain := regexp.MustCompile(`^[\w./:=@+-]+$`)
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case plain.MatchString(word):
			quoted[i] = word
		case runtime.GOOS == "windows":
			quoted[i] = `"` + word + `"`
		default:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
