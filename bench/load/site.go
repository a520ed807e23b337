package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/oauth2-proxy/mockoidc"
)

const (
	answer = "The mock has read it."
	// hold, in a short request, keeps the model from answering until the gate opens.
	hold = "Hold on."
	// A request of over a megabyte takes the model thinkingTime, so that large turns overlap.
	thinkingTime = time.Second
)

// A site is troupe serve with default limits and SQLite, an issuer of tokens, and a mock model.
type site struct {
	ctx         context.Context
	binary, dir string
	capMB       int

	issuer   *mockoidc.MockOIDC
	model    *httptest.Server
	held     chan struct{}
	openGate func()

	url    string
	server *exec.Cmd
	ended  chan error
	stderr bytes.Buffer
}

func (s *site) open() (err error) {
	if s.issuer, err = mockoidc.Run(); err != nil {
		return err
	}
	gate := make(chan struct{})
	s.held, s.openGate = make(chan struct{}, 1), sync.OnceFunc(func() { close(gate) })
	s.model = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if len(body) > megabyte {
			time.Sleep(thinkingTime)
		} else if bytes.Contains(body, []byte(hold)) {
			select {
			case s.held <- struct{}{}:
			default:
			}
			<-gate
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":{"content":%q},"finish_reason":"stop"}],`+
			`"usage":{"prompt_tokens":10,"completion_tokens":5}}`+"\n\ndata: [DONE]\n\n", answer)
	}))
	settings := fmt.Sprintf("server:\n  oidc: {issuer: %q, audience: troupe}\n  userState: [notes]\n", s.issuer.Issuer())
	return errors.Join(
		os.MkdirAll(filepath.Join(s.dir, "agents"), 0o700),
		os.WriteFile(filepath.Join(s.dir, "troupe.yaml"), []byte(settings), 0o600),
		os.WriteFile(filepath.Join(s.dir, "agents", "helper.md"), []byte("---\nmodel: openai/mock\n---\nHelp.\n"), 0o600),
	)
}

func (s *site) close() {
	_ = s.stop() // it has been reported, or follows another failure
	s.openGate()
	s.model.Close()
	_ = s.issuer.Shutdown()
	_ = os.RemoveAll(s.dir)
}

func (s *site) start() error {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := free.Addr().String()
	free.Close()
	server := exec.CommandContext(s.ctx, "prlimit", "--data="+strconv.Itoa(s.capMB*megabyte), s.binary, "serve", "-w", s.dir, "--addr", address)
	server.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "TROUPE_TOKEN=the-benchmarks-own-token", "OPENAI_BASE_URL=" + s.model.URL}
	s.stderr.Reset()
	server.Stderr = &s.stderr
	if err := server.Start(); err != nil {
		return err
	}
	s.server, s.url, s.ended = server, "http://"+address, make(chan error, 1)
	go func() { s.ended <- server.Wait() }()
	for tries := 0; tries < 600 && len(s.ended) == 0; tries++ {
		if response, err := http.Get(s.url + "/healthz"); err == nil {
			return response.Body.Close()
		}
		time.Sleep(50 * time.Millisecond)
	}
	return errors.Join(errors.New("the server did not start"), s.stop())
}

func (s *site) stop() error {
	server := s.server
	if server == nil {
		return nil
	}
	s.server = nil
	_ = server.Process.Signal(os.Interrupt) // it may have died
	if err := <-s.ended; err != nil {
		log := s.stderr.Bytes()
		return fmt.Errorf("the server ended with %w: %.300s", err, log[max(bytes.Index(log, []byte("fatal error")), 0):])
	}
	return nil
}

// peak returns the most memory that the server has had resident.
func (s *site) peak() (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.server.Process.Pid))
	var kibibytes int64
	if _, rest, _ := bytes.Cut(status, []byte("VmHWM:")); err == nil {
		_, err = fmt.Sscan(string(rest), &kibibytes)
	}
	return kibibytes << 10, err
}
