package server_test

import (
	"context"
	"errors"
	"iter"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troupe/troupe"
)

func TestStreamHasDeltasBetweenStoredEvents(t *testing.T) {
	c := newRig(t).admin.open("")
	stream := c.listen()
	c.post("Hi").want(202)
	equal(t, outline(stream.until(troupe.EventTurnEnd)), "message:Hi|turn_start|delta|delta:you |delta:said |delta:Hi|message:you said Hi|turn_end:done")
}

func TestReconnectingLosesAndRepeatsNothing(t *testing.T) {
	r := newRig(t)
	c := r.admin.open("")
	first := c.listen()
	c.post("hang").want(202)
	first.until(troupe.EventDelta)
	first.body.Close()

	second := c.listen("Last-Event-ID", "1")
	equal(t, outline(second.until(troupe.EventDelta)), "turn_start|reset|delta:Let me ")
	close(r.gate)
	equal(t, outline(second.until(troupe.EventTurnEnd)), "delta:see.|message:Let me see.|turn_end:done")
	c.at("GET", "/events", "", "Accept", "text/event-stream", "Last-Event-ID", "5").want(400, "4 events")
}

func TestListenerWhoDoesNotReadHoldsNothingUp(t *testing.T) {
	const pieces = 4000 // of 3 KB, which is more than a connection's buffers hold
	r := newRig(t, func(r *rig) {
		r.helper.Model = troupe.ModelFunc(func(context.Context, *troupe.Request) iter.Seq2[troupe.Chunk, error] {
			return func(yield func(troupe.Chunk, error) bool) {
				for i := 0; i < pieces && yield(troupe.Chunk{Text: strings.Repeat("abc", 1000)}, nil); {
					i++
				}
			}
		})
	})
	c := r.admin.open("")
	stream := c.listen()
	c.say("Hi")
	stream.lines.Buffer(nil, 32<<20)
	var seqs []int64
	for _, event := range stream.until(troupe.EventTurnEnd) {
		if event.Seq > 0 {
			seqs = append(seqs, event.Seq)
		}
	}
	equal(t, seqs, []int64{1, 2, 3, 4})
}

func TestCancel(t *testing.T) {
	c := newRig(t).ann.open("")
	c.at("POST", "/cancel", "").want(202)
	stream := c.listen()
	c.post("hang").want(202)
	stream.until(troupe.EventDelta)
	c.at("POST", "/cancel", "").want(202)
	equal(t, outline(stream.until(troupe.EventTurnEnd)), "cancel|message:Let me |turn_end:cancelled")
	c.say("Hi")
	equal(t, c.answers(), []string{"Let me ", "you said Hi"})
}

func TestUnfinishedTurnGoesOnAfterARestart(t *testing.T) {
	r := newRig(t)
	c := r.admin.open("")
	stream := c.listen()
	c.post("hang").want(202)
	stream.until(troupe.EventDelta)
	r.stop()
	close(r.gate)
	r.start()
	c.settled()
	equal(t, outline(c.events()), "message:hang|turn_start|turn_resume|message:Let me see.|turn_end:done")
}

func TestDrainLetsATurnFinish(t *testing.T) {
	r := newRig(t, func(r *rig) { r.options.Settings.Drain = patience })
	c, other := r.admin.open(""), r.admin.open("")
	stream := c.listen()
	c.post("hang").want(202)
	stream.until(troupe.EventDelta)
	go r.stop()
	r.eventually("it is not ready", func() bool { return r.admin.do("GET /healthz?ready", "").status == 503 })
	r.admin.do("GET /healthz", "").want(200)
	other.post("Hi").want(503)
	close(r.gate)
	equal(t, outline(stream.until("")), "delta:see.|message:Let me see.|turn_end:done")
}

// A flakyStore fails while it is down.
type flakyStore struct {
	troupe.Store
	down atomic.Bool
}

var errDown = errors.New("secret-host is down")

func (s *flakyStore) Submit(ctx context.Context, id, key string, events ...troupe.Event) (int64, error) {
	if s.down.Load() {
		return 0, errDown
	}
	return s.Store.Submit(ctx, id, key, events...)
}

func (s *flakyStore) Append(ctx context.Context, lease troupe.Lease, events ...troupe.Event) (int64, error) {
	if s.down.Load() {
		return 0, errDown
	}
	return s.Store.Append(ctx, lease, events...)
}

func TestFailingStoreGives503AndRecovers(t *testing.T) {
	store := &flakyStore{Store: troupe.NewMemoryStore()}
	r := newRig(t, func(r *rig) { r.options.Store, r.options.Settings.Lease = store, time.Second })
	c := r.admin.open("")
	stream := c.listen()
	c.post("hang").want(202)
	stream.until(troupe.EventDelta)

	store.down.Store(true)
	got := c.post("Hi").want(503)
	equal(t, []any{got.header.Get("Retry-After"), strings.Contains(string(got.body), "secret")}, []any{"2", false})
	close(r.gate)
	stream.until(troupe.EventReset)
	store.down.Store(false)
	c.settled()
	equal(t, c.answers(), []string{"Let me see."})
}

func TestCallsWaitForAnAnswer(t *testing.T) {
	r := newRig(t)
	c := r.ann.open("")
	call := "/calls/" + c.say("call pay").Waiting[0].ID
	c.at("POST", call, `{"result":"paid"}`).want(400, "needs approval")
	c.at("POST", call, `{"approve":false,"reason":"too much"}`).want(202)
	c.at("POST", call, `{"approve":false}`).want(202)
	c.at("POST", call, `{"approve":true}`).want(409)
	c.settled()
	contains(t, r.lastRequest().Messages[2].Text, "too much")

	call = "/calls/" + c.say("call locate").Waiting[0].ID
	c.at("POST", call, `{"result":{"city":"Oslo"},"state":{"user_id":"bob"}}`).want(403)
	c.at("POST", call, `{"result":{"city":"Oslo"},"state":{"city":"Oslo"}}`).want(202)
	equal(t, c.settled().State["city"], "Oslo")
	equal(t, r.lastRequest().Messages[6].Text, `{"city":"Oslo"}`)
	equal(t, len(r.runs()), 0)
}

func TestNobodyApprovesTheirOwnRefund(t *testing.T) {
	r := newRig(t)
	for owner, staff := range map[caller]caller{r.ann: r.eve, r.eve: r.admin} {
		c := owner.open("")
		call := "/calls/" + c.say("call refund").Waiting[0].ID
		for _, body := range []string{`{"approve":true}`, `{"approve":false}`, `{"result":"done"}`} {
			c.at("POST", call, body).want(403)
		}
		equal(t, c.say("Please?").Status, troupe.StatusWaiting)
		staff.do("GET /api/waiting", "").want(200, c.id, `"needs":"staff"`)
		r.bob.do("GET /api/waiting", "").want(200, `{"conversations":[]}`)
		c.by(staff).at("POST", call, `{"approve":true}`).want(202)
		c.settled()
		equal(t, c.answers(), []string{"refund worked", "you said Please?"})
	}
	equal(t, r.runs(), []string{"refund", "refund"}) // and neither with the admin's credential
}

func TestTakeover(t *testing.T) {
	r := newRig(t)
	c := r.ann.open("")
	staff := c.by(r.eve)
	stream := c.listen()
	c.post("hang").want(202)
	stream.until(troupe.EventDelta)
	staff.at("POST", "/replies", `{"text":"Hello"}`).want(409)
	c.at("PUT", "/takeover", "").want(403)
	staff.at("PUT", "/takeover", "").want(202)

	equal(t, c.say("Anybody?").Status, troupe.StatusWaiting)
	c.at("POST", "/cancel", "").want(409)
	r.eve.do("GET /api/waiting", "").want(200, `"taken_over_by":"Eve"`)
	for range 2 {
		staff.at("POST", "/replies", `{"text":"I am here."}`, "Idempotency-Key", "k").want(202)
	}
	staff.at("DELETE", "/takeover", "").want(202)
	equal(t, c.settled().Status, troupe.StatusIdle)
	c.say("Thanks")
	equal(t, c.answers(), []string{"Let me ", "I am here.", "you said Thanks"})
}

func TestCredentialsGoOnlyWithTheirOwnTurn(t *testing.T) {
	r := newRig(t)
	const header = "X-Troupe-Forward-Authorization"
	c := r.ann.open("")
	c.say("call lookup")
	c.by(r.eve).say("call lookup")
	c.by(r.admin).say("call lookup")
	c.by(r.admin).say("call lookup", header, "Bearer "+adminToken)
	c.by(r.admin).say("call lookup", header, "Basic abc")

	// The run that has Ann's credential goes on to a turn that is not hers.
	stream := c.listen()
	c.post("hang").want(202)
	stream.until(troupe.EventDelta)
	c.by(r.admin).post("call lookup").want(202)
	close(r.gate)
	c.settled()
	equal(t, r.runs(), []string{"lookup Bearer " + r.ann.token, "lookup", "lookup", "lookup", "lookup Basic abc", "lookup"})
	equal(t, strings.Contains(string(c.by(r.admin).at("GET", "/export", "").body), r.ann.token), false)
}
