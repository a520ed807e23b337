//go:build unix

package mcp

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/troupe/troupe"
)

func isGone(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // A container may reap no orphans.
	return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
}

func TestAServerDoesNotOutliveAKilledParent(t *testing.T) {
	t.Parallel()
	cmd := exec.Command(script("").Command)
	cmd.Env = []string{"MCP_TEST_ROLE=parent"}
	output, _ := cmd.StdoutPipe()
	kill := spawn(t, cmd)
	var pid int
	if _, err := fmt.Fscan(output, &pid); err != nil || isGone(pid) {
		t.Fatal(pid, err)
	}
	kill()
	eventually(t, "the server is gone", func() bool { return isGone(pid) })
}

func TestCloseEndsAStubbornServer(t *testing.T) {
	t.Parallel()
	server := start(t, script("stubborn"))
	pid, err := strconv.Atoi(run(t, server, "s_pid", "").Text)
	if _ = server.Close(); err != nil || !isGone(pid) {
		t.Error(pid, err)
	}
}

// build compiles a server of the SDK's.
func build(t *testing.T, path string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "server")
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", program, "github.com/modelcontextprotocol/go-sdk/"+path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return program
}

// listen runs program on a free port, and again on that port for each call of restart.
func listen(t *testing.T, program string, flags ...string) (address string, kill, restart func()) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	host := listener.Addr().String()
	_ = listener.Close()
	var stop func()
	restart = func() {
		stop = spawn(t, exec.Command(program, append(flags, "-http", host)...))
		eventually(t, "it listens", func() bool {
			conn, err := net.Dial("tcp", host)
			return err == nil && conn.Close() == nil
		})
	}
	restart()
	return "http://" + host, func() { stop() }, restart
}

func TestTheSDKsExampleServer(t *testing.T) {
	t.Parallel()
	program := build(t, "examples/server/everything")
	address, _, _ := listen(t, program)
	for _, config := range []Config{{Name: "s", Command: program}, {Name: "s", URL: address}} {
		server := start(t, config)
		wantText(t, run(t, server, "s_greet", `{"name":"Ada"}`), "Hi Ada")
		wantText(t, run(t, server, "s_greet_structured", `{"name":"Ada"}`), `{"message":"Hi Ada"}`)
		wantText(t, run(t, server, "s_ping", ""), "The tool returned nothing.")
		wantError(t, run(t, server, "s_sample", ""), "sampling")
		request, err := troupe.NewRunner(&troupe.Assistant{Model: troupe.ModelFunc(nil), Utilities: []*troupe.Utility{server.Utility()}}).Preview(t.Context(), "c", troupe.User("Hi"))
		if err != nil || !strings.Contains(request.System(), "Use this server!") || len(request.Tools) != 10 {
			t.Errorf("got %+v, %v", request, err)
		}
	}
}

func TestTheSDKsConformanceServer(t *testing.T) {
	t.Parallel()
	program := build(t, "conformance/everything-server")
	check := func(t *testing.T, server *Server, killMidCall func(call func() troupe.Result) troupe.Result, restart func()) {
		const simple = "This is a simple text response for testing."
		tool := toolOf(t, server, "s_test_simple_text")
		wantText(t, tool.Invoke(t.Context(), "", nil), simple)
		wantError(t, run(t, server, "s_test_error_handling", ""), "intentionally")
		if result := run(t, server, "s_test_x_mcp_header", `{"region":"eu"}`); result.Error {
			t.Error(result.Text)
		}
		mixed := run(t, server, "s_test_multiple_content_types", "")
		if len(mixed.Parts) != 1 || mixed.Parts[0].MediaType != "image/png" || !strings.Contains(mixed.Text, "test://") {
			t.Errorf("got %+v", mixed)
		}

		slow := toolOf(t, server, "s_test_tool_with_progress")
		wantError(t, killMidCall(func() troupe.Result { return slow.Invoke(t.Context(), "", nil) }), "may or may not have taken effect")
		restart()
		wantText(t, tool.Invoke(t.Context(), "", nil), simple)
	}

	t.Run("stdio", func(t *testing.T) {
		// The server is frozen, so that it cannot answer before it is killed.
		dir := t.TempDir()
		server := start(t, Config{Name: "s", Command: "sh", Args: []string{"-c", `mkfifo in$$; exec 3<&0; tee seen <&3 >in$$ & echo $$ >pid; exec "$0" <in$$`, program}, Dir: dir})
		check(t, server, func(call func() troupe.Result) troupe.Result {
			text, _ := os.ReadFile(filepath.Join(dir, "pid"))
			pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
			if err != nil || syscall.Kill(pid, syscall.SIGSTOP) != nil {
				t.Fatal(pid, err)
			}
			result := make(chan troupe.Result, 1)
			go func() { result <- call() }()
			eventually(t, "the call is sent", func() bool {
				seen, _ := os.ReadFile(filepath.Join(dir, "seen"))
				return strings.Contains(string(seen), "with_progress")
			})
			_ = syscall.Kill(pid, syscall.SIGKILL)
			return <-result
		}, func() {})
	})
	for _, flag := range []string{"-stateless=true", "-stateless=false"} {
		t.Run("http"+flag, func(t *testing.T) {
			address, kill, restart := listen(t, program, flag)
			// A proxy sees the answer begin, kills the server, and passes on no result.
			var armed atomic.Bool
			target, _ := url.Parse(address)
			transport := &http.Transport{DisableKeepAlives: true}
			front := newSite(t)
			front.handle(&httputil.ReverseProxy{
				Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
				ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
				ModifyResponse: func(r *http.Response) error {
					if r.Request.Method == http.MethodPost && armed.Swap(false) {
						kill()
						r.Body = body{io.LimitReader(r.Body, 0), r.Body.Close}
					}
					return nil
				},
			})
			check(t, start(t, front.config()), func(call func() troupe.Result) troupe.Result {
				armed.Store(true)
				return call()
			}, restart)
		})
	}
	t.Run("down and up", func(t *testing.T) {
		address, kill, restart := listen(t, program, "-stateless=false")
		server := start(t, Config{Name: "s", URL: address + "/?key=hunter2"})
		tool := toolOf(t, server, "s_test_simple_text")
		kill()
		eventually(t, "a call is known not to have run", func() bool {
			return strings.Contains(tool.Invoke(t.Context(), "", nil).Text, "did not run")
		})
		tools, err := server.Utility().Discover(t.Context())
		if tools != nil || err == nil || !strings.Contains(err.Error(), "refused") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, %v", tools, err)
		}
		restart()
		if result := run(t, server, "s_test_simple_text", ""); result.Error {
			t.Error(result.Text)
		}
	})
}
