package workspace_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/troupe/troupe"
)

const httpAgent = "---\nmodel: openai/m\nutilities: [calculator, http]\n---"

// serveAPI starts a server at ${API} that echoes requests, and counts them.
func serveAPI(t *testing.T) *atomic.Int32 {
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		count.Add(1)
		fmt.Fprint(w, r.URL.Path, " ", r.Header.Get("X-Key"), " ", r.Header.Get("Origin"))
	}))
	t.Cleanup(server.Close)
	t.Setenv("API", server.URL)
	return &count
}

func get(url string) string {
	return call("handle_http_request", fmt.Sprintf(`{"request_url":%q,"http_method":"GET"}`, url))
}

func TestHTTPSettingsReachTheAPI(t *testing.T) {
	serveAPI(t)
	serveModel(t, get("orders"))
	t.Setenv("KEY", `"#: b`)
	ws := load(t, files{"agents/a.md": httpAgent, "troupe.yaml": `
Utilities:
  HTTP:
    base_address: ${API}/v1
    headers: {X-Key: "${KEY}"}
    origin: https://example.com
    allowHosts: intranet.example.com
    timeout: 1m
    approval: no`})
	wantProblems(t, ws)
	equal(t, mustTurn(t, ws)[troupe.EventToolResult].Text, `/v1/orders "#: b https://example.com`)
}

func TestApproval(t *testing.T) {
	for value, want := range map[string]troupe.Need{"true": troupe.NeedApproval, "Staff": troupe.NeedStaff} {
		t.Run(value, func(t *testing.T) {
			count := serveAPI(t)
			serveModel(t, get("orders"))
			last := mustTurn(t, load(t, files{"agents/a.md": httpAgent, "troupe.yaml": `utilities: {http: {baseAddress: "${API}", approval: ` + value + "}}"}))
			equal(t, []any{last[troupe.EventToolWait].Needs, last[troupe.EventTurnEnd].Status, count.Load()}, []any{want, troupe.StatusWaiting, int32(0)})
		})
	}
}

func TestABoundParameterComesFromState(t *testing.T) {
	count := serveAPI(t)
	requests := serveModel(t, get("orders/theirs"), call("handle_http_request", `{"http_method":"GET"}`))
	ws := load(t, files{"agents/a.md": "---\nutilities: http\n---", "troupe.yaml": `utilities: {http: {baseAddress: "${API}", bind: {request_url: page}}}`})
	last := mustTurn(t, ws, troupe.SetState(troupe.State{"page": "orders/mine"}))
	equal(t, strings.TrimSpace(last[troupe.EventToolResult].Text), "/orders/mine")
	equal(t, count.Load(), int32(1))
	if shown := requests()[0].Tools[0].Function.Parameters.Properties; shown["request_url"] != nil || shown["http_method"] == nil {
		t.Errorf("the model saw %s", shown)
	}
}

func TestAUtilityWithBrokenSettingsRunsNothing(t *testing.T) {
	for want, last := range map[string]string{
		`4: unknown key "approvl" (did you mean "approval"?)`:     "    approvl: true",
		"4: approval must be one of true, false, staff":           "    approval: maybe",
		`4: bind: no tool of http has the parameter "url"`:        "    bind: {url: page}",
		"4: request_content must be the name of a state variable": "    bind: {request_content: ''}",
		"4: http: headers: remove Host":                           "    headers: {Host: x}",
		"4: http: allowHosts":                                     "    allowHosts: ['a b']",
		"4: HTTP is already set on line 2":                        "  HTTP: {approval: true}",
		"4: http is already set on line 2":                        "  http: {approval: true}",
		"4: approval must be true, false or staff":                "    approval:",
		"4: invalid YAML":                                         "\tapproval: true",
	} {
		t.Run(want, func(t *testing.T) {
			count := serveAPI(t)
			serveModel(t, get("orders"), `{"content":"ok"}`, call("calculator", `{"expressions":["6*7"]}`))
			ws := load(t, files{"agents/a.md": httpAgent, "troupe.yaml": "utilities:\n  http:\n    baseAddress: ${API}\n" + last})
			wantProblems(t, ws, "error troupe.yaml:"+want)
			result := mustTurn(t, ws)[troupe.EventToolResult]
			if !result.Error || !strings.Contains(result.Text, "troupe.yaml") || count.Load() != 0 {
				t.Errorf("the API had %d requests, and the result is %q", count.Load(), result.Text)
			}
			equal(t, mustTurn(t, ws)[troupe.EventToolResult].Text, "42")
		})
	}
}

func TestOtherProblemsInTheConfig(t *testing.T) {
	ws := load(t, files{"troupe.yaml": "modl: local\nmaxTokens: many\nutilities:\n  htp: {}\n  http: {origin: '${ABSENT}'}"})
	wantProblems(t, ws,
		`error troupe.yaml:1: unknown key "modl" (did you mean "model"?)`,
		"error troupe.yaml:2: maxTokens must be",
		`error troupe.yaml:4: unknown utility "htp" (did you mean "http"?)`,
		"error troupe.yaml:5: origin: the environment variable ABSENT is not set")
	equal(t, agentNames(ws), "assistant")
}

func TestAConversationSwitchesAnyUtility(t *testing.T) {
	requests := serveModel(t)
	ws := load(t, files{"agents/a.md": "---\nutilities: calculator\n---"})
	mustTurn(t, ws)
	mustTurn(t, ws, troupe.Enable("http"), troupe.Disable("calculator"))
	for i, want := range []string{"calculator", "handle_http_request"} {
		if tools := requests()[i].Tools; len(tools) != 1 || tools[0].Function.Name != want {
			t.Errorf("request %d has %+v, want only %s", i, tools, want)
		}
	}
}
