package main

import (
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/route"
)

func TestScoreCountsTheWantedAgentAndRunsNoTask(t *testing.T) {
	to := func(agent string) modeltest.Reply {
		return modeltest.Call(route.RouteTool, `{"next_action_agent":"`+agent+`"}`)
	}
	tasks := modeltest.New()
	desk := &route.Router{
		Agent: &troupe.Assistant{Model: modeltest.New(to("refunds"), to("refunds"), modeltest.Say("Hello."), to("orders"))},
		Tasks: []route.Task{
			{Agent: &troupe.Assistant{Name: "orders", Model: tasks}},
			{Agent: &troupe.Assistant{Name: "refunds", Model: tasks}, Requires: []route.Field{{Name: "number", Redirect: "orders"}}},
		},
	}
	var out strings.Builder
	agenttest.Equal(t, score(t.Context(), &out, desk, "refunds\ta\norders\tb\norders\tc\norders\td\n"), nil)
	agenttest.Contains(t, out.String(), `wrong orders   "b"`)
	agenttest.Contains(t, out.String(), "2 of 4 reached")
	agenttest.Equal(t, len(tasks.Requests()), 0)
}

func TestTuningRequestsAreOthers(t *testing.T) {
	agenttest.Equal(t, strings.Count(requests, "\n"), 30)
	for line := range strings.Lines(tuningRequests) {
		agenttest.Equal(t, strings.Contains(requests, line), false)
	}
}
