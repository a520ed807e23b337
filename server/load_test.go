package server_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/troupe/troupe"
)

const mebibyte = 1 << 20

func text(bytes int) string { return strings.Repeat("x", bytes) }

func withFile(name string, data []byte) string {
	body, _ := json.Marshal(map[string]any{"text": "Look", "files": []map[string]any{{"name": name, "data": data}}})
	return string(body)
}

// fill stores large events that give the agent no work.
func (t talk) fill(events, bytes int) {
	for i := range events {
		_, err := t.options.Store.Submit(t.Context(), t.id, "", troupe.StaffReply(fmt.Sprint(i, text(bytes))))
		t.check(err)
	}
}

// hang returns once a turn has taken all messages, and will not end until the gate opens.
func (t talk) hang() {
	t.Helper()
	seq := as[struct{ Seq int64 }](t.post("hang").want(202)).Seq
	t.eventually("the turn starts", func() bool {
		c, _ := t.options.Store.Get(t.Context(), t.id)
		return c.Seq > seq
	})
}

// A spy counts the reads that load much, and can be full.
type spy struct {
	troupe.Store
	wholeLogs, blobs atomic.Int64
	full             atomic.Bool
	// While paused is locked, no log is read whole.
	paused sync.RWMutex
}

func (s *spy) install(r *rig) { s.Store, r.options.Store = r.options.Store, s }

func (s *spy) Unwrap() troupe.Store { return s.Store }

func (s *spy) ReadPage(ctx context.Context, id string, after int64, limit, maxBytes int) ([]troupe.Event, error) {
	return troupe.ExtrasOf(s.Store).PageReader.ReadPage(ctx, id, after, limit, maxBytes)
}

func (s *spy) OwnerSize(ctx context.Context, owner string) (int64, error) {
	return troupe.ExtrasOf(s.Store).OwnerSizer.OwnerSize(ctx, owner)
}

func (s *spy) Read(ctx context.Context, id string, after int64, limit int) ([]troupe.Event, error) {
	s.wholeLogs.Add(1)
	s.paused.RLock()
	defer s.paused.RUnlock()
	return s.Store.Read(ctx, id, after, limit)
}

func (s *spy) Blob(ctx context.Context, id, hash string) ([]byte, error) {
	s.blobs.Add(1)
	return s.Store.Blob(ctx, id, hash)
}

func (s *spy) Writable(context.Context) error {
	if s.full.Load() {
		return errors.New("the disk is full")
	}
	return nil
}

func smallBuffer(r *rig) { r.options.Settings.MaxBufferMB = 8 }

func TestQueuedMessagesAreBounded(t *testing.T) {
	r := newRig(t)
	for _, who := range []caller{r.ann, r.admin} {
		c := who.open("")
		c.hang()
		var accepted atomic.Int64
		var all sync.WaitGroup
		for range 4 {
			all.Go(func() {
				if got := c.post(text(3 * mebibyte)); got.status == 202 {
					accepted.Add(1)
				} else if got.status != 429 || !bytes.Contains(got.body, []byte("8 MiB")) {
					t.Errorf("got %d: %s", got.status, got.body)
				}
			})
		}
		all.Wait()
		equal(t, accepted.Load(), int64(2))
		c.post("and one more thing").want(202)
		c.at("POST", "/cancel", "").want(202)
		c.settled()
		c.hang()
		c.post(text(3 * mebibyte)).want(202)
	}
}

func TestAUsersLogsAreBounded(t *testing.T) {
	r := newRig(t, func(r *rig) { r.options.Settings.UserLogMB = 4 })
	c, patch := r.ann.open(""), `{"state":{"a":"`+text(mebibyte-10_000)+`"}}`
	c.at("POST", "/messages", withFile("a.zip", make([]byte, 5*mebibyte))).want(202) // files do not count
	c.settled()
	for range 4 {
		c.at("PATCH", "", patch).want(200)
	}
	c.at("PATCH", "", patch).want(413, "userLogMB", "start a new conversation")
	c.post(text(100_000)).want(413, "userLogMB")

	second := r.ann.open("")
	second.fill(1, 2*mebibyte)
	c.hang()
	second.post("Hi").want(429, "userLogMB", "wait for one to end")
	r.ann.open("").say("Small ones go on")
	c.at("POST", "/cancel", "").want(202)
	c.settled()
	second.say("Hi")
	c.by(r.admin).at("PATCH", "", patch).want(200)
}

func TestAUsersStorageIsBounded(t *testing.T) {
	r := newRig(t, func(r *rig) { r.options.Settings.UserStorageMB = 1 })
	waiting, running, large := r.ann.open(""), r.ann.open(""), r.ann.open("")
	call := waiting.say("call pay").Waiting[0].ID
	running.hang()
	large.at("POST", "/messages", withFile("a.zip", make([]byte, 2*mebibyte))).want(413, "userStorageMB", "delete")
	large.fill(1, mebibyte)

	large.post("Hi").want(413, "userStorageMB")
	large.at("PATCH", "", `{"state":{"a":"1"}}`).want(413, "userStorageMB")
	r.ann.do("POST /api/conversations", "", "Idempotency-Key", "k").want(413, "userStorageMB")
	r.ann.do("POST /v1/chat/completions", `{"messages":[{"role":"user","content":"Hi"}]}`, "X-Troupe-Conversation", large.id).want(413, "userStorageMB")
	r.ann.do("POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"helper","arguments":{"message":"Hi"}}}`, mcpHeaders...).want(200, "userStorageMB")
	equal(t, len(as[struct{ Conversations []struct{} }](r.ann.do("GET /api/conversations", "")).Conversations), 3)
	r.bob.open("").say("Hi")

	waiting.at("POST", "/calls/"+call, `{"approve":false,"reason":"`+text(mebibyte)+`"}`).want(413, "userStorageMB")
	waiting.at("POST", "/calls/"+call, `{"approve":true}`).want(202)
	running.at("POST", "/cancel", "").want(202)
	large.at("PATCH", "", `{"title":"Too large"}`).want(200)
	large.at("DELETE", "", "").want(204)
	r.ann.open("").say("Hi")
}

func TestAMessageThatReachedALimitCanBeRepeated(t *testing.T) {
	r := newRig(t, func(r *rig) { r.options.Settings.UserStorageMB = 1 })
	c, body := r.ann.open(""), withFile("a.zip", make([]byte, 700_000))
	first := c.at("POST", "/messages", body, "Idempotency-Key", "k").want(202)
	c.settled()
	c.at("POST", "/messages", body, "Idempotency-Key", "k").want(202, string(first.body))
	c.at("POST", "/messages", body, "Idempotency-Key", "another").want(413)
	c.at("POST", "/messages", withFile("b.zip", make([]byte, 800_000)), "Idempotency-Key", "k").want(422)
	equal(t, len(c.answers()), 1)
}

var mcpHeaders = []string{"Content-Type", "application/json", "Accept", "application/json, text/event-stream"}

func TestLongListsAreRefused(t *testing.T) {
	r := newRig(t)
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	const completions, hi = "POST /v1/chat/completions", `{"role":"user","content":"Hi"}`
	r.ann.do(completions, `{"messages":`+list(hi, 5000)+`}`).want(200)
	r.ann.do(completions, `{"messages":`+list(hi, 20_001)+`}`).want(400, "20000", "leave out the oldest")
	r.ann.do(completions, `{"messages":`+list("0", 300_000)+`}`, "Content-Type", "multipart/form-data").want(413, "200000", "fewer messages")
	r.ann.do(completions, `{"messages":[{"role":"assistant","tool_calls":`+list("{}", 1001)+`}]}`).want(400, "1000 tool calls")
	r.ann.do(completions, `{"messages":`+list(`{"role":"tool"}`, 1001)+`}`).want(400, "1000 tool calls")
	r.ann.do("POST /mcp", list(`{"jsonrpc":"2.0","id":1,"method":"ping"}`, 101), mcpHeaders...).want(413, "100")

	c := r.ann.open("")
	c.at("POST", "/messages", `{"files":`+list("{}", 150_000)+`}`).want(413, "200000")
	field := "--b\r\nContent-Disposition: form-data; name=text\r\n\r\nx\r\n"
	c.at("POST", "/messages", strings.Repeat(field, 201)+"--b--", "Content-Type", "multipart/form-data; boundary=b").want(413, "200 fields")
	c.post(strings.Repeat(`",[{`, 100_000)).want(202)
}

// An upload is a request whose body is sent only once the server asks for it.
type upload struct {
	net.Conn
	replies *bufio.Reader
}

func (c caller) announce(path string, size int) upload {
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.url, "http://"))
	c.check(err)
	c.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", path, c.token, size)
	return upload{conn, bufio.NewReader(conn)}
}

func (u upload) status() int {
	response, err := http.ReadResponse(u.replies, nil)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestLargeBodiesWaitUnreadForTheirCallersShare(t *testing.T) {
	r := newRig(t, smallBuffer)
	c, body := r.ann.open(""), `{"text":"`+text(mebibyte)+`"}`
	first := r.ann.announce("/api/conversations/"+c.id+"/messages", len(body))
	equal(t, first.status(), 100)
	paths := []string{"/api/conversations", "/v1/chat/completions", "/mcp"}
	asked := make(chan int, len(paths))
	for _, path := range paths {
		next := r.ann.announce(path, len(body))
		go func() {
			asked <- next.status()
			next.Close()
		}()
	}
	r.eventually("the others wait", func() bool { return r.server.Waiting() == len(paths) })
	r.bob.open("").say(text(mebibyte))
	c.say("Small ones go on")
	equal(t, len(asked), 0)

	fmt.Fprint(first, body)
	equal(t, first.status(), 202)
	for range paths {
		equal(t, <-asked, 100)
	}
}

func TestABodyOfUnknownSizeIsReadWhole(t *testing.T) {
	r := newRig(t, smallBuffer)
	c := r.ann.open("")
	for size, want := range map[int]int{10: 202, 32<<10 - 11: 202, 32<<10 - 10: 202, mebibyte: 202, 17 * mebibyte: 413} {
		request := c.request("POST /api/conversations/"+c.id+"/messages", `{"text":"`+text(size)+`"}`)
		request.ContentLength, request.Host = -1, "localhost"
		recorder := httptest.NewRecorder()
		r.server.ServeHTTP(recorder, request)
		equal(t, recorder.Code, want)
	}
}

func TestAUsersLargeTurnsWaitForEachOther(t *testing.T) {
	r := newRig(t, smallBuffer)
	first, second, third := r.ann.open(""), r.ann.open(""), r.ann.open("")
	for _, c := range []talk{first, second, third} {
		c.fill(1, mebibyte)
	}
	first.hang()
	r.eventually("the model is asked", func() bool { r.mu.Lock(); defer r.mu.Unlock(); return len(r.requests) == 1 })
	second.post("Hi").want(202)
	third.post("Hi").want(202)
	r.eventually("the others wait", func() bool { return r.server.Waiting() == 2 })
	r.ann.open("").say("Small ones go on")
	r.bob.open("").say(text(mebibyte))
	third.at("POST", "/cancel", "").want(202)
	third.settled()
	close(r.gate)
	second.settled()
	contains(t, outline(second.events()), "you said Hi")
}

func TestPagesOfEventsAreBoundedByBytes(t *testing.T) {
	plain := func(r *rig) { r.options.Store = struct{ troupe.Store }{r.options.Store} }
	for _, r := range []*rig{newRig(t), newRig(t, plain)} {
		c := r.admin.open("")
		c.fill(6, mebibyte)
		var seen []int
		for after, more := 0, true; more; {
			page := as[struct {
				Events []troupe.Event
				More   bool
			}](c.at("GET", fmt.Sprint("/events?after=", after), "").want(200))
			after, more, seen = after+len(page.Events), page.More, append(seen, len(page.Events))
		}
		equal(t, seen, []int{4, 2})
	}
}

// A stalledWriter takes its first bytes only when it is let go.
type stalledWriter struct {
	*httptest.ResponseRecorder
	stalled, letGo chan struct{}
	once           sync.Once
}

func (w *stalledWriter) Write(data []byte) (int, error) {
	w.once.Do(func() { close(w.stalled) })
	<-w.letGo
	return w.ResponseRecorder.Write(data)
}

// stall returns once the server writes. finish reads the response.
func (t talk) stall(path string, headers ...string) (finish func() *bytes.Buffer) {
	w := &stalledWriter{ResponseRecorder: httptest.NewRecorder(), stalled: make(chan struct{}), letGo: make(chan struct{})}
	request := t.request("GET /api/conversations/"+t.id+path, "", append(headers, "Host", "localhost")...)
	ctx, hangUp := context.WithCancel(request.Context())
	var served sync.WaitGroup
	served.Go(func() { t.server.ServeHTTP(w, request.WithContext(ctx)) })
	<-w.stalled
	return func() *bytes.Buffer {
		defer hangUp()
		if close(w.letGo); len(headers) > 0 { // a stream has no end of its own
			hangUp()
		}
		served.Wait()
		return w.Body
	}
}

func TestASlowReaderDelaysOnlyTheirOwnLargeResponses(t *testing.T) {
	r := newRig(t, smallBuffer)
	c, others, file := r.ann.open(""), r.bob.open(""), make([]byte, 2*mebibyte)
	c.fill(1, 2*mebibyte)
	others.fill(1, 2*mebibyte)
	blob, err := r.options.Store.PutBlob(t.Context(), c.id, file)
	r.check(err)
	for _, slow := range [][]string{{"/events"}, {"/events", "Accept", "text/event-stream"}, {"/export"}, {"/files/" + blob}} {
		finish := c.stall(slow[0], slow[1:]...)
		next := make(chan int)
		go func() { next <- c.at("GET", "/events", "").status }()
		r.eventually("the next waits", func() bool { return r.server.Waiting() == 1 })
		equal(t, len(others.events()), 2)
		c.at("POST", "/cancel", "").want(202)
		r.ann.open("").events()
		finish()
		equal(t, <-next, 200)
	}
}

func TestAnExportLoadsOneFileAtATime(t *testing.T) {
	store := new(spy)
	r := newRig(t, store.install)
	c, want := r.ann.open(""), map[string][]byte{}
	for i := range 3 {
		data := bytes.Repeat([]byte{byte(i), 0}, 50_000+i)
		want[troupe.BlobHash(data)] = data
		c.at("POST", "/messages", withFile("a.zip", data)).want(202)
		c.settled()
	}
	equal(t, store.blobs.Load(), int64(0))
	finish := c.stall("/export")
	equal(t, store.blobs.Load(), int64(1))
	var got struct {
		Events []troupe.Event
		Files  map[string][]byte
	}
	r.check(json.NewDecoder(finish()).Decode(&got))
	equal(t, outline(got.Events), outline(c.events()))
	if fmt.Sprint(got.Files) != fmt.Sprint(want) {
		t.Error("the files differ")
	}
}

func TestAnExportThatFailsMidwayDoesNotLookWhole(t *testing.T) {
	r := newRig(t)
	c := r.ann.open("")
	c.fill(1, 100_000)
	_, err := r.options.Store.Submit(t.Context(), c.id, "", troupe.StaffReply("", troupe.Part{Blob: "gone"}))
	r.check(err)
	response, err := client.Do(c.request("GET /api/conversations/"+c.id+"/export", ""))
	r.check(err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	equal(t, errors.Is(err, io.ErrUnexpectedEOF), true)
}

func TestALargeLogIsNotLoadedToSayWhereItStands(t *testing.T) {
	store := new(spy)
	r := newRig(t, store.install)
	c := r.ann.open(`{"state":{"a":"1","city":"Oslo"}}`)
	c.at("PATCH", "", `{"state":{"a":"","city":"Rome"},"switches":{"orders":false}}`).want(200)
	c.say("call pay")
	small := as[map[string]any](c.at("GET", "", ""))
	for range 5 {
		_, err := store.Submit(t.Context(), c.id, "", troupe.Event{Type: "note", Message: troupe.Message{Text: text(mebibyte)}})
		r.check(err)
	}
	r.eventually("the run is over", func() bool { return !r.server.Busy() })
	store.wholeLogs.Store(0)
	large := as[map[string]any](c.at("GET", "", ""))
	r.ann.do("GET /api/waiting", "").want(200, `"pay"`)
	equal(t, store.wholeLogs.Load(), int64(0))
	for _, key := range []string{"state", "status", "waiting", "utilities", "active_agent"} {
		equal(t, large[key], small[key])
	}
}

func TestOnlyASmallEndOfALargeLogIsReadInOneGo(t *testing.T) {
	store := new(spy)
	c := newRig(t, store.install, summarising).admin.open("")
	readsInOneGo := func() bool {
		store.wholeLogs.Store(0)
		c.at("GET", "", "").want(200)
		return store.wholeLogs.Load() > 0
	}
	c.age(1)
	_, err := store.PutBlob(t.Context(), c.id, make([]byte, 5*mebibyte))
	c.check(err)
	equal(t, readsInOneGo(), false)
	c.age(60)
	equal(t, readsInOneGo(), true)
	c.fill(5, mebibyte)
	equal(t, readsInOneGo(), false)
}

func TestAUserLoadsOneLargeLogAtATime(t *testing.T) {
	store := new(spy)
	r := newRig(t, store.install, smallBuffer, func(r *rig) { r.options.Settings.ShowPrompts = true })
	c := r.ann.open("")
	call := "/calls/" + c.say("call pay").Waiting[0].ID
	c.at("POST", call, `{"approve":true}`).want(202)
	c.settled()
	c.fill(5, mebibyte)
	_, err := store.Submit(t.Context(), c.id, "", troupe.Event{Type: "guide", Message: troupe.Message{Agent: "helper"}, Data: []byte(`{"turns":1,"artifact":{}}`)})
	r.check(err)
	r.eventually("the run is over", func() bool { return !r.server.Busy() })
	for _, line := range [][2]string{
		{"POST /api/conversations/" + c.id + call, `{"approve":true}`},
		{"GET /api/conversations/" + c.id + "/prompt"},
		{"GET /api/agents/helper/artifacts"},
	} {
		store.paused.Lock()
		store.wholeLogs.Store(0)
		statuses := make(chan int)
		ask := func() { statuses <- c.do(line[0], line[1]).status / 100 }
		go ask()
		r.eventually("the first reads", func() bool { return store.wholeLogs.Load() == 1 })
		go ask()
		r.eventually("the second waits", func() bool { return r.server.Waiting() == 1 })
		store.paused.Unlock()
		equal(t, []int{<-statuses, <-statuses}, []int{2, 2})
	}
}

func TestReadinessFailsOnAFullDisk(t *testing.T) {
	store := new(spy)
	r := newRig(t, store.install)
	for _, full := range []bool{false, true, false} {
		store.full.Store(full)
		r.admin.do("GET /healthz?ready", "").want(map[bool]int{false: 200, true: 503}[full])
		r.admin.do("GET /healthz", "").want(200)
	}
}
