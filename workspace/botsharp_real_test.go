package workspace_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/workspace"
)

const (
	pizzaBot     = "agents/8970b1e5-d260-4e2c-90b1-f1415a257c18/agent.json"
	orderInquiry = "agents/b284db86-e9c2-4c25-a59e-4649797dd130/agent.json"
)

// botSharpRoots returns BotSharp's own folders, with the Pizza Bot's last.
func botSharpRoots(t *testing.T) []string {
	t.Helper()
	root, err := filepath.Abs("../../shared/data/botsharp")
	must(t, err)
	if _, err := os.Stat(root); err != nil {
		t.Skip("no shared data")
	}
	return []string{filepath.Join(root, "core"), filepath.Join(root, "httphandler"), filepath.Join(root, "pizzabot")}
}

func (r chatRequest) system() string { return r.Messages[0].Content }
func (r chatRequest) last() string   { return r.Messages[len(r.Messages)-1].Content }

func routeTo(agent string) string {
	return call(route.RouteTool, `{"next_action_agent":"`+agent+`","next_action_reason":"asked","user_goal_agent":"`+agent+`","args":{}}`)
}

func TestBotSharpsOwnAgentsLoadAndRender(t *testing.T) {
	ws := open(t, workspace.Options{Dirs: botSharpRoots(t)})
	var warnings strings.Builder
	for _, problem := range ws.Problems() {
		if warnings.WriteString(problem.Message); problem.Severity != workspace.SeverityWarning {
			t.Error(problem)
		}
	}
	for _, named := range []string{"A2A", `MCP server "PizzaServer"`, "openai has no key", "azure-openai has no key", "nothing implements place_order"} {
		agenttest.Contains(t, warnings.String(), named)
	}
	equal(t, len(ws.Agents()), 14)
	for _, info := range ws.Agents() {
		system, _ := preview(t, ws, info.ID, nil)
		if strings.Contains(system, "{{") || strings.Contains(system, "{%") || system == "" && info.Name != "OpenClaw" && info.Name != "Evaluator" {
			t.Errorf("%s has the prompt %q", info.Name, system)
		}
		equal(t, info.Model, "local")
		if want, isRouter := map[string]string{
			"Pizza Bot": "OpenClaw,Order Inquiry,Order Placement,Payment", "AI Assistant": "Fallback Agent,Human Support",
		}[info.Name]; isRouter {
			equal(t, strings.Join(info.Members, ","), want)
		}
	}
	_, tools := preview(t, ws, "chatbot", nil)
	equal(t, toolNames(tools), "get_weather")
	_, tools = preview(t, ws, "chatbot", troupe.State{"channel": "email"})
	equal(t, toolNames(tools), "get_fun_events")
}

func pizzaTools() []*troupe.Tool {
	type order struct {
		Number string `json:"order_number"`
	}
	return []*troupe.Tool{
		agenttest.Tool("get_pizza_types", troupe.Result{Text: `["Cheese Pizza"]`}),
		agenttest.Tool("get_pizza_price", troupe.Result{Text: `{"cheese_unit_price":3.5}`}),
		agenttest.Tool("place_order", troupe.Result{Text: "P123-01", State: troupe.State{"order_number": "P123-01", "expected_next_action_agent": "Payment"}}),
		troupe.Func("make_payment", "", func(_ context.Context, in order) (string, error) { return "paid for " + in.Number, nil }),
		troupe.Func("get_order_status", "", func(_ context.Context, in order) (string, error) { return in.Number + " is ready", nil }),
	}
}

func TestThePizzaBotTakesAnOrder(t *testing.T) {
	requests := serveModel(t,
		routeTo("Order Placement"), call("get_pizza_types", "{}"), call("get_pizza_price", `{"pizza_type":"Cheese","quantity":2}`),
		call("place_order", `{"pizza_type":"Cheese","quantity":2,"unit_price":3.5}`), say("Ordered."),
		say("```json\n{\"function\":\"Payment\",\"args\":null}\n```"), call("make_payment", `{"order_number":"P123-01","total_amount":"7"}`), say("Paid."),
		routeTo("the order inquiry agent"), call("get_order_status", `{"order_number":"P123-01"}`), say("Ready."),
		call("response_to_user", `{"content":"Bye!","conversation_end":true}`))
	c := talkTo(t, open(t, workspace.Options{Dirs: botSharpRoots(t), Tools: pizzaTools()}), "Pizza Bot")
	equal(t, c.Say("Two cheese pizzas"), "Order Placement: Ordered.")
	equal(t, c.Say("Cash"), "Payment: Paid.")
	equal(t, c.Say("Where is it?"), "Order Inquiry: Ready.")
	equal(t, c.Say("Thanks"), "Pizza Bot: Bye!")

	asked := requests()
	equal(t, len(asked), 12)
	equal(t, asked[0].Model, "gpt-5-nano")
	equal(t, offered(asked[0]), "response_to_user route_to_agent")
	agenttest.Contains(t, asked[0].system(), "You're Pizza Bot (")
	agenttest.Contains(t, asked[0].system(), "- order_number (type: string): order number")
	agenttest.Contains(t, asked[5].system(), "user: Two cheese pizzas\r\nOrder Placement: Ordered.\r\nuser: Cash")
	equal(t, strings.Contains(asked[5].system(), "- order_number"), false)
	agenttest.Contains(t, asked[5].last(), "Expected next action agent is Payment.")
	equal(t, strings.Contains(asked[8].last(), "Expected next"), false)
	equal(t, asked[7].last(), "paid for P123-01")
	agenttest.Contains(t, asked[9].system(), "order number is: P123-01.")
	equal(t, asked[10].last(), "P123-01 is ready")
	equal(t, troupe.StateOf(c.Log())["unit_price"], "3.5")
}

func TestAPaymentWithNoOrderNumberIsRedirected(t *testing.T) {
	serveModel(t, routeTo("Payment"), say("Which order?"), call(route.RouteTool, `{"next_action_agent":"Payment","args":{"order_number":77}}`), say("How?"))
	c := talkTo(t, open(t, workspace.Options{Dirs: botSharpRoots(t)}), "Pizza Bot")
	equal(t, c.Say("I want to pay"), "Order Inquiry: Which order?")
	equal(t, c.Say("77"), "Payment: How?")
}

func TestOrderInquiryMergesThePizzaBotsUtilityOnlyIfItAsks(t *testing.T) {
	roots := botSharpRoots(t)
	with := func(path, member string) string {
		text, err := os.ReadFile(filepath.Join(roots[2], path))
		must(t, err)
		return strings.Replace(string(text), "{", "{"+member+",", 1)
	}
	for merge, want := range map[string]bool{"true": true, "false": false} {
		requests := serveModel(t, routeTo("Order Inquiry"))
		write(t, files{
			pizzaBot:     with(pizzaBot, `"utilities":[{"name":"http_handler","functions":[{"name":"handle_http_request"}],"templates":[{"name":"handle_http_request.fn"}]}]`),
			orderInquiry: with(orderInquiry, `"mergeUtility":`+merge),
		})
		equal(t, talkTo(t, open(t, workspace.Options{Dirs: append(roots, ".")}), "Pizza Bot").Say("Where?"), "Order Inquiry: ok")
		equal(t, strings.Contains(offered(requests()[1]), "util-http-handle_http_request"), want)
		equal(t, strings.Contains(requests()[1].system(), "Please call util-http-handle_http_request"), want)
	}
}
