package local

import (
	"cmp"
	"context"
	"encoding/hex"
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
	"github.com/troupe/troupe/model/local/internal/gguf"
	"github.com/troupe/troupe/model/local/internal/gguf/gguftest"
)

// The test binary also plays llama-server, so that supervision is tested in
// milliseconds, and a program that owns a model. The real one runs in
// the tests of the command.
func TestMain(m *testing.M) {
	switch {
	case slices.Contains(os.Args, "--jinja"):
		playServer()
	case slices.Contains(os.Args, "--host"):
		// Like llama-server, it logs in the background, and loses the log if it exits first.
		if report := os.Getenv("LOCAL_TEST_REPORT"); report != "" {
			time.AfterFunc(20*time.Millisecond, func() { fmt.Println(report) })
			_, _ = os.ReadFile(echo{Args: os.Args}.flag("--model"))
		}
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
	Request   map[string]json.RawMessage
	Prompt    string
	Restored  string // from disk
}

func (e echo) flag(name string) string {
	if i := slices.Index(e.Args, name); i >= 0 {
		return e.Args[i+1]
	}
	return ""
}

func playServer() {
	self := echo{PID: os.Getpid(), Args: os.Args, Env: os.Environ()}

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
	for path, handler := range map[string]http.HandlerFunc{"/v1/chat/completions": self.chat, "/apply-template": render, "/completion": self.complete, "/slots/0": self.slot} {
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
			if key := os.Getenv("LLAMA_API_KEY"); key == "" || r.Header.Get("Authorization") != "Bearer "+key {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			handler(w, r)
		})
	}
	panic(http.Serve(listener, mux))
}

// render is a template that demands alternating roles, and opens reasoning if that is asked for.
func render(w http.ResponseWriter, r *http.Request) {
	var chat struct {
		Messages  []struct{ Role, Content string }
		Tools     []struct{ Function struct{ Name string } }
		Arguments struct {
			Thinking bool `json:"enable_thinking"`
		} `json:"chat_template_kwargs"`
	}
	_ = json.NewDecoder(r.Body).Decode(&chat)
	var prompt string
	for _, tool := range chat.Tools {
		switch name := tool.Function.Name; name {
		case "odd":
			http.Error(w, "Jinja Exception: no such type", http.StatusInternalServerError)
			return
		case "unlisted":
		default:
			prompt += "(tool)" + name + "\n"
		}
	}
	for i, m := range chat.Messages {
		if i > 0 && (m.Role == chat.Messages[i-1].Role || m.Role != "user" && m.Role != "assistant") {
			http.Error(w, "Jinja Exception: roles must alternate", http.StatusInternalServerError)
			return
		}
		prompt += "(" + m.Role + ")" + m.Content + "\n"
	}
	if prompt += "(assistant)"; chat.Arguments.Thinking {
		prompt += "<think>\n"
	}
	_ = json.NewEncoder(w).Encode(map[string]string{"prompt": prompt})
}

func send(w http.ResponseWriter, format, text string) {
	quoted, _ := json.Marshal(text)
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: "+format+"\n\n", quoted)
	w.(http.Flusher).Flush()
}

// String hides the markers in the echo from the parser.
func (e echo) String() string {
	text, _ := json.Marshal(e)
	return hex.EncodeToString(text)
}

func (e echo) chat(w http.ResponseWriter, r *http.Request) {
	var say []string
	_ = json.NewDecoder(r.Body).Decode(&e.Request)
	_ = json.Unmarshal(e.Request["say"], &say)
	send(w, `{"choices":[{"index":0,"delta":{"content":%s},"finish_reason":"stop"}]}`, cmp.Or(strings.Join(say, ""), e.String()))
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}

// complete echoes, or writes the tokens in the request's "say". Like llama-server, it
// drops a control token that it was not told to preserve.
func (e echo) complete(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var request struct {
		Prompt string
		Say    []string
		// First has the likely first tokens of a reply, and Answer those of a yes or no.
		First, Answer json.RawMessage
		// Start has the tokens of a reply that is only begun.
		Start     []string
		MaxTokens int      `json:"max_tokens"`
		Preserved []string `json:"preserved_tokens"`
	}
	_, _ = json.Unmarshal(body, &request), json.Unmarshal(body, &e.Request)
	if e.Prompt = request.Prompt; strings.Contains(e.Prompt, "overflow") {
		http.Error(w, `{"error":{"code":400,"message":"request exceeds the available context size","type":"exceed_context_size_error"}}`, http.StatusBadRequest)
		return
	}
	e.Restored = read(w, e.Prompt, e.Request["return_progress"] != nil)
	if e.Request["n_probs"] != nil {
		tokens := request.First
		if strings.Contains(e.Prompt, "yes or no") {
			tokens = request.Answer
		}
		_, _ = fmt.Fprintf(w, "data: {\"stop\":true,\"completion_probabilities\":[{\"top_logprobs\":%s}]}\n\n", cmp.Or(string(tokens), "[]"))
		return
	}
	if e.Request["n_predict"] != nil && request.Start != nil {
		request.Say = request.Start
	}
	if request.Say == nil {
		request.Say = []string{e.String()}
	}
	stop := "eos"
	if request.MaxTokens > 0 && request.MaxTokens < len(request.Say) {
		stop, request.Say = "limit", request.Say[:request.MaxTokens]
	}
	for _, token := range request.Say {
		if token != controlToken || slices.Contains(request.Preserved, token) {
			send(w, `{"content":%s,"stop":false}`, token)
		}
	}
	switch {
	case strings.Contains(e.Prompt, "crash"):
		fmt.Println("fatal error in ggml")
		os.Exit(2)
	case strings.Contains(e.Prompt, "hang"):
		<-r.Context().Done()
	case strings.Contains(e.Prompt, "fault"):
		send(w, `{"error":{"code":500,"message":%s}}`, "compute error")
	case !strings.Contains(e.Prompt, "break off"):
		send(w, `{"content":"","stop":true,"stop_type":%s,"tokens_evaluated":30,"tokens_predicted":4,"timings":{"cache_n":20}}`, stop)
	}
}

// controlToken is the one that the stand-in's model has.
const controlToken = "[TOOL_CALLS]"

// standIn makes the test binary the server, with an empty cache, and returns a
// GGUF file of a ChatML model that was trained for 2,048 tokens.
func standIn(t *testing.T) string { return standInWith(t, "<|im_start|>") }

func standInWith(t *testing.T, template string) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("TROUPE_LLAMA_SERVER", os.Args[0])
	t.Setenv("TROUPE_CACHE", filepath.Join(dir, "cache"))
	for name, content := range gguftest.Llama() {
		content = strings.NewReplacer("<|im_end|>", controlToken, "<|im_start|>", template).Replace(content)
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	path := filepath.Join(dir, "tiny model.gguf")
	must(t, gguf.Convert(t.Context(), dir, path, gguf.Q8))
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
		err = json.NewDecoder(hex.NewDecoder(strings.NewReader(reply.Message().Text))).Decode(&e)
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
