// Load has one user do their worst to troupe serve, under a memory cap, while another
// chats. It prints the server's peak memory as Markdown, and fails if that is too high
// or the other user is not answered. Run it from the folder bench, on Linux:
//
//	go run ./load
//	go run ./load -loads queue,photos -troupe ../troupe
//
// docs/performance.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	megabyte = 1_000_000
	// mostMemory is what the server must stay under.
	mostMemory = 300 * megabyte
)

func main() {
	var names []string
	for _, l := range loads {
		names = append(names, l.name)
	}
	chosen := flag.String("loads", strings.Join(names, ","), "what to run")
	binary := flag.String("troupe", "", "the `binary` to measure, if not one built from this checkout")
	capMB := flag.Int("cap", 512, "the `megabytes` of data that the kernel lets the server map")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, strings.Split(*chosen, ","), names, *binary, *capMB)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "load:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, chosen, known []string, binary string, capMB int) (failures error) {
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no load %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	dir, err := os.MkdirTemp("", "troupe-load")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if binary == "" {
		binary = filepath.Join(dir, "troupe")
		build := exec.CommandContext(ctx, "go", "build", "-C", "..", "-o", binary, "./cmd/troupe")
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("building troupe: %w\n%s", err, output)
		}
	}
	fmt.Print("| Load | One user | Responses | Peak MB | The other user's slowest turn |\n|---|---|---|---|---|\n")
	for _, l := range loads {
		if !slices.Contains(chosen, l.name) {
			continue
		}
		s := &site{ctx: ctx, binary: binary, dir: filepath.Join(dir, l.name), capMB: capMB}
		got, err := s.measure(l)
		fmt.Printf("| `%s` | %s | %s | %d | %v |\n", l.name, l.about, got.responses, got.peak/megabyte, got.slowest.Round(10*time.Millisecond))
		if err == nil && got.peak >= mostMemory {
			err = fmt.Errorf("the peak is over %d MB", mostMemory/megabyte)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", l.name, err))
		}
	}
	return failures
}

type result struct {
	responses string
	peak      int64
	slowest   time.Duration
}

// measure restarts the server after a load's setup, so that the peak is the load's own.
func (s *site) measure(l load) (got result, err error) {
	if err := s.open(); err != nil {
		return got, err
	}
	defer s.close()
	if err := s.start(); err != nil {
		return got, err
	}
	heavy := s.user("heavy")
	id := heavy.create()
	if l.setup != nil {
		l.setup(heavy, id)
		if err := errors.Join(heavy.err, s.stop(), s.start()); err != nil {
			return got, err
		}
	}
	heavy = s.user("heavy")
	done := make(chan struct{})
	go func() {
		defer close(done)
		l.run(heavy, id)
		heavy.awaitIdle()
	}()
	other := s.user("other")
	for finished := false; !finished; {
		select {
		case <-done:
			finished = true
		case <-time.After(500 * time.Millisecond):
		}
		began := time.Now()
		other.chat()
		got.slowest = max(got.slowest, time.Since(began))
	}
	got.responses = heavy.responses()
	got.peak, err = s.peak()
	return got, errors.Join(s.stop(), err, heavy.err, other.err)
}
