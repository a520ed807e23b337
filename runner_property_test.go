package troupe_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

// TestAnyInterleavingKeepsTheLogSound lets callers overlap, stop and fail against
// a model that misbehaves. For a longer search, pass -rapid.seed and -rapid.checks.
func TestAnyInterleavingKeepsTheLogSound(t *testing.T) {
	seed()
	for _, kind := range []string{"memory", "remote", "failing"} {
		t.Run(kind, rapid.MakeCheck(func(t *rapid.T) {
			w := drawWorld(t, kind)
			callers := rapid.SliceOfN(rapid.Custom(drawCaller), 4, 20).Draw(t, "callers")
			rapid.SyncTest(t, func(t *rapid.T) {
				w.play(callers)
				if len(w.faults) > 0 {
					t.Fatalf("%s\n%s", strings.Join(w.faults, "\n"), outline(w.log()))
				}
			})
		}))
	}
}

// seed makes property tests repeatable, unless a seed was given.
func seed() {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
}

// A caller waits, acts, and stops after so many events or milliseconds.
type caller struct {
	Delay, After int
	Act, Stop    string
}

func drawCaller(t *rapid.T) caller {
	return caller{
		Delay: rapid.IntRange(0, 40).Draw(t, "delay"),
		After: rapid.IntRange(0, 12).Draw(t, "after"),
		Act:   rapid.SampledFrom(strings.Fields("say grant say grant deny cancel resume begin enable disable")).Draw(t, "act"),
		Stop:  rapid.SampledFrom(strings.Fields("never never break shutdown deadline")).Draw(t, "stop"),
	}
}

func drawReply(t *rapid.T) modeltest.Reply {
	switch rapid.IntRange(0, 11).Draw(t, "reply") {
	case 4, 5:
		return say(strings.Repeat("word ", 3))
	case 6:
		return modeltest.Reply{}
	case 7:
		return modeltest.Reply{Chunks: say("half").Chunks, Err: &troupe.ModelError{Temporary: true, RetryAfter: time.Millisecond}}
	case 8:
		return modeltest.Reply{Err: troupe.ErrContextExceeded}
	}
	var reply modeltest.Reply
	for i := range rapid.IntRange(1, 3).Draw(t, "calls") {
		reply.Chunks = append(reply.Chunks, troupe.Chunk{Call: &troupe.CallChunk{
			Index: i, ID: "call_0",
			Name:      rapid.SampledFrom([]string{"gated", "write", "client", "read", "sub", "staff", "put", "fan", "extra", "no such"}).Draw(t, "tool"),
			Arguments: rapid.SampledFrom([]string{`{"request":"x"}`, `{ "request" : "<é>" }`, `{"request":"x",}`, `{`}).Draw(t, "arguments"),
		}})
	}
	return reply
}

// A world is one conversation with all that happened around it.
type world struct {
	inner, store troupe.Store
	remote       *remoteStore
	replies      []modeltest.Reply
	model        *modeltest.Model
	window       int

	asked  atomic.Int64
	mu     sync.Mutex
	runs   map[string]int
	faults []string
	// disturbed is set once a caller has left without seeing its input through.
	disturbed atomic.Bool
}

func drawWorld(t *rapid.T, kind string) *world {
	w := &world{inner: troupe.NewMemoryStore(), runs: map[string]int{}}
	w.replies = rapid.SliceOfN(rapid.Custom(drawReply), 1, 8).Draw(t, "replies")
	w.window = rapid.SampledFrom([]int{0, 600}).Draw(t, "window")
	w.store, w.remote = w.inner, &remoteStore{Store: w.inner}
	if kind != "memory" {
		w.store, w.remote.lags = w.remote, rapid.SliceOfN(rapid.IntRange(0, 12), 1, 7).Draw(t, "lags")
	}
	if kind == "failing" {
		w.remote.period = int64(rapid.IntRange(7, 40).Draw(t, "period"))
	}
	return w
}

func (w *world) failf(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.faults = append(w.faults, fmt.Sprintf(format, args...))
}

func (w *world) log() []troupe.Event {
	log, _ := w.inner.Read(context.Background(), id, 0, 0)
	return log
}

func (w *world) runner() *troupe.Runner {
	w.model = modeltest.Func(func(*troupe.Request) modeltest.Reply {
		time.Sleep(2 * time.Millisecond)
		n := int(w.asked.Add(1))
		if n == 5000 {
			w.failf("the model is asked without end")
		}
		if n >= 5000 {
			return say("Enough.")
		}
		return w.replies[n%len(w.replies)]
	})
	tools := []*troupe.Tool{
		{Name: "gated", Approval: troupe.NeedApproval}, {Name: "staff", Approval: troupe.NeedStaff}, {Name: "write"},
		{Name: "read", ReadOnly: true}, {Name: "put", Idempotent: true}, {Name: "fan", Parallel: true},
	}
	for _, tool := range tools {
		tool.Run = w.runTool
	}
	tools = append(tools, &troupe.Tool{Name: "client"})
	sub := troupe.AgentTool(&troupe.Assistant{Name: "sub", Model: w.model, Tools: tools, MaxSteps: 2})
	return troupe.NewRunner(&troupe.Assistant{
		Model: w.model, Tools: append(slices.Clip(tools), sub), MaxSteps: 4, Settings: troupe.Settings{ContextWindow: w.window},
		Optional: []*troupe.Utility{{Name: "more", Tools: []*troupe.Tool{{Name: "extra", Run: w.runTool}}}},
	}, troupe.WithStore(w.store), troupe.WithLease(time.Second), troupe.WithLogger(slog.New(slog.DiscardHandler)))
}

func (w *world) runTool(_ context.Context, call *troupe.Invocation) (troupe.Result, error) {
	w.mu.Lock()
	w.runs[call.ID]++
	runs := w.runs[call.ID]
	w.mu.Unlock()
	if runs > 1 && !call.Tool.ReadOnly && !call.Tool.Idempotent {
		w.failf("%s ran %d times", call.ID, runs)
	}
	own := slices.DeleteFunc(slices.Clone(w.log()), func(e troupe.Event) bool { return e.CallID != call.ID })
	if len(ofType(own, troupe.EventToolStart)) < runs {
		w.failf("%s ran before its start was stored", call.ID)
	}
	if decisions := ofType(own, troupe.EventDecision); call.Tool.Approval != "" && (len(decisions) == 0 || !decisions[0].Approve) {
		w.failf("%s ran without approval", call.ID)
	}
	time.Sleep(5 * time.Millisecond)
	return troupe.Result{Text: strings.Repeat("data ", 40)}, nil
}

func (w *world) play(callers []caller) {
	runner := w.runner()
	// The clock is fake, so only a call that would never return meets this limit.
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	_, _ = w.inner.Create(ctx, troupe.Conversation{ID: id})
	var all sync.WaitGroup
	for _, c := range callers {
		time.Sleep(time.Duration(c.Delay) * time.Millisecond)
		all.Go(func() { w.act(ctx, runner, c) })
	}
	all.Wait()
	w.checkStatus(!w.disturbed.Load() && w.remote.period == 0)

	w.remote.healed.Store(true)
	for i := 0; i == 0 || troupe.StatusOf(w.log()) != troupe.StatusIdle && ctx.Err() == nil; i++ {
		w.act(ctx, runner, caller{Act: "resume"})
		w.checkStatus(true)
		if troupe.StatusOf(w.log()) == troupe.StatusRunning {
			w.failf("Resume left work undone")
			return
		}
		w.act(ctx, runner, caller{Act: []string{"grant", "cancel"}[min(i/5, 1)]})
	}
	if ctx.Err() != nil {
		w.failf("a call never returned")
	}
	w.checkLog()
	w.checkRequests()
}

func (w *world) input(c caller) troupe.Input {
	waits := troupe.Waiting(w.log())
	switch {
	case c.Act == "say":
		return troupe.User("Hello.")
	case c.Act == "begin":
		return troupe.Begin()
	case c.Act == "cancel":
		return troupe.Cancel()
	case c.Act == "enable":
		return troupe.Enable("more")
	case c.Act == "disable" || len(waits) == 0:
		return troupe.Disable("more")
	}
	switch wait := waits[c.After%len(waits)]; {
	case c.Act == "deny":
		return troupe.Deny(wait.CallID, "no")
	case wait.Needs == troupe.NeedResult:
		return troupe.Complete(wait.CallID, troupe.Result{Text: "from the client"})
	default:
		return troupe.Approve(wait.CallID)
	}
}

func (w *world) act(ctx context.Context, runner *troupe.Runner, c caller) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if c.Stop == "deadline" {
		defer time.AfterFunc(time.Duration(c.After)*3*time.Millisecond, func() { stop(nil) }).Stop()
	}
	events := runner.Resume(ctx, id)
	if c.Act != "resume" {
		events = runner.Send(ctx, id, w.input(c))
	}
	var last troupe.Event
	var heard int64
	n := 0
	for event, err := range events {
		if err != nil {
			if strings.Contains(err.Error(), "panicked") {
				w.failf("%v", err)
			}
			w.disturbed.CompareAndSwap(false, ctx.Err() != nil)
			return
		}
		// Only the end of a turn that still waits is told again.
		if event.Seq > heard+1 && heard > 0 || event.Seq > 0 && event.Seq <= heard && event.Status != troupe.StatusWaiting {
			w.failf("a listener heard %d after %d", event.Seq, heard)
		}
		last, heard = event, max(heard, event.Seq)
		if n++; n == c.After && c.Stop == "break" {
			w.disturbed.Store(true)
			return
		} else if n == c.After && c.Stop == "shutdown" {
			stop(troupe.ErrShutdown)
		}
	}
	if n > 0 && last.Seq == 0 || c.Act == "say" && last.Type != troupe.EventTurnEnd {
		w.failf("%s ended on a %s event", c.Act, last.Type)
	}
}

// checkStatus allows, unless exact, a "running" that the next run would correct.
func (w *world) checkStatus(exact bool) {
	stored, _ := w.inner.Get(context.Background(), id)
	if want := troupe.StatusOf(w.log()); stored.Status != want && (exact || stored.Status != troupe.StatusRunning) {
		w.failf("the stored status is %s, and the log's is %s", stored.Status, want)
	}
}

func (w *world) checkLog() {
	var sent, taken []int64
	results := map[string]int{}
	open := false
	for i, e := range w.log() {
		if e.Seq != int64(i+1) {
			w.failf("event %d has the seq %d", i+1, e.Seq)
		}
		switch {
		case e.Role == troupe.RoleUser || e.Type == troupe.EventBegin:
			sent = append(sent, e.Seq)
		case e.Type == troupe.EventTurnStart || e.Type == troupe.EventTurnEnd:
			if open == (e.Type == troupe.EventTurnStart) {
				w.failf("the %s at %d is out of turn", e.Type, e.Seq)
			}
			open, taken = !open, append(taken, e.Takes...)
			if strings.Contains(e.Text, "modeltest:") {
				w.failf("the turn failed: %s", e.Text)
			}
		case e.Type == troupe.EventMessage:
			for _, call := range e.Calls {
				if _, used := results[call.ID]; used {
					w.failf("two calls are %s", call.ID)
				}
				results[call.ID] = 0
			}
		case e.Type == troupe.EventToolStart && results[e.CallID] > 0:
			w.failf("%s started after its result", e.CallID)
		case e.Type == troupe.EventToolResult:
			results[e.CallID]++
			if e.Outcome != "" && e.Outcome != troupe.OutcomeUnknown && w.runs[e.CallID] > 0 && e.Name != "read" {
				w.failf("%s ran, but its outcome is %s", e.CallID, e.Outcome)
			}
		}
	}
	for call, n := range results {
		if n != 1 {
			w.failf("%s has %d results", call, n)
		}
	}
	if !slices.Equal(sent, taken) {
		w.failf("the messages are %v, but turns took %v", sent, taken)
	}
}

func (w *world) checkRequests() {
	requests := w.model.Requests()
	// The script is not asked about a malformed history.
	if refused := len(requests) - int(w.asked.Load()); refused > 0 {
		w.failf("%d requests were malformed", refused)
	}
	if w.window > 0 || slices.ContainsFunc(w.replies, func(r modeltest.Reply) bool { return errors.Is(r.Err, troupe.ErrContextExceeded) }) {
		return
	}
	if slices.ContainsFunc(w.log(), func(e troupe.Event) bool { return e.Omits != nil }) {
		return // the script's failures have looked like refusals
	}
	var before []string
	for _, request := range requests {
		if request.Turn.Path() != "" || request.Trial {
			continue
		}
		lines := dialogue(request)
		if len(lines) < len(before) || !slices.Equal(lines[:len(before)], before) {
			w.failf("a request does not extend the last:\n%q\n%q", before, lines)
		}
		if request.Messages[len(lines)-1].Ephemeral {
			lines = lines[:len(lines)-1]
		}
		// A prompt to go on gives way to a real message.
		if before = lines; strings.HasPrefix(lines[len(lines)-1], "user: (") {
			before = lines[:len(lines)-1]
		}
	}
}

var errStore = errors.New("the store is down")

// A remoteStore acts like a database: it shares nothing with its readers, takes
// time, and fails once in every period, before or after a write has counted.
type remoteStore struct {
	troupe.Store
	lags   []int
	period int64
	trips  atomic.Int64
	healed atomic.Bool
}

func trip[T any](s *remoteStore, do func() (T, error)) (value T, err error) {
	n := s.trips.Add(1)
	time.Sleep(time.Duration(s.lags[int(n)%len(s.lags)]) * 500 * time.Microsecond)
	if s.period == 0 || n%s.period != 0 || s.healed.Load() {
		return do()
	}
	if n/s.period%2 == 1 {
		_, _ = do()
	}
	return value, errStore
}

func (s *remoteStore) Submit(ctx context.Context, id, key string, events ...troupe.Event) (int64, error) {
	return trip(s, func() (int64, error) { return s.Store.Submit(ctx, id, key, throughJSON(events)...) })
}

func (s *remoteStore) Append(ctx context.Context, lease troupe.Lease, events ...troupe.Event) (int64, error) {
	return trip(s, func() (int64, error) { return s.Store.Append(ctx, lease, throughJSON(events)...) })
}

func (s *remoteStore) Read(ctx context.Context, id string, after int64, limit int) ([]troupe.Event, error) {
	events, err := trip(s, func() ([]troupe.Event, error) { return s.Store.Read(ctx, id, after, limit) })
	return slices.Clone(events), err
}

func (s *remoteStore) Claim(ctx context.Context, id string, ttl time.Duration) (troupe.Lease, error) {
	return trip(s, func() (troupe.Lease, error) { return s.Store.Claim(ctx, id, ttl) })
}

func (s *remoteStore) Release(ctx context.Context, lease troupe.Lease, status troupe.Status, seen int64) error {
	_, err := trip(s, func() (none, error) { return none{}, s.Store.Release(ctx, lease, status, seen) })
	return err
}

func throughJSON(events []troupe.Event) []troupe.Event {
	copies := make([]troupe.Event, len(events))
	for i, event := range events {
		text, err := event.MarshalJSON()
		if err := errors.Join(err, json.Unmarshal(text, &copies[i])); err != nil {
			panic(err)
		}
	}
	return copies
}
