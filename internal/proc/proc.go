// Package proc starts a child in a process group of its own, which ends with
// the child and never outlives this process, even one that is killed outright.
//
//	child, err := proc.Start(exec.CommandContext(ctx, "make", "test"))
//	if err != nil { ... }
//	err = child.Wait()
//
// It is not a sandbox: on Unix a descendant can leave the group. On Linux it is
// still found and killed, unless its parent has ended.
package proc

import (
	"cmp"
	"errors"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// A Process is a child and its descendants. It is safe for concurrent use.
type Process struct {
	done chan struct{}
	err  error

	mu    sync.Mutex
	group *group // nil once released, so that a recycled id is never signalled
}

// Start starts cmd and waits for it in the background; do not call cmd.Wait.
// The context of exec.CommandContext kills the whole group. To read the
// child's output to its end, set cmd.Stdout rather than call cmd.StdoutPipe,
// which closes as soon as the child exits.
func Start(cmd *exec.Cmd) (*Process, error) { return StartWith(cmd, cmd.Start) }

// StartWith is like [Start], but leaves it to start to call cmd.Start, which it
// may do on a thread of its own.
func StartWith(cmd *exec.Cmd, start func() error) (*Process, error) {
	p := &Process{done: make(chan struct{})}
	if cmd.Cancel != nil {
		cmd.Cancel = func() error { p.signal((*group).kill); return nil }
	}
	// A descendant that holds the child's output open must not block Wait.
	cmd.WaitDelay = cmp.Or(cmd.WaitDelay, 500*time.Millisecond)

	started := make(chan error)
	go p.supervise(cmd, start, started)
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Process) supervise(cmd *exec.Cmd, start func() error, started chan<- error) {
	// Linux sends the parent-death signal when the starting thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.done)

	var err error
	p.mu.Lock()
	p.group, err = startGroup(cmd, start)
	p.mu.Unlock()
	started <- err
	if err != nil {
		return
	}
	if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		p.err = err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.group.end()
	p.group = nil
}

func (p *Process) signal(send func(*group)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.group != nil {
		send(p.group)
	}
}

// Done is closed once the child has exited and its group has been killed.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done and returns the child's outcome, as exec.Cmd.Wait does.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Stop asks the group to end, kills it after grace, and waits for Done.
// Windows has no such request, so there the group is killed at once.
func (p *Process) Stop(grace time.Duration) {
	p.signal((*group).terminate)
	select {
	case <-p.done:
	case <-time.After(grace):
		p.signal((*group).kill)
		<-p.done
	}
}
