package workspace_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/group"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/workspace"
)

func front(yaml string, body ...string) string {
	return "---\n" + yaml + "\n---\n" + strings.Join(body, "")
}

func say(text string) string { return fmt.Sprintf(`{"content":%q}`, text) }

func talkTo(t *testing.T, ws *workspace.Workspace, name string) *agenttest.Conversation {
	t.Helper()
	agent, err := ws.Agent(name)
	must(t, err)
	return agenttest.New(t, agent)
}

func offered(request chatRequest) string {
	var names []string
	for _, tool := range request.Tools {
		names = append(names, tool.Function.Name)
	}
	return strings.Join(names, " ")
}

func TestARouterInFiles(t *testing.T) {
	requests := serveModel(t, call("route_to_agent", `{"next_action_agent":"pay","args":{"tier":"gold","page":"x","note":"n"}}`), say("Which?"), say("Paid."))
	ws := load(t, files{
		"troupe.yaml":    "utilities: {http: {bind: {request_url: page}}}",
		"agents/desk.md": front("type: Router\nagents: Pay\nutilities: [calculator, http]", "Greet."),
		"agents/pay.md": front(`description: Takes money.
mergeUtility: true
disabled: http
utilities: [{name: web, when: tier == "gold"}]
requires: [{field: order, redirect: LOOKUP}, note, tier, page]`),
		"agents/lookup.md": "Find it.",
	})
	wantProblems(t, ws)
	c := talkTo(t, ws, "")
	equal(t, c.Say("pay n, gold, x"), "lookup: Which?")
	equal(t, troupe.StateOf(c.Log()), troupe.State{"note": "n"})
	equal(t, c.Send(troupe.SetState(troupe.State{"order": "1", "tier": "gold"}), troupe.User("now")), "pay: Paid.")

	system := requests()[0].Messages[0].Content
	equal(t, []bool{strings.Contains(system, "- pay: Takes money."), strings.Contains(system, "lookup")}, []bool{true, false})
	equal(t, offered(requests()[1]), "fallback_to_router")
	equal(t, offered(requests()[2]), "web_read calculator fallback_to_router")
}

func TestAGroupInFiles(t *testing.T) {
	serveModel(t, say("draft"), say("REDO"), say("draft"), say("FINE"), say("thanks"))
	ws := load(t, files{
		"agents/review.md": front(`type: group
members: [writer, critic, human]
until: thanks
introductions: {critic: I judge.}
transitions:
  - {from: writer, to: critic}
  - {from: critic, to: writer, when: REDO}
  - {from: critic, to: human, when: FINE}
  - {from: human, to: writer}`),
		"agents/writer.md": "", "agents/critic.md": "",
	})
	wantProblems(t, ws)
	c := talkTo(t, ws, "")
	equal(t, c.Say("go"), "critic: I judge.; writer: draft; critic: REDO; writer: draft; critic: FINE")
	equal(t, c.Say("good"), "writer: thanks")
	equal(t, c.Names(group.EventSpeaker), "writer,critic,writer,critic,human,human,writer")
}

func TestAnAgentAsAToolInFiles(t *testing.T) {
	requests := serveModel(t, call("helper", `{"request":"look"}`), say("found"), say("done"))
	ws := load(t, files{"agents/boss.md": front("consults: [helper]"), "agents/helper.md": front("description: Looks.", "Look.")})
	wantProblems(t, ws)
	equal(t, talkTo(t, ws, "boss").Say("go"), "boss: done")
	equal(t, requests()[1].Messages[0].Content+requests()[1].Messages[1].Content, "Look.look")
}

func TestFaultsInTeams(t *testing.T) {
	for want, yaml := range map[string]string{
		`3: unknown agent "bb"; choose from a, b`: "type: router\nagents: [bb]",
		"2: a router needs agents":                "type: router",
		"4: mode must be one of lazy, eager":      "type: router\nagents: b\nmode: fast",
		"3: a contains itself":                    "type: group\nmembers: [b, a]",
		"2: a contains itself":                    "consults: a",
		"3: B is a member twice":                  "type: group\nmembers: [b, B]",
		"2: a group needs members":                "type: group",
		`4: "c" is no member`:                     "type: group\nmembers: b\ntransitions: [{from: b, to: c}]",
		`4: an item of transitions lacks "to"`:    "type: group\nmembers: b\ntransitions: [{from: b}]",
		"4: the order graph needs transitions":    "type: group\nmembers: b\norder: graph",
		"2: members is for a group":               "members: [b]",
		"2: type must be one of":                  "type: gruop\nmembers: [b]\nsize: 3",
		"2: a inherits from itself":               "inherit: a",
		`2: unknown agent "nobody"`:               "requires: [{field: x, redirect: nobody}]",
		`2: an item of requires lacks "field"`:    "requires: [{description: x}]",
		"2: when must be a condition":             "utilities: [{name: http, when: '{{ x }}'}]",
	} {
		t.Run(want, func(t *testing.T) {
			ws := load(t, files{"agents/a.md": front(yaml), "agents/b.md": ""})
			wantProblems(t, ws, "error agents/a.md:"+want)
			equal(t, agentNames(ws), "b")
		})
	}
}

func TestABrokenMemberStopsAGroupButNotARouter(t *testing.T) {
	ws := load(t, files{
		"agents/bad.md": "{% if", "agents/good.md": "",
		"agents/desk.md": front("type: router\nagents: [bad, good]"), "agents/team.md": front("type: group\nmembers: [bad, good]"),
	})
	wantProblems(t, ws, "error agents/bad.md:1", "warning agents/desk.md:3: bad is left out", "error agents/team.md:3: the member bad cannot run")
	equal(t, ws.Agents()[0].Members, []string{"good"})
}

func TestInheritanceAndChannels(t *testing.T) {
	requests := serveModel(t)
	ws := load(t, files{
		"agents/base.md":   front("utilities: [http, web]\ndisabled: web", "Be kind."),
		"agents/middle.md": front("inherit: base"),
		"agents/top.md":    front("inherit: middle\nchannels: {SMS: Be brief.}"),
	})
	wantProblems(t, ws)
	c := talkTo(t, ws, "top")
	c.Say("one")
	c.Send(troupe.SetState(troupe.State{"channel": "sms"}), troupe.User("two"))
	for i, want := range []string{"Be kind.", "Be brief."} {
		equal(t, requests()[i].Messages[0].Content[:len(want)], want)
		equal(t, offered(requests()[i]), "handle_http_request")
	}
}

func TestAProgramAddsUtilitiesAndMiddleware(t *testing.T) {
	serveModel(t, call("route_to_agent", `{"next_action_agent":"a"}`), call("own", "{}"))
	write(t, files{"agents/desk.md": front("type: router\nagents: a"), "agents/a.md": front("utilities: mine")})
	var seen []string
	ws := open(t, workspace.Options{
		Utilities: []*troupe.Utility{{Name: "mine", Tools: []*troupe.Tool{agenttest.Tool("own", troupe.Result{})}}},
		Middleware: []troupe.Middleware{func(next troupe.Agent) troupe.Agent {
			seen = append(seen, next.Describe().Name)
			return next
		}},
		ToolMiddleware: []troupe.ToolMiddleware{func(next troupe.ToolFunc) troupe.ToolFunc {
			return func(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
				seen = append(seen, call.Name)
				return next(ctx, call)
			}
		}},
	})
	equal(t, talkTo(t, ws, "").Say("go"), "a: ok")
	equal(t, seen[:2], []string{"a", "desk"})
	equal(t, slices.DeleteFunc(seen, func(s string) bool { return s == "a" || s == "desk" }), []string{"route_to_agent", "own"})
}
