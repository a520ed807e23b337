package main

import (
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/route"
)

func TestOnlyNoRouteIsRightOutOfScopeAndNoTaskRuns(t *testing.T) {
	toOrders, hello, tasks := modeltest.Call(route.RouteTool, `{"next_action_agent":"orders"}`), modeltest.Say("Hello."), modeltest.New()
	runner := troupe.NewRunner(&route.Router{
		Agent: &troupe.Assistant{Model: modeltest.New(toOrders, hello, toOrders, hello, hello)},
		Tasks: []route.Task{{Agent: &troupe.Assistant{Name: "orders", Model: tasks}}},
	})
	total := &score{}
	for _, want := range []string{"orders", "orders", "", "", ""} {
		d, err := decide(t.Context(), runner, "hi")
		agenttest.Equal(t, err, nil)
		total.add(testCase{Agent: want}, d)
	}
	agenttest.Contains(t, total.String(), "all: 3 of 5 right (60.0%)\nsure by examples: 0 of 0 right (0.0%)\nout of scope: 2 of 3")
	agenttest.Equal(t, len(tasks.Requests()), 0)
}
