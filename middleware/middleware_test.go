package middleware_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/group"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/middleware"
	"github.com/troupe/troupe/model/modeltest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	say, call       = modeltest.Say, modeltest.Call
	equal, contains = agenttest.Equal, agenttest.Contains
)

func always(reply modeltest.Reply) *modeltest.Model {
	return modeltest.Func(func(*troupe.Request) modeltest.Reply { return reply })
}

func failing(reply modeltest.Reply, err error) modeltest.Reply {
	reply.Err = err
	return reply
}

func costing(reply modeltest.Reply, input, output int) modeltest.Reply {
	reply.Chunks = append(reply.Chunks, troupe.Chunk{Usage: &troupe.Usage{Model: "m", Input: input, Output: output}})
	return reply
}

func generate(ctx context.Context, model troupe.Model) error {
	_, err := troupe.Collect(model.Generate(ctx, &troupe.Request{Messages: []troupe.Message{troupe.User("go")}}))
	return err
}

func TestFallbackWithdrawsAHalfReplyAndSendsTheSameRequest(t *testing.T) {
	var out strings.Builder
	first, last := modeltest.New(failing(say("Half a"), errors.New("down"))), modeltest.New(say("Whole."))
	noted := &troupe.Utility{ModelMiddleware: []troupe.ModelMiddleware{func(next troupe.Model) troupe.Model {
		return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
			return next.Generate(ctx, request.WithNote("note"))
		})
	}}}
	model := middleware.Fallback(first, always(modeltest.Reply{Err: errors.New("no key")}), last)
	c := agenttest.New(t, middleware.Print(&out)(&troupe.Assistant{Name: "a", Model: model, Utilities: []*troupe.Utility{noted}}))
	equal(t, c.Say("go"), "a: Whole.")
	equal(t, last.Requests()[0].Messages[1].Text, "note")
	equal(t, out.String(), "user: go\na: Half a [withdrawn]\n[down (trying the next model)]\n[no key (trying the next model)]\na: Whole.\n")
}

func TestFallbackLeavesSomeFailuresToTheCaller(t *testing.T) {
	spare := modeltest.New()
	tooLong := always(modeltest.Reply{Err: &troupe.ModelError{Err: troupe.ErrContextExceeded}})
	equal(t, errors.Is(generate(t.Context(), middleware.Fallback(tooLong, spare)), troupe.ErrContextExceeded), true)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	equal(t, errors.Is(generate(ctx, middleware.Fallback(always(say("x")), spare)), context.Canceled), true)
	for range middleware.Fallback(always(modeltest.Reply{Err: errors.New("down")}), spare).Generate(t.Context(), &troupe.Request{DryRun: true}) {
		continue
	}
	equal(t, len(spare.Requests()), 0)
}

func TestFallbackIsRetriedIfAnyFailureIsTemporary(t *testing.T) {
	busy := always(modeltest.Reply{Err: &troupe.ModelError{Message: "busy", Temporary: true}})
	broken := always(modeltest.Reply{Err: &troupe.ModelError{Message: "no key"}})
	for _, model := range []troupe.Model{middleware.Fallback(busy, broken), middleware.Fallback(broken, busy)} {
		err := generate(t.Context(), model)
		cause, _ := errors.AsType[*troupe.ModelError](err)
		equal(t, fmt.Sprint(err, " ", cause.Temporary), "busy; no key true")
	}
}

type small struct{ troupe.Model }

func (small) ContextWindow() int { return 1000 }

func (small) Preview(_ context.Context, request *troupe.Request) *troupe.Request {
	return request.WithNote("rewritten")
}

func TestWrappedModelKeepsItsWindowAndPreview(t *testing.T) {
	model := troupe.Wrap(middleware.Fallback(small{modeltest.New()}), middleware.TokenBudget(1), middleware.Log{}.Model)
	equal(t, troupe.DescribeModel(model).ContextWindow, 1000)
	request, err := troupe.NewRunner(&troupe.Assistant{Model: model}).Preview(t.Context(), "c", troupe.User("go"))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, request.Messages[1].Text, "rewritten")
}

func TestRateLimitIsSharedAndHoldsInEveryPeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit, start := middleware.RateLimit(2, time.Minute), time.Now()
		var starts []int
		model := modeltest.Func(func(*troupe.Request) modeltest.Reply {
			starts = append(starts, int(time.Since(start).Seconds()))
			return say("ok")
		})
		for range 5 {
			agenttest.New(t, &troupe.Assistant{Model: model, ModelMiddleware: []troupe.ModelMiddleware{limit}}).Say("go")
			time.Sleep(10 * time.Second)
		}
		equal(t, starts, []int{0, 10, 60, 70, 120})
	})
}

func TestCallThatLeavesTheQueueTakesNoPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, start := middleware.RateLimit(1, time.Minute)(always(say("ok"))), time.Now()
		equal(t, generate(t.Context(), model), nil)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		equal(t, errors.Is(generate(ctx, model), context.DeadlineExceeded), true)
		equal(t, generate(t.Context(), model), nil)
		equal(t, time.Since(start), time.Minute)
	})
}

func TestRateLimitRefusesNonsense(t *testing.T) {
	defer func() { contains(t, fmt.Sprint(recover()), "must be positive") }()
	middleware.RateLimit(0, time.Second)
}

func TestTokenBudgetCountsEveryAgentAndSurvivesRestarts(t *testing.T) {
	model := always(costing(say("ok"), 30, 10))
	member := func(name string) troupe.Agent {
		return &troupe.Assistant{Name: name, Model: model, ModelMiddleware: []troupe.ModelMiddleware{middleware.TokenBudget(120)}}
	}
	team := &group.Group{Members: []troupe.Agent{member("a"), member("b")}, MaxRounds: 2}
	c := agenttest.New(t, team)
	equal(t, c.Say("one"), "a: ok; b: ok")
	team.Members = []troupe.Agent{member("a"), member("b")}
	_, err := c.Try(troupe.User("two"))
	equal(t, errors.Is(err, middleware.ErrBudget), true)
	contains(t, fmt.Sprint(err), "120 of 120")
	equal(t, len(model.Requests()), 3)
	equal(t, agenttest.New(t, team).Say("another conversation"), "a: ok; b: ok")
}

func TestTokenBudgetHoldsForAModelThatReportsNoUsage(t *testing.T) {
	c := agenttest.New(t, &troupe.Assistant{Name: "a", Model: always(say("ok")), ModelMiddleware: []troupe.ModelMiddleware{middleware.TokenBudget(300)}})
	for range 2 {
		equal(t, c.Say(strings.Repeat("word ", 80)), "a: ok")
	}
	_, err := c.Try(troupe.User("more"))
	equal(t, errors.Is(err, middleware.ErrBudget), true)
}

func TestApprovedCallRunsThoughTheBudgetIsSpent(t *testing.T) {
	pay := agenttest.Tool("pay", troupe.Result{Text: "paid", End: troupe.EndWithResult})
	pay.Approval = troupe.NeedApproval
	c := agenttest.New(t, &troupe.Assistant{
		Name: "a", Model: modeltest.New(costing(call("pay", "{}"), 9, 9)), Tools: []*troupe.Tool{pay},
		ModelMiddleware: []troupe.ModelMiddleware{middleware.TokenBudget(10)},
	})
	c.Say("go")
	equal(t, c.Send(troupe.Approve(troupe.Waiting(c.Log())[0].CallID)), "a: paid")
}

func TestPreviewHasNoEffects(t *testing.T) {
	var out strings.Builder
	ask := middleware.HumanInput(func(context.Context, *troupe.Turn) (string, error) { return "", errors.New("asked") })
	log := middleware.Log{Logger: slog.New(slog.NewTextHandler(&out, nil))}
	runner := troupe.NewRunner(troupe.Wrap[troupe.Agent](&troupe.Assistant{
		Model:           modeltest.New(),
		ModelMiddleware: []troupe.ModelMiddleware{middleware.TokenBudget(0), middleware.RateLimit(1, time.Hour), log.Model},
	}, ask, middleware.Print(&out)))
	for range 2 {
		_, err := runner.Preview(t.Context(), "c", troupe.User("go"))
		equal(t, err, nil)
	}
	equal(t, out.String(), "")
}

func TestLogHasNoTextUnlessAsked(t *testing.T) {
	for _, text := range []bool{false, true} {
		var out strings.Builder
		log := middleware.Log{Logger: slog.New(slog.NewTextHandler(&out, nil)), Text: text}
		find := troupe.Func("find", "", func(_ context.Context, in struct{ Key string }) (string, error) {
			if in.Key == "" {
				panic("no key")
			}
			return "", errors.New("secret error")
		})
		c := agenttest.New(t, &troupe.Assistant{
			Model: modeltest.New(call("find", `{"Key":"secret argument"}`).Call("find", `{"Key":""}`), costing(say("secret reply"), 7, 3)),
			Tools: []*troupe.Tool{find}, ModelMiddleware: []troupe.ModelMiddleware{log.Model}, ToolMiddleware: []troupe.ToolMiddleware{log.Tool},
		})
		c.Say("secret question")
		_, err := c.Try(troupe.User("more"))
		contains(t, fmt.Sprint(err), "has no reply")
		for _, secret := range []string{"question", "argument", "error", "reply"} {
			equal(t, strings.Contains(out.String(), "secret "+secret), text)
		}
		equal(t, strings.Count(out.String(), `level=WARN msg="tool call" tool=find`), 2)
		contains(t, out.String(), `level=INFO msg="model call" messages=4 calls=0 model=m input_tokens=7 output_tokens=3`)
		contains(t, out.String(), `error="modeltest: request 3 has no reply; the script has 2" conversation=test duration=`)
	}
}

func TestHumanIsAskedOnceWhereverTheRunStops(t *testing.T) {
	for stop := range int64(14) {
		typed := []string{" ", "Mine.\n"}
		ask := middleware.HumanInput(func(context.Context, *troupe.Turn) (string, error) {
			text := typed[0]
			typed = typed[1:]
			return text, nil
		})
		inner := &group.Group{Name: "inner", MaxRounds: 1, Members: []troupe.Agent{&troupe.Assistant{Name: "a", Model: always(say("ok"))}}}
		c := agenttest.New(t, &group.Group{Members: []troupe.Agent{ask(inner)}, MaxRounds: 2})
		c.StopAt = stop
		equal(t, c.Say("go"), "a: ok; inner: Mine.")
	}
}

func TestPrintStreamsCleansAndCuts(t *testing.T) {
	var out strings.Builder
	pay := agenttest.Tool("pay", troupe.Result{Text: "one\n" + strings.Repeat("é", 300), Error: true})
	pay.Approval = troupe.NeedApproval
	runner := troupe.NewRunner(middleware.Print(&out)(&troupe.Assistant{
		Name: "a", Tools: []*troupe.Tool{pay}, Model: modeltest.New(call("pay", "{}"), say("It \afailed."), say("Never ends")),
	}))
	var id, atFirstDelta string
	for event := range runner.Send(t.Context(), "c", troupe.User("go", troupe.File("bill.txt", []byte("x")))) {
		if event.Type == troupe.EventToolWait {
			id = event.CallID
		}
	}
	equal(t, out.String(), "user: go [bill.txt]\na calls pay {}\n  pay needs: approval\n[waiting]\n")
	out.Reset()
	for event := range runner.Send(t.Context(), "c", troupe.Approve(id)) {
		if event.Type == troupe.EventDelta && atFirstDelta == "" {
			atFirstDelta = out.String()
		}
	}
	equal(t, atFirstDelta, "  pay failed: one "+strings.Repeat("é", 195)+"…\na: It ")
	equal(t, strings.Contains(out.String(), "\a"), false)
	out.Reset()
	for event := range runner.Send(t.Context(), "c", troupe.User("again")) {
		if event.Type == troupe.EventDelta {
			break
		}
	}
	contains(t, out.String(), "user: again\na: Never  [cut off]\n")
}

func TestPrintKeepsSpeakersApartAndPrintsEachOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		transcribe := middleware.Print(&out)
		slow := func(name string, pause time.Duration) troupe.Agent {
			return transcribe(&troupe.Assistant{Name: name, Model: troupe.ModelFunc(func(context.Context, *troupe.Request) iter.Seq2[troupe.Chunk, error] {
				return func(yield func(troupe.Chunk, error) bool) {
					for _, word := range []string{"one ", "two ", "three"} {
						if time.Sleep(pause); !yield(troupe.Chunk{Text: word}, nil) {
							return
						}
					}
				}
			})})
		}
		agenttest.New(t, transcribe(&group.Group{Order: group.Parallel, Members: []troupe.Agent{slow("a", 3), slow("b", 4)}})).Say("go")
		equal(t, out.String(), "user: go\na#1: one two three\nb#2: one two three\na: one two three\nb: one two three\n")
	})
}
