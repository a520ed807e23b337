package examples_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/workspace"
)

// A step is a text that the next request must hold, and the reply to it.
type step struct{ expect, delta string }

func says(expect, text string) step { return step{expect, fmt.Sprintf(`{"content":%q}`, text)} }

func calls(expect, tool, arguments string) step {
	return step{expect, fmt.Sprintf(`{"tool_calls":[{"function":{"name":%q,"arguments":%q}}]}`, tool, arguments)}
}

// follow points the provider openai at a server that follows steps.
func follow(t *testing.T, steps []step) {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		if len(steps) == 0 || !strings.Contains(string(body), steps[0].expect) {
			t.Errorf("the request %s does not fit the steps %q", body, steps)
			http.Error(w, "unexpected", http.StatusBadRequest)
			return
		}
		writeDelta(w, steps[0].delta)
		steps = steps[1:]
	}))
	t.Cleanup(func() {
		if server.Close(); len(steps) > 0 {
			t.Errorf("steps are left: %q", steps)
		}
	})
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "test")
}

// open loads a workspace, which must have no problem, on a provider that follows steps.
func open(t *testing.T, name string, steps ...step) *agenttest.Conversation {
	follow(t, steps)
	ws, err := workspace.Load(t.Context(), workspace.Options{Dirs: []string{filepath.Join(examples, name)}, Model: "openai/mock"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ws.Close() })
	for _, problem := range ws.Problems() {
		t.Error(problem)
	}
	agent, err := ws.Agent("")
	if err != nil {
		t.Fatal(err)
	}
	return agenttest.New(t, agent)
}

func TestEveryWorkspaceLoads(t *testing.T) {
	for _, name := range examplesWith(t, "troupe.yaml") {
		open(t, name)
	}
}

func TestSupportDeskFindsAnOrderBeforeItRefunds(t *testing.T) {
	c := open(t, "support-desk",
		calls("- refunds: ", route.RouteTool, `{"next_action_agent":"refunds"}`),
		says("refunds, which lacks: order_number", "What is your email address?"),
		calls("Ada@example.com", "orders_Find", `{"key":"Ada@example.com"}`),
		calls("B1001: touring saddle", route.FallbackTool, `{"reason":"a refund for B1001"}`),
		calls("a refund for B1001", route.RouteTool, `{"next_action_agent":"refunds","args":{"order_number":"B1001"}}`),
		calls("order is B1001", "refunds_Issue", `{"order":"B1001","reason":"too hard"}`),
		says("Refunded B1001: too hard", "It is refunded."),
	)
	agenttest.Equal(t, c.Say("The saddle is too hard. I want my money back."), "orders: What is your email address?")
	agenttest.Equal(t, c.Say("Ada@example.com"), "")
	waits := troupe.Waiting(c.Log())
	if len(waits) != 1 {
		t.Fatalf("the refund must wait for approval, but the waits are %v", waits)
	}
	agenttest.Equal(t, c.Send(troupe.Approve(waits[0].CallID)), "refunds: It is refunded.")
}

func TestSupportDeskSharesTheRoutersUtility(t *testing.T) {
	c := open(t, "support-desk",
		calls("- repairs: ", route.RouteTool, `{"next_action_agent":"repairs"}`),
		calls("Be brief and friendly.", "manual_Search", `{"part":"chain"}`),
		says("oil each link", "Oil it."),
		calls("When can I come?", "shop_Hours", "{}"),
		says("Monday to Saturday", "Any day but Sunday."),
	)
	agenttest.Equal(t, c.Say("My chain squeaks."), "repairs: Oil it.")
	agenttest.Equal(t, c.Say("When can I come?"), "repairs: Any day but Sunday.")
}

func TestWriterRevisesUntilTheCriticApproves(t *testing.T) {
	c := open(t, "writers",
		says("A notice for a lost cat.", "Cat lost."),
		says("writer: Cat lost.", "Say where."),
		says("critic: Say where.", "Cat lost in Mill Lane."),
		says("writer: Cat lost in Mill Lane.", "APPROVED"),
	)
	agenttest.Equal(t, c.Say("A notice for a lost cat."), "writer: Cat lost.; critic: Say where.; writer: Cat lost in Mill Lane.; critic: APPROVED")
}
