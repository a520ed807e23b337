package troupe_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

// replacing ends each turn with one checkpoint in place of the runner's.
type replacing struct {
	troupe.Store
	checkpoint *troupe.Checkpoint
}

func (s replacing) Append(ctx context.Context, lease troupe.Lease, events ...troupe.Event) (int64, error) {
	if events = slices.Clone(events); events[len(events)-1].Type == troupe.EventTurnEnd {
		events[len(events)-1].Checkpoint = s.checkpoint
	}
	return s.Store.Append(ctx, lease, events...)
}

// withoutCheckpoints keeps a log as the first release did.
func withoutCheckpoints(store troupe.Store) troupe.Store { return replacing{store, nil} }

// foldedWhole has every turn read its log from the start.
func foldedWhole(store troupe.Store) troupe.Store {
	return replacing{store, &troupe.Checkpoint{From: 1}}
}

// counted counts the events that are read, and fails the reads that start before failBefore.
type counted struct {
	troupe.Store
	read, failBefore int64
}

func (s *counted) Read(ctx context.Context, id string, after int64, limit int) ([]troupe.Event, error) {
	if after < s.failBefore {
		return nil, errors.New("the disk is gone")
	}
	events, err := s.Store.Read(ctx, id, after, limit)
	s.read += int64(len(events))
	return events, err
}

// A life is a long conversation that uses everything which a checkpoint must keep. Its
// trace has all that its agents and models were shown.
type life struct {
	runner *troupe.Runner
	trace  []string
}

func newLife(store troupe.Store, window int) *life {
	l := &life{}
	model := modeltest.Func(func(request *troupe.Request) modeltest.Reply {
		l.trace = append(l.trace, toolNames(request)+"\n"+strings.Join(dialogue(request), "\n"))
		last := request.Messages[len(request.Messages)-1]
		reply := say("ok")
		if name, ok := strings.CutPrefix(last.Text[strings.LastIndex(last.Text, "\n")+1:], "call "); ok && !request.Summary {
			reply = modeltest.Reply{Chunks: []troupe.Chunk{{Call: &troupe.CallChunk{ID: "same", Name: name, Arguments: "{}"}}}}
		}
		reply.Chunks = append(reply.Chunks, troupe.Chunk{Usage: &troupe.Usage{Model: fmt.Sprint(len(last.Text) % 2), Input: len(request.Messages)}})
		return reply
	})
	giving := func(name string, result troupe.Result, err error) *troupe.Tool {
		return &troupe.Tool{Name: name, Run: func(_ context.Context, call *troupe.Invocation) (troupe.Result, error) {
			l.trace = append(l.trace, call.ID+string(call.Arguments))
			return result, err
		}}
	}
	staff, bound := giving("staff", troupe.Result{}, nil), giving("bound", troupe.Result{}, nil)
	staff.Approval = troupe.NeedStaff
	bound.Parameters, _ = troupe.ParseSchema([]byte(`{"type":"object","properties":{"who":{"type":"string"}}}`))
	tools := []*troupe.Tool{
		staff, bound.Bind(map[string]string{"who": "a"}), {Name: "client"}, {Name: "x", Hidden: true}, {Name: "y", Hidden: true},
		giving("set", troupe.Result{State: troupe.State{"a": "tool", "b": ""}}, nil),
		giving("guess", troupe.Result{State: troupe.State{"a": "model"}, Untrusted: true}, nil),
		giving("find_x", troupe.Result{Reveal: []string{"x"}}, nil), giving("find_y", troupe.Result{Reveal: []string{"y", "x"}}, nil),
		giving("pay", troupe.Result{}, troupe.ErrUnknownOutcome),
	}
	member := func(name string) troupe.Agent {
		return &troupe.Assistant{Name: name, Model: model, Tools: tools, Settings: troupe.Settings{ContextWindow: window}, Optional: []*troupe.Utility{utility("extra")}}
	}
	members := map[string]troupe.Agent{"often": member("often"), "rarely": member("rarely")}
	desk := agentOf("desk", func(ctx context.Context, turn *troupe.Turn, yield func(troupe.Event, error) bool) {
		choice, _ := turn.Last("choice")
		spoke, _ := turn.Child("rarely").Last(troupe.EventMessage)
		l.trace = append(l.trace, fmt.Sprint(choice.Seq, string(choice.Data), spoke.Seq, turn.State()))
		want := map[bool]string{false: "often", true: "rarely"}[turn.State()["b"] == "2"]
		choose := troupe.Event{Type: "choice", Message: troupe.Message{Name: want}, Data: fmt.Appendf(nil, `{"at":%d}`, turn.Since())}
		if choose.Activates = want == "rarely"; choice.Name == want || yield(choose, nil) {
			turn.Delegate(ctx, members[want])(yield)
		}
	})
	l.runner = troupe.NewRunner(desk, troupe.WithStore(store), troupe.WithLogger(slog.New(slog.DiscardHandler)))
	return l
}

func (l *life) log() []troupe.Event {
	log, _ := l.runner.Store().Read(context.Background(), id, 0, 0)
	return log
}

var acts = strings.Fields("say say say say say say say say queue queue set guess bound find_x find_y pay pay staff client " +
	"grant grant grant deny cancel a=1 a= b=1 b=2 on off takeover reply back back back")

func (l *life) act(act string) {
	ctx, waits := context.Background(), troupe.Waiting(l.log())
	input, known := map[string]troupe.Input{
		"say": troupe.User("Some words."), "queue": troupe.User("More."), "cancel": troupe.Cancel(), "on": troupe.Enable("Extra"), "off": troupe.Disable("extra"),
		"takeover": troupe.TakeOver("ann"), "reply": troupe.StaffReply("Hello."), "back": troupe.EndTakeover(),
	}[act]
	switch key, value, sets := strings.Cut(act, "="); {
	case known:
	case sets:
		input = troupe.SetState(troupe.State{key: value})
	case act != "grant" && act != "deny":
		input = troupe.User("call " + act)
	case len(waits) == 0:
		return
	case act == "deny":
		input = troupe.Deny(waits[0].CallID, "no")
	case waits[0].Needs == troupe.NeedResult:
		input = troupe.Complete(waits[0].CallID, troupe.Result{State: troupe.State{"c": waits[0].CallID}})
	default:
		input = troupe.Approve(waits[0].CallID)
	}
	if act == "queue" {
		_, _ = l.runner.Submit(ctx, id, "", input)
		return
	}
	heard, err := drain(l.runner.Send(ctx, id, input))
	l.trace = append(l.trace, fmt.Sprint(outline(heard), err))
}

func foldsOf(log []troupe.Event) []any {
	tokens, setByCaller := map[string]int{}, map[string]bool{}
	turnsSinceSet := 0
	for _, e := range log {
		if _, sets := e.State["b"]; sets {
			turnsSinceSet = 0
		} else if len(e.Takes) > 0 {
			turnsSinceSet = min(turnsSinceSet+1, 2)
		}
		if e.Usage != nil {
			tokens[e.Usage.Model] += e.Usage.Input
		}
		for key := range e.State {
			if e.Type == troupe.EventState {
				setByCaller[key] = true
			}
		}
	}
	return []any{
		troupe.StateOf(log), troupe.SwitchesOf(log), troupe.StatusOf(log), troupe.Waiting(log), troupe.TakenOverBy(log),
		troupe.ActiveAgent(log), tokens, setByCaller, turnsSinceSet,
	}
}

func TestCheckpointPlusTailEqualsTheFullFold(t *testing.T) {
	seed()
	checkpoints := 0
	rapid.Check(t, func(t *rapid.T) {
		window := rapid.SampledFrom([]int{0, 500, 500, 1500}).Draw(t, "window")
		store := troupe.NewMemoryStore()
		if rapid.IntRange(0, 3).Draw(t, "release") == 0 {
			store = withoutCheckpoints(store)
		}
		short, whole := newLife(store, window), newLife(foldedWhole(troupe.NewMemoryStore()), window)
		for _, act := range rapid.SliceOfN(rapid.SampledFrom(acts), 60, 100).Draw(t, "acts") {
			short.act(act)
			if whole.act(act); !slices.Equal(short.trace, whole.trace) {
				t.Fatalf("after %s: %s", act, cmp.Diff(whole.trace, short.trace))
			}
			short.trace, whole.trace = nil, nil
		}
		log := short.log()
		for seq := int64(len(log)); seq > 0; seq -= 11 {
			recent, err := troupe.ReadRecent(context.Background(), short.runner.Store(), id, seq)
			recent = recent[:len(recent)-(len(log)-int(seq))]
			if got, want := foldsOf(recent), foldsOf(log[:seq]); err != nil || !cmp.Equal(got, want) {
				t.Fatalf("at %d: %v %s", seq, err, cmp.Diff(want, got))
			}
		}
		checkpoints += len(slices.DeleteFunc(log, func(e troupe.Event) bool { return e.Checkpoint == nil }))
	})
	if checkpoints < 50 {
		t.Errorf("only %d checkpoints were written", checkpoints)
	}
}

func TestATurnReadsWhatItsModelSees(t *testing.T) {
	for name, first := range map[string]func(troupe.Store) troupe.Store{
		"a new log":                 func(s troupe.Store) troupe.Store { return s },
		"a log without checkpoints": withoutCheckpoints,
	} {
		t.Run(name, func(t *testing.T) {
			r, store := newRig(t), &counted{Store: troupe.NewMemoryStore()}
			r.script(windowed(1<<20, say("SUMMARY")))
			r.Settings.ContextWindow = 2000
			r.tool("f")
			turns := func(n int) int64 {
				store.read = 0
				for range n {
					r.ask(strings.Repeat("word ", 40))
				}
				return store.read
			}
			r.store = store
			turns(50)
			early := turns(50)
			r.store = first(store)
			turns(500)
			r.store = store
			turns(1)
			if late := turns(50); late > early*5/4 {
				t.Errorf("50 turns read %d events at first, and %d later", early, late)
			}
		})
	}
}

func longRig(t *testing.T) *rig {
	r := newRig(t)
	r.script(func(*troupe.Request) modeltest.Reply { return say("ok") })
	for range 100 {
		r.ask("Hello.")
	}
	return r
}

func TestLogIsWholeAfterACheckpoint(t *testing.T) {
	r := longRig(t)
	r.agent = agentOf("reader", func(_ context.Context, turn *troupe.Turn, yield func(troupe.Event, error) bool) {
		for range 2 {
			equal(t, turn.Log(), r.log())
			yield(troupe.Say("read"), nil)
		}
		if len(turn.Recent()) > 100 {
			t.Errorf("%d events are recent", len(turn.Recent()))
		}
	})
	r.ask("Read.")
}

func TestNoModelIsAskedAboutAHistoryThatCouldNotBeRead(t *testing.T) {
	r := longRig(t)
	inner := r.store
	r.store = &counted{Store: inner, failBefore: 1}
	_, err := r.try(troupe.User("Again."))
	contains(t, fmt.Sprint(err), "the disk is gone")
	equal(t, len(r.model.Requests()), 100)
	r.store = inner
	r.resume()
	equal(t, len(r.lastRequest().Messages), 201)
}

func TestOldCallsKeepTheirIDsAndDecisions(t *testing.T) {
	withID := func(id string) modeltest.Reply {
		return modeltest.Reply{Chunks: []troupe.Chunk{{Call: &troupe.CallChunk{ID: id, Name: "pay", Arguments: "{}"}}}}
	}
	r := newRig(t, withID("first"), say("paid"))
	r.tool("pay").Approval = troupe.NeedApproval
	r.ask("Pay.")
	r.send(troupe.Approve("first"))
	r.script(func(*troupe.Request) modeltest.Reply { return say("ok") })
	for range 100 {
		r.ask("Hello.")
	}
	for given, kept := range map[string]bool{"first": false, "second": true, "call_9999_1": false} {
		r.script(func(*troupe.Request) modeltest.Reply { return withID(given) })
		r.ask("Pay.")
		equal(t, r.waiting(0) == given, kept)
		r.send(troupe.Approve("first")) // a late repeat
		r.wantRan("pay")
	}
	_, err := r.try(troupe.Deny("first", ""))
	wantErr(t, err, troupe.ErrSettled)
}

func TestCheckpointsOfALargeStateDoNotOutgrowTheLog(t *testing.T) {
	r := newRig(t)
	r.script(func(*troupe.Request) modeltest.Reply { return say("ok") })
	r.send(troupe.SetState(troupe.State{"notes": strings.Repeat("x", 500_000)}))
	for range 200 {
		r.ask("Hello.")
	}
	if c, _ := r.store.Get(t.Context(), id); c.Size > 1_300_000 {
		t.Errorf("the log has %d bytes", c.Size)
	}
}
