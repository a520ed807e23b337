// Package pgtest runs a real PostgreSQL for tests and benchmarks.
//
//	server := pgtest.Start(t)
//	store, err := postgres.Open(ctx, server.Database(t))
//
// It looks for initdb and postgres in $TROUPE_TEST_POSTGRES_BIN, or else on PATH
// and in /usr/lib/postgresql/*/bin.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	binVariable  = "TROUPE_TEST_POSTGRES_BIN"
	startTimeout = time.Minute
)

// A Server is a PostgreSQL on loopback. Its methods may be called from any goroutine.
type Server struct {
	tb       testing.TB
	bin, dir string
	password string
	port     int
	fsync    bool
	setUser  func(*exec.Cmd)

	mu   sync.Mutex
	stop func() // nil while it is stopped
}

// An Option changes how a server runs.
type Option func(*Server)

// Fsync makes commits wait for the disk, as they do in production. Without it they
// survive [Server.Stop] all the same.
func Fsync() Option { return func(s *Server) { s.fsync = true } }

// Start starts a server that ends with tb, or with this process. If PostgreSQL is
// not installed it skips tb, or fails it under CI=true.
func Start(tb testing.TB, options ...Option) *Server {
	tb.Helper()
	s := &Server{tb: tb, bin: programs(tb), password: rand.Text()}
	for _, option := range options {
		option(s)
	}
	var err error
	if s.dir, err = os.MkdirTemp("", "pgtest-"); err != nil { //nolint:usetesting // another user cannot enter tb.TempDir
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		s.Stop()
		os.RemoveAll(s.dir)
	})
	if err := s.initialise(); err != nil {
		tb.Fatal(err)
	}
	for range 3 { // a free port may be taken before the server has it
		if s.port, err = freePort(); err == nil {
			err = s.launch()
		}
		if err == nil {
			return s
		}
	}
	tb.Fatal(err)
	return nil
}

// programs returns the folder of PostgreSQL's programs, or ends tb.
func programs(tb testing.TB) string {
	tb.Helper()
	bin, err := findPrograms()
	if err != nil {
		lack(tb, err)
	}
	return bin
}

// lack ends tb for want of a program.
func lack(tb testing.TB, err error) {
	tb.Helper()
	if os.Getenv("CI") != "true" {
		tb.Skip(err)
	}
	tb.Fatal(err)
}

func findPrograms() (string, error) {
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	slices.Reverse(candidates)
	candidates = append(filepath.SplitList(os.Getenv("PATH")), candidates...)
	if chosen := os.Getenv(binVariable); chosen != "" {
		candidates = []string{chosen}
	}
	for _, dir := range candidates {
		_, noInitdb := os.Stat(filepath.Join(dir, "initdb"))
		if _, noServer := os.Stat(filepath.Join(dir, "postgres")); noInitdb == nil && noServer == nil {
			return filepath.Abs(dir)
		}
	}
	return "", fmt.Errorf("found no PostgreSQL; install it, or set %s to the folder of initdb and postgres", binVariable)
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Dir, command.Env = s.dir, []string{"LC_ALL=C", "PATH=" + os.Getenv("PATH")}
	s.setUser(command)
	return command
}

func (s *Server) initialise() (err error) {
	passwordFile := filepath.Join(s.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(s.password), 0o600); err != nil {
		return err
	}
	if s.setUser, err = handOver(s.dir, passwordFile); err != nil {
		return err
	}
	output, err := s.command(filepath.Join(s.bin, "initdb"), "-D", "data", "--no-sync", "--encoding=UTF8",
		"--username=tester", "--pwfile=password", "--auth=scram-sha-256").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return nil
}

// untilInputEnds runs its arguments with their output in the file $0, and sends them
// SIGQUIT when its input is closed, which happens however the test's process ends.
const untilInputEnds = `exec 3<&0; (read -r line <&3; kill -QUIT $$) & exec "$@" >"$0" 2>&1 3<&-`

func (s *Server) launch() (err error) {
	s.stop, err = s.supervise("log", s.isReady, filepath.Join(s.bin, "postgres"), "-D", "data",
		"-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "", "-c", "fsync="+strconv.FormatBool(s.fsync))
	return err
}

// supervise starts a program in the server's folder, and returns when it is ready.
func (s *Server) supervise(logName string, isReady func(pid int) bool, args ...string) (stop func(), err error) {
	command := s.command("/bin/sh", append([]string{"-c", untilInputEnds, logName}, args...)...)
	command.Stderr = io.Discard // makes Wait wait for the subshell too
	input, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	command.WaitDelay = 100 * time.Millisecond
	if err := command.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = command.Wait()
		close(exited)
	}()
	stop = func() {
		input.Close()
		<-exited
	}
	for timeout := time.After(startTimeout); !isReady(command.Process.Pid); {
		select {
		case <-time.After(10 * time.Millisecond):
			continue
		case <-exited:
		case <-timeout:
		}
		stop()
		log, err := os.ReadFile(filepath.Join(s.dir, logName))
		return nil, errors.Join(fmt.Errorf("%s did not start:\n%s", args[0], log), err)
	}
	return stop, nil
}

// isReady asks the folder, since whatever answers at the port may be another program.
func (s *Server) isReady(pid int) bool {
	status, _ := os.ReadFile(filepath.Join(s.dir, "data", "postmaster.pid"))
	return strings.HasPrefix(string(status), strconv.Itoa(pid)+"\n") && strings.Contains(string(status), "\nready")
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://tester:%s@127.0.0.1:%d/%s?sslmode=disable", s.password, s.port, database)
}

// Database returns the URL, with a password, of a new empty database.
func (s *Server) Database(tb testing.TB) string {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), startTimeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		tb.Fatal(err)
	}
	defer conn.Close(ctx)
	name := "test_" + strings.ToLower(rand.Text()[:10])
	if _, err := conn.Exec(ctx, "CREATE DATABASE "+name); err != nil {
		tb.Fatal(err)
	}
	return s.url(name)
}

// Stop ends the server at once, as a crash would, if it is running.
func (s *Server) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
}

// Resume starts a stopped server on the same port, and returns when it has recovered.
func (s *Server) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	// An outgoing connection may have the port for a while.
	for deadline := time.Now().Add(startTimeout); s.stop == nil; time.Sleep(10 * time.Millisecond) {
		if err := s.launch(); err != nil && time.Now().After(deadline) {
			s.tb.Error(err)
			return
		}
	}
}

// Restart is Stop and then Resume.
func (s *Server) Restart() {
	s.Stop()
	s.Resume()
}
