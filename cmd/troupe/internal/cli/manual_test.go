package cli

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
)

func TestEveryCommandAndFlagIsDocumented(t *testing.T) {
	var manual []byte
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		pages, _ := filepath.Glob(filepath.Join("../../../..", pattern))
		for _, page := range pages {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			manual = append(manual, text...)
		}
	}
	mentions := func(cmd *cobra.Command, spellings string) {
		if !regexp.MustCompile(`\W(` + spellings + `)\b`).Match(manual) {
			t.Errorf("%s: no page mentions %s", cmd.CommandPath(), spellings)
		}
	}
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		if cmd.Name() == "completion" {
			return
		}
		mentions(cmd, cmd.Name())
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if flag.Shorthand == "" {
				mentions(cmd, "--"+flag.Name)
			} else {
				mentions(cmd, "--"+flag.Name+"|-"+flag.Shorthand)
			}
		})
		for _, sub := range cmd.Commands() {
			walk(sub)
		}
	}
	walk(newRoot(app.New(console.New(nil, io.Discard, io.Discard))))
}
