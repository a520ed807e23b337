package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/server"
)

func TestUsersReachOnlyTheirAgents(t *testing.T) {
	r := newRig(t, withFiles(map[string]string{
		"agents/payroll.md": "Hi", "agents/sales.md": "---\naccess: users\n---\n", "agents/greeter.md": "---\naccess: public\n---\n",
		"agents/audit.md": "---\ntemperature: hot\n---\n",
	}), func(r *rig) {
		r.options.Settings.ShowPrompts = true
		r.options.Agents = append(r.options.Agents, &troupe.Assistant{Name: "ledger", Model: r.helper.Model}, &troupe.Assistant{Name: "faq", Model: r.helper.Model})
		r.options.Access = map[string]string{"faq": "users"}
	})
	listings := func(who caller) []string {
		tools, err := who.mcp(nil).ListTools(t.Context(), nil)
		r.check(err)
		equal(t, tools.CacheScope, "private")
		var names []string
		for _, tool := range tools.Tools {
			names = append(names, tool.Name)
		}
		return []string{string(who.do("GET /api/agents", "").want(200).body), string(who.do("GET /v1/models", "").want(200).body), fmt.Sprint(names)}
	}
	ofUser, ofAdmin := listings(r.ann), listings(r.eve)
	for name, open := range map[string]bool{"helper": true, "faq": true, "sales": true, "greeter": true, "payroll": false, "ledger": false} {
		for i := range ofUser {
			equal(t, []bool{strings.Contains(ofUser[i], name), strings.Contains(ofAdmin[i], name)}, []bool{open, true})
		}
		if r.eve.open(`{"agent":"` + name + `"}`); open {
			r.ann.open(`{"agent":"` + name + `"}`)
		}
	}

	for _, name := range []string{"payroll", "LEDGER", "audit", "payrol"} {
		for _, got := range []answer{
			r.ann.do("POST /api/conversations", `{"agent":"`+name+`"}`).want(400),
			r.ann.do("POST /v1/chat/completions", `{"model":"`+name+`","messages":[{"role":"user","content":"Hi"}]}`).want(404),
			r.ann.do("GET /v1/models/"+name, "").want(404),
			r.ann.do("GET /api/agents/"+name+"/prompt", "").want(404),
			r.ann.do("GET /api/agents/"+name+"/artifacts", "").want(404),
		} {
			got.want(got.status, "unknown agent", "choose from helper, faq, greeter, sales")
		}
		if result, err := r.ann.mcp(nil).CallTool(t.Context(), &mcp.CallToolParams{Name: strings.ToLower(name), Arguments: map[string]string{"message": "Hi"}}); err == nil {
			t.Errorf("%s answers a user over MCP: %+v", name, result)
		}
	}
	equal(t, len(r.requests), 0)
}

func TestARouterReachesAgentsThatUsersCannotStart(t *testing.T) {
	r := newRig(t, func(r *rig) {
		desk := &route.Router{Agent: &troupe.Assistant{Name: "desk", Model: r.helper.Model}, Tasks: []route.Task{{Agent: r.helper}}}
		r.options.Agents = []troupe.Agent{desk, r.helper}
	})
	r.ann.do("POST /api/conversations", `{"agent":"helper"}`).want(400)
	c := r.ann.open("")
	c.say("call " + route.RouteTool + ` {"next_action_agent":"helper"}`)
	c.at("GET", "", "").want(200, `"active_agent":"helper"`)
}

func TestAnAgentThatIsClosedRunsNoMoreForUsers(t *testing.T) {
	r := newRig(t)
	c := r.ann.open("")
	call := c.say("call pay").Waiting[0].ID
	r.stop()
	r.options.Access = map[string]string{"helper": "admins"}
	r.start()
	c.post("Hi").want(403, "only for admins")
	c.at("POST", "/calls/"+call, `{"approve":true}`).want(403)
	r.ann.do("POST /v1/chat/completions", `{"messages":[{"role":"user","content":"Hi"}]}`, "X-Troupe-Conversation", c.id).want(403)
	r.ann.do("POST /api/conversations", "").want(400, "no default agent for users")
	c.at("POST", "/cancel", "").want(202)
	c.at("DELETE", "", "").want(204)
	equal(t, len(r.runs()), 0)
}

func TestAUserLearnsOnlyThatTheDefaultAgentIsBroken(t *testing.T) {
	r := newRig(t, withFiles(map[string]string{"agents/desk.md": "{% if %}"}), func(r *rig) { r.options.Agents = nil })
	r.ann.do("POST /api/conversations", "").want(409, "until an admin")
}

func TestASlipInAccessIsAnError(t *testing.T) {
	for name, access := range map[string]string{"helper": "admin", "helpr": "admins"} {
		_, err := server.New(server.Options{Token: "t", Agents: []troupe.Agent{&troupe.Assistant{Name: "helper"}}, Access: map[string]string{name: access}})
		contains(t, fmt.Sprint(err), "Options.Access")
	}
}
