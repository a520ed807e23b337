// Package llama finds llama.cpp's server, installing it if need be, and runs it
// as a child that only this process can reach.
//
//	program, err := llama.Finder{Cache: dir, Progress: os.Stderr}.Find(ctx)
//	server, err := llama.Start(ctx, llama.Config{Program: program, Model: "model.gguf"})
//	defer server.Close()
//	response, err := server.Client.Get(server.URL + "/v1/models")
package llama

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"

	"github.com/troupe/troupe/model/local/internal/hub/download"
)

// build is the llama.cpp build that is installed when there is none.
const build = "9222"

// A Finder locates llama-server.
type Finder struct {
	Cache    string // the folder to install into
	Progress io.Writer

	releases  string // the address of the releases API, for tests
	impatient bool   // there is another build than the release
}

// Find returns the path of a llama-server that starts: the one on PATH, else the one in
// the cache, which it fills from llama.cpp's own release or else from conda-forge.
func (f Finder) Find(ctx context.Context) (string, error) {
	if program, err := exec.LookPath("llama-server"); err == nil {
		if err = try(ctx, program); err == nil || ctx.Err() != nil {
			return program, err
		}
		_, _ = fmt.Fprintf(f.Progress, "%v; trying another llama-server\n", err)
	}
	if program, err := f.Installed(); err == nil {
		if err = try(ctx, program); err == nil {
			return f.upgrade(ctx, program), ctx.Err()
		} else if ctx.Err() != nil {
			return "", err
		}
		_, _ = fmt.Fprintf(f.Progress, "%v; installing llama.cpp again\n", err)
		_ = os.Remove(f.receipt())
	}
	err := download.Once(ctx, f.receipt(), f.root()+".lock", f.Progress, func() error { return f.install(ctx) })
	if err != nil {
		return "", fmt.Errorf("install llama.cpp: %w; install it yourself and put llama-server on PATH", err)
	}
	return f.Installed()
}

func (f Finder) root() string { return filepath.Join(f.Cache, "llama.cpp-b"+build) }

// The receipt names the program. It is written last, so that an
// interrupted installation is never taken for a whole one.
func (f Finder) receipt() string { return filepath.Join(f.root(), "installed") }

// postponement notes that the release could not be had.
func (f Finder) postponement() string { return filepath.Join(f.root(), "release.postponed") }

// Installed returns the program in the cache, without trying it.
func (f Finder) Installed() (string, error) {
	relative, err := os.ReadFile(f.receipt())
	return filepath.Join(f.root(), string(relative)), err
}

// install prefers the release, which picks the processor's vector instructions,
// unless there is an NVIDIA GPU, which only conda-forge's build can use.
func (f Finder) install(ctx context.Context) error {
	installer := condaInstaller()
	if f.impatient = installer != ""; !f.impatient {
		return f.keep(ctx, f.installRelease)
	}
	if hasNVIDIA() {
		err := f.keep(ctx, f.installConda)
		if err == nil || ctx.Err() != nil {
			return err
		}
		_, _ = fmt.Fprintf(f.Progress, "%s failed (%v); trying llama.cpp's own release\n", filepath.Base(installer), err)
		f.impatient = false
		return f.keep(ctx, f.installRelease)
	}
	err := f.keep(ctx, f.installRelease)
	if err == nil || ctx.Err() != nil {
		return err
	}
	download.Postpone(f.postponement(), f.releases)
	_, _ = fmt.Fprintf(f.Progress, "llama.cpp's own release is not available (%v); trying conda-forge\n", err)
	if err = f.keep(ctx, f.installConda); err == nil || ctx.Err() != nil {
		return err
	}
	f.impatient = false // GitHub may only have been slow
	if releaseErr := f.keep(ctx, f.installRelease); releaseErr != nil {
		return fmt.Errorf("%s failed (%w), and so did the release (%w)", filepath.Base(installer), err, releaseErr)
	}
	return nil
}

// keep installs a build, and records it if it starts.
func (f Finder) keep(ctx context.Context, install func(context.Context) (string, error)) error {
	program, err := install(ctx)
	if err == nil {
		err = try(ctx, program)
	}
	if err != nil {
		return err
	}
	if err := os.WriteFile(f.receipt()+".incomplete", []byte(strings.TrimPrefix(program, f.root())), 0o644); err != nil {
		return err
	}
	return os.Rename(f.receipt()+".incomplete", f.receipt())
}

// upgrade returns the release in place of conda-forge's build, if that is slow and the release
// can be had. The old build stays, since another process may be running it.
func (f Finder) upgrade(ctx context.Context, program string) string {
	if !strings.HasPrefix(program, filepath.Join(f.root(), "conda")) || download.Postponed(f.postponement(), f.releases) || !Inspect(ctx, program).Plain {
		return program
	}
	lock := flock.New(f.root() + ".lock")
	if locked, _ := lock.TryLock(); !locked {
		return program
	}
	defer func() { _ = lock.Unlock() }()
	f.impatient = true
	if err := f.keep(ctx, f.installRelease); err != nil && ctx.Err() == nil {
		download.Postpone(f.postponement(), f.releases)
		_, _ = fmt.Fprintf(f.Progress, "Keeping conda-forge's slower build of llama.cpp, since its own release is not available (%v)\n", err)
	}
	if installed, err := f.Installed(); err == nil {
		return installed
	}
	return program
}

// programIn returns the llama-server at the top of dir or in its usual subfolders.
func programIn(dir string) (string, error) {
	name := "llama-server"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	for _, folder := range []string{".", "bin", "Library/bin", "build/bin", "llama-b" + build} {
		if program := filepath.Join(dir, folder, name); download.Exists(program) {
			return program, nil
		}
	}
	return "", fmt.Errorf("the package holds no %s", name)
}
