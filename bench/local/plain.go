package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os/exec"
	"strconv"
	"time"
)

// A plainServer is llama-server as one would run it without troupe.
type plainServer struct {
	client *http.Client
	stop   context.CancelFunc
	exited chan error
}

// startPlain waits until the server has loaded the model's file.
func startPlain(ctx context.Context, program, file, socket string) (*plainServer, error) {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	s := &plainServer{client: &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}, exited: make(chan error)}
	ctx, s.stop = context.WithCancel(ctx)
	command := exec.CommandContext(ctx, program, "--model", file, "--host", socket, "--parallel", "1", "--ctx-size", strconv.Itoa(contextSize))
	go func() { s.exited <- command.Run() }()
	for {
		if response, err := s.client.Get("http://localhost/health"); err == nil {
			_ = response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return s, nil
			}
		}
		select {
		case err := <-s.exited:
			s.stop()
			return nil, errors.Join(errors.New("llama-server ended before it had loaded the model"), err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (s *plainServer) close() {
	s.stop()
	<-s.exited
}
