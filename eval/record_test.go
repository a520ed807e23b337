package eval

import (
	"context"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/route"
)

// silent fails any request that reaches it.
func silent() troupe.Model { return Recordable(modeltest.New()) }

func recorded(t *testing.T, c *Case) string {
	t.Helper()
	data, err := os.ReadFile(c.recording())
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestReplayNeedsNoModelAndKeepsNoKey(t *testing.T) {
	t.Setenv("SHOP_API_KEY", "sk-0123456789abcdef")
	c := caseOf(t, "enable: keys\nturns: ['key {}']\nsimulate: {goal: find}\nexpect: {called: [key, find], rubric: Kind.}")
	wantOutcome(t, c.Run(t.Context(), newShop(silent()), Options{Mode: Replay}), "ERROR there is no recording")
	wantOutcome(t, c.Run(t.Context(), newShop(Recordable(Recordable(obedient()))), Options{
		Mode:  Record,
		User:  modeltest.New(modeltest.Say(`find {"number":"1"}`), modeltest.Say("[DONE]")),
		Judge: modeltest.New(modeltest.Say(`{"reason":"Yes.","pass":true}`)),
	}), "")
	wantOutcome(t, c.Run(t.Context(), newShop(silent()), Options{Mode: Replay}), "")
	good := recorded(t, c)
	if strings.Contains(good, "sk-0123") || !strings.Contains(good, "${SHOP_API_KEY}") {
		t.Errorf("the key is not hidden in %s", good)
	}
	if c.Run(t.Context(), newShop(silent()), Options{Mode: Record}).Err == nil || recorded(t, c) != good {
		t.Error("a run that ended in an error replaced the recording")
	}
}

func TestReplayNamesWhatChanged(t *testing.T) {
	c := caseOf(t, `{turns: ['find {"number":"1"}'], expect: {called: find}}`)
	wantOutcome(t, c.Run(t.Context(), newShop(Recordable(obedient())), Options{Mode: Record}), "")
	for want, change := range map[string]func(*shop){
		`the result of find was "1 ships today" and is "1 is lost"; if that is intended, renew`: func(s *shop) { s.status = "is lost" },

		`line 1 of the instruction was "" and is "Be brief."`: func(s *shop) { s.Instruction = troupe.Text("Be brief.") },
		"the tool locate is gone":                             func(s *shop) { s.Tools = s.Tools[:2] },
		"the tool key is new":                                 func(s *shop) { s.Utilities = s.Optional },
		"parameters of the tool find have changed":            func(s *shop) { s.Tools[0].Description = "Seek." },
		"shop2 made a request that was not recorded":          func(s *shop) { s.Name = "shop2" },
		"a recorded request of shop was not made":             func(s *shop) { s.Tools[0].End = troupe.EndWithResult },
		"wrap it in eval.Recordable":                          func(s *shop) { s.Model = obedient() },
	} {
		s := newShop(silent())
		change(s)
		wantOutcome(t, c.Run(t.Context(), s, Options{Mode: Replay}), want)
	}
}

func TestARecordingOutlivesItsDate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := caseOf(t, sound)
		run := func(model troupe.Model, mode Mode) {
			s := newShop(model)
			s.Instruction = func(_ context.Context, turn *troupe.Turn) (string, error) {
				return "We close on Saturday. It is " + turn.Started().Local().Format("Monday, Jan 02, 2006, 03:04 PM."), nil
			}
			wantOutcome(t, c.Run(t.Context(), s, Options{Mode: mode}), "")
		}
		run(Recordable(obedient()), Record)
		first := recorded(t, c)
		time.Sleep(10_000*time.Hour + 7*time.Minute)
		run(silent(), Replay)
		if run(Recordable(obedient()), Record); recorded(t, c) != first {
			t.Error("only the time has changed, but the file was written again")
		}
	})
}

func TestAGuideWithATimeBudgetReplaysAtAnotherPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := caseOf(t, "turns: [begin: true, Ada]\nexpect: {ended: true}")
		script := interview()
		slow := modeltest.Func(func(request *troupe.Request) modeltest.Reply {
			time.Sleep(3 * time.Second)
			reply, _ := troupe.Collect(script.Generate(t.Context(), request))
			call := reply.Message().Calls[0]
			return modeltest.Call(call.Name, strings.Replace(string(call.Arguments), "{", `{"agenda":[{"title":"All","resource":1}],`, 1))
		})
		for i, model := range []troupe.Model{Recordable(slow), silent()} {
			intake := newIntake(t, model)
			intake.Budget.Time = 10 * time.Minute
			wantOutcome(t, c.Run(t.Context(), intake, Options{Mode: []Mode{Record, Replay}[i]}), "")
		}
	})
}

func TestParallelBranchesReplayInAnyOrder(t *testing.T) {
	c := caseOf(t, `{turns: ['shop {"request":"a"}; shop {"request":"b"}; shop {"request":"c"}'], expect: {reply: Heard a and Heard b and Heard c}}`)
	run := func(model troupe.Model, mode Mode) {
		tool := troupe.AgentTool(newShop(model))
		tool.Parallel = true
		wantOutcome(t, c.Run(t.Context(), &troupe.Assistant{Model: model, Tools: []*troupe.Tool{tool}}, Options{Mode: mode}), "")
	}
	run(Recordable(obedient()), Record)
	for range 10 {
		run(silent(), Replay)
	}
}

func TestAReplayRoutesByExamplesWithoutTheEmbedder(t *testing.T) {
	c := caseOf(t, `{turns: [parcel late], expect: {reply: Soon}}`)
	run := func(mode Mode, model troupe.Model, embedder troupe.Embedder, example string) Result {
		return c.Run(t.Context(), &route.Router{
			Agent: &troupe.Assistant{Name: "desk", Model: silent()}, Embedder: embedder,
			Tasks: []route.Task{{Agent: &troupe.Assistant{Name: "orders", Model: model}, Examples: []string{example}}},
		}, Options{Mode: mode})
	}
	wantOutcome(t, run(Record, Recordable(modeltest.New(modeltest.Say("Soon."))), agenttest.Words(0), "parcel late"), "")
	wantOutcome(t, run(Replay, silent(), nil, "parcel late"), "")
	wantOutcome(t, run(Replay, silent(), nil, "parcel lost"), "how the examples of desk compare with a message")
}
