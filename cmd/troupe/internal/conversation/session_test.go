package conversation

import (
	"context"
	"errors"
	"iter"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/database"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/model/modeltest"
)

// These tests cover agents that only Go code can make. test/cli tests the binary.
func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.loop"))
}

func newTestSession(agent troupe.Agent) (s *session, stdout, stderr *strings.Builder) {
	stdout, stderr = new(strings.Builder), new(strings.Builder)
	a := app.New(console.New(nil, stdout, stderr))
	runner := troupe.NewRunner(agent)
	// Wrapped, because a session replaces a database.Missing with a file.
	store := struct{ database.Missing }{database.Missing{Store: runner.Store()}}
	return &session{Console: a.Console, app: a, id: "c", named: true, agent: agent, runner: runner, store: store, display: newDisplay(a.Console)}, stdout, stderr
}

// locator calls a tool that the client runs, and answers with its result.
func locator() troupe.Agent {
	model := func(_ context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		return func(yield func(troupe.Chunk, error) bool) {
			if last := request.Messages[len(request.Messages)-1]; last.Role == troupe.RoleTool {
				yield(troupe.Chunk{Text: "You are at " + last.Text}, nil)
			} else {
				yield(troupe.Chunk{Text: "Looking.", Call: &troupe.CallChunk{ID: "c1", Name: "locate", Arguments: "{}"}}, nil)
			}
		}
	}
	return &troupe.Assistant{Name: "guide", Model: troupe.ModelFunc(model), Tools: []*troupe.Tool{{Name: "locate"}}}
}

func TestResultFlagContinuesATurn(t *testing.T) {
	s, stdout, stderr := newTestSession(locator())
	err := s.runOnce(t.Context(), []troupe.Input{troupe.User("Where?")})
	if s.Report(err) != console.ExitWaiting || !strings.Contains(stderr.String(), "run -c c --result c1=TEXT\n") {
		t.Fatalf("got %v, and on stderr %q", err, stderr)
	}
	inputs, err := runFlags{result: []string{"c1=x=1, y=2"}}.decisions()
	if err = errors.Join(err, s.runOnce(t.Context(), inputs)); err != nil || stdout.String() != "You are at x=1, y=2\n" {
		t.Errorf("got %v, and on stdout %q", err, stdout)
	}
}

func TestChatAsksForAResult(t *testing.T) {
	s, stdout, stderr := newTestSession(locator())
	c := &chat{session: s, editor: term.NewEditor(strings.NewReader("Where?\nhome\n"), stderr)}
	if err := c.talk(t.Context()); err != nil || stdout.String() != "You are at home\n" {
		t.Errorf("got %v, and on stdout %q", err, stdout)
	}
}

func TestNestedAgentsAreNamedAndBranchesHidden(t *testing.T) {
	says := func(name string) troupe.Agent {
		return troupe.NewAgent(troupe.Profile{Name: name}, func(context.Context, *troupe.Turn) iter.Seq2[troupe.Event, error] {
			return func(yield func(troupe.Event, error) bool) { yield(troupe.Say("I am "+name), nil) }
		})
	}
	pair := troupe.NewAgent(troupe.Profile{Name: "pair"}, func(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(yield func(troupe.Event, error) bool) {
			turn.Delegate(ctx, says("writer"))(yield)
			turn.Branch("1").Delegate(ctx, says("aside"))(yield)
			turn.Delegate(ctx, says("critic"))(yield)
		}
	})
	for _, live := range []bool{false, true} {
		s, stdout, stderr := newTestSession(pair)
		s.Live = live
		err := s.send(t.Context(), troupe.User("Go."))
		if err != nil || stdout.String() != "I am writer\nI am critic\n" || stderr.String() != "writer:\ncritic:\n" {
			t.Errorf("live %v: got %v, on stdout %q and on stderr %q", live, err, stdout, stderr)
		}
	}
}

func TestRetriesOfAFailureAreOneLine(t *testing.T) {
	s, _, stderr := newTestSession(locator())
	for _, text := range []string{"it is down (trying again in 1s)", "another notice"} {
		s.display.show(&troupe.Event{Type: troupe.EventNotice, Message: troupe.Message{Text: text}})
	}
	s.display.end(errors.New("it is down"))
	if stderr.String() != "another notice\n" {
		t.Errorf("stderr got %q", stderr)
	}
}

func TestNoticesAndAModelsFilesReachTheUser(t *testing.T) {
	t.Chdir(t.TempDir())
	const lost = "half of a.csv was left out"
	painter := &troupe.Assistant{Name: "painter", Model: modeltest.Func(func(*troupe.Request) modeltest.Reply {
		return modeltest.Reply{Chunks: []troupe.Chunk{{Notice: lost, Lasting: true}, {Text: "Done."}}}
	})}
	studio := troupe.NewAgent(troupe.Profile{Name: "studio"}, func(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(yield func(troupe.Event, error) bool) {
			turn.Branch("1", troupe.User("Paint.")).Delegate(ctx, painter)(yield)
			answer := troupe.Say("Here.")
			answer.Parts = []troupe.Part{troupe.File("cat.png", []byte("\x89PNG\r\n\x1a\n"))}
			yield(answer, nil)
		}
	})
	for _, asJSON := range []bool{false, true} {
		s, stdout, stderr := newTestSession(studio)
		s.JSON = asJSON
		err := s.send(t.Context(), troupe.User("Go."))
		if told := map[bool]*strings.Builder{false: stderr, true: stdout}[asJSON]; err != nil || !strings.Contains(told.String(), lost) || !strings.Contains(stderr.String(), "-cat.png") {
			t.Errorf("JSON %v: got %v, on stdout %q and on stderr %q", asJSON, err, stdout, stderr)
		}
		stdout.Reset()
		if err := printLog(t.Context(), s.app, s.store, s.id); err != nil || !strings.Contains(stdout.String(), lost) {
			t.Errorf("JSON %v: the history is %q, %v", asJSON, stdout, err)
		}
	}
}

func TestAToolsProgressIsShown(t *testing.T) {
	agent := locator().(*troupe.Assistant)
	agent.Tools[0].Run = func(_ context.Context, call *troupe.Invocation) (troupe.Result, error) {
		call.Progress("3 of 4 satellites")
		return troupe.Result{Text: "home"}, nil
	}
	s, _, stderr := newTestSession(agent)
	if err := s.runOnce(t.Context(), []troupe.Input{troupe.User("Where?")}); err != nil || !strings.Contains(stderr.String(), "locate: 3 of 4 satellites\n") {
		t.Errorf("got %v, and on stderr %q", err, stderr)
	}
}
