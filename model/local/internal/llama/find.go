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

	"github.com/troupe/troupe/model/local/internal/hub/download"
)

// build is the llama.cpp build that is installed when there is none.
const build = "9222"

// A Finder locates llama-server.
type Finder struct {
	Cache    string // the folder to install into
	Progress io.Writer

	releases string // the address of the releases API, for tests
}

// Find returns the path of a llama-server that starts: the one on PATH, else the one in
// the cache, which it fills from conda-forge or else from llama.cpp's own release.
func (f Finder) Find(ctx context.Context) (string, error) {
	if program, err := exec.LookPath("llama-server"); err == nil {
		if err = try(ctx, program); err == nil || ctx.Err() != nil {
			return program, err
		}
		_, _ = fmt.Fprintf(f.Progress, "%v; trying another llama-server\n", err)
	}
	// The receipt names the program. It is written last, so that an
	// interrupted installation is never taken for a whole one.
	root := filepath.Join(f.Cache, "llama.cpp-b"+build)
	receipt := filepath.Join(root, "installed")
	if program, err := readReceipt(receipt); err == nil {
		if err = try(ctx, program); err == nil || ctx.Err() != nil {
			return program, err
		}
		_, _ = fmt.Fprintf(f.Progress, "%v; installing llama.cpp again\n", err)
		_ = os.Remove(receipt)
	}
	err := download.Once(ctx, receipt, root+".lock", f.Progress, func() error {
		program, err := f.install(ctx, root)
		if err != nil {
			return err
		}
		if err := os.WriteFile(receipt+".incomplete", []byte(strings.TrimPrefix(program, root)), 0o644); err != nil {
			return err
		}
		return os.Rename(receipt+".incomplete", receipt)
	})
	if err != nil {
		return "", fmt.Errorf("install llama.cpp: %w; install it yourself and put llama-server on PATH", err)
	}
	return readReceipt(receipt)
}

func readReceipt(receipt string) (string, error) {
	relative, err := os.ReadFile(receipt)
	return filepath.Join(filepath.Dir(receipt), string(relative)), err
}

func (f Finder) install(ctx context.Context, root string) (string, error) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		installer, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		program, err := f.installConda(ctx, installer, filepath.Join(root, "conda"))
		if err == nil {
			err = try(ctx, program)
		}
		if err == nil || ctx.Err() != nil {
			return program, err
		}
		_, _ = fmt.Fprintf(f.Progress, "%s failed (%v); trying llama.cpp's own release\n", name, err)
		break
	}
	program, err := f.installRelease(ctx, filepath.Join(root, "release"))
	if err != nil {
		return "", err
	}
	return program, try(ctx, program)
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
