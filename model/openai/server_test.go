package openai_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/openai"
)

func TestMain(m *testing.M) {
	os.Unsetenv("OPENAI_API_KEY")
	os.Unsetenv("OPENAI_BASE_URL")
	goleak.VerifyTestMain(m)
}

// A server records the bodies that it is sent.
type server struct {
	*httptest.Server
	mu     sync.Mutex
	bodies []string
}

type handler func(w http.ResponseWriter, r *http.Request, body string)

func serve(t testing.TB, handle handler) *server {
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.bodies = append(s.bodies, string(body))
		s.mu.Unlock()
		handle(w, r, string(body))
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) model(name string, opts ...openai.Option) *openai.Model {
	return openai.New(name, append([]openai.Option{openai.WithBaseURL(s.URL + "/v1")}, opts...)...)
}

func (s *server) received() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bodies
}

func answer(status int, body string) handler {
	return func(w http.ResponseWriter, _ *http.Request, _ string) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// transport answers without a network.
type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) {
	defer r.Body.Close()
	return f(r)
}

func offlineClient(respond func(*http.Request) io.Reader) *http.Client {
	return &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: 200, Body: io.NopCloser(respond(r))}, nil
	})}
}

func offline(name string, respond func(*http.Request) io.Reader, opts ...openai.Option) *openai.Model {
	return openai.New(name, append(opts, openai.WithBaseURL("http://model.test/v1"), openai.WithHTTPClient(offlineClient(respond)))...)
}

const done = "data: [DONE]\n\n"

var hello = say("Hello") + finish("stop") + done

func event(data string) string { return "data: " + data + "\n\n" }
func delta(members string) string {
	return event(`{"choices":[{"index":0,"delta":{` + members + `},"finish_reason":null}]}`)
}
func say(text string) string { return delta(`"content":` + quote(text)) }
func finish(reason string) string {
	return event(`{"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`)
}

// piece streams a piece of a call, leaving out a negative index and an empty id or name.
func piece(index int, id, name, arguments string) string {
	var head, function string
	if index >= 0 {
		head = fmt.Sprintf(`"index":%d,`, index)
	}
	if id != "" {
		head += `"id":` + quote(id) + `,"type":"function",`
	}
	if name != "" {
		function = `"name":` + quote(name) + ","
	}
	return delta(`"tool_calls":[{` + head + `"function":{` + function + `"arguments":` + quote(arguments) + `}}]`)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func ask(messages ...troupe.Message) *troupe.Request {
	if messages == nil {
		messages = append(messages, troupe.User("Hi"))
	}
	return &troupe.Request{Messages: messages}
}

func call(id, name, arguments string) troupe.Call {
	return troupe.Call{ID: id, Name: name, Arguments: json.RawMessage(arguments)}
}

func assistant(text string, calls ...troupe.Call) troupe.Message {
	return troupe.Message{Role: troupe.RoleAssistant, Text: text, Calls: calls}
}

func result(id, name, text string, parts ...troupe.Part) troupe.Message {
	return troupe.Message{Role: troupe.RoleTool, CallID: id, Name: name, Text: text, Parts: parts}
}

func schema(t testing.TB, text string) *troupe.Schema {
	parsed, err := troupe.ParseSchema([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// generate returns a reply and its notices.
func generate(t testing.TB, model troupe.Model, request *troupe.Request) (*troupe.Reply, string) {
	t.Helper()
	var reply troupe.Reply
	var notices strings.Builder
	for chunk, err := range model.Generate(t.Context(), request) {
		if err == nil {
			err = reply.Add(chunk)
		}
		if err != nil {
			t.Fatal(err)
		}
		notices.WriteString(chunk.Notice)
	}
	return &reply, notices.String()
}

// sent returns the body that a model of that name sends for a request.
func sent(t testing.TB, name string, request *troupe.Request) string {
	t.Helper()
	var body []byte
	generate(t, offline(name, func(r *http.Request) io.Reader {
		body, _ = io.ReadAll(r.Body)
		return strings.NewReader(hello)
	}), request)
	if !json.Valid(body) {
		t.Fatalf("the request is not JSON: %s", body)
	}
	return string(body)
}

// member returns a member of a JSON object, or "" if it is absent.
func member(t testing.TB, object, name string) string {
	t.Helper()
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(object), &members); err != nil {
		t.Fatalf("%v: %s", err, object)
	}
	return string(members[name])
}

func wantJSON(t testing.TB, got, want string) {
	t.Helper()
	var values [2]any
	for i, text := range []string{want, got} {
		if err := json.Unmarshal([]byte(text), &values[i]); err != nil {
			t.Fatalf("%v: %s", err, text)
		}
	}
	if diff := cmp.Diff(values[0], values[1]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
