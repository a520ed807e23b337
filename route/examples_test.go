package route_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/route"
)

// shop is a router with examples, whose agents answer with a script of their own.
func shop(t *testing.T, replies ...modeltest.Reply) (*route.Router, *modeltest.Model, *agenttest.Conversation) {
	model := modeltest.New(replies...)
	task := func(name string, examples ...string) route.Task {
		return route.Task{Examples: examples, Agent: &troupe.Assistant{Name: name, Model: modeltest.Func(func(r *troupe.Request) modeltest.Reply {
			if strings.Contains(r.Messages[len(r.Messages)-1].Text, "not "+name) {
				return giveBack
			}
			return say("ok")
		})}}
	}
	router := &route.Router{Agent: &troupe.Assistant{Name: "desk", Model: model}, Embedder: agenttest.Words(0), Tasks: []route.Task{
		task("orders", "track parcel delivery", "parcel late"), task("repairs", "brakes squeak loudly", "brakes broken"),
	}}
	return router, model, agenttest.New(t, router)
}

// choices lists each agent that was chosen, and by what.
func choices(c *agenttest.Conversation) string {
	var all []string
	for _, event := range c.Log() {
		var move struct {
			By string `json:"chosen_by"`
		}
		if event.Type == route.EventRoute && json.Unmarshal(event.Data, &move) == nil && move.By != "" {
			all = append(all, event.Name+" by "+move.By)
		}
	}
	return strings.Join(all, ", ")
}

func TestOnlyASureMessageSkipsTheModelWhateverTheEmbeddersRange(t *testing.T) {
	for _, shared := range []float32{0, 1, 3} { // unrelated texts have the cosines 0, 0.5 and 0.9
		for message, want := range map[string]string{
			"my parcel is late": "orders by examples", "brakes squeak": "repairs by examples",
			"parcel brakes": "repairs by model", "sing something": "repairs by model", "yes": "repairs by model",
			"parcel late" + strings.Repeat(" ", 1000) + "no": "repairs by model",
		} {
			router, _, c := shop(t, to("repairs"))
			router.Embedder = agenttest.Words(shared)
			if c.Say(message); choices(c) != want {
				t.Errorf("with %v shared, %.20q goes to %s", shared, message, choices(c))
			}
		}
	}
}

func TestTheModelDecidesWhatExamplesCannot(t *testing.T) {
	for name, change := range map[string]func(*route.Router){
		"hidden":       func(r *route.Router) { r.Tasks[0].Hidden = true },
		"alike":        func(r *route.Router) { r.Tasks[1].Examples = r.Tasks[0].Examples },
		"takes values": func(r *route.Router) { r.Tasks[0].Requires = []route.Field{{Name: "number", Optional: true}} },
		"only described": func(r *route.Router) {
			r.Tasks[0] = route.Task{Agent: &troupe.Assistant{Name: "orders", Description: "parcel late"}}
		},
	} {
		router, _, c := shop(t, to("repairs"))
		change(router)
		if c.Say("parcel late"); choices(c) != "repairs by model" {
			t.Errorf("%s: %s", name, choices(c))
		}
	}
	_, _, c := shop(t, to("repairs"))
	c.Send(troupe.User("parcel late", troupe.File("a.txt", []byte("brakes"))))
	equal(t, choices(c), "repairs by model")
}

func TestAnEagerRouterLeavesAnAgentAtOnceOnlyForANewRequest(t *testing.T) {
	router, model, c := shop(t, to("orders"), to("orders"))
	router.Eager = true
	for _, message := range []string{"parcel late", "And the other one?", "the one with broken brakes", "track parcel", "brakes squeak loudly"} {
		c.Say(message)
	}
	equal(t, choices(c), "orders by examples, orders by model, orders by model, orders by examples, repairs by examples")
	equal(t, note(model, 0)+note(model, 1), "")
}

func TestExamplesNeverReturnAMessageToWhoGaveItBack(t *testing.T) {
	_, model, c := shop(t, to("repairs"))
	c.Say("parcel late not orders")
	c.Say("track parcel delivery not repairs")
	equal(t, choices(c), "orders by examples, repairs by model, orders by examples")
	equal(t, strings.Contains(note(model, 0), "- orders"), false)
}

func TestRoutingByExamplesSurvivesAStopAfterEveryEvent(t *testing.T) {
	for stop, length := int64(0), 1; stop <= int64(length); stop++ {
		router, _, c := shop(t, to("repairs"))
		router.Eager, c.StopAt = true, stop
		equal(t, c.Say("parcel late")+"|"+c.Say("parcel brakes"), "orders: ok|repairs: ok")
		equal(t, choices(c), "orders by examples, repairs by model")
		length = len(c.Log())
	}
}

func TestAFailingEmbedderLeavesANoticeAndTheModelDecides(t *testing.T) {
	for want, embed := range map[string]troupe.EmbedderFunc{
		"down":            func(context.Context, troupe.TextKind, []string) ([][]float32, error) { return nil, errors.New("down") },
		"0 vectors for 2": func(context.Context, troupe.TextKind, []string) ([][]float32, error) { return nil, nil },
		"another size": func(context.Context, troupe.TextKind, []string) ([][]float32, error) {
			return [][]float32{{1}, {1, 2}}, nil
		},
		"no answer within": func(ctx context.Context, _ troupe.TextKind, _ []string) ([][]float32, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			router, _, c := shop(t, to("repairs"))
			router.Embedder = embed
			events, err := c.Try(troupe.User("parcel late"))
			equal(t, err, nil)
			equal(t, choices(c), "repairs by model")
			equal(t, slices.ContainsFunc(events, func(e troupe.Event) bool { return e.Type == troupe.EventNotice && strings.Contains(e.Text, want) }), true)
		})
	}
}

func TestExamplesAreEmbeddedOnceUntilTheEmbedderChanges(t *testing.T) {
	var times atomic.Int32
	cache := t.TempDir()
	for i, shared := range []float32{0, 0, 1} {
		router, _, c := shop(t)
		router.Eager, router.Cache = true, cache
		router.Embedder = troupe.EmbedderFunc(func(ctx context.Context, kind troupe.TextKind, texts []string) ([][]float32, error) {
			if slices.Contains(texts, "brakes broken") {
				times.Add(1)
			}
			return agenttest.Words(shared).Embed(ctx, kind, texts)
		})
		equal(t, c.Say("parcel late")+c.Say("parcel late"), "orders: okorders: ok")
		equal(t, times.Load(), []int32{1, 1, 2}[i])
	}
}

func TestTheModelSeesExamplesInItsNoteOrElseItsInstruction(t *testing.T) {
	_, model, c := shop(t, say("Which?"))
	c.Say("parcel brakes")
	agenttest.Contains(t, note(model, 0), `- repairs: "brakes broken"`)
	equal(t, strings.Contains(model.Requests()[0].System(), "brakes"), false)

	router, model, c := shop(t, say("Which?"))
	router.Embedder = nil
	c.Say("parcel late")
	agenttest.Contains(t, model.Requests()[0].System(), `"track parcel delivery", "parcel late"`)
}

type localModel struct{ troupe.Model }

func (localModel) Describe() troupe.ModelInfo { return troupe.ModelInfo{Small: true} }

func TestASmallModelOnlySaysWhatAMessageIsAbout(t *testing.T) {
	ask := func(requires []route.Field, replies ...modeltest.Reply) (string, []*troupe.Request, *agenttest.Conversation) {
		router, model, c := shop(t, replies...)
		router.Agent.(*troupe.Assistant).Model, router.Tasks[1].Requires = localModel{model}, requires
		return c.Say("P1 will not stop"), model.Requests(), c
	}
	answer, requests, c := ask(nil, say(`{"label":"brakes broken"}`))
	equal(t, answer+", "+choices(c), "repairs: ok, repairs by model")
	equal(t, len(requests), 1)

	answer, _, _ = ask(nil, say("no label"), to("orders"))
	equal(t, answer, "orders: ok")

	_, requests, c = ask([]route.Field{{Name: "number"}}, say(`{"label":"brakes broken"}`), to("repairs", `,"args":{"number":"P1"}`))
	equal(t, requests[1].ToolChoice.Name, route.RouteTool)
	equal(t, troupe.StateOf(c.Log()), troupe.State{"number": "P1"})
}

func TestWithFewExamplesAMessageMustBeCloser(t *testing.T) {
	for count, want := range map[int]string{9: "repairs by model", 10: "orders by examples"} {
		router, _, c := shop(t, to("repairs"))
		router.Tasks[0].Examples, router.Tasks[1].Examples = slices.Repeat([]string{"parcel"}, 10), slices.Repeat([]string{"brakes"}, count)
		c.Say("a box or parcel came open today")
		equal(t, choices(c), want)
	}
}

func TestOnlyManyExamplesShowThatAFirstMessageIsNobodys(t *testing.T) {
	for name, test := range map[string]struct {
		examples, messages, tools int
		always                    bool
	}{"many": {10, 1, 0, false}, "few": {9, 1, 1, false}, "a later message": {10, 2, 1, false}, "it must route": {10, 1, 1, true}} {
		label, last := say(`{"label":"astronomy"}`), say("Far away.")
		if test.always {
			last = to("orders")
		}
		router, model, c := shop(t, slices.Repeat([]modeltest.Reply{label, last}, test.messages)...)
		router.Agent.(*troupe.Assistant).Model, router.Always = localModel{model}, test.always
		router.Tasks[0].Examples, router.Tasks[1].Examples = slices.Repeat([]string{"parcel"}, 10), slices.Repeat([]string{"brakes"}, test.examples)
		for range test.messages {
			c.Say("distance to Mars")
		}
		if got := len(model.Requests()[2*test.messages-1].Tools); got != test.tools {
			t.Errorf("%s: the model got %d tools", name, got)
		}
	}
}

func TestAMessageThatRepeatsAnExampleIsSure(t *testing.T) {
	for message, want := range map[string]string{
		"I have a parcel question": "orders by examples", // it is also like a vague message
		"refund my late Parcel!":   "orders by examples", // and this is like the other agent's examples
		"my late parcel refund":    "orders by examples",
		"ask anyone":               "repairs by model",
	} {
		router, _, c := shop(t, to("repairs"))
		router.Tasks[0].Examples = []string{"I have a parcel question", "refund my late parcel", "ask anyone"}
		router.Tasks[1].Examples = []string{"refund my late repair", "refund my late service", "ask anyone"}
		if c.Say(message); choices(c) != want {
			t.Errorf("%q goes to %s", message, choices(c))
		}
	}
}
