//go:build unix

package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"syscall"
)

// The guard leads the group and reads a pipe that only this process can write.
// However this process ends, the kernel closes the pipe and the guard kills
// the group. It starts first, so the child is never unguarded.
const guardScript = `trap '' HUP INT TERM QUIT; echo; read -r line; kill -s KILL 0`

type group struct {
	id    int
	guard *exec.Cmd // nil on a system without a shell
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	g := &group{}
	dies := dieWithParent(cmd.SysProcAttr)
	if err := g.startGuard(); err != nil && (!dies || !errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("start the guard of %s: %w", cmd.Path, err)
	}
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, g.id
	if err := cmd.Start(); err != nil {
		g.release()
		return nil, err
	}
	if g.guard == nil {
		g.id = cmd.Process.Pid
	}
	return g, nil
}

func (g *group) startGuard() error {
	guard := exec.Command("/bin/sh", "-c", guardScript)
	guard.Env, guard.Dir = []string{}, "/"
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// guard keeps the write end open until it is waited for.
	if _, err := guard.StdinPipe(); err != nil {
		return err
	}
	ready, err := guard.StdoutPipe()
	if err != nil {
		return err
	}
	if err := guard.Start(); err != nil {
		return err
	}
	g.id, g.guard = guard.Process.Pid, guard
	// Until its trap is set, a signal to the group would end the guard too.
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		g.release()
		return err
	}
	return nil
}

func (g *group) terminate() { _ = syscall.Kill(-g.id, syscall.SIGTERM) }

func (g *group) kill() { _ = syscall.Kill(-g.id, syscall.SIGKILL) }

func (g *group) release() {
	if g.guard != nil {
		_ = g.guard.Process.Kill()
		_ = g.guard.Wait()
	}
}
