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

func hasNVIDIA() bool {
	_, err := exec.LookPath("nvidia-smi")
	return err == nil
}

// condaInstaller returns "" if there is none on PATH.
func condaInstaller() string {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if installer, err := exec.LookPath(name); err == nil {
			return installer
		}
	}
	return ""
}

// installConda makes an environment that holds conda-forge's build.
func (f Finder) installConda(ctx context.Context) (string, error) {
	installer, prefix := condaInstaller(), filepath.Join(f.root(), "conda")
	spec, size := "llama.cpp="+build, "about 200 MB"
	if hasNVIDIA() {
		size = "over 1 GB with CUDA" // the solver picks that build if the driver allows
	} else if runtime.GOOS != "darwin" {
		spec += "=cpu*"
	}
	_, _ = fmt.Fprintf(f.Progress, "Installing llama.cpp b%s from conda-forge with %s (%s)\n", build, filepath.Base(installer), size)
	if !hasNVIDIA() && runtime.GOOS+"/"+runtime.GOARCH == "linux/amd64" {
		_, _ = fmt.Fprintln(f.Progress, "  This build does not use AVX. For faster replies, put the llama-server of a llama.cpp release on PATH.")
	}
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
