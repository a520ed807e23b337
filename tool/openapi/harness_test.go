package openapi_test

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/tool/openapi"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A received is a request with its body read.
type received struct {
	*http.Request
	body string
}

// A server records the requests that reach it on loopback.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	requests []received
}

func serve(t testing.TB, handler http.HandlerFunc) *server {
	s := new(server)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.requests = append(s.requests, received{r.Clone(t.Context()), string(body)})
		s.mu.Unlock()
		if r.Body = io.NopCloser(bytes.NewReader(body)); handler != nil {
			handler(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

// take returns the requests since it was last called.
func (s *server) take() []received {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

func write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// An api is a loaded utility and the server that it calls.
type api struct {
	*troupe.Utility
	t        testing.TB
	server   *server
	warnings string
}

func load(t testing.TB, source string, config openapi.Config, s *server) *api {
	t.Helper()
	a := &api{t: t, server: s}
	config.Name = "api"
	config.Warn = func(err error) { a.warnings += err.Error() + "\n" }
	var err error
	if a.Utility, err = openapi.Load(t.Context(), source, config); err != nil {
		t.Fatal(err)
	}
	return a
}

// loadText loads a document, which is OpenAPI 3.1 unless it says otherwise, with a new server as its base.
func loadText(t testing.TB, document string, config openapi.Config) *api {
	t.Helper()
	s := serve(t, nil)
	config.BaseAddress = s.URL + config.BaseAddress
	return load(t, writeDocument(t, document), config, s)
}

func writeDocument(t testing.TB, document string) string {
	if !strings.Contains(document, "swagger") && !strings.Contains(document, "openapi") {
		document = "openapi: 3.1.0\n" + strings.TrimPrefix(document, "\n")
	}
	return write(t, t.TempDir(), "api.yaml", document)
}

func (a *api) tool(name string) *troupe.Tool {
	a.t.Helper()
	for _, tool := range a.Tools {
		if tool.Name == "api_"+name {
			return tool
		}
	}
	a.t.Fatalf("no tool %s among %s\n%s", name, a.names(), a.warnings)
	return nil
}

func (a *api) names() string {
	var names []string
	for _, tool := range a.Tools {
		names = append(names, strings.TrimPrefix(tool.Name, "api_"))
	}
	return strings.Join(names, " ")
}

func (a *api) schema(name string) string { return string(a.tool(name).Parameters.JSON()) }

// call returns the one request that a call makes.
func (a *api) call(name, arguments string, files ...troupe.Part) received {
	a.t.Helper()
	result := a.tool(name).Invoke(a.t.Context(), arguments, nil, files...)
	requests := a.server.take()
	if result.Error || len(requests) != 1 {
		a.t.Fatalf("%s(%s) made %d requests and gave %q", name, arguments, len(requests), result.Text)
	}
	return requests[0]
}

// refuses checks that a call fails before it reaches the server.
func (a *api) refuses(name, arguments, want string) {
	a.t.Helper()
	result := a.tool(name).Invoke(a.t.Context(), arguments, nil)
	if requests := a.server.take(); !result.Error || !strings.Contains(result.Text, want) || requests != nil {
		a.t.Errorf("%s(%s) made %d requests and gave %q; want an error with %q", name, arguments, len(requests), result.Text, want)
	}
}

// parts lists a multipart body as NAME=CONTENT, with any file name and type, a line each.
func parts(t testing.TB, r received) (list string) {
	t.Helper()
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	reader := multipart.NewReader(strings.NewReader(r.body), parameters["boundary"])
	for r.body != "" {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		data, _ := io.ReadAll(part)
		list += strings.Join(strings.Fields(part.FormName()+" "+part.FileName()+" "+part.Header.Get("Content-Type")), " ") + "=" + string(data) + "\n"
	}
	return list
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}
