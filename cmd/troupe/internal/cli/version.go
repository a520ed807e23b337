package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the linker: see .goreleaser.yaml.
var release string

type buildInfo struct {
	Version string `json:"version"`
	// Commit is known only to a build in a clone.
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func thisBuild() buildInfo {
	stamped, _ := debug.ReadBuildInfo()
	return describeBuild(release, cmp.Or(stamped, &debug.BuildInfo{}))
}

func describeBuild(release string, stamped *debug.BuildInfo) buildInfo {
	info := buildInfo{Version: cmp.Or(release, stamped.Main.Version, "(devel)"), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	for _, setting := range stamped.Settings {
		if setting.Key == "vcs.revision" {
			info.Commit = setting.Value
		}
	}
	return info
}

func (b buildInfo) String() string {
	commit := ""
	if b.Commit != "" {
		commit = fmt.Sprintf("commit %.12s, ", b.Commit)
	}
	return fmt.Sprintf("troupe %s (%s%s, %s)", b.Version, commit, b.Go, b.Platform)
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Long:    "Print troupe's version, its commit if that is known, the version of Go and the platform.",
		Example: "  troupe version --json",
		Args:    cobra.NoArgs,
		Run:     func(*cobra.Command, []string) { a.printVersion() },
	}
}

// addVersionFlag replaces cobra's flag, which knows nothing of --json. It must
// follow checkUsage.
func (a *app) addVersionFlag(root *cobra.Command) {
	wanted := root.Flags().BoolP("version", "v", false, "print the version")
	root.RunE = func(*cobra.Command, []string) error {
		if !*wanted {
			return root.Help()
		}
		a.printVersion()
		return nil
	}
}

func (a *app) printVersion() {
	if a.json {
		a.stdout.json(thisBuild())
	} else {
		a.stdout.text(thisBuild().String())
	}
}
