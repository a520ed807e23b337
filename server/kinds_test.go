package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"
	"os/exec"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace"
)

func passThrough(next troupe.Agent) troupe.Agent { return troupe.NewAgent(next.Describe(), next.Run) }

func TestWrappingKeepsAnAgentsKindAndOptionalUtilities(t *testing.T) {
	r := newRig(t, func(r *rig) {
		r.options.Agents = []troupe.Agent{passThrough(r.helper)}
		r.offer(passThrough(&guide.Guide{Assistant: &troupe.Assistant{Name: "intake", Model: r.helper.Model}}))
	})
	r.admin.do("GET /api/agents", "").want(200, `"name":"intake","type":"guide"`, `"name":"helper","type":"task"`)
	r.admin.open(`{"switches":{"danger":true}}`).say("call wipe")
	equal(t, r.runs(), []string{"wipe"})
}

func TestANewKindOfAgentDeclaresWhatTheServerNeeds(t *testing.T) {
	panel := troupe.NewAgent(troupe.Profile{Name: "panel", Kind: "panel", ManySpeakers: true}, func(context.Context, *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(yield func(troupe.Event, error) bool) {
			for _, event := range []troupe.Event{
				{Type: "floor", Message: troupe.Message{Name: "chair"}, Meta: troupe.Meta{Activates: true}, Data: []byte(`{"why":"secret"}`)},
				{Type: "score", Meta: troupe.Meta{Public: true}, Data: []byte(`{"points":3}`)},
				troupe.Say("Welcome"),
			} {
				if !yield(event, nil) {
					return
				}
			}
		}
	})
	r := newRig(t, func(r *rig) { r.offer(panel) })
	r.ann.do("GET /api/agents", "").want(200, `"type":"panel"`)
	c := r.ann.open(`{"agent":"panel"}`)
	r.ann.do("POST /v1/chat/completions", `{"messages":[{"role":"user","content":"Hi"}]}`, "X-Troupe-Conversation", c.id).want(200, "panel: Welcome")
	c.at("GET", "", "").want(200, `"active_agent":"chair"`)
	equal(t, bytes.Contains(c.at("GET", "/events", "").want(200, `"points":3`).body, []byte("secret")), false)
}

func TestTheFirstReleasesEventsNeedNoMarks(t *testing.T) {
	r := newRig(t)
	c := r.ann.open("")
	for stored, active := range map[string]string{
		`{"type":"route","agent":"desk","name":"billing"}`:  "billing",
		`{"type":"route","agent":"desk"}`:                   "desk",
		`{"type":"speaker","agent":"team","name":"critic"}`: "critic",
	} {
		var event troupe.Event
		r.check(json.Unmarshal([]byte(stored), &event))
		_, err := r.options.Store.Submit(t.Context(), c.id, "", event, troupe.Event{Type: "guide", Data: []byte(`{"turns":2}`)})
		r.check(err)
		c.at("GET", "", "").want(200, `"active_agent":"`+active+`"`)
	}
	c.at("GET", "/events", "").want(200, `"turns":2`)
}

// oneAgent is the smallest catalogue.
type oneAgent struct{ agent troupe.Agent }

func (c oneAgent) Agent(name string) (troupe.Agent, error) {
	if name != "" && name != "helper" {
		return nil, catalog.ErrUnknownAgent
	}
	return c.agent, nil
}

func (oneAgent) Agents() []catalog.AgentInfo {
	return []catalog.AgentInfo{{ID: "helper", Name: "helper", Type: "task", Functions: []string{}}}
}

func (oneAgent) Utilities() []*troupe.Utility { return nil }

func TestACatalogueNeedNotBeAnEditor(t *testing.T) {
	r := newRig(t, func(r *rig) { r.options.Agents, r.options.Workspace = nil, oneAgent{r.helper} })
	c := r.ann.open("")
	c.say("Hi")
	equal(t, c.answers(), []string{"you said Hi"})
	r.admin.do("GET /api/agents/helper", "").want(200, `"editable":false`)
	r.admin.do("GET /api/agents/other", "").want(404)
	r.admin.do("POST /api/agents", `{"name":"other"}`).want(403)

	r = newRig(t, func(r *rig) { r.options.Workspace = (*workspace.Workspace)(nil) })
	r.admin.do("GET /api/agents", "").want(200, "helper")
}

func TestTheServerLinksNoWorkspaceAndNoKindOfAgent(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(out), "troupe/server/catalog\n")
	for _, unwanted := range []string{"troupe/workspace", "troupe/route\n", "troupe/group", "troupe/guide", "pdfium", "wazero", "liquid", "mvdan.cc/sh"} {
		if strings.Contains(string(out), unwanted) {
			t.Errorf("the server links %s", unwanted)
		}
	}
}
