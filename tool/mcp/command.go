package mcp

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/troupe/troupe/internal/proc"
)

func (c *Config) command() (*exec.Cmd, error) {
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("cannot start the server: there is no folder %s; correct cwd", dir)
	}
	path, err := c.findProgram(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot start the server: %q is not a program that can be run; install it, or give its full path", c.scrub(c.Command))
	}
	cmd := exec.Command(path, c.Args...)
	cmd.Dir, cmd.Env = dir, proc.Environment("SHELL", "TERM", "XDG_RUNTIME_DIR")
	for name, value := range c.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd, nil
}

// findProgram looks on the server's own PATH first, if it has one.
func (c *Config) findProgram(dir string) (string, error) {
	if filepath.Base(c.Command) != c.Command {
		return exec.LookPath(within(dir, c.Command))
	}
	for name, list := range c.Env {
		if name != "PATH" && (runtime.GOOS != "windows" || !strings.EqualFold(name, "PATH")) {
			continue
		}
		for _, folder := range filepath.SplitList(list) {
			if path, err := exec.LookPath(filepath.Join(within(dir, folder), c.Command)); err == nil {
				return path, nil
			}
		}
	}
	return exec.LookPath(c.Command)
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
