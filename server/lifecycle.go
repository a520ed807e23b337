package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"
)

const (
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	// responseGrace is how long responses may take to finish once the turns have.
	responseGrace = 2 * time.Second
)

// Serve answers on listener, and does as [Server.Run] does.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	front := &http.Server{
		Handler: s, ErrorLog: slog.NewLogLogger(s.node.Logger.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
	}
	served := make(chan error, 1)
	go func() {
		served <- front.Serve(listener)
		stop()
	}()
	err := s.Run(ctx)
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), responseGrace)
	defer cancel()
	if front.Shutdown(closing) != nil {
		_ = front.Close()
	}
	if failure := <-served; !errors.Is(failure, http.ErrServerClosed) {
		err = errors.Join(err, failure)
	}
	return err
}

// Run takes up pending work, such as the turns that a crash left, and applies
// retention. When ctx ends it drains: new work is refused, running turns get the
// time that the settings allow, and those left are stopped so that they resume
// later or elsewhere. Then it ends all streams and returns nil.
func (s *Server) Run(ctx context.Context) error { return s.node.Run(ctx) }
