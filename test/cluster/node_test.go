//go:build linux

package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/troupe/troupe/test/internal/binary"
)

const token = "a-token-for-these-tests"

// A node is one process of "troupe serve". The mock knows it by its name.
type node struct {
	name, url string
	command   *exec.Cmd
	client    *http.Client
	log       troubleLog
	dead      atomic.Bool
	exited    chan struct{}
}

func (c *cluster) start() *node { return c.startOn(c.db) }

func (c *cluster) startOn(db string) *node {
	n, err := c.launch(db)
	must(c.tb, err)
	return n
}

// launch returns when the node listens. The node ends with the test, or with this process.
func (c *cluster) launch(db string) (*node, error) {
	n := &node{name: fmt.Sprint("node", c.launched.Add(1)), exited: make(chan struct{})}
	n.client = &http.Client{Transport: &http.Transport{DialContext: n.dial, MaxIdleConnsPerHost: 2000}}
	n.command = exec.Command(binary.Path(c.tb), "serve", "-w", c.workspace, "--addr", "127.0.0.1:0", "--json")
	n.command.Env = []string{"HOME=" + c.workspace, "TROUPE_TOKEN=" + token, "TROUPE_DB=" + db, "MOCK=" + c.mock.url + "/" + n.name}
	n.command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	n.command.Stderr = &n.log
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer output.Close()
	n.command.Stdout = input
	if err := errors.Join(n.command.Start(), input.Close()); err != nil {
		return nil, err
	}
	go func() {
		_ = n.command.Wait()
		n.dead.Store(true)
		close(n.exited)
	}()
	c.tb.Cleanup(func() {
		n.kill()
		if c.tb.Failed() {
			c.tb.Logf("%s logged:\n%s", n.name, &n.log)
		}
	})
	var announced struct{ URL string }
	_ = output.SetReadDeadline(time.Now().Add(patience))
	if err := json.NewDecoder(output).Decode(&announced); err != nil {
		n.kill()
		return nil, fmt.Errorf("%s did not start: %w\n%s", n.name, err, &n.log)
	}
	n.url = announced.URL
	return n, nil
}

// dial spares a dead node's port, which may be another program's by now.
func (n *node) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if n.dead.Load() {
		return nil, errors.New(n.name + " is dead")
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

// signal does nothing to a node that has exited.
func (n *node) signal(signal syscall.Signal) { _ = n.command.Process.Signal(signal) }

func (n *node) kill() {
	n.dead.Store(true)
	n.signal(syscall.SIGKILL)
	<-n.exited
	n.client.CloseIdleConnections()
}

// A troubleLog keeps the last lines of a node's log that are not routine.
type troubleLog struct {
	mu      sync.Mutex
	partial []byte
	lines   []string
}

func (l *troubleLog) Write(data []byte) (int, error) {
	const kept = 12
	l.mu.Lock()
	defer l.mu.Unlock()
	text := append(l.partial, data...) //nolint:gocritic // what is left of it is assigned below
	end := bytes.LastIndexByte(text, '\n') + 1
	for line := range bytes.Lines(text[:end]) {
		if !bytes.Contains(line, []byte(`"level":"INFO"`)) {
			l.lines = append(l.lines[max(len(l.lines)-kept+1, 0):], string(line))
		}
	}
	l.partial = text[end:]
	return len(data), nil
}

func (l *troubleLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.lines, "")
}
