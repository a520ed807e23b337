package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

// A bank counts the runs of its tool pay, which returns what result makes of the count.
type bank struct {
	paid   atomic.Int32
	result func(ctx context.Context, n int32) (troupe.Result, error)
	adjust func(pay *troupe.Tool)
}

func (b *bank) agent(model troupe.Model) *troupe.Assistant {
	pay := troupe.Func("pay", "", func(ctx context.Context, _ struct{}) (troupe.Result, error) {
		n := b.paid.Add(1)
		if b.result == nil {
			return troupe.Result{Text: fmt.Sprint("receipt ", n)}, nil
		}
		return b.result(ctx, n)
	})
	if b.adjust != nil {
		b.adjust(pay)
	}
	balance := troupe.Func("balance", "", func(context.Context, struct{}) (int32, error) { return -b.paid.Load(), nil })
	balance.ReadOnly = true
	teller := &troupe.Assistant{Name: "teller", Model: model, Tools: []*troupe.Tool{pay}}
	return &troupe.Assistant{Name: "bank", Model: model, Tools: []*troupe.Tool{pay, balance, troupe.AgentTool(teller)}}
}

func resultsIn(log []troupe.Event) (results []string) {
	for _, e := range log {
		if e.Type == troupe.EventToolResult {
			results = append(results, fmt.Sprintln(e.Name, e.Text, e.Error, e.State, e.Outcome, e.End, e.Parts))
		}
	}
	return results
}

func TestAReplayRunsNoToolThatChangesThings(t *testing.T) {
	type result = troupe.Result
	failing := func(err error) func(context.Context, int32) (result, error) {
		return func(_ context.Context, n int32) (result, error) {
			if n > 1 {
				return result{Text: "paid"}, nil
			}
			return result{}, err
		}
	}
	for name, c := range map[string]struct {
		turns string
		bank  *bank
	}{
		"twice alike":           {`['pay {}', 'pay {}']`, &bank{}},
		"read before and after": {`['balance {}', 'pay {}', 'balance {}']`, &bank{}},
		"in a nested agent":     {`['teller {"request":"pay {}"}']`, &bank{}},
		"approved":              {`[{user: 'pay {}', approve: pay}]`, &bank{adjust: func(pay *troupe.Tool) { pay.Approval = troupe.NeedApproval }}},
		"an error":              {`['pay {}']`, &bank{result: failing(errors.New("no funds"))}},
		"an unknown outcome":    {`['pay {}']`, &bank{result: failing(context.DeadlineExceeded)}},
		"retried": {`['pay {}']`, &bank{
			result: failing(errors.New("busy")), adjust: func(pay *troupe.Tool) { pay.Idempotent, pay.Retries = true, 1 },
		}},
		"state, a file and an ending": {`['pay {}', Thanks]`, &bank{result: func(context.Context, int32) (result, error) {
			return result{Text: "paid", State: troupe.State{"paid": "yes"}, Parts: []troupe.Part{troupe.File("r.bin", []byte{0, 255})}, End: troupe.EndWithResult}, nil
		}}},
		"a tool that asks a model": {`['pay {}']`, &bank{result: func(ctx context.Context, _ int32) (result, error) {
			_, err := troupe.Collect(Recordable(modeltest.New(modeltest.Say("Fine."))).Generate(ctx, &troupe.Request{}))
			return result{Text: "paid"}, err
		}}},
	} {
		t.Run(name, func(t *testing.T) {
			one := caseOf(t, "turns: "+c.turns+"\nexpect: {notCalled: refund}")
			live := one.Run(t.Context(), c.bank.agent(Recordable(obedient())), Options{Mode: Record})
			wantOutcome(t, live, "")
			if c.bank.paid.Swap(0) == 0 {
				t.Fatal("the recording paid nothing")
			}
			replayed := one.Run(t.Context(), c.bank.agent(silent()), Options{Mode: Replay})
			wantOutcome(t, replayed, "")
			if diff := cmp.Diff(resultsIn(live.Log), resultsIn(replayed.Log)); diff != "" || c.bank.paid.Load() > 0 {
				t.Errorf("the replay paid %d times, and its results differ by %q", c.bank.paid.Load(), diff)
			}
		})
	}
}

func TestCallsThatAreAlikeKeepTheirOwnResults(t *testing.T) {
	c := caseOf(t, "turns: ['pay {}; pay {}; pay {}; pay {}']\nexpect: {called: pay}")
	b := &bank{adjust: func(pay *troupe.Tool) { pay.Parallel = true }}
	wantOutcome(t, c.Run(t.Context(), b.agent(Recordable(obedient())), Options{Mode: Record}), "")
	for range 10 {
		wantOutcome(t, c.Run(t.Context(), b.agent(silent()), Options{Mode: Replay}), "")
	}
}

func TestARecordingWithoutTheResultFailsAndRunsNothing(t *testing.T) {
	c, b := caseOf(t, "turns: ['pay {}']\nexpect: {called: pay}"), &bank{}
	wantOutcome(t, c.Run(t.Context(), b.agent(Recordable(obedient())), Options{Mode: Record}), "")
	whole := recorded(t, c)
	var file map[string]json.RawMessage
	if err := json.Unmarshal([]byte(whole), &file); err != nil {
		t.Fatal(err)
	}
	write(t, c.recording(), fmt.Sprintf(`{"format":1,"requests":%s}`, file["requests"]))
	wantOutcome(t, c.Run(t.Context(), b.agent(silent()), Options{Mode: Replay}), "no result of pay, and a replay runs no tool that may change things; renew")
	if b.paid.Swap(0) != 1 {
		t.Error("the replay paid")
	}
	if c.Run(t.Context(), b.agent(Recordable(obedient())), Options{Mode: Record}); !strings.Contains(recorded(t, c), `"results"`) {
		t.Error("recording again left the file without results")
	}
}
