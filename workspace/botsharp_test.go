package workspace_test

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/workspace"
)

const utilityAssistant = "agents/6745151e-6d46-4a02-8de4-1c4f21c7da95/"

// bot is an agent.json that is enabled. Its agent has the folder's name.
func bot(members ...string) string {
	return "{" + strings.Join(append(members, `"disabled": false`), ",\n") + "}"
}

func function(name string, members ...string) string {
	return "{" + strings.Join(append(members, `"name": "`+name+`"`), ",\n") + "}"
}

func preview(t *testing.T, ws *workspace.Workspace, name string, state troupe.State, inputs ...troupe.Input) (system string, tools []*troupe.Tool) {
	t.Helper()
	agent, err := ws.Agent(name)
	must(t, err)
	request, err := troupe.NewRunner(agent).Preview(t.Context(), "c", append(inputs, troupe.SetState(state), troupe.User("Hi"))...)
	must(t, err)
	return request.System(), request.Tools
}

func toolNames(tools []*troupe.Tool) string {
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func TestABotInheritsOnlyItsParentsFiles(t *testing.T) {
	ws := load(t, files{
		"agents/old/agent.json":                           bot(),
		"agents/old/functions/far.json":                   function("far", `"output": "x"`),
		"agents/base/agent.json":                          bot(`"inheritAgentId": "old"`, `"utilities": ["calculator"]`),
		"agents/base/instruction.txt":                     `{% for n in (1..2) %}{% link "Part" %}{% endfor %}{% link ".own" %}{% link ".own" | from_agent: "BASE" %}`,
		"agents/base/instructions/instruction.web.liquid": "Web.",
		"agents/base/functions.json":                      "[" + function("f", `"output": "x"`) + "," + function("g", `"output": "x"`) + "]",
		"agents/base/templates/part.liquid":               "base",
		"agents/base/templates/.own.liquid":               "!",
		"agents/kid/Agent.json":                           "\ufeff{ // mine\r\n\"Disabled\": false, \"InheritAgentId\": \"base\",}",
		"agents/kid/functions/1.json":                     function("g", `"output": "y"`),
		"agents/kid/templates/part.liquid":                `{{ render_agent.name }}{{ n }}{% link "part" %} `,
		"agents/kid/instructions/instruction.SMS.liquid":  "Short.",
	})
	wantProblems(t, ws, `warning agents/base/instruction.txt:1: the link prints nothing, since kid has no template ".own"`)
	system, tools := preview(t, ws, "kid", troupe.State{"channel": "web"})
	equal(t, []string{system, toolNames(tools)}, []string{"kid1 kid2 !", "g f"})
	system, _ = preview(t, ws, "kid", troupe.State{"channel": "sms"})
	equal(t, system, "Short.")
}

func TestWhatABotCannotUseIsNamed(t *testing.T) {
	ws := load(t, files{
		"agents/a/agent.json": bot(`"inheritAgentId": "gone"`, `"knowledgeBases": [{}], "rules": []`, `"utilities": ["no-such"]`,
			`"llmConfig": {"provider": "llama-sharp", "model": "m"}`, `"routingRules": [{"field": "x", "redirectTo": "gone"}]`, `"colour": 1`),
		"agents/a/functions/bad.json":              "{\n\"name\": }",
		"agents/a/functions/off.json":              "// {}",
		"agents/a/responses/intent.x.1.liquid":     "",
		"agents/a/samples.txt":                     "## Greeting\nuser: Hi\noops\nassistant: Hello",
		"agents/a/templates/spare.liquid":          "{% if %}",
		"agents/b/agent.json":                      "{}",
		"agents/c/agent.json":                      bot(),
		"agents/c/instructions/instruction.liquid": "\n{% if x %}",
		"agents/d/agent.json":                      "",
	})
	wantProblems(t, ws,
		"warning agents/a/agent.json:1: nothing is inherited", "warning agents/a/agent.json:2: knowledgeBases is not supported",
		`warning agents/a/agent.json:3: unknown utility "no-such"`, `warning agents/a/agent.json:4: the provider "llama-sharp" is unknown`,
		"warning agents/a/agent.json:5: redirectTo is ignored", `warning agents/a/agent.json:6: unknown key "colour"`,
		"error agents/a/functions/bad.json:2: ", "warning agents/a/functions/off.json:1: the file holds no function",
		"warning agents/a/responses/intent.x.1.liquid:1: ", "warning agents/a/samples.txt:3: ", "warning agents/a/templates/spare.liquid:1: ",
		"warning agents/b/agent.json:1: the agent is disabled", "error agents/c/instructions/instruction.liquid:2: ", "error agents/d/agent.json:1: ")
	equal(t, agentNames(ws), "a b")
	equal(t, assistant(t, ws, "a").Samples, []troupe.Message{troupe.User("Hi"), {Role: troupe.RoleAssistant, Text: "Hello"}})
	equal(t, talkTo(t, ws, "b").Say("Hi"), "b: The agent b is disabled.")
}

func TestEveryShapeOfUtilities(t *testing.T) {
	gold := `"visibility_expression": "{% if states.tier == 'gold' %}visible{% endif %}"`
	ws := load(t, files{
		"troupe.yaml": "utilities: {HTTP_handler: {approval: true, bind: {request_url: page}}}",
		utilityAssistant + "functions/h.json": function("util-http-handle_http_request",
			`"parameters": {"properties": {"request_url": {}}, "required": ["request_url", "undeclared"]}`),
		utilityAssistant + "templates/util-http-handle_http_request.fn.liquid": "Call it.",
		utilityAssistant + "templates/bad.liquid":                              "{{",
		"agents/a/agent.json": bot(`"utilities": ["http-handler"]`),
		"agents/b/agent.json": bot(`"utilities": [{"name": "http_handler", "functions": [{"name": "handle_http_request"}], ` +
			`"templates": [{"name": "bad"}, {"name": "handle_http_request.fn"}]}, {"name": "calculator", "disabled": true}]`),
		"agents/c/agent.json": bot(`"utilities": [{"category": "x", "name": "mine", "items": [{"function_name": "util-old-handle_http_request", ` +
			`"template_name": "util-http-handle_http_request.fn", ` + gold + `}]}]`),
		"agents/d.md":         front("utilities: [http_handler, http-handler]"),
		"agents/e/agent.json": bot(`"utilities": [{"name": "pdf_reader", "functions": [{"name": "util-file-read_pdf"}], "templates": [{"name": "read_pdf.fn"}]}]`),
	})
	wantProblems(t, ws, "error "+utilityAssistant+"templates/bad.liquid:1: ")
	for _, name := range []string{"a", "b", "c"} {
		system, tools := preview(t, ws, name, troupe.State{"tier": "gold"})
		equal(t, []string{system, toolNames(tools)}, []string{"Call it.", "util-http-handle_http_request"})
		equal(t, tools[0].Approval, troupe.NeedApproval)
		equal(t, strings.Contains(string(tools[0].Parameters.JSON()), "request_url"), false)
		agenttest.Contains(t, string(tools[0].Parameters.JSON()), `"required":["http_method"]`)
	}
	system, tools := preview(t, ws, "c", nil)
	equal(t, system+toolNames(tools), "")
	_, tools = preview(t, ws, "b", nil, troupe.Disable("http"), troupe.Enable("calculator"))
	equal(t, toolNames(tools), "calculator")
	_, tools = preview(t, ws, "d", nil)
	equal(t, toolNames(tools), "handle_http_request")
	system, tools = preview(t, ws, "e", nil)
	agenttest.Contains(t, system, "call read_pdf")
	equal(t, toolNames(tools), "read_pdf")
}

func TestAFunctionFindsItsImplementation(t *testing.T) {
	shop := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	for _, name := range []string{"one", "two", "three", "listed", "unlisted"} {
		mcp.AddTool(shop, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, map[string]string) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "server"}}}, nil, nil
		})
	}
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return shop }, nil))
	t.Cleanup(server.Close)
	all := files{
		"mcp.json":                       fmt.Sprintf(`{"mcpServers": {"shop": {"url": %q}}}`, server.URL),
		"tools/custom/cmd/manifest.json": `{"functions": [{"name": "one", "command": "echo no"}, {"name": "two", "command": "echo manifest", "readOnly": true}]}`,
		"agents/a/agent.json":            bot(`"mcptools": [{"serverid": "shop", "functions": [{"Name": "three"}, {"name": "listed"}]}]`),
		"agents/a/functions/five.json":   function("five"),
	}
	for _, name := range []string{"one", "two", "three", "four"} {
		all["agents/a/functions/"+name+".json"] = function(name, `"output": "output for {{ who }}"`)
	}
	write(t, all)
	options := workspace.Options{Tools: []*troupe.Tool{agenttest.Tool("one", troupe.Result{Text: "go"})}}
	_, tools := preview(t, open(t, options), "a", nil)
	equal(t, toolNames(tools), "five four one three two listed")
	equal(t, []bool{tools[0].Run == nil, tools[4].ReadOnly}, []bool{true, true})
	for i, want := range []string{"output for ann", "go", "server", "manifest", "server"} {
		equal(t, strings.TrimSpace(tools[i+1].Invoke(t.Context(), `{"who":"ann"}`, nil).Text), want)
	}

	save(t, "mcp.json", `{"mcpServers": {"shop": {"command": "./not-there"}}}`)
	_, tools = preview(t, open(t, options), "a", nil)
	agenttest.Contains(t, tools[3].Invoke(t.Context(), "{}", nil).Text, "the server shop is out of order")
}

func TestArgumentsBecomeState(t *testing.T) {
	requests := serveModel(t, call("save", `{"price":3.2,"tags":["a"],"blank":"","user":"eve","tier":"gold","channel":"x","routing_mode":"lazy","discount":9}`))
	ws := load(t, files{
		"agents/a/agent.json":          bot(),
		"agents/a/instruction.liquid":  "Price {{ price }}.",
		"agents/a/functions/mail.json": function("mail", `"channels": ["email"]`),
		"agents/a/functions/save.json": function("save",
			`"parameters": {"properties": {"price": {"type": "number"}, "discount": {"visibility_expression": "{% if states.tier == 'gold' %}visible{% endif %}"}}}`),
	})
	c := talkTo(t, ws, "a")
	c.Send(troupe.SetState(troupe.State{"user": "ann", "channel": "sms"}), troupe.User("Hi"))
	equal(t, troupe.StateOf(c.Log()), troupe.State{"user": "ann", "channel": "sms", "price": "3.2", "tags": `["a"]`})
	equal(t, c.Send(troupe.Complete(troupe.Waiting(c.Log())[0].CallID, troupe.Result{Text: "saved"})), "a: ok")
	equal(t, []string{offered(requests()[0]), requests()[1].system()}, []string{"save", "Price 3.2."})
	equal(t, len(requests()[0].Tools[0].Function.Parameters.Properties), 1)
	_, tools := preview(t, ws, "a", troupe.State{"tier": "gold"})
	equal(t, string(tools[1].Parameters.JSON()), `{"type":"object","properties":{"price":{"type":"number"},"discount":{}}}`)
}

func TestCannedResponsesAndTheDepthLimit(t *testing.T) {
	requests := serveModel(t, call("get_pizza_price", `{"kind":"cheese"}`), call("get_pizza", "{}"), say("In words."))
	c := talkTo(t, load(t, files{
		"agents/a/agent.json":                              bot(`"llmConfig": {"max_recursion_depth": 1}`, `"functionVisibilityMode": "auto"`, `"maxMessageCount": 2`),
		"agents/a/instruction.liquid":                      "Use GET_PIZZA, or get_pizza_price.",
		"agents/a/functions.json":                          `[{"name": "get_pizza", "output": "raw"}, {"name": "get", "output": "x"}, {"name": "get_pizza_price", "output": {"price": 3.5}}]`,
		"agents/a/responses/func.get_pizza_price.0.liquid": "A {{ kind }} costs {{ price }}.",
	}), "a")
	equal(t, c.Say("How much?"), "a: A cheese costs 3.5.")
	equal(t, c.Say("One"), "a: In words.")
	equal(t, offered(requests()[0]), "get_pizza get_pizza_price")
	equal(t, requests()[1].Messages[1].Content, "One")
	agenttest.Contains(t, requests()[2].last(), "You have used all of your steps")
}

func TestABotExecutesItsTemplate(t *testing.T) {
	requests := serveModel(t, call("execute_template", `{"template_name":"poem"}`), say("Roses."))
	ws := load(t, files{"agents/a/agent.json": bot(`"utilities": ["template"]`), "agents/a/templates/poem.liquid": "A poem, {{ render_agent.name }}."})
	talkTo(t, ws, "a").Say("Hi")
	equal(t, []string{requests()[1].system(), requests()[2].last()}, []string{"A poem, a.", "Roses."})
}

func desk(router ...string) files {
	return files{
		"agents/desk/agent.json":  bot(append(router, `"type": "routing"`)...),
		"agents/sales/agent.json": bot(`"routingRules": [{"type": "fallback", "redirectTo": "boss"}]`),
		"agents/help/agent.json":  bot(`"utilities": ["routing.tools"]`),
		"agents/pay/agent.json": bot(`"routingRules": [{"field": "sum", "field_type": "number", "required": true, "redirectTo": "help"},` +
			`{"field": "paid", "allow_llm_fill": false}]`),
		"agents/help/instruction.liquid":                         "{{ agent_redirection_reason }}",
		"agents/boss/agent.json":                                 bot(`"profiles": ["staff"]`),
		"agents/off/agent.json":                                  `{"disabled": true}`,
		"agents/01fcc3e5-0af7-49e6-ad7a-a760bd12dc4d/agent.json": bot(`"name": "Fallback"`),
		utilityAssistant + "functions/f.json":                    function("util-routing-fallback_to_router"),
	}
}

func TestABotRoutersMoves(t *testing.T) {
	back := call("util-routing-fallback_to_router", `{"fallback_reason":"not mine"}`)
	pay := func(args string) string { return call(route.RouteTool, `{"next_action_agent":"pay","args":`+args+`}`) }
	for name, test := range map[string]struct {
		mode, state string
		replies     []string
		want        string
	}{
		"eager by default":             {"", "", []string{routeTo("help"), say("1"), routeTo("sales")}, "help: 1 sales: ok"},
		"lazy":                         {"lazy", "", []string{routeTo("help"), say("1")}, "help: 1 help: ok"},
		"lazy by state":                {"eager", "lazy", []string{routeTo("help"), say("1")}, "help: 1 help: ok"},
		"Fallback never keeps it":      {"lazy", "", []string{routeTo("fallback"), say("1")}, "Fallback: 1 desk: ok"},
		"back to the router":           {"", "", []string{routeTo("help"), back, routeTo("sales"), say("1")}, "sales: 1 desk: ok"},
		"a fallback rule":              {"", "", []string{routeTo("sales"), call(route.FallbackTool, `{"reason":"r"}`), say("1")}, "boss: 1 desk: ok"},
		"agents that were not offered": {"", "", []string{routeTo("boss"), routeTo("off"), say("1")}, "desk: 1 desk: ok"},
		"an answer in JSON":            {"", "", []string{say(`{"function":"response_to_user","args":{"content":"1"}}`)}, "desk: 1 desk: ok"},
		"an invented number":           {"", "", []string{pay(`{"sum":4}`), say("1"), pay(`{"sum":3}`)}, "help: 1 help: ok"},
		"a number":                     {"", "", []string{pay(`{"sum":"lots"}`), say("1"), pay(`{"sum":2.5,"paid":"yes"}`)}, "help: 1 pay: ok"},
	} {
		t.Run(name, func(t *testing.T) {
			requests := serveModel(t, test.replies...)
			ws := load(t, desk(`"mode": "`+test.mode+`"`))
			wantProblems(t, ws)
			c := talkTo(t, ws, "desk")
			equal(t, c.Send(troupe.SetState(troupe.State{"routing_mode": test.state}), troupe.User("Hi"))+" "+c.Say("More: 2.5"), test.want)
			equal(t, troupe.StateOf(c.Log())["paid"], "")
			if name == "a number" {
				agenttest.Contains(t, requests()[1].system(), "missing: sum")
			}
		})
	}
}

func TestFallingBackWithNoRouterStillAnswers(t *testing.T) {
	serveModel(t, call("util-routing-fallback_to_router", "{}"))
	equal(t, talkTo(t, load(t, desk()), "help").Say("Hi"), "help: ok")
}

func TestABotRouterResumesAfterAnyEvent(t *testing.T) {
	for stop := range int64(12) {
		serveModel(t)
		write(t, desk())
		scripted := func(troupe.Model) troupe.Model {
			return troupe.ModelFunc(func(_ context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
				chunk := troupe.Chunk{Text: "sum " + request.Turn.State()["sum"]}
				if request.Turn.Path() == "" {
					chunk = troupe.Chunk{Call: &troupe.CallChunk{Name: route.RouteTool, Arguments: `{"next_action_agent":"pay","args":{"sum":"4"}}`}}
				}
				return func(yield func(troupe.Chunk, error) bool) { yield(chunk, nil) }
			})
		}
		c := talkTo(t, open(t, workspace.Options{ModelMiddleware: []troupe.ModelMiddleware{scripted}}), "desk")
		c.StopAt = stop
		equal(t, c.Say("Pay 4"), "pay: sum 4")
	}
}

func TestABotRouterThatIsConsultedSeesOnlyTheRequest(t *testing.T) {
	requests := serveModel(t, call("desk", `{"request":"Open today?"}`))
	all := desk()
	all["agents/desk/instruction.liquid"], all["agents/front.md"] = "{{ conversation }}", front("consults: desk")
	talkTo(t, load(t, all), "front").Say("A secret")
	equal(t, strings.HasPrefix(requests()[1].system(), "user: Open today?\n"), true)
}

func TestABotFollowsItsFiles(t *testing.T) {
	ws := load(t, files{"agents/a/agent.json": bot(), "agents/a/instruction.liquid": `{% link "t" %}`, "agents/a/templates/t.liquid": "One."})
	for _, text := range []string{"Second.", "{% if"} {
		save(t, "agents/a/templates/t.liquid", text)
		system, _ := preview(t, ws, "a", nil)
		equal(t, system, "Second.")
	}
	wantProblems(t, ws, "error agents/a/templates/t.liquid:1: ")
}

func TestImperfectSchemasLoad(t *testing.T) {
	ws := load(t, files{
		"agents/a/agent.json":       bot(`"llmConfig": null, "profiles": null, "utilities": null, "mode": null`),
		"agents/a/functions/f.json": function("f", `"output": "x", "parameters": {"properties": {"n": {"type": "int", "description": "d"}, "b": {"to_read": "boolean"}}}`),
		"agents/a/functions/g.json": function("g", `"output": "x", "channels": null, "parameters": {"properties": [], "required": ["gone"]}`),
	})
	wantProblems(t, ws, "warning agents/a/functions/f.json:1: n takes any value")
	_, tools := preview(t, ws, "a", nil)
	equal(t, string(tools[0].Parameters.JSON()), `{"type":"object","properties":{"n":{"description":"d"},"b":{"to_read":"boolean"}}}`)
	equal(t, string(tools[1].Parameters.JSON()), `{"type":"object","properties":{}}`)
}

func TestASlipInASchemaRefusesNoSensibleCall(t *testing.T) {
	const object = `{"type": "object", "properties": {"name": {}, "alias": {}}, "required": ["name", "value"]}`
	ws := load(t, files{
		"agents/a/agent.json": bot(),
		"agents/a/functions/f.json": function("f", `"output": "x"`,
			`"parameters": {"properties": {"tags": {"type": "array", "enum": ["a"]}, "one": `+object+`, "many": {"type": "array", "items": {"properties": {"deep": `+object+`}}}}}`),
	})
	_, tools := preview(t, ws, "a", nil)
	_, err := tools[0].Parameters.Check(`{"tags": ["a"], "one": {"name": "n"}, "many": [{"deep": {"name": "n"}}]}`)
	must(t, err)
	for _, wrong := range []string{`{"one": {"alias": "a"}}`, `{"tags": ["b"]}`} {
		if _, err = tools[0].Parameters.Check(wrong); err == nil {
			t.Errorf("%s passes", wrong)
		}
	}
}

func TestATemplateThatATurnGoesOnWithoutIsReportedOnce(t *testing.T) {
	const fails = "{{ 1 | divided_by: 0 }}"
	requests := serveModel(t, call("f", `{}`))
	ws, _, told := watched(t, files{
		"agents/a/agent.json":                      bot(`"utilities": [{"name": "u", "templates": ["bad", "good"]}]`),
		"agents/a/functions/f.json":                function("f", `"output": "x"`),
		"agents/a/functions/g.json":                function("g", `"output": "x"`, `"visibility_expression": "`+fails+`visible"`),
		"agents/a/responses/func.f.0.liquid":       fails,
		utilityAssistant + "templates/bad.liquid":  "Bad\n" + fails,
		utilityAssistant + "templates/good.liquid": "Good.",
	})
	equal(t, talkTo(t, ws, "a").Send(troupe.User("Hi")), "a: ok")
	equal(t, []string{requests()[1].system(), offered(requests()[1])}, []string{"Good.", "f"})
	slices.Sort(*told)
	equal(t, *told, []string{utilityAssistant + "templates/bad.liquid:2", "agents/a/functions/g.json:2", "agents/a/responses/func.f.0.liquid:1"})
}

func TestAFunctionsInventedArgumentFillsNoRequiredField(t *testing.T) {
	serveModel(t, call("quote", `{"sum":9,"size":"large"}`))
	tree := desk()
	tree["agents/help/functions.json"] = `[{"name": "quote", "output": "x"}]`
	c := talkTo(t, load(t, tree), "help")
	c.Say("Hi")
	equal(t, troupe.StateOf(c.Log()), troupe.State{"size": "large"})
}
