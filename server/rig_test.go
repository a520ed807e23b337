package server_test

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/internal/providertest"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/server"
	"github.com/troupe/troupe/workspace"
)

const (
	adminToken = "the-servers-own-token"
	patience   = 30 * time.Second
	lost       = "half of a.csv was left out"
)

var (
	issuer *mockoidc.MockOIDC
	client = &http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	equal, contains = agenttest.Equal, agenttest.Contains
)

func TestMain(m *testing.M) {
	providertest.ClearEnvironment()
	var err error
	if issuer, err = mockoidc.Run(); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(closing{m})
}

type closing struct{ *testing.M }

func (m closing) Run() int {
	defer http.DefaultClient.CloseIdleConnections()
	defer issuer.Server.Close()
	return m.M.Run()
}

func tokenFor(user string, more jwt.MapClaims) string {
	claims := jwt.MapClaims{"iss": issuer.Issuer(), "aud": "troupe", "sub": user, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, more)
	token, err := issuer.Keypair.SignJWT(claims)
	if err != nil {
		panic(err)
	}
	return token
}

// A rig is a running server whose model does as it is told: "call NAME JSON" (several
// with ";"), "hang" until the gate opens, "fail", "lose" something, "end with FINISH TEXT", or else it echoes.
// It also fails after a tool named trip.
type rig struct {
	*testing.T
	options server.Options
	server  *server.Server
	url     string
	stop    func()
	helper  *troupe.Assistant
	gate    chan struct{}
	// admin has the server's token; ann and bob are users, and eve is staff.
	admin, ann, bob, eve caller
	spec                 routers.Router

	mu       sync.Mutex
	requests []*troupe.Request
	ran      []string
	logged   bytes.Buffer
}

func newRig(t *testing.T, configure ...func(*rig)) *rig {
	r := &rig{T: t, gate: make(chan struct{})}
	r.helper = &troupe.Assistant{
		Name: "helper", Description: "Helps.", Model: troupe.ModelFunc(r.generate), Instruction: troupe.Text("secret-instruction"), Retries: -1,
		Tools:     []*troupe.Tool{r.tool("pay", troupe.NeedApproval), r.tool("refund", troupe.NeedStaff), {Name: "locate"}},
		Utilities: []*troupe.Utility{{Name: "orders", Tools: []*troupe.Tool{r.tool("lookup", "")}}},
		Optional:  []*troupe.Utility{{Name: "danger", Tools: []*troupe.Tool{r.tool("wipe", "")}}},
	}
	r.options = server.Options{
		Agents: []troupe.Agent{r.helper}, Store: troupe.NewMemoryStore(), Token: adminToken,
		Logger: slog.New(slog.NewJSONHandler(logWriter{r}, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Settings: &workspace.ServerSettings{
			OIDC:  workspace.OIDC{Issuer: issuer.Issuer(), Audience: "troupe", AdminClaim: "realm.roles", AdminValue: "staff"},
			Drain: time.Millisecond, UserRequestsPerMinute: -1, UserState: []string{"a", "city"},
		},
	}
	r.admin = caller{r, adminToken}
	r.ann = caller{r, tokenFor("ann", jwt.MapClaims{"name": "Ann", "email": "ann@example.com", "email_verified": true})}
	r.bob = caller{r, tokenFor("bob", jwt.MapClaims{"realm": map[string]any{"roles": []string{"staffer"}}})}
	r.eve = caller{r, tokenFor("eve", jwt.MapClaims{"name": "Eve", "realm": map[string]any{"roles": []string{"x", "staff"}}})}
	for _, change := range configure {
		change(r)
	}
	r.start()
	return r
}

// offer serves more agents, to users too.
func (r *rig) offer(agents ...troupe.Agent) {
	r.options.Agents = append(r.options.Agents, agents...)
	if r.options.Access == nil {
		r.options.Access = map[string]string{}
	}
	for _, agent := range agents {
		r.options.Access[agent.Describe().Name] = "users"
	}
}

// withFiles adds a workspace, whose model is never called.
func withFiles(files map[string]string) func(*rig) {
	return func(r *rig) {
		dir := r.TempDir()
		for name, text := range files {
			path := filepath.Join(dir, name)
			r.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
		}
		nowhere := httptest.NewServer(http.NotFoundHandler())
		r.Cleanup(nowhere.Close)
		r.Setenv("OPENAI_BASE_URL", nowhere.URL)
		ws, err := workspace.Load(r.Context(), workspace.Options{Dirs: []string{dir}, Model: "openai/mock"})
		r.check(err)
		r.Cleanup(func() { ws.Close() })
		r.options.Workspace = ws
	}
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) start() {
	var err error
	r.server, err = server.New(r.options)
	r.check(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	r.url = "http://" + listener.Addr().String()
	ctx, cancel := context.WithCancel(r.Context())
	served, srv := make(chan error), r.server
	go func() { served <- srv.Serve(ctx, listener) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-served; err != nil || srv.Busy() {
			r.Errorf("Serve returned %v, busy: %v", err, srv.Busy())
		}
	})
	r.Cleanup(r.stop)

	r.spec = nil
	document, err := openapi3.NewLoader().LoadFromData(r.admin.do("GET /openapi.json", "").want(200).body)
	r.check(err)
	r.spec, err = legacy.NewRouter(document) // which also validates it
	r.check(err)
}

type logWriter struct{ *rig }

func (w logWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.logged.Write(line)
}

func (r *rig) tool(name string, approval troupe.Need) *troupe.Tool {
	return &troupe.Tool{Name: name, Approval: approval, Run: func(ctx context.Context, _ *troupe.Invocation) (troupe.Result, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ran = append(r.ran, strings.TrimSpace(name+" "+troupe.Credential(ctx)))
		return troupe.Result{Text: "secret-result"}, nil
	}}
}

func (r *rig) runs() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.ran)
}

func (r *rig) lastRequest() *troupe.Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests[len(r.requests)-1]
}

func (r *rig) generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	r.mu.Lock()
	r.requests = append(r.requests, request)
	r.mu.Unlock()
	last := request.Messages[len(request.Messages)-1]
	if last.Ephemeral {
		last = request.Messages[len(request.Messages)-2]
	}
	reply := modeltest.Say("you said " + last.Text)
	switch {
	case last.Role == troupe.RoleTool && last.Name == "trip":
		reply = modeltest.Reply{Err: errors.New("secret-cause")}
	case last.Role == troupe.RoleTool:
		reply = modeltest.Say(last.Name + map[bool]string{false: " worked", true: " failed"}[last.Error])
	case request.Output != nil:
		reply = modeltest.Say(`{"n": 1}`)
	case last.Text == "fail":
		reply = modeltest.Reply{Err: errors.New("secret-cause")}
	case strings.HasPrefix(last.Text, "end with "):
		finish, text, _ := strings.Cut(last.Text[len("end with "):], " ")
		reply = modeltest.Reply{Chunks: []troupe.Chunk{{Text: text, Finish: troupe.Finish(finish)}}}
	case last.Text == "lose", last.Text == "lose and fail":
		reply = modeltest.Reply{Chunks: []troupe.Chunk{{Notice: "secret-retry"}, {Notice: lost, Lasting: true}, {Text: "Done."}}}
		if last.Text != "lose" {
			reply.Err = errors.New("secret-cause")
		}
	case last.Text == "hang":
		return func(yield func(troupe.Chunk, error) bool) {
			if yield(troupe.Chunk{Text: "Let me "}, nil) {
				select {
				case <-r.gate:
					yield(troupe.Chunk{Text: "see."}, nil)
				case <-ctx.Done():
					yield(troupe.Chunk{}, ctx.Err())
				}
			}
		}
	case strings.HasPrefix(last.Text, "call "):
		reply = modeltest.Reply{}
		for call := range strings.SplitSeq(last.Text[len("call "):], ";") {
			name, arguments, _ := strings.Cut(call, " ")
			reply = reply.Call(name, cmp.Or(arguments, "{}"))
		}
	}
	reply.Chunks = slices.Concat([]troupe.Chunk{{Reasoning: "secret-thought"}}, reply.Chunks, []troupe.Chunk{{Usage: &troupe.Usage{Input: 10, Output: 5}}})
	return modeltest.New(reply).Generate(ctx, request)
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("gave up waiting until %s", what)
		}
	}
}

type caller struct {
	*rig
	token string
}

type answer struct {
	*rig
	line   string
	status int
	header http.Header
	body   []byte
}

func (c caller) request(line, body string, headers ...string) *http.Request {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(c.Context(), method, c.url+path, strings.NewReader(body))
	c.check(err)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	return request
}

// do holds every JSON response to the OpenAPI document.
func (c caller) do(line, body string, headers ...string) answer {
	c.Helper()
	request := c.request(line, body, headers...)
	response, err := client.Do(request)
	c.check(err)
	defer response.Body.Close()
	got := answer{c.rig, line, response.StatusCode, response.Header, nil}
	got.body, err = io.ReadAll(response.Body)
	c.check(err)
	if c.spec != nil && strings.HasSuffix(got.header.Get("Content-Type"), "json") {
		if route, parameters, err := c.spec.FindRoute(request); err == nil {
			c.check(openapi3filter.ValidateResponse(c.Context(), &openapi3filter.ResponseValidationInput{
				RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route, PathParams: parameters},
				Status:                 got.status, Header: got.header, Body: io.NopCloser(bytes.NewReader(got.body)),
			}))
		}
	}
	return got
}

func (a answer) want(status int, texts ...string) answer {
	a.Helper()
	if a.status != status {
		a.Fatalf("%s gave %d, want %d: %.500s", a.line, a.status, status, a.body)
	}
	for _, text := range texts {
		contains(a.T, string(a.body), text)
	}
	return a
}

func as[T any](a answer) (body T) {
	a.Helper()
	a.check(json.Unmarshal(a.body, &body))
	return body
}

type standing struct {
	troupe.Conversation
	State   troupe.State
	Waiting []troupe.Call
}

// A talk is a conversation, as one caller reaches it.
type talk struct {
	caller
	id string
}

func (c caller) open(body string) talk {
	c.Helper()
	return talk{c, as[standing](c.do("POST /api/conversations", body).want(201)).ID}
}

func (t talk) by(other caller) talk { return talk{other, t.id} }

func (t talk) at(method, path, body string, headers ...string) answer {
	t.Helper()
	return t.do(method+" /api/conversations/"+t.id+path, body, headers...)
}

func (t talk) post(text string, headers ...string) answer {
	t.Helper()
	body, _ := json.Marshal(map[string]string{"text": text})
	return t.at("POST", "/messages", string(body), headers...)
}

func (t talk) say(text string, headers ...string) standing {
	t.Helper()
	t.post(text, headers...).want(202)
	return t.settled()
}

// settled waits for the stored status, which is the last thing to change.
func (t talk) settled() standing {
	t.Helper()
	t.eventually("the turn ends", func() bool {
		c, err := t.options.Store.Get(t.Context(), t.id)
		return err == nil && c.Status != troupe.StatusRunning
	})
	return as[standing](t.at("GET", "", "").want(200))
}

func (t talk) events() []troupe.Event {
	t.Helper()
	return as[struct{ Events []troupe.Event }](t.at("GET", "/events", "").want(200)).Events
}

func (t talk) answers() (texts []string) {
	t.Helper()
	for _, event := range t.events() {
		if event.IsAnswer() {
			texts = append(texts, event.Text)
		}
	}
	return texts
}

type listener struct {
	*rig
	body  io.Closer
	lines *bufio.Scanner
}

func (t talk) listen(headers ...string) *listener {
	t.Helper()
	response, err := client.Do(t.request("GET /api/conversations/"+t.id+"/events", "", append(headers, "Accept", "text/event-stream")...))
	t.check(err)
	t.Cleanup(func() { response.Body.Close() })
	equal(t.T, response.Header.Get("Content-Type"), "text/event-stream")
	return &listener{t.rig, response.Body, bufio.NewScanner(response.Body)}
}

// until returns the events up to one of a type, or to the end of the stream.
func (l *listener) until(kind troupe.EventType) (events []troupe.Event) {
	l.Helper()
	defer time.AfterFunc(patience, func() { l.Error("no " + kind + " came"); l.body.Close() }).Stop()
	var id json.Number
	for l.lines.Scan() {
		if text, ok := strings.CutPrefix(l.lines.Text(), "id: "); ok {
			id = json.Number(text)
		} else if text, ok := strings.CutPrefix(l.lines.Text(), "data: "); ok {
			var event troupe.Event
			l.check(json.Unmarshal([]byte(text), &event))
			seq, _ := id.Int64()
			equal(l.T, seq, event.Seq)
			if id, events = "", append(events, event); event.Type == kind {
				break
			}
		}
	}
	return events
}

func outline(events []troupe.Event) string {
	var words []string
	for _, event := range events {
		words = append(words, strings.TrimSuffix(string(event.Type)+":"+event.Text+string(event.Status), ":"))
	}
	return strings.Join(words, "|")
}
