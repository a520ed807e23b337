package local

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/gguf"
	"github.com/troupe/troupe/internal/gguf/gguftest"
)

// The test binary also plays llama-server, so that supervision is tested in
// milliseconds, and a program that owns a model. See real_test.go for the real thing.
func TestMain(m *testing.M) {
	switch {
	case slices.Contains(os.Args, "--jinja"):
		playServer()
	case os.Args[1%len(os.Args)] == "own":
		if err := New(os.Args[2]).Start(context.Background()); err != nil {
			panic(err)
		}
		time.Sleep(time.Minute)
	default:
		goleak.VerifyTestMain(m)
	}
}

// An echo is the stand-in's reply: what it was started with and asked.
type echo struct {
	PID       int
	Args, Env []string
	Template  string
	Request   map[string]json.RawMessage
}

func (e echo) flag(name string) string {
	if i := slices.Index(e.Args, name); i >= 0 {
		return e.Args[i+1]
	}
	return ""
}

func playServer() {
	self := echo{PID: os.Getpid(), Args: os.Args, Env: os.Environ()}
	template, _ := os.ReadFile(self.flag("--chat-template-file"))
	self.Template = string(template)

	// If a test listens, loading takes until it says how it ends.
	if test, err := net.Dial("tcp", os.Getenv("LOCAL_TEST_LOADING")); err == nil {
		var outcome string
		if _, _ = fmt.Fscanln(test, &outcome); outcome != "ok" {
			fmt.Println("loading\nerror: out of memory\nexiting")
			os.Exit(1)
		}
		defer test.Close()
	}
	network, address := "unix", self.flag("--host")
	if port := self.flag("--port"); port != "" {
		network, address = "tcp", address+":"+port
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		panic(err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /v1/chat/completions", self.complete)
	panic(http.Serve(listener, mux))
}

func (e echo) complete(w http.ResponseWriter, r *http.Request) {
	if key := os.Getenv("LLAMA_API_KEY"); key == "" || r.Header.Get("Authorization") != "Bearer "+key {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	body, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(body, &e.Request)
	text, _ := json.Marshal(e)
	quoted, _ := json.Marshal(string(text))
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":%s}}]}\n\n", quoted)
	w.(http.Flusher).Flush()
	switch messages := string(e.Request["messages"]); {
	case strings.Contains(messages, "crash"):
		fmt.Println("fatal error in ggml")
		os.Exit(2)
	case strings.Contains(messages, "hang"):
		<-r.Context().Done()
	default:
		_, _ = fmt.Fprint(w, "data: {\"choices\":[{\"index\":0,\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	}
}

// standIn makes the test binary the server, with an empty cache, and returns a
// GGUF file of a ChatML model that was trained for 2,048 tokens.
func standIn(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("TROUPE_LLAMA_SERVER", os.Args[0])
	t.Setenv("TROUPE_CACHE", filepath.Join(dir, "cache"))
	for name, content := range gguftest.Llama() {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	path := filepath.Join(dir, "tiny model.gguf")
	must(t, gguf.Convert(t.Context(), dir, path))
	return path
}

// holdLoading makes each stand-in wait. The function returns the connection of
// the next one, which takes "ok\n" or a failure, and ends when that server does.
func holdLoading(t *testing.T) func() net.Conn {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	t.Setenv("LOCAL_TEST_LOADING", listener.Addr().String())
	return func() net.Conn {
		t.Helper()
		deadline := time.Now().Add(30 * time.Second)
		_ = listener.SetDeadline(deadline)
		server, err := listener.Accept()
		must(t, err)
		t.Cleanup(func() { _ = server.Close() })
		_ = server.SetDeadline(deadline)
		return server
	}
}

func awaitExit(t *testing.T, server net.Conn) {
	t.Helper()
	if _, err := io.ReadAll(server); os.IsTimeout(err) {
		t.Error("the server is still running")
	}
}

func open(t *testing.T, ref string, options ...Option) *Model {
	m := New(ref, options...)
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func saying(text string) *troupe.Request {
	return &troupe.Request{Messages: []troupe.Message{troupe.User(text)}}
}

func ask(t *testing.T, m *Model, request *troupe.Request) (e echo) {
	t.Helper()
	reply, err := troupe.Collect(m.Generate(t.Context(), request))
	if err == nil {
		err = json.Unmarshal([]byte(reply.Message().Text), &e)
	}
	if err != nil {
		t.Error(err)
	}
	return e
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantLine(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v; want one line with %q", err, part)
		}
	}
}
