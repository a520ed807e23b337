package proc

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"testing"
)

func TestDescendantsInOtherGroupsEndToo(t *testing.T) {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		t.Skip("this kernel does not list children")
	}
	// timeout moves itself and its child to a new group.
	const script = `timeout 60 sh -c 'echo ready; sleep 60'; echo done`
	for name, kill := range map[string]func(*Process, context.CancelFunc){
		"cancellation": func(_ *Process, cancel context.CancelFunc) { cancel() },
		"the guard loses its owner": func(p *Process, _ context.CancelFunc) {
			p.signal(func(g *group) { _ = g.toGuard.(interface{ Close() error }).Close() })
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, w, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			cmd := exec.CommandContext(ctx, "/bin/sh", "-c", script)
			cmd.Stdout = w
			child := mustStart(t, cmd)
			_ = w.Close()
			if line, _ := bufio.NewReader(r).ReadString('\n'); line != "ready\n" {
				t.Fatalf("the grandchild said %q", line)
			}
			kill(child, cancel)
			awaitEnd(t, r)
		})
	}
}
