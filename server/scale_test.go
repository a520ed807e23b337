package server_test

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/troupe/troupe"
)

// A countingStore counts the events that are read. If it is inflated, it reports each
// conversation as large enough for the server's sparing paths.
type countingStore struct {
	troupe.Store
	read     atomic.Int64
	inflated int64
}

func (s *countingStore) Read(ctx context.Context, id string, after int64, limit int) ([]troupe.Event, error) {
	events, err := s.Store.Read(ctx, id, after, limit)
	s.read.Add(int64(len(events)))
	return events, err
}

func (s *countingStore) Get(ctx context.Context, id string) (troupe.Conversation, error) {
	c, err := s.Store.Get(ctx, id)
	c.Size += s.inflated
	return c, err
}

// summarising gives the rig's agent a small window, and a model that writes short summaries.
func summarising(r *rig) {
	r.helper.Settings.ContextWindow = 2000
	r.helper.Model = troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		if request.Summary {
			return func(yield func(troupe.Chunk, error) bool) { yield(troupe.Chunk{Text: "They talked."}, nil) }
		}
		return r.generate(ctx, request)
	})
}

// age adds turns without the server.
func (t talk) age(turns int) {
	runner := troupe.NewRunner(t.helper, troupe.WithStore(t.options.Store))
	for i := range turns {
		_, err := troupe.Ask[string](t.Context(), runner, t.id, troupe.User(fmt.Sprint(i, text(200))))
		t.check(err)
	}
}

func TestNoRequestReadsALongLogWhole(t *testing.T) {
	const turns, most = 600, 900 // the log has four events a turn
	for _, inflated := range []int64{0, 10 * mebibyte} {
		store := &countingStore{Store: troupe.NewMemoryStore(), inflated: inflated}
		r := newRig(t, summarising, func(r *rig) { r.options.Store = store })
		c := r.ann.open(`{"state":{"city":"Oslo"}}`)
		old := c.say("call pay").Waiting[0].ID
		approved := c.at("POST", "/calls/"+old, `{"approve":true}`).want(202)
		c.settled()
		c.age(turns)

		var call string
		for _, step := range []struct {
			name string
			do   func()
		}{
			{"a message", func() { call = c.say("call pay").Waiting[0].ID }},
			{"the status", func() { c.at("GET", "", "").want(200, "Oslo", `"pay"`) }},
			{"the waiting list", func() { r.ann.do("GET /api/waiting", "").want(200, call) }},
			{"a decision", func() { c.at("POST", "/calls/"+call, `{"approve":true}`).want(202); c.settled() }},
			{"a queued message", func() {
				c.hang()
				store.read.Store(0)
				c.post("Hi").want(202)
				c.at("POST", "/cancel", "").want(202)
			}},
			{"a completion", func() {
				r.ann.do("POST /v1/chat/completions", `{"messages":[{"role":"user","content":"Hi"}]}`, "X-Troupe-Conversation", c.id).want(200, "you said Hi")
			}},
			{"an MCP call", func() {
				r.ann.do("POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"helper","arguments":{"message":"Ho","conversation":"`+c.id+`"}}}`, mcpHeaders...).want(200, "you said Ho")
			}},
		} {
			store.read.Store(0)
			step.do()
			r.eventually("the run is over", func() bool { return !r.server.Busy() })
			if read := store.read.Load(); read > most {
				t.Errorf("%s read %d events", step.name, read)
			}
		}
		equal(t, r.runs()[1], "pay Bearer "+r.ann.token)
		c.at("POST", "/calls/"+old, `{"approve":true}`).want(202, string(approved.body))
		c.at("POST", "/calls/"+old, `{"approve":false}`).want(409)
		stored, err := store.Get(t.Context(), c.id)
		r.check(err)
		equal(t, c.settled().Seq, stored.Seq)
	}
}

func TestALogBesideLargeFilesIsMeasuredOnce(t *testing.T) {
	store := &countingStore{Store: troupe.NewMemoryStore(), inflated: 100 * mebibyte}
	r := newRig(t, summarising, func(r *rig) { r.options.Store = store })
	c := r.ann.open("")
	c.age(400)
	c.say("Hi")
	store.read.Store(0)
	c.say("Hi again")
	if read := store.read.Load(); read > 800 {
		t.Errorf("the second message read %d events", read)
	}
}

// A checkpoint begins with a turn's message, and the client's offer comes before that.
func TestAClientsToolsLastAcrossCheckpoints(t *testing.T) {
	r := newRig(t)
	c := r.ann.open("")
	complete := func(message string) answer {
		return r.ann.do("POST /v1/chat/completions", `{"tools":[{"type":"function","function":{"name":"mine"}}],"messages":[`+message+`]}`, "X-Troupe-Conversation", c.id).want(200)
	}
	for range 20 {
		complete(`{"role":"user","content":"call mine"}`)
		complete(`{"role":"tool","content":"42","tool_call_id":"`+c.settled().Waiting[0].ID+`"}`).want(200, "mine worked")
		equal(t, slices.ContainsFunc(r.lastRequest().Tools, func(tool *troupe.Tool) bool { return tool.Name == "mine" }), true)
	}
}
