package mcp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"pgregory.net/rapid"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

// parrot is a server whose one tool, say, writes its argument "reply" in place of an answer,
// with the request's id for ID, its progress token for TOKEN, and a byte that is not UTF-8 for BYTE.
// Its tool's outputSchema fits no result.
func parrot(request []byte) (reply, contentType string, status int) {
	var r struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Arguments struct {
				Reply, Type string
				Status      int
			}
			Meta struct{ ProgressToken json.RawMessage } `json:"_meta"`
		}
	}
	_ = json.Unmarshal(request, &r)
	switch r.Method {
	case "initialize":
		reply = `{"jsonrpc":"2.0","id":ID,"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"p","version":"1"}}}` + "\n"
	case "tools/list":
		reply = `{"jsonrpc":"2.0","id":ID,"result":{"nextCursor":null,"tools":[{"name":"say","outputSchema":{"not":{}},"annotations":{"readOnlyHint":true},
			"inputSchema":{"properties":{"at":{"format":"date-time"},"day":{"format":"date"}}}},{"name":7,"description":[]}]}}` + "\n"
	case "tools/call":
		reply = strings.ReplaceAll(r.Params.Arguments.Reply, "REQUEST", strconv.Quote(string(request[strings.Index(string(request), `"arguments"`):])))
	default: // It answers notifications too.
		if r.ID == nil {
			r.ID = json.RawMessage("null")
		}
		reply = `{"jsonrpc":"2.0","id":ID,"error":{"code":-32601,"message":"unknown method"}}` + "\n"
	}
	reply = strings.NewReplacer("ID", string(r.ID), "TOKEN", string(r.Params.Meta.ProgressToken), "BYTE", "\xe4").Replace(reply)
	return reply, r.Params.Arguments.Type, max(r.Params.Arguments.Status, http.StatusOK)
}

func actAsParrot() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		reply, _, _ := parrot(lines.Bytes())
		fmt.Print(reply)
	}
}

func asEvent(text string) string {
	return "data: " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\ndata: ") + "\n\n"
}

// parrots returns the tool of a parrot on each transport. Streams stay open, and a call that
// waited for its timeout would outlast the test.
func parrots(t *testing.T, transports ...string) map[string]*troupe.Tool {
	tools := map[string]*troupe.Tool{}
	for _, transport := range transports {
		config := script("parrot")
		if transport != "stdio" {
			site := newSite(t)
			site.handle(parrotSite(transport))
			config = site.config()
		}
		config.Timeout = time.Hour
		tools[transport] = toolOf(t, start(t, config), "s_say")
	}
	return tools
}

func parrotSite(transport string) http.HandlerFunc {
	events := make(chan string, 100)
	return func(w http.ResponseWriter, r *http.Request) {
		send := func(text string) {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, text)
			_ = http.NewResponseController(w).Flush()
		}
		request, _ := io.ReadAll(r.Body)
		reply, contentType, status := parrot(request)
		switch legacy := transport == "older SSE"; {
		case legacy && r.Method == http.MethodGet:
			for send("event: endpoint\ndata: /post\n\n"); r.Context().Err() == nil; {
				select {
				case text := <-events:
					send(asEvent(text))
				case <-r.Context().Done():
				}
			}
		case legacy && r.URL.Path == "/post" && status == http.StatusOK:
			events <- reply
		case r.Method != http.MethodPost, legacy && r.URL.Path != "/post":
			w.WriteHeader(http.StatusMethodNotAllowed)
		case transport == "events" && status == http.StatusOK:
			if send(": hello\n\nevent: message\n" + asEvent(reply)); strings.Contains(string(request), "tools/call") {
				<-r.Context().Done()
			}
		default:
			w.Header().Set("Content-Type", contentType)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, reply)
		}
	}
}

var everyTransport = []string{"stdio", "JSON", "events", "older SSE"}

func saying(reply string) string {
	quoted, _ := json.Marshal(reply)
	return `{"reply":` + string(quoted) + `}`
}

const (
	fine   = `"result":{"content":[{"type":"text","text":"fine"}]}`
	answer = `{"jsonrpc":"2.0","id":ID,` + fine + `}`
	logged = `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"x"}}`
)

var untidyAnswers = map[string]string{
	"50%\r" + answer + "\n":                     "fine",
	"Working {1/2}... \"" + answer + " done\n":  "fine",
	"\x1b[32mok\x1b[0m\ufeff" + answer + "\r\n": "fine",
	answer:                                     "fine",
	logged + answer + logged + "\n":            "fine",
	"[" + logged + "," + answer + "]\n":        "fine",
	"Content-Length: 80\r\n\r\n" + answer:      "fine",
	`{"half":` + "\n" + answer + "\n":          "fine",
	`{"half":"of a log` + "\n" + answer + "\n": "fine",
	"{\n  \"jsonrpc\": \"2.0\",\n  \"id\": ID,\n  \"result\": {\n    \"content\": [\n      \"fine\"\n    ]\n  }\n}\n": "fine",
	`{"jsonrpc":"2.0","id":"ID",` + fine + "}\n":                                                            "fine",
	`{"id":ID,` + fine + `,"error":null}` + "\n":                                                            "fine",
	`{"level":"error","id":ID,"error":"x"}` + "\n" + answer + "\n":                                          "fine",
	`got {"jsonrpc":"2.0","id":ID,"method":"tools/call"}` + "\n" + answer + "\n":                            "fine",
	`{"jsonrpc":"2.0","id":ID,"result":{"structuredContent":{"jsonrpc":"2.0","id":1,"result":"}"}}}` + "\n": `{"jsonrpc":"2.0","id":1,"result":"}"}`,
	`{"jsonrpc":"2.0","id":ID,"result":{"structuredContent":[NaN,-Infinity,"NaN"]}}` + "\n":                 `["NaN","-Infinity","NaN"]`,
	`{"jsonrpc":"2.0","id":ID,"result":{"content":"a` + "\t" + `b",}}` + "\n":                               "a\tb",
	`{"jsonrpc":"2.0","id":ID,"result":{"content":"KBYTEse"}}` + "\n":                                       "K\ufffdse\n[The server sent bytes that are not UTF-8. Each is shown as \ufffd.]",
	`{"jsonrpc":"2.0","id":ID,"result":null}` + "\n":                                                        "The tool returned nothing.",
}

// eachReply gives each reply a server of its own, since some leave a line unfinished.
func eachReply(t *testing.T, replies map[string]string, check func(*testing.T, troupe.Result, string)) {
	for _, transport := range everyTransport {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			var calls sync.WaitGroup
			for reply, want := range replies {
				tool := parrots(t, transport)[transport]
				calls.Go(func() {
					t.Run(reply, func(t *testing.T) {
						check(t, tool.Invoke(t.Context(), saying(reply), nil), want)
						wantText(t, tool.Invoke(t.Context(), saying(answer+"\n"), nil), "fine")
					})
				})
			}
			calls.Wait()
		})
	}
}

func TestAnUntidyAnswerIsRead(t *testing.T) {
	t.Parallel()
	eachReply(t, untidyAnswers, wantText)
}

func TestAnErrorReachesTheModelWhole(t *testing.T) {
	t.Parallel()
	failing := func(id, failure string) string { return `{"jsonrpc":"2.0",` + id + `"error":` + failure + "}\n" }
	eachReply(t, map[string]string{
		failing(`"id":ID,`, `{"code":-32602,"message":"Invalid params","data":{"field":"day"}}`): "Invalid params\nDetails: {\"field\":\"day\"}",
		failing(`"id":ID,`, `"no such order"`):                                                   "no such order",
		failing(`"id":ID,`, `{"code":"E_GONE","message":null,"hint":"ask"}`):                     `{"code":"E_GONE","message":null,"hint":"ask"}`,
		failing(`"id":null,`, `{"code":-32603,"message":"it broke"}`):                            "it broke",
		failing(``, `{"code":-32700,"message":"cannot parse"}`):                                  "cannot parse",
		failing(`"id":"server-error",`, `{"code":-32603,"message":"it broke"}`):                  "it broke",
		"50% " + failing(`"id":ID,`, `{"code":1,"message":"halfway"}`):                           "halfway",
	}, wantError)
}

func TestAnAnswerThatCannotBeReadFailsAtOnce(t *testing.T) {
	t.Parallel()
	eachReply(t, map[string]string{
		`{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"cut o` + "\n": "cut o",
		`{"jsonrpc":"2.0","id":ID,"result":{"content":["cut",` + "\n":                       `"cut"`,
		`{"result":{"content":[{"type":"text","text":"no id yet` + "\n":                     "no id yet",
		`{"result":{"content":"say "hi" now"},"jsonrpc":"2.0","id":ID}` + "\n":              `say "hi" now`,
		`{'jsonrpc': '2.0', 'id': ID, 'result': {'content': 'repr'}}` + "\n":                "repr",
		`{"jsonrpc":"2.0","id":ID,"answer":"misplaced"}` + "\n":                             "misplaced",
	}, func(t *testing.T, result troupe.Result, words string) {
		wantError(t, result, words)
		wantError(t, result, "may or may not have taken effect")
	})
}

func TestALogIsNotTakenForAnAnswer(t *testing.T) {
	t.Parallel()
	tool := parrots(t, "stdio")["stdio"]
	for _, log := range []string{
		`sending {"jsonrpc":"2.0","id":ID,"result":{"content":[{"ty...`, `upstream: {"jsonrpc":"2.0","id":ID,"result":"0x1"}`,
		`{"jsonrpc":"2.0","id":1,"result":{"content":"late"}}`, `args: {"id":ID,"result":"x"}`,
	} {
		wantText(t, tool.Invoke(t.Context(), saying(log+"\n"+answer+"\n"), nil), "fine")
	}
}

func TestAnErrorWithoutAnIDCostsOnlyItsOwnCall(t *testing.T) {
	t.Parallel()
	tool := parrots(t, "stdio")["stdio"]
	var calls sync.WaitGroup
	for range 4 {
		calls.Go(func() { wantText(t, tool.Invoke(t.Context(), saying(answer+"\n"), nil), "fine") })
		calls.Go(func() {
			wantError(t, tool.Invoke(t.Context(), saying(`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"garbled"}}`+"\n"), nil), "garbled")
		})
	}
	calls.Wait()
}

func TestTheBodyOfAnHTTPErrorReachesTheModel(t *testing.T) {
	t.Parallel()
	for _, tool := range parrots(t, "JSON", "older SSE") {
		for arguments, words := range map[string]string{
			`{"status":403,"reply":"Your plan has no exports."}`:                                          "403 Forbidden; check the credential in headers, or forwardAuthorization; it said: Your plan has no exports.",
			`{"status":429,"reply":"{\"detail\":\"wait a minute\"}"}`:                                     "wait a minute",
			`{"status":502,"reply":"<h1>The upstream is down</h1>"}`:                                      "is down</h1>), so its outcome is unknown",
			`{"status":500,"reply":"{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"message\":\"oops\"}}"}`: "oops",
			`{"status":400,"reply":"{\"id\":ID,\"error\":{\"code\":1,\"message\":\"bad\",\"data\":7}}"}`:  "bad\nDetails: 7",
		} {
			wantError(t, tool.Invoke(t.Context(), arguments, nil), words)
		}
	}
	wantError(t, parrots(t, "events")["events"].Invoke(t.Context(), saying("Internal error, sorry"), nil), "Internal error, sorry")
	tool := parrots(t, "JSON")["JSON"]
	wantError(t, tool.Invoke(t.Context(), `{"type":"text/html","reply":"Please sign in."}`, nil), "Please sign in.")
	wantError(t, tool.Invoke(t.Context(), `{"reply":""}`, nil), "holds no result")
	wantError(t, tool.Invoke(t.Context(), saying(`{"jsonrpc":"2.0","id":1,`+fine+`}`), nil), "the id of another request")
}

func TestABareErrorEndsACallWhoseStreamStaysOpen(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.handle(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		reply, _, _ := parrot(request)
		if r.Method == http.MethodGet {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, asEvent(reply))
		if strings.Contains(string(request), "tools/call") {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
	}))
	server := start(t, site.config())
	for _, reply := range []string{`{"error":"quota gone"}`, `{"type":"error","message":"quota gone"}`, `{"code":429,"message":"quota gone"}`} {
		wantError(t, run(t, server, "s_say", saying(reply)), "holds no result; it said: "+reply)
	}
}

func TestAnAnswerIsResumedAfterItsStreamEnds(t *testing.T) {
	t.Parallel()
	site, replies := newSite(t), make(chan string, 1)
	site.handle(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		reply, _, _ := parrot(request)
		switch w.Header().Set("Content-Type", "text/event-stream"); {
		case r.Header.Get("Last-Event-ID") == "e1":
			reply = asEvent(<-replies)
		case r.Method == http.MethodGet:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case strings.Contains(string(request), "tools/call"):
			replies <- reply
			reply = "id: e1\nretry: 1\ndata:\n\nid: e2\n"
		}
		_, _ = io.WriteString(w, reply)
	}))
	wantText(t, run(t, start(t, site.config()), "s_say", saying(answer)), "fine")
}

func TestProgressReachesListeners(t *testing.T) {
	t.Parallel()
	report := func(params string) string {
		return `{"jsonrpc":"2.0","method":"notifications/progress","params":{` + params + "}}\n"
	}
	reply := report(`"progressToken":TOKEN,"progress":1,"total":4,"message":"Indexing"`) + report(`"progressToken":"TOKEN","progress":2.5,"total":4`) +
		report(`"progressToken":999,"progress":3`) + report(`"progressToken":TOKEN,"progress":4`) + answer + "\n"
	for transport, tool := range parrots(t, everyTransport...) {
		agent := &troupe.Assistant{Model: modeltest.New(modeltest.Call("s_say", saying(reply)), modeltest.Say("Done.")), Tools: []*troupe.Tool{tool}}
		var got []string
		for event, err := range troupe.NewRunner(agent).Send(t.Context(), "c", troupe.User("Go.")) {
			if err != nil {
				t.Fatal(err)
			}
			if event.Type == troupe.EventToolProgress {
				got = append(got, event.Text)
			}
		}
		if !slices.Equal(got, []string{"Indexing (1 of 4)", "2.5 of 4", "4"}) || tool.MaxTimeout != 10*tool.Timeout {
			t.Errorf("%s: got %q, and the limit %v", transport, got, tool.MaxTimeout)
		}
	}
}

func TestAServerJudgesItsOwnFormats(t *testing.T) {
	t.Parallel()
	const reply = `"reply":"{\"jsonrpc\":\"2.0\",\"id\":ID,\"result\":REQUEST}"`
	tool := parrots(t, "stdio")["stdio"].Bind(map[string]string{"day": "day"})
	for _, tool := range []*troupe.Tool{parrots(t, "stdio")["stdio"], tool} {
		got := tool.Invoke(t.Context(), `{"at":"2027-03-01T09:00:00","day":"",`+reply+`}`, troupe.State{"day": "today"})
		if got.Error || !strings.HasPrefix(got.Text, `"arguments":{"at":"2027-03-01T09:00:00","reply"`) {
			t.Errorf("got %+v", got)
		}
	}
}

// split returns what a splitter makes of pieces of output.
func split(pieces ...string) (found []string) {
	s := splitter{skip: func([]byte) {}, take: func(r reading) {
		data, _ := jsonrpc.EncodeMessage(r.Message)
		found = append(found, fmt.Sprint(string(data), r.doubtful))
	}}
	for _, piece := range pieces {
		_, _ = s.Write([]byte(piece))
	}
	s.flush()
	return found
}

func TestNeitherCutsNorEarlierLinesHideAMessage(t *testing.T) {
	whole := strings.ReplaceAll(answer, "ID", "7")
	scraps := []string{"{", "}", "[", `"`, `\`, ":", ",", "a", " ", "\r", "\n", `{"a":`, logged}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(scraps)).Draw(t, "junk"), "") + "\n" + whole + "\n"
		at := rapid.IntRange(0, len(text)).Draw(t, "cut")
		if got := split(text[:at], text[at:]); !slices.Contains(got, split(whole)[0]) || !slices.Equal(got, split(text)) {
			t.Fatalf("got %q", got)
		}
	})
}

func FuzzOutput(f *testing.F) {
	for reply := range untidyAnswers {
		f.Add(strings.ReplaceAll(reply, "ID", "1"))
		f.Add("id: 1\n" + asEvent(strings.ReplaceAll(reply, "ID", "1")))
	}
	f.Fuzz(func(t *testing.T, text string) {
		_ = readBody(strings.NewReader(text), func(r reading) {
			if response, ok := r.Message.(*jsonrpc.Response); ok && response.Error == nil {
				if _, err := resultOf(response.Result); err != nil && !strings.Contains(text, "input_required") {
					t.Errorf("%s: %v", response.Result, err)
				}
			}
		}, nil, func(string) {})
	})
}
