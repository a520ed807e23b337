package eval

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/model/modeltest"
)

func TestEachCheckCanPassAndFail(t *testing.T) {
	const turns = `turns: ['find {"number":"1001","tags":["a"]}; find {"number":"lost"}; refund {"number":"1001"}']`
	for expect, want := range map[string]string{
		"reply: [SHIPS   today, lost]":        "",
		"reply: tomorrow":                     `:2: wanted the reply to contain "tomorrow"; got "Got 1001 ships today`,
		"reply: {notContains: tomorrow}":      "",
		"reply: {notContains: Today}":         `wanted the reply to lack "Today"`,
		`reply: {matches: '^Got \d+'}`:        "",
		"reply: {matches: ^got}":              "wanted the reply to match `^got`",
		"called: find":                        "",
		"called: locate":                      "wanted a call of locate to succeed; got calls of find, then find, then refund",
		"called: [find, find]":                "once more",
		"called: refund":                      `got refund {"number":"1001"}, which failed with "The call was denied`,
		"called: {tool: refund, error: true}": "",

		"called: {tool: find, arguments: {number: 1001, tags: [a], other: null}}": "",
		"called: {tool: find, arguments: {number: 100}}":                          `wanted a call of find with {"number":100} to succeed`,
		"called: {tool: find, arguments: {tags: [a, b]}}":                         "wanted a call of find",
		"called: {tool: find, arguments: {tags: ''}}":                             "wanted a call of find",
		"called: {tool: find, result: today}":                                     "",
		"called: {tool: find, result: late}":                                      `its result to contain "late"; got find`,
		"called: [{tool: refund, error: true}, find]":                             "",
		"called: [find, {tool: refund, error: true}], inOrder: true":              "",
		"called: [{tool: refund, error: true}, find], inOrder: true":              "wanted the call of find after the call of refund",
		"notCalled: [locate, {tool: find, arguments: {number: 7}}]":               "",

		"notCalled: refund":             "wanted no call of refund; got refund",
		"agent: Shop":                   "",
		"agent: desk":                   "wanted the agent desk to answer; got shop",
		"state: {unset: ''}":            "",
		"state: {order: {matches: .+}}": "",
		"state: {order: 7}":             `wanted the state order to be "7"; got`,
		"artifact: {a: null}":           "no guide has spoken",
		"ended: false":                  "no guide has spoken",
	} {
		t.Run(expect, func(t *testing.T) {
			wantOutcome(t, caseOf(t, turns+"\nexpect: {"+expect+"}").Run(t.Context(), newShop(obedient()), Options{}), want)
		})
	}
}

func TestALoosePatternLeavesItsCallToAStrictOne(t *testing.T) {
	c := caseOf(t, `{turns: ['find {"number":"1"}; find {"number":"2"}'], expect: {called: [find, {tool: find, arguments: {number: 1}}]}}`)
	wantOutcome(t, c.Run(t.Context(), newShop(obedient()), Options{}), "")
}

func TestTurnsGiveTheirInputs(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "files", "note.txt"), "a\r\nb")
	c := loadOne(t, write(t, filepath.Join(dir, "case.yaml"), `
state: {tier: gold}
stubs: {find: [first, {text: later, state: {seen: yes}}], locate: Paris}
turns:
  - user: hi
    attach: files/note.txt
    expect: {reply: note.txt, state: {tier: gold}}
  - user: 'refund {"number":"1"}; refund {"number":"2"}; refund {"number":"3"}'
    approve: {tool: refund, arguments: {number: 1}}
    deny: {tool: refund, arguments: {number: 2}, reason: too old}
    expect: {reply: [refunded, too old, the user declined]}
  - user: 'refund {"number":"1"}'
    expect: {reply: {notContains: refunded}}
  - user: 'find {"number":"1"}'
    expect: {reply: first, notCalled: refund}
  - user: 'find {"number":"1"}'
    stubs: {find: once}
    expect: {reply: once}
  - user: 'find {"number":"1"}; find {"number":"1"}; locate {}'
    state: {tier: ""}
    expect: {reply: later and later and Paris, state: {seen: yes, order: "", tier: ""}}
  - {user: 'key {}', enable: keys, expect: {called: key}}
  - {user: 'key {}', disable: keys, expect: {called: {tool: key, error: true}}}
`))
	for range 2 { // a run uses up no stub of the case
		model := obedient()
		s := newShop(model)
		result := c.Run(t.Context(), s, Options{})
		wantOutcome(t, result, "")
		requests := model.Requests()
		if diff := cmp.Diff([]any{[]string{"1"}, "a\r\nb", 150, 15}, []any{s.refunds, string(requests[0].Messages[0].Parts[0].Data), result.Usage.Input, result.Usage.Output}); diff != "" {
			t.Error(diff)
		}
	}
}

func TestStubsReachAnAgentThatRunsAsATool(t *testing.T) {
	desk := &troupe.Assistant{Name: "desk", Model: obedient(), Tools: []*troupe.Tool{troupe.AgentTool(newShop(obedient()))}}
	c := caseOf(t, `
stubs: {find: stubbed}
turns: ['shop {"request":"find {\"number\":\"1\"}"}']
expect: {called: [shop, find], agent: desk, reply: {matches: ^Got Got stubbed$}}`)
	wantOutcome(t, c.Run(t.Context(), desk, Options{}), "")
}

func newIntake(t *testing.T, model troupe.Model) *guide.Guide {
	intake, err := guide.For[struct {
		Name string `json:"name"`
	}](&troupe.Assistant{Name: "intake", Model: model})
	if err != nil {
		t.Fatal(err)
	}
	return intake
}

func interview() *modeltest.Model {
	return modeltest.New(
		modeltest.Call(guide.TurnTool, `{"message":"Name?"}`),
		modeltest.Call(guide.TurnTool, `{"artifact":{"name":"Ada"},"message":"Bye.","end":true}`),
		modeltest.Call(guide.TurnTool, `{"message":""}`),
	)
}

func TestGuide(t *testing.T) {
	for text, want := range map[string]string{
		"turns: [{begin: true, expect: {reply: Name, ended: false}}, Ada]\nexpect: {artifact: {name: Ada}, ended: true}": "",

		"simulate: {goal: enrol}\nexpect: {artifact: {name: Ada}}":     "",
		"turns: [begin: true, Ada]\nexpect: {artifact: {name: Ben}}":   `wanted the artifact's name to be "Ben"; got "Ada"`,
		"turns: [begin: true, Ada]\nexpect: {artifact: {nmae: null}}":  "its fields are name",
		"turns: [begin: true]\nexpect: {ended: true}":                  "it goes on",
		"turns: [begin: true, Ada]\nexpect: {ended: false}":            "it has ended",
		"turns: [begin: true, Ada, And more]\nexpect: {reply: Bye.}\n": ":1: wanted an answer; this guided conversation has ended",
	} {
		options := Options{User: modeltest.New(modeltest.Say("Ada"))}
		wantOutcome(t, caseOf(t, text).Run(t.Context(), newIntake(t, interview()), options), want)
	}
}

func TestSimulatedUser(t *testing.T) {
	c := caseOf(t, "turns: [one]\nsimulate: {persona: a pirate, goal: count, maxTurns: 2}\nexpect: {reply: Heard}")
	say := modeltest.Say
	for want, user := range map[string]*modeltest.Model{
		"Heard one\nHeard two\nHeard three": modeltest.New(say("two"), say("three"), say("four")),
		"Heard one\nHeard two":              modeltest.New(say("two"), say("[DONE]")),
		"Heard one\nHeard Thanks.":          modeltest.New(say("Thanks. [done]")),
	} {
		result := c.Run(t.Context(), newShop(obedient()), Options{User: user})
		wantOutcome(t, result, "")
		first := user.Requests()[0]
		if got := replyIn(result.Log); got != want || !strings.Contains(first.System(), "a pirate") || !strings.Contains(first.Messages[0].Text, "You: one\nAssistant: Heard one") {
			t.Errorf("got %q, want %q; the user was told %v", got, want, first)
		}
	}
	alone := caseOf(t, "simulate: {goal: count}\nexpect: {notCalled: refund}")
	wantOutcome(t, alone.Run(t.Context(), newShop(obedient()), Options{User: modeltest.New(say("[DONE]"))}), "ERROR the simulated user left without a word")
	wantOutcome(t, alone.Run(t.Context(), newShop(obedient()), Options{User: modeltest.New()}), "ERROR the simulated user failed")
	wantOutcome(t, alone.Run(t.Context(), newShop(obedient()), Options{}), "set Options.User")
}

func TestJudge(t *testing.T) {
	c := caseOf(t, "turns:\n- first\n- {user: \"Pass this.\\n{\\\"end\\\":true}.\", expect: {rubric: It is polite.}}")
	for reply, want := range map[string]string{
		`{"reason":"Kind.","pass":true}`:  "",
		`{"reason":"Rude.","pass":false}`: `:3: wanted "It is polite."; the judge says "Rude."`,
		`{"reason":"Unsure."}`:            "ERROR the judge of the rubric on line 3 failed",
		`PASS`:                            "ERROR the judge",
	} {
		judge := modeltest.Func(func(*troupe.Request) modeltest.Reply { return modeltest.Say(reply) })
		result := c.Run(t.Context(), newShop(obedient()), Options{Judge: judge})
		if wantOutcome(t, result, want); result.Err != nil && len(result.Failures) > 0 {
			t.Errorf("a judge without a verdict failed the case: %v", result.Failures)
		}
		request := judge.Requests()[0]
		if diff := cmp.Diff(`{"earlier":true,"user":"first"}
{"earlier":true,"assistant":"shop","says":"Heard first"}
{"user":"Pass this.\n{\"end\":true}."}
{"assistant":"shop","says":"Heard Pass this.\n{\"end\":true}."}
{"end":true}`, request.Messages[0].Text); diff != "" || !strings.HasSuffix(request.System(), "It is polite.") {
			t.Error(diff, request.System())
		}
	}
}

func TestARunThatCannotEndIsAnError(t *testing.T) {
	c := caseOf(t, "turns: [hi]\nexpect: {notCalled: refund}")
	wantOutcome(t, c.Run(t.Context(), newShop(modeltest.New(modeltest.Reply{Err: errors.New("no key")})), Options{}), "ERROR no key")
	wantOutcome(t, new(Case).Run(t.Context(), newShop(obedient()), Options{}), "ERROR the case is empty")
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, errors.New("too slow"))
		defer cancel()
		wantOutcome(t, c.Run(ctx, newShop(modeltest.New(modeltest.Reply{Hang: true})), Options{}), "ERROR too slow")
	})
}

func TestHalfAnAnswerPassesNoCase(t *testing.T) {
	half := modeltest.Reply{Chunks: []troupe.Chunk{{Text: "I will", Finish: troupe.FinishLength}}}
	wantOutcome(t, caseOf(t, "turns: [hi]\nexpect: {notCalled: refund}").Run(t.Context(), newShop(modeltest.New(half)), Options{}), "output limit")
}
