package mcp

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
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
	cmd.Dir, cmd.Env = dir, []string{}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); isInherited(name) {
			cmd.Env = append(cmd.Env, pair)
		}
	}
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

// isInherited picks what programs need in order to run at all, and no secrets.
func isInherited(name string) bool {
	switch name = strings.ToUpper(name); name {
	case "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "TZ", "TMPDIR",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "XDG_RUNTIME_DIR",
		"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE", "PROGRAMDATA",
		"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE", "WINDIR":
		return true
	}
	return strings.HasPrefix(name, "LC_")
}
