package troupe_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const id = "c"

var (
	say  = modeltest.Say
	call = modeltest.Call
)

type none struct{}

// A rig is one conversation. Every send uses a new runner, so nothing but the log carries over.
type rig struct {
	*testing.T
	*troupe.Assistant
	agent troupe.Agent
	model *modeltest.Model
	store troupe.Store

	mu  sync.Mutex
	ran []string
}

func newRig(t *testing.T, replies ...modeltest.Reply) *rig {
	r := &rig{T: t, model: modeltest.New(replies...), store: troupe.NewMemoryStore()}
	r.Assistant = &troupe.Assistant{Name: "helper", Model: r.model}
	r.agent = r.Assistant
	return r
}

func (r *rig) script(reply func(*troupe.Request) modeltest.Reply) {
	r.model = modeltest.Func(reply)
	r.Model = r.model
}

// tool gives the assistant a tool that records its runs and returns "NAME done".
func (r *rig) tool(name string) *troupe.Tool {
	return r.toolDoing(name, func(context.Context) (troupe.Result, error) { return troupe.Result{Text: name + " done"}, nil })
}

func (r *rig) toolDoing(name string, do func(context.Context) (troupe.Result, error)) *troupe.Tool {
	tool := &troupe.Tool{Name: name, Run: func(ctx context.Context, _ *troupe.Invocation) (troupe.Result, error) {
		r.mu.Lock()
		r.ran = append(r.ran, name)
		r.mu.Unlock()
		return do(ctx)
	}}
	r.Tools = append(r.Tools, tool)
	return tool
}

func (r *rig) runner() *troupe.Runner {
	return troupe.NewRunner(r.agent, troupe.WithStore(r.store), troupe.WithLogger(slog.New(slog.DiscardHandler)))
}

func drain(events iter.Seq2[troupe.Event, error]) ([]troupe.Event, error) {
	var all []troupe.Event
	for event, err := range events {
		if err != nil {
			return all, err
		}
		all = append(all, event)
	}
	return all, nil
}

func (r *rig) try(inputs ...troupe.Input) ([]troupe.Event, error) {
	return drain(r.runner().Send(r.Context(), id, inputs...))
}

func (r *rig) send(inputs ...troupe.Input) []troupe.Event {
	r.Helper()
	events, err := r.try(inputs...)
	if err != nil {
		r.Fatalf("Send: %v\n%s", err, outline(r.log()))
	}
	return events
}

func (r *rig) ask(text string) []troupe.Event {
	r.Helper()
	return r.send(troupe.User(text))
}

func (r *rig) resume() []troupe.Event {
	r.Helper()
	events, err := drain(r.runner().Resume(r.Context(), id))
	if err != nil {
		r.Fatalf("Resume: %v\n%s", err, outline(r.log()))
	}
	return events
}

func (r *rig) submit(inputs ...troupe.Input) {
	r.Helper()
	if _, err := r.runner().Submit(r.Context(), id, "", inputs...); err != nil {
		r.Errorf("Submit: %v", err)
	}
}

// crashed stores a turn as a process would have left it that died after these events.
func (r *rig) crashed(events ...troupe.Event) {
	r.Helper()
	r.submit(troupe.User("go"))
	lease, err := r.store.Claim(r.Context(), id, 1e9)
	if err == nil {
		start := troupe.Event{Type: troupe.EventTurnStart, Takes: []int64{int64(len(r.log()))}}
		_, err = r.store.Append(r.Context(), lease, append([]troupe.Event{start}, events...)...)
	}
	if err := errors.Join(err, r.store.Release(r.Context(), lease, troupe.StatusRunning, 0)); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) log() []troupe.Event {
	log, _ := r.store.Read(context.Background(), id, 0, 0)
	return log
}

func (r *rig) waiting(i int) string {
	r.Helper()
	waits := troupe.Waiting(r.log())
	if i >= len(waits) {
		r.Fatalf("%d calls wait\n%s", len(waits), outline(r.log()))
	}
	return waits[i].CallID
}

func (r *rig) lastRequest() *troupe.Request {
	requests := r.model.Requests()
	return requests[len(requests)-1]
}

func (r *rig) wantLog(want string) {
	r.Helper()
	equal(r.T, outline(r.log()), want)
}

func (r *rig) wantRan(names ...string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	equal(r.T, strings.Join(r.ran, " "), strings.Join(names, " "))
}

func (r *rig) wantStatus(want troupe.Status) {
	r.Helper()
	conversation, _ := r.store.Get(r.Context(), id)
	equal(r.T, conversation.Status, want)
	equal(r.T, troupe.StatusOf(r.log()), want)
}

// outline writes events in short: "user start call(a) run(a) a=ok say end:done".
func outline(events []troupe.Event) string {
	var words []string
	for _, e := range events {
		word := string(e.Type)
		switch {
		case e.Role == troupe.RoleUser:
			word = "user"
		case e.IsAnswer():
			word = "say"
		case e.Type == troupe.EventMessage:
			var names []string
			for _, c := range e.Calls {
				names = append(names, c.Name)
			}
			word = "call(" + strings.Join(names, ",") + ")"
		case e.Type == troupe.EventTurnStart, e.Type == troupe.EventTurnResume:
			word = strings.TrimPrefix(word, "turn_")
		case e.Type == troupe.EventTurnEnd:
			word = "end:" + string(e.Status)
		case e.Type == troupe.EventToolStart:
			word = "run(" + e.Name + ")"
		case e.Type == troupe.EventToolWait:
			word = "wait(" + e.Name + ")"
		case e.Type == troupe.EventToolResult && e.Outcome != "":
			word = e.Name + "=" + string(e.Outcome)
		case e.Type == troupe.EventToolResult && e.Error:
			word = e.Name + "=error"
		case e.Type == troupe.EventToolResult:
			word = e.Name + "=ok"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// dialogue writes a request's messages as "role: text" lines.
func dialogue(request *troupe.Request) []string {
	var lines []string
	for _, m := range request.Messages {
		line := fmt.Sprintf("%s: %s", m.Role, m.Text)
		for _, c := range m.Calls {
			line += c.Name + string(c.Arguments)
		}
		lines = append(lines, line)
	}
	return lines
}

func lastText(request *troupe.Request) string { return request.Messages[len(request.Messages)-1].Text }

func toolNames(request *troupe.Request) string {
	var names []string
	for _, tool := range request.Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func ofType(events []troupe.Event, kind troupe.EventType) []troupe.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e troupe.Event) bool { return e.Type != kind })
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !cmp.Equal(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q lacks %q", got, want)
	}
}

func wantErr(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got the error %v, want %v", got, want)
	}
}

func agentOf(name string, run func(ctx context.Context, turn *troupe.Turn, yield func(troupe.Event, error) bool)) troupe.Agent {
	return troupe.NewAgent(troupe.Profile{Name: name}, func(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(yield func(troupe.Event, error) bool) { run(ctx, turn, yield) }
	})
}

// inOrder is an agent that lets its children speak one after the other.
func inOrder(name string, children ...troupe.Agent) troupe.Agent {
	return agentOf(name, func(ctx context.Context, turn *troupe.Turn, yield func(troupe.Event, error) bool) {
		for _, child := range children {
			for event, err := range turn.Delegate(ctx, child) {
				if !yield(event, err) || err != nil {
					return
				}
			}
		}
	})
}

func editing(edit func(*troupe.Request)) troupe.ModelMiddleware {
	return func(next troupe.Model) troupe.Model {
		return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
			edited := *request
			edit(&edited)
			return next.Generate(ctx, &edited)
		})
	}
}
