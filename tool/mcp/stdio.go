package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe/internal/proc"
)

var (
	errExited   = errors.New("the server exited")
	errTooLarge = fmt.Errorf("the server sent a message of over %d MiB", maxMessageBytes>>20)
)

// A child is the wire to a command. Unlike the SDK's, it finds messages among other
// output, and a server that stops reading blocks no caller.
type child struct {
	config  *Config
	process *proc.Process
	stdin   io.WriteCloser
	tap     *tap
	writing chan struct{} // holds a token while a message is being written
	output  tail
	exited  chan struct{}
}

func startCommand(life context.Context, config *Config, s *session) (wire, error) {
	cmd, err := config.command()
	if err != nil {
		return nil, err
	}
	c := &child{config: config, tap: newTap(s), writing: make(chan struct{}, 1), exited: make(chan struct{})}
	c.tap.writer = c
	stdout := &stdout{tap: c.tap, messages: splitter{take: c.tap.take, skip: func(text []byte) { _, _ = fmt.Fprintf(&c.output, "%.500s\n", text) }}}
	stdout.stall = time.AfterFunc(byteStall, stdout.flushIfStalled)
	cmd.Stdout, cmd.Stderr = stdout, &c.output
	if c.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if c.process, err = proc.Start(cmd); err != nil {
		_ = c.stdin.Close()
		return nil, fmt.Errorf("cannot start the server: %w", err)
	}
	context.AfterFunc(life, func() { _ = c.tap.Close() })
	go func() {
		defer close(c.exited)
		cause := errExited
		if err := c.process.Wait(); err != nil {
			cause = fmt.Errorf("%w (%w)", errExited, err)
		}
		stdout.flush()
		c.tap.finish(cause)
	}()
	return c, nil
}

func (c *child) Connect(context.Context) (sdk.Connection, error) { return c.tap, nil }

func (c *child) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	select {
	case c.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	written := make(chan error, 1)
	go func() {
		_, err := c.stdin.Write(append(data, '\n'))
		<-c.writing
		written <- err
	}()
	select {
	case err = <-written:
		if err != nil {
			return errExited
		}
	case <-ctx.Done():
		err = ctx.Err()
	}
	x := exchangeOf(ctx)
	x.note(func() { x.sent = true })
	return err
}

// Close ends the server's input, which asks it to exit.
func (c *child) Close() error {
	_ = c.stdin.Close() // It is closed already if the server has exited.
	return nil
}

func (c *child) release() {
	_ = c.tap.Close()
	select {
	case <-c.exited:
	case <-time.After(stopGrace / 2):
		c.process.Stop(stopGrace)
		<-c.exited
	}
}

func (c *child) explain(cause error) error {
	c.release() // Its last words are in once it has exited.
	if cause == nil || errors.Is(cause, errExited) || errors.Is(cause, sdk.ErrConnectionClosed) {
		if cause = errExited; c.process.Wait() != nil {
			cause = fmt.Errorf("%w (%w)", errExited, c.process.Wait())
		}
	}
	if line := c.output.reason(); line != "" {
		return fmt.Errorf("%w; it printed %q", cause, cut(c.config.scrub(line), 300))
	}
	return cause
}

// A stdout reads a command's output, and gives up on a message that stops halfway. It never
// refuses output, so that a server that is shutting down meets no broken pipe.
type stdout struct {
	tap   *tap
	stall *time.Timer

	mu       sync.Mutex
	messages splitter
	deadline time.Time
}

func (o *stdout) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, err := o.messages.Write(p); err != nil {
		o.tap.end(err)
	}
	patience := byteStall
	if o.messages.fresh {
		patience = lineStall
	}
	o.deadline = time.Now().Add(patience)
	o.stall.Reset(patience)
	return len(p), nil
}

func (o *stdout) flushIfStalled() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !time.Now().Before(o.deadline) {
		o.messages.flush()
	}
}

func (o *stdout) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stall.Stop()
	o.messages.flush()
}

// A tail keeps the end of what a server printed that was not a message.
type tail struct{ proc.Tail }

// reason returns the last line that states an error, or else the last line. Lines
// of JSON are passed over: servers log their messages, which may be another caller's.
func (t *tail) reason() string {
	last, stated := "", ""
	for line := range strings.Lines(t.String()) {
		if line = strings.TrimSpace(line); line == "" || strings.Contains(line, `"jsonrpc"`) {
			continue
		}
		if last = line; strings.Contains(strings.ToLower(line), "error:") || strings.HasPrefix(line, "panic:") {
			stated = line
		}
	}
	if stated != "" {
		return stated
	}
	return last
}
