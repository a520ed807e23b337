package troupe_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func TestTurnHasTheDocumentedEvents(t *testing.T) {
	r := newRig(t, modeltest.Reply{Chunks: []troupe.Chunk{{Call: &troupe.CallChunk{ID: "c1", Name: "f", Arguments: `{"x":1}`}}}}, say("It is"))
	r.tool("f")
	var lines []string
	for _, event := range r.ask("Hi") {
		equal(t, event.Time.IsZero(), event.Seq == 0)
		event.Time = time.Time{}
		line, _ := json.Marshal(event)
		lines = append(lines, string(line))
	}
	equal(t, lines, []string{
		`{"seq":1,"type":"message","role":"user","text":"Hi"}`,
		`{"seq":2,"type":"turn_start","takes":[1]}`,
		`{"type":"call_delta","agent":"helper","name":"f","text":"{\"x\":1}"}`,
		`{"seq":3,"type":"message","role":"assistant","agent":"helper","calls":[{"id":"c1","name":"f","arguments":{"x":1}}]}`,
		`{"seq":4,"type":"tool_start","agent":"helper","call_id":"c1","name":"f"}`,
		`{"seq":5,"type":"tool_result","agent":"helper","call_id":"c1","name":"f","text":"f done","error":false}`,
		`{"type":"delta","agent":"helper","text":"It "}`,
		`{"type":"delta","agent":"helper","text":"is"}`,
		`{"seq":6,"type":"message","role":"assistant","agent":"helper","text":"It is"}`,
		`{"seq":7,"type":"turn_end","status":"done"}`,
	})
	r.wantLog("user start call(f) run(f) f=ok say end:done")
	r.wantStatus(troupe.StatusIdle)
}

func TestCallAndStartAreStoredBeforeTheToolRuns(t *testing.T) {
	r := newRig(t, call("f", "{}"), say("ok"))
	r.toolDoing("f", func(context.Context) (troupe.Result, error) {
		r.wantLog("user start call(f) run(f)")
		return troupe.Result{}, nil
	})
	r.ask("go")
	r.wantRan("f")
}

func TestInputsDuringATurnAreTakenByTheNext(t *testing.T) {
	r := newRig(t, call("f", "{}"), say("one"), say("two"))
	r.toolDoing("f", func(context.Context) (troupe.Result, error) {
		r.submit(troupe.User("second"), troupe.SetState(troupe.State{"k": "v"}), troupe.User("third"))
		return troupe.Result{Text: "done"}, nil
	})
	r.Instruction = func(_ context.Context, turn *troupe.Turn) (string, error) { return "k=" + turn.State()["k"], nil }
	r.ask("first")
	r.wantStatus(troupe.StatusRunning)
	equal(t, r.lastRequest().System(), "k=v")
	equal(t, lastText(r.lastRequest()), "done")

	equal(t, r.resume()[0].Takes, []int64{5, 7})
	equal(t, dialogue(r.lastRequest()), []string{"user: first", "assistant: f{}", "tool: done", "assistant: one", "user: second", "user: third"})
	r.wantStatus(troupe.StatusIdle)
	equal(t, len(r.resume()), 0)
}

func TestConcurrentSendsAreEachAnsweredOnce(t *testing.T) {
	r := newRig(t)
	r.script(func(*troupe.Request) modeltest.Reply { return say("ok") })
	var senders sync.WaitGroup
	for i := range 30 {
		senders.Go(func() {
			events, err := r.try(troupe.User(fmt.Sprint(i)))
			if err != nil {
				t.Error(err)
				return
			}
			starts := ofType(events, troupe.EventTurnStart)
			takes := starts[len(starts)-1].Takes
			if mine := events[0].Seq; mine < takes[0] || mine > takes[len(takes)-1] || events[len(events)-1].Status != troupe.StatusDone {
				t.Errorf("the send of message %d ended with another's turn: %s", mine, outline(events))
			}
		})
	}
	senders.Wait()
	taken := 0
	for _, start := range ofType(r.log(), troupe.EventTurnStart) {
		taken += len(start.Takes)
	}
	equal(t, taken, 30)
	equal(t, len(r.model.Requests()), len(ofType(r.log(), troupe.EventTurnEnd)))
	r.wantStatus(troupe.StatusIdle)
}

func TestLeaseIsRenewedDuringALongCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, call("slow", "{}"), say("ok"))
		r.toolDoing("slow", func(ctx context.Context) (troupe.Result, error) {
			time.Sleep(4 * time.Minute)
			_, err := r.store.Claim(ctx, id, time.Second)
			wantErr(t, err, troupe.ErrBusy)
			return troupe.Result{}, nil
		})
		r.ask("go")
		r.wantRan("slow")
	})
}

// unrenewed is the store of a process that has stalled.
type unrenewed struct{ troupe.Store }

func (unrenewed) Renew(context.Context, troupe.Lease, time.Duration) error {
	return errors.New("stalled")
}

func TestRunThatLostItsLeaseWritesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, call("first", "{}").Call("second", "{}"), say("ok"))
		r.toolDoing("first", func(context.Context) (troupe.Result, error) {
			time.Sleep(time.Minute)
			return troupe.Result{}, nil
		})
		r.tool("second")
		var stalled sync.WaitGroup
		stalled.Go(func() {
			_, err := drain(troupe.NewRunner(r.agent, troupe.WithStore(unrenewed{r.store})).Send(t.Context(), id, troupe.User("go")))
			wantErr(t, err, troupe.ErrLeaseLost)
		})
		synctest.Wait()
		r.resume()
		stalled.Wait()
		r.wantLog("user start call(first,second) run(first) resume first=unknown run(second) second=ok say end:done")
		r.wantRan("first", "second")
	})
}

func TestDeletingAConversationStopsItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, modeltest.Reply{Hang: true})
		time.AfterFunc(time.Second, func() { _ = r.store.Delete(t.Context(), id) })
		_, err := r.try(troupe.User("go"))
		wantErr(t, err, troupe.ErrLeaseLost)
	})
}

// failing refuses one append.
type failing struct {
	troupe.Store
	kind troupe.EventType
}

var errDisk = errors.New("disk full")

func (f failing) Append(ctx context.Context, lease troupe.Lease, events ...troupe.Event) (int64, error) {
	if events[0].Type == f.kind {
		return 0, errDisk
	}
	return f.Store.Append(ctx, lease, events...)
}

func TestToolDoesNotRunIfItsStartCannotBeStored(t *testing.T) {
	r := newRig(t, call("f", "{}"), say("ok"))
	r.tool("f")
	_, err := drain(troupe.NewRunner(r.agent, troupe.WithStore(failing{r.store, troupe.EventToolStart})).Send(t.Context(), id, troupe.User("go")))
	wantErr(t, err, errDisk)
	r.wantRan()
	r.wantStatus(troupe.StatusRunning)
	r.resume()
	r.wantLog("user start call(f) resume run(f) f=ok say end:done")
}

func TestCallIDsAreTheRunners(t *testing.T) {
	withIDs := func(ids ...string) (reply modeltest.Reply) {
		for i, id := range ids {
			reply.Chunks = append(reply.Chunks, troupe.Chunk{Call: &troupe.CallChunk{Index: i, ID: id, Name: "f"}})
		}
		return reply
	}
	keys := map[string]bool{}
	for range 2 {
		r := newRig(t, withIDs("call_0", "call_0", "", "a b", "call_3_2", strings.Repeat("x", 41)), say("ok"), withIDs("call_0"), say("ok"))
		r.toolDoing("f", func(ctx context.Context) (troupe.Result, error) {
			keys[troupe.InvocationFrom(ctx).Key] = true
			return troupe.Result{}, nil
		})
		r.ask("one")
		r.ask("two") // the scripted model refuses bad and repeated ids
		equal(t, r.log()[2].Calls[0].ID, "call_0")
	}
	equal(t, len(keys), 14)
}

func TestBadInputIsRefusedWhole(t *testing.T) {
	for name, input := range map[string]troupe.Input{
		"blank":     troupe.User(" \n"),
		"assistant": troupe.Say("I agree"),
		"result":    troupe.Event{Type: troupe.EventToolResult},
		"huge":      troupe.User(strings.Repeat("x", 4<<20+1)),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			_, err := r.try(troupe.User("fine"), input)
			wantErr(t, err, troupe.ErrInvalid)
			r.wantLog("")
		})
	}
	_, err := drain(newRig(t).runner().Send(t.Context(), "a\nb", troupe.User("hi")))
	wantErr(t, err, troupe.ErrInvalid)
	_, err = drain(newRig(t).runner().Resume(t.Context(), "nobody"))
	wantErr(t, err, troupe.ErrNotFound)
}

func TestSubmitWithAKeyStoresOnce(t *testing.T) {
	r := newRig(t)
	first, _ := r.runner().Submit(t.Context(), id, "key", troupe.User("  Where is\nmy order?"))
	again, err := r.runner().Submit(t.Context(), id, "key", troupe.User("other"))
	wantErr(t, err, troupe.ErrDuplicate)
	equal(t, again, first)
	r.wantLog("user")
	conversation, _ := r.store.Get(t.Context(), id)
	equal(t, conversation.Title+"|"+conversation.Agent, "Where is my order?|helper")
}

func TestFilesAreStoredOutsideEvents(t *testing.T) {
	r := newRig(t, call("draw", "{}"), say("ok"))
	png := troupe.File("a.png", []byte("\x89PNG\r\n\x1a\n"))
	r.toolDoing("draw", func(context.Context) (troupe.Result, error) { return troupe.Result{Parts: []troupe.Part{png}}, nil })
	r.send(troupe.User("look \xff", png))
	stored := troupe.Part{MediaType: "image/png", Name: "a.png", Blob: troupe.BlobHash(png.Data), Size: 8}
	equal(t, r.log()[0].Text, "look \uFFFD")
	equal(t, r.log()[0].Parts, []troupe.Part{stored})
	equal(t, r.log()[4].Parts, []troupe.Part{stored})
	equal(t, r.lastRequest().Messages[0].Parts[0].Data, png.Data)
	equal(t, r.lastRequest().Messages[2].Parts[0].Data, png.Data)
}

func TestMisbehavingAgentFailsOnlyItsTurn(t *testing.T) {
	for want, event := range map[string]troupe.Event{
		"panicked: boom":   {},
		"only a caller":    troupe.Approve("x"),
		"or the runner":    {Type: troupe.EventTurnEnd},
		"Event's own":      {Type: "mine", Data: []byte(`{"seq":1}`)},
		"type of its own":  {Type: troupe.EventSummary, Data: []byte(`{"a":1}`)},
		"\"ſeq\"":          {Type: "mine", Data: []byte(`{"ſeq":1}`)},
		"not a JSON objec": {Type: "mine", Data: []byte(`[]`)},
	} {
		r := newRig(t)
		r.agent = agentOf("bad", func(_ context.Context, _ *troupe.Turn, yield func(troupe.Event, error) bool) {
			yield(troupe.Event{Type: troupe.EventMessage, Message: troupe.Message{Calls: []troupe.Call{{Name: "f", Arguments: []byte("{")}}}}, nil)
			if event.Type == "" {
				panic("boom")
			}
			yield(event, nil)
		})
		_, err := r.try(troupe.User("go"))
		contains(t, fmt.Sprint(err), want)
		r.wantLog("user start call(f) f=not_run end:failed")
		r.wantStatus(troupe.StatusIdle)
	}
}

func TestListenersPanicIsItsOwn(t *testing.T) {
	r := newRig(t, call("f", "{}"), say("ok"))
	r.tool("f")
	func() {
		defer func() { equal(t, recover(), any("mine")) }()
		for event := range r.runner().Send(t.Context(), id, troupe.User("go")) {
			if event.Type == troupe.EventToolResult {
				panic("mine")
			}
		}
	}()
	r.resume()
	r.wantLog("user start call(f) run(f) f=ok resume say end:done")
}

func TestCustomEventsKeepTheirFields(t *testing.T) {
	text := `{"seq":3,"type":"guide","artifact":{"b":1,"a":"<"},"remaining":0}`
	var event troupe.Event
	if err := json.Unmarshal([]byte(text), &event); err != nil {
		t.Fatal(err)
	}
	equal(t, string(event.Data), `{"artifact":{"b":1,"a":"<"},"remaining":0}`)
	again, _ := event.MarshalJSON()
	equal(t, string(again), text)
}

func TestPreviewStoresAndCallsNothing(t *testing.T) {
	r := newRig(t, say("one"))
	r.Instruction = troupe.Text("Help.")
	r.Optional = []*troupe.Utility{{Name: "extra", Prompt: troupe.Text("Extra.")}}
	r.ModelMiddleware = append(r.ModelMiddleware, editing(func(request *troupe.Request) { request.MaxTokens = 7 }))
	if _, err := r.runner().Preview(t.Context(), "new"); err != nil {
		t.Fatal(err)
	}
	r.ask("first")
	request, err := r.runner().Preview(t.Context(), id, troupe.Enable("extra"), troupe.User("second"))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, request.Instruction, []troupe.Section{{Source: "instruction", Text: "Help."}, {Source: "utility extra", Text: "Extra."}})
	equal(t, dialogue(request), []string{"user: first", "assistant: one", "user: second"})
	equal(t, request.MaxTokens, 7)
	equal(t, len(r.model.Requests()), 1)
	r.wantLog("user start say end:done")
}
