//go:build unix

package proc

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// The guard leads the group and reads a pipe that only this process can write.
// However this process ends, the kernel closes the pipe and the guard kills
// the group. It starts first, so the child is never unguarded. Once it is told
// the child's id, it also does what killTree does.
const guardScript = `trap '' HUP INT TERM QUIT
end() {
	kill -s STOP "$1"
	for list in /proc/"$1"/task/*/children; do
		children=; read -r children <"$list"
		for child in $children; do end "$child"; done
	done
	kill -s KILL -- "$1" "-$1"
}
echo; read -r first && { read -r line; end "$first"; }
kill -s KILL 0`

type group struct {
	id      int
	child   int       // 0 once it has been waited for
	guard   *exec.Cmd // nil on a system without a shell
	toGuard io.Writer
}

func startGroup(cmd *exec.Cmd, start func() error) (*group, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	g := &group{}
	if err := g.startGuard(); err != nil && (!errors.Is(err, fs.ErrNotExist) || !dieWithParent(cmd.SysProcAttr)) {
		return nil, fmt.Errorf("start the guard of %s: %w", cmd.Path, err)
	}
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, g.id
	if err := start(); err != nil {
		g.release()
		return nil, err
	}
	if g.child = cmd.Process.Pid; g.guard == nil {
		g.id = g.child
	} else {
		_, _ = fmt.Fprintln(g.toGuard, g.child) // It fails only if the child has killed its group.
	}
	return g, nil
}

func (g *group) startGuard() error {
	guard := exec.Command("/bin/sh", "-c", guardScript)
	guard.Env, guard.Dir = []string{}, "/"
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// guard keeps the write end open until it is waited for.
	var err error
	if g.toGuard, err = guard.StdinPipe(); err != nil {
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

func (g *group) kill() {
	if g.child != 0 {
		killTree(g.child)
	}
	_ = syscall.Kill(-g.id, syscall.SIGKILL)
}

// killTree kills a process and its descendants, with any groups that they lead.
// Programs such as timeout move themselves to one. Only Linux lists children.
func killTree(pid int) {
	_ = syscall.Kill(pid, syscall.SIGSTOP) // so that it starts no more
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			if child, err := strconv.Atoi(field); err == nil && child > 1 {
				killTree(child)
			}
		}
	}
	_ = syscall.Kill(-pid, syscall.SIGKILL)
	_ = syscall.Kill(pid, syscall.SIGKILL)
}

// end is called once the child has been waited for.
func (g *group) end() {
	g.child = 0
	g.kill()
	g.release()
}

func (g *group) release() {
	if g.guard != nil {
		_ = g.guard.Process.Kill()
		_ = g.guard.Wait()
	}
}
