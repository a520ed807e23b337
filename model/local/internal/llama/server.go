package llama

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/troupe/troupe/internal/proc"
)

const (
	loadTimeout  = 10 * time.Minute
	stopGrace    = 2 * time.Second
	pollInterval = 25 * time.Millisecond
)

// Config says what a Server runs.
type Config struct {
	Program     string
	Model       string // a GGUF file
	ContextSize int    // in tokens, for each slot
	Slots       int    // how many replies are written at once
	GPULayers   *int   // nil for as many as fit
	Embedding   bool   // to embed texts, and write none

	Build       Build
	Repacked    bool    // the model is Q4_0, whose weights the server rearranges for the CPU
	PrefixCache string  // a folder for [Client.Recall], or ""
	Status      *Status // may be nil
}

// A Server is a running llama-server with its model loaded.
type Server struct {
	URL    string // meaningful only to Client
	Key    string
	Client *http.Client

	process *proc.Process
	output  tail
	dir     string // private; holds the socket
	ready   atomic.Bool

	status   *Status
	prefixes prefixCache

	network, address string
}

// Start runs the server and waits until it is ready. The context bounds only
// that wait; the server lives until Close or the end of this process.
func Start(ctx context.Context, config Config) (*Server, error) {
	dir, err := os.MkdirTemp("", "troupe-llama-")
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://localhost", Key: rand.Text(), dir: dir, status: config.Status}
	if err := s.launch(config); err != nil {
		_ = os.RemoveAll(dir)
		return nil, fmt.Errorf("start llama-server: %w", withRemedy(err))
	}
	if err := s.awaitReady(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("llama-server could not load %s: %w", config.Model, err)
	}
	s.output.Reset()
	s.ready.Store(true)
	return s, nil
}

func (s *Server) launch(config Config) error {
	args, err := s.chooseEndpoint()
	if err != nil {
		return err
	}
	// The server spends a thread on each open connection, idle or not.
	s.Client = &http.Client{Transport: &http.Transport{DialContext: s.dial, DisableKeepAlives: true}}
	args = append(args, "--model", config.Model, "--jinja", "--no-webui", "--no-slots", "--no-warmup",
		// With the number of slots given, each has a window of its own, which the others cannot fill.
		"--parallel", strconv.Itoa(config.Slots), "--ctx-size", strconv.Itoa(config.Slots*config.ContextSize))
	if config.Slots == 1 {
		// By default a conversation overwrites another's cache unsaved if they share half of
		// it, as an agent's instruction and tools often are. With more slots, this
		// would send a conversation away from the slot that has its cache.
		args = append(args, "--slot-prompt-similarity", "0.9")
	}
	if size := strconv.Itoa(config.ContextSize); config.Embedding { // a text must fit in one batch
		args = append(args, "--embeddings", "--batch-size", size, "--ubatch-size", size, "--cache-ram", "0")
	}
	if config.GPULayers != nil {
		args = append(args, "--n-gpu-layers", strconv.Itoa(*config.GPULayers))
	}
	env := slices.Concat(config.defaults(), environment()) // the last value wins
	if s.prefixes.open(config, env); s.prefixes.dir != "" {
		args = append(args, "--slot-save-path", s.prefixes.dir)
	}
	cmd := exec.Command(config.Program, args...)
	// The key stays off the command line, which other users can read.
	cmd.Env = slices.Concat(env, []string{"LLAMA_API_KEY=" + s.Key})
	cmd.Stdout, cmd.Stderr = &s.output, &s.output
	s.process, err = proc.Start(cmd)
	return err
}

func (s *Server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, loadTimeout, fmt.Errorf("not ready after %v", loadTimeout))
	defer cancel()
	health, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+"/health", nil)
	if err != nil {
		return err
	}
	defer s.status.show("")
	for start := time.Now(); ; {
		s.status.show(fmt.Sprintf("Loading the model: %d s", time.Since(start)/time.Second))
		if response, err := s.Client.Do(health); err == nil {
			_ = response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return nil
			}
		}
		select {
		case <-s.Done():
			return s.Err()
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// Done is closed when the server has exited.
func (s *Server) Done() <-chan struct{} { return s.process.Done() }

// Err says why the server exited, and is nil while it runs.
func (s *Server) Err() error {
	select {
	case <-s.Done():
		return withRemedy(s.output.explain(cmp.Or(s.process.Wait(), errors.New("exit status 0"))))
	default:
		return nil
	}
}

// Close stops the server and removes its temporary files.
func (s *Server) Close() {
	s.savePrefix()
	s.process.Stop(stopGrace)
	_ = os.RemoveAll(s.dir)
}
