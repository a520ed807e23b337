package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/troupe/troupe"
)

const (
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	// lastWords is how long responses may take to finish once the turns have.
	lastWords = 2 * time.Second
)

// Serve answers on listener, and does as [Server.Run] does.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	front := &http.Server{
		Handler: s, ErrorLog: slog.NewLogLogger(s.logger.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
	}
	served := make(chan error, 1)
	go func() {
		served <- front.Serve(listener)
		stop()
	}()
	err := s.Run(ctx)
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWords)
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
func (s *Server) Run(ctx context.Context) (err error) {
	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(func() { s.keepHouse(ctx) })
	if s.cluster != nil {
		background.Go(func() { s.cluster.Listen(s.life, s.hub.Hear) })
		background.Go(func() {
			defer stop()
			err = s.cluster.WorkFor(ctx, s.settings.MaxTurns, s.hasAgent, func(_ context.Context, id string) error { return s.work(id) })
		})
	} else {
		background.Go(func() { s.sweep(ctx) })
	}
	<-ctx.Done()
	stop()

	s.logger.Info("draining", "turns", s.turns.count())
	idle := s.turns.drain()
	select {
	case <-idle:
	case <-time.After(s.settings.Drain):
		s.logger.Warn("stopping turns, which will resume", "turns", s.turns.count())
	}
	s.end(troupe.ErrShutdown)
	<-idle
	s.hub.Close()
	background.Wait()
	return err
}

// every calls do at once, and then after each pause, until ctx ends.
func every(ctx context.Context, pause time.Duration, do func()) {
	for ctx.Err() == nil {
		do()
		sleep(ctx, pause)
	}
}

func sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
}
