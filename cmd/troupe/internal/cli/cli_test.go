package cli

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"go.uber.org/goleak"

	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
)

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestLostOutputFailsTheCommand(t *testing.T) {
	var stderr strings.Builder
	code := Main([]string{"init", t.TempDir()}, nil, fullDisk{}, &stderr)
	if code != console.ExitFailed || !strings.HasSuffix(stderr.String(), "troupe: no space left\n") {
		t.Errorf("exit code %d, and on stderr %q", code, &stderr)
	}
}

func TestEveryCommandHasExamplesAndDocs(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Name() == "help" || cmd.Name() == "completion" {
			return
		}
		if !strings.Contains(cmd.Example, cmd.CommandPath()) || !strings.Contains(string(manual), cmd.CommandPath()) {
			t.Errorf("%q lacks an example, or is not in docs/reference.md", cmd.CommandPath())
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(newRoot(app.New(console.New(nil, io.Discard, io.Discard))))
}

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.loop"))
}
