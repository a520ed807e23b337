package llama

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"path/filepath"
	"runtime"
	"time"
)

const (
	maxSocketPath = 100 // the systems' limits are 104 and 108 bytes
	dialPatience  = 30 * time.Second
)

// chooseEndpoint returns the arguments that say where to listen: a socket in the private
// folder if the system allows, else a loopback port, where only the key protects the server.
func (s *Server) chooseEndpoint() ([]string, error) {
	if socket := filepath.Join(s.dir, "llama.sock"); runtime.GOOS != "windows" && len(socket) <= maxSocketPath {
		s.network, s.address = "unix", socket
		return []string{"--host", socket}, nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s.network, s.address = "tcp", listener.Addr().String()
	host, port, _ := net.SplitHostPort(s.address)
	return []string{"--host", host, "--port", port}, listener.Close()
}

// dial connects to the server. It tries again while the server lives, because
// a burst of requests overflows its short queue of connections.
func (s *Server) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	for deadline := time.Now().Add(dialPatience); ; {
		conn, err := new(net.Dialer).DialContext(ctx, s.network, s.address)
		if err == nil || !s.ready.Load() || time.Now().After(deadline) {
			return conn, err
		}
		if errors.Is(err, fs.ErrNotExist) { // temporary files were cleared; only a new server can help
			s.process.Stop(stopGrace)
		}
		select {
		case <-s.Done():
			return nil, err
		case <-ctx.Done():
			return nil, err
		case <-time.After(pollInterval):
		}
	}
}
