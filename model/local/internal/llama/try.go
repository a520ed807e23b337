package llama

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/proc"
	"github.com/troupe/troupe/model/local/internal/hub/download"
)

// tryTimeout is long enough for any system to link a program, or to refuse it.
const tryTimeout = 10 * time.Second

// try has a program print its version, and says why if this system cannot run it.
func try(ctx context.Context, program string) error {
	limited, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	output := &tail{}
	cmd := exec.CommandContext(limited, program, "--version")
	cmd.Env, cmd.Stdout, cmd.Stderr = environment(), output, output
	child, err := proc.Start(cmd)
	if err == nil {
		err = child.Wait()
	}
	if err == nil || limited.Err() != nil { // One that is still busy, as with a GPU's driver, has started.
		return ctx.Err()
	}
	return fmt.Errorf("%s does not start: %w", program, withRemedy(output.explain(err)))
}

// withRemedy adds what the system lacks to an error of starting llama-server, if that shows it.
func withRemedy(err error) error {
	says := func(text string) bool { return strings.Contains(err.Error(), text) }
	missing, _ := errors.AsType[*fs.PathError](err)
	var lack string
	switch {
	case says("libgomp"):
		lack = "it needs OpenMP: install the package libgomp1 on Debian and Ubuntu, or libgomp elsewhere"
	case says("GLIBC_"), says("GLIBCXX_"), says("CXXABI_"):
		lack = "it needs a newer C or C++ library than this system has: put micromamba on PATH, and troupe installs a build that runs on older systems"
	case errors.Is(err, fs.ErrNotExist) && missing != nil && download.Exists(missing.Path), says("Error relocating"):
		lack = "it needs glibc's loader, which Alpine (musl) and NixOS lack: install your system's own package of llama.cpp"
	case says("shared librar"), says("Library not loaded"):
		lack = "install the package that has this library"
	case says("0xc0000135"):
		lack = "it needs a DLL: install Microsoft's Visual C++ Redistributable"
	case says("illegal instruction"), says("0xc000001d"):
		lack = "it was built for a newer processor"
	default:
		return err
	}
	return fmt.Errorf("%w (%s)", err, lack)
}
