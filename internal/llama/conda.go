package llama

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/troupe/troupe/internal/proc"
)

// installConda makes an environment at prefix that holds conda-forge's build.
func (f Finder) installConda(ctx context.Context, installer, prefix string) (string, error) {
	spec, size := "llama.cpp="+build, "about 200 MB"
	if _, err := exec.LookPath("nvidia-smi"); err == nil {
		size = "over 1 GB with CUDA" // the solver picks that build if the driver allows
	} else if runtime.GOOS != "darwin" {
		spec += "=cpu*"
	}
	_, _ = fmt.Fprintf(f.Progress, "Installing llama.cpp b%s from conda-forge with %s (%s)\n", build, filepath.Base(installer), size)
	if err := os.RemoveAll(prefix); err != nil {
		return "", err
	}
	output := &tail{}
	cmd := exec.CommandContext(ctx, installer, "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", spec)
	cmd.Stdout, cmd.Stderr = output, output
	child, err := proc.Start(cmd)
	if err != nil {
		return "", err
	}
	if err := child.Wait(); err != nil {
		_ = os.RemoveAll(prefix)
		return "", cmp.Or(ctx.Err(), output.explain(err))
	}
	return programIn(prefix)
}
