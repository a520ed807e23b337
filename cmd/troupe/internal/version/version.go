// Package version is "troupe version", which describes the running binary.
package version

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe/cmd/troupe/internal/console"
)

// release is set by the linker: see .goreleaser.yaml.
var release string

// A Build describes a binary.
type Build struct {
	Version string `json:"version"`
	// Commit is known only to a build in a clone.
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Current describes the running binary.
func Current() Build {
	stamped, _ := debug.ReadBuildInfo()
	return describeBuild(release, cmp.Or(stamped, &debug.BuildInfo{}))
}

func describeBuild(release string, stamped *debug.BuildInfo) Build {
	info := Build{Version: cmp.Or(release, stamped.Main.Version, "(devel)"), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	for _, setting := range stamped.Settings {
		if setting.Key == "vcs.revision" {
			info.Commit = setting.Value
		}
	}
	return info
}

func (b Build) String() string {
	commit := ""
	if b.Commit != "" {
		commit = fmt.Sprintf("commit %.12s, ", b.Commit)
	}
	return fmt.Sprintf("troupe %s (%s%s, %s)", b.Version, commit, b.Go, b.Platform)
}

// Command returns "troupe version".
func Command(c *console.Console) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Long:    "Print troupe's version, its commit if that is known, the version of Go and the platform.",
		Example: "  troupe version --json",
		Args:    cobra.NoArgs,
		Run:     func(*cobra.Command, []string) { show(c) },
	}
}

// AddFlag replaces cobra's --version, which ignores --json. It sets root.RunE.
func AddFlag(c *console.Console, root *cobra.Command) {
	wanted := root.Flags().BoolP("version", "v", false, "print the version")
	root.RunE = func(*cobra.Command, []string) error {
		if !*wanted {
			return root.Help()
		}
		show(c)
		return nil
	}
}

func show(c *console.Console) {
	if c.JSON {
		c.Stdout.JSON(Current())
	} else {
		c.Stdout.Text(Current().String())
	}
}
