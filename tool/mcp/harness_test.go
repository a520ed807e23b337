package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/troupe/troupe"
)

func TestMain(m *testing.M) {
	switch role := os.Getenv("MCP_TEST_ROLE"); role {
	case "":
		goleak.VerifyTestMain(m)
	case "parent":
		actAsParent()
	default:
		actAsServer(role)
	}
}

// script returns a command that runs actAsServer.
func script(role string) Config {
	self, _ := os.Executable()
	return Config{Name: "s", Command: self, Env: map[string]string{"MCP_TEST_ROLE": role}, StartTimeout: time.Minute}
}

const scriptedTools = `[
	{"name":"files.read","title":"Read a file","annotations":{"readOnlyHint":true,"idempotentHint":true},
	 "inputSchema":{"properties":{"reason":{"type":"string"},"answer":{"type":"integer"}}}},
	{"name":"env"},{"name":"pid"},{"name":"exit"},{"name":"freeze"},{"name":"refuse"},{"name":"huge"}]`

// actAsServer is a stdio server with the bad manners of real ones.
func actAsServer(role string) {
	if path := os.Getenv("STARTS"); path != "" {
		starts, _ := os.ReadFile(path)
		_ = os.WriteFile(path, append(starts, 'x'), 0o600)
	}
	switch role {
	case "broken":
		fmt.Fprintf(os.Stderr, "Error: the key %s is wrong\n    at main.js:1\n", os.Getenv("KEY"))
		os.Exit(3)
	case "parrot":
		actAsParrot()
		return
	case "mute":
		time.Sleep(time.Hour)
	}
	fmt.Println("Server running on stdio {v1}")
	for lines, first := bufio.NewScanner(os.Stdin), true; lines.Scan(); first = false {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Name      string
				Arguments json.RawMessage
			}
		}
		_ = json.Unmarshal(lines.Bytes(), &request)
		answer := func(key, value string) {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%q:%s}`+"\r\n", request.ID, key, strings.ReplaceAll(value, "\n", ""))
		}
		say := func(text string) { answer("result", fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, text)) }
		switch request.Method + request.Params.Name {
		case "initialize":
			if role == "modern" {
				answer("error", `{"code":-32601,"message":"no handshake here"}`)
				continue
			}
			answer("result", `{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`)
		case "server/discover":
			if first && role != "modern" {
				os.Exit(1)
			}
			answer("result", `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)
		case "tools/list":
			answer("result", `{"tools":`+scriptedTools+`}`)
		case "tools/callfiles.read":
			answer("result", `{"content":[],"structuredContent":`+string(request.Params.Arguments)+`}`)
		case "tools/callenv":
			dir, _ := os.Getwd()
			say(strings.Join(append(os.Environ(), "dir="+dir, fmt.Sprintf("args=%q", os.Args[1:])), "\n"))
		case "tools/callpid":
			say(fmt.Sprint(os.Getpid()))
		case "tools/callrefuse":
			answer("error", `{"code":-32602,"message":"no such file"}`)
		case "tools/callhuge":
			fmt.Print(strings.Repeat("x", maxMessageBytes+1))
		case "tools/callexit":
			os.Exit(7)
		case "tools/callfreeze":
			time.Sleep(time.Hour)
		}
	}
	if role == "stubborn" {
		time.Sleep(time.Hour)
	}
}

// actAsParent starts a server that ignores the end of its input, and prints its id.
func actAsParent() {
	server, _ := New(script("stubborn"))
	tools, _ := server.Utility().Discover(context.Background())
	fmt.Println(named(tools, "s_pid").Invoke(context.Background(), "", nil).Text)
	time.Sleep(time.Hour)
}

func start(t *testing.T, config Config) *Server {
	t.Helper()
	server, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server
}

func named(tools []*troupe.Tool, name string) *troupe.Tool {
	if i := slices.IndexFunc(tools, func(tool *troupe.Tool) bool { return tool.Name == name }); i >= 0 {
		return tools[i]
	}
	return nil
}

// eventually polls, as other processes cannot share a fake clock.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

func toolOf(t *testing.T, server *Server, name string) (tool *troupe.Tool) {
	t.Helper()
	var last error
	defer func() {
		if tool == nil {
			t.Log(last)
		}
	}()
	eventually(t, "the server offers "+name, func() bool {
		var tools []*troupe.Tool
		tools, last = server.Utility().Discover(t.Context())
		tool = named(tools, name)
		return tool != nil
	})
	return tool
}

func run(t *testing.T, server *Server, name, arguments string) troupe.Result {
	t.Helper()
	return toolOf(t, server, name).Invoke(t.Context(), arguments, nil)
}

func wantText(t *testing.T, result troupe.Result, text string) {
	t.Helper()
	if result.Error || result.Text != text {
		t.Errorf("got %q (error: %v), want %q", result.Text, result.Error, text)
	}
}

func wantError(t *testing.T, result troupe.Result, words string) {
	t.Helper()
	if !result.Error || !strings.Contains(result.Text, words) {
		t.Errorf("got %q (error: %v), want an error with %q", result.Text, result.Error, words)
	}
}

// A site is an HTTP server whose handler can be replaced, as if it had restarted.
type site struct {
	*httptest.Server
	mu      sync.Mutex
	handler http.Handler
	servers []*sdk.Server
}

func newSite(t *testing.T) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		handler := s.handler
		s.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		s.CloseClientConnections()
		for _, server := range s.servers {
			for session := range server.Sessions() {
				_ = session.Close()
			}
		}
		s.Close()
	})
	return s
}

func (s *site) handle(handler http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = handler
}

// serve puts up a new MCP server, whose tool "who" tells the session and the credential.
func (s *site) serve(options *sdk.ServerOptions) (*sdk.Server, http.Handler) {
	server := sdk.NewServer(&sdk.Implementation{Name: "site"}, options)
	addTool(server, "who", func(_ context.Context, r *sdk.CallToolRequest) string {
		if r.Extra == nil {
			return "somebody"
		}
		return r.Session.ID() + " " + r.Extra.Header.Get("Authorization")
	})
	s.servers = append(s.servers, server)
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	s.handle(handler)
	return server, handler
}

func (s *site) config() Config {
	return Config{Name: "s", URL: s.URL + "/mcp", StartTimeout: time.Minute}
}

func addTool(server *sdk.Server, name string, run func(context.Context, *sdk.CallToolRequest) string) {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: run(ctx, r)}}}, nil
		})
}

// spawn runs a command until the test ends.
func spawn(t *testing.T, cmd *exec.Cmd) (kill func()) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	t.Cleanup(kill)
	return kill
}
