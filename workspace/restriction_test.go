package workspace_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace"
)

const (
	shopDocument = `
openapi: 3.0.0
servers: [{url: "%s/{stage}", variables: {stage: {default: production}}}]
paths:
  /orders:
    get: {operationId: list, parameters: [{name: customerId, in: query}]}
  /refunds/{customer_id}:
    post:
      operationId: refund
      parameters: [{name: customer_id, in: path}]
      requestBody: {content: {application/json: {schema: {properties: {customer_id: {type: string}}}}}}
  /notes:
    post: {operationId: note, requestBody: {content: {application/json: {schema: {type: object}}}}}
  /xml:
    post: {operationId: xml, requestBody: {content: {application/xml: {}}}}
`
	shopSettings = "utilities:\n  shop:\n    approval: {refund: staff}\n    bind: {customer_id: user_id}\n"
	pingPath     = "tools/custom/ping/manifest.json"
)

// shop returns the files with an API at ${SHOP}, which echoes, and a command.
func shop(t *testing.T, more files) files {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, r.RequestURI, " ", r.Header.Get("X-A"), r.Header.Get("X-B"), string(body))
	}))
	t.Cleanup(server.Close)
	t.Setenv("SHOP", server.URL)
	all := files{"tools/openapi/shop.yaml": fmt.Sprintf(shopDocument, server.URL), pingPath: manifest("echo ran")}
	maps.Copy(all, more)
	return all
}

// outcome says what a call for the user 7 comes to: an approval, "refused", "invalid", or its result.
func outcome(t *testing.T, ws *workspace.Workspace, name, arguments string) string {
	t.Helper()
	tool := toolOf(t, ws, name)
	if tool.Approval != "" {
		return string(tool.Approval)
	}
	result := tool.Invoke(t.Context(), arguments, troupe.State{"user_id": "7"})
	if result.Error && strings.Contains(result.Text, "out of order") {
		return "refused"
	}
	if strings.HasPrefix(result.Text, "Invalid arguments") {
		return "invalid"
	}
	return strings.TrimSpace(result.Text)
}

func outcomes(t *testing.T, ws *workspace.Workspace) string {
	t.Helper()
	return outcome(t, ws, "shop_refund", "{}") + ", " + outcome(t, ws, "shop_list", "{}") + ", " + outcome(t, ws, "ping_Send", "{}")
}

func hasProblem(t *testing.T, ws *workspace.Workspace, severity workspace.Severity, part string) {
	t.Helper()
	if !slices.ContainsFunc(ws.Problems(), func(p workspace.Problem) bool { return p.Severity == severity && strings.Contains(p.Error(), part) }) {
		t.Errorf("no %s with %q in %v", severity, part, ws.Problems())
	}
}

func TestABindCoversEveryToolOfItsUtility(t *testing.T) {
	ws := load(t, shop(t, files{"troupe.yaml": "utilities: {shop: {bind: {customer_id: user_id}}}"}))
	wantProblems(t, ws)
	equal(t, outcomes(t, ws), `/production/refunds/7 {"customer_id":"7"}, /production/orders?customerId=7, ran`)
	equal(t, outcome(t, ws, "shop_note", `{"body":{"text":"hi"}}`), `/production/notes {"text":"hi"}`)
	for name, body := range map[string]string{"shop_note": `{"order":{"CustomerID":8}}`, "shop_xml": `"<customerId>8</customerId>"`} {
		if got := outcome(t, ws, name, `{"body":`+body+`}`); !strings.Contains(got, "not yours to choose") {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestUsersCannotBeGivenTheirIdentityOrABoundVariable(t *testing.T) {
	ws := load(t, shop(t, files{"troupe.yaml": "utilities: {shop: {bind: {customer_id: account}}}\nserver:\n  userState:\n  - locale\n  - account\n  - User_ID"}))
	wantProblems(t, ws, "error troupe.yaml:5: userState cannot list account", "error troupe.yaml:6: userState cannot list User_ID")
}

func TestASlipInTheConfigRunsNothing(t *testing.T) {
	const all, onlyShop = "refused, refused, refused", "refused, refused, ran"
	for text, want := range map[string]string{
		"utilites: {shop: {approval: true}}":                           all,
		"utilities:\nshop:\n  approval: true":                          all,
		"utilities:\n  shop:\n  approval: true":                        all,
		"utilities:\n  shop:\napproval: true":                          all,
		"utilities: {store: {approval: true}}":                         all,
		"server:\n  utilities: {shop: {approval: true}}":               all,
		"providers:\n  local:\n    utilities: {shop: {approval: yes}}": all,
		"extra:\n  seed: 1\n  utilities: {shop: {approval: true}}":     all,
		"utilities: {shop: {timeout: 5s}, shpo: {approval: true}}":     onlyShop,
		"utilities: {shop: {serverVariables: {stag: test}}}":           onlyShop,
		"utilities: {shop: {serverVariables: {stage: ''}}}":            onlyShop,
		"utilities: {shop: {aproval: true}}":                           onlyShop,
		"utilities: {shop: {headers: {X-A: a, approval: true}}}":       onlyShop,
		"utilities: {shop: {approval: [refnd]}}":                       onlyShop,
		"utilities: {shop: {exclude: [refnd]}}":                        onlyShop,
		"utilities: {shop: {bind: {client: user_id}}}":                 onlyShop,
		"utilities:\n  shop:\n    bind:":                               onlyShop,
		"utilities:\n  shop:\n    baseAddress:":                        onlyShop,
		"utilities: {shop: {baseAddress: '${ABSENT:-}'}}":              onlyShop,
	} {
		t.Run(text, func(t *testing.T) {
			ws := load(t, shop(t, files{"troupe.yaml": text}))
			hasProblem(t, ws, workspace.SeverityError, "troupe.yaml")
			equal(t, outcomes(t, ws), want)
		})
	}
	ws := load(t, files{"troupe.yaml": "utilites: {calculator: {approval: true}}\nserver: {lockedState: [tier]}"})
	equal(t, outcome(t, ws, "calculator", "{}"), "refused")
	hasProblem(t, ws, workspace.SeverityError, "only the variables that server.userState lists")
}

func TestAMisnamedConfigRunsNothing(t *testing.T) {
	for name, misnamed := range map[string]bool{
		"troup.yaml": true, "troupe.yaml.txt": true, "Troupe.yalm": true, "route.yaml": false, "troupe.yaml.example": false, "troupe.log": false,
	} {
		t.Run(name, func(t *testing.T) {
			ws := load(t, files{name: "utilities: {http: {approval: true}}"})
			equal(t, []bool{len(ws.Problems()) > 0, outcome(t, ws, "handle_http_request", "{}") == "refused"}, []bool{misnamed, misnamed})
			save(t, "troupe.yaml", "{}")
			wantProblems(t, ws)
		})
	}
}

func TestASlipInTheConfigSendsNoConversationElsewhere(t *testing.T) {
	for _, text := range []string{"modl: local", "model: ${ABSENT}", "model: openai/m\nprovders: {openai: {baseUrl: 'http://127.0.0.1:1'}}"} {
		requests := serveModel(t)
		if _, err := turn(t, load(t, files{"troupe.yaml": text})); err == nil || len(requests()) > 0 {
			t.Errorf("%q: the model was asked", text)
		}
	}
}

func TestAnUnsetVariableIsNamedAndRunsNothing(t *testing.T) {
	t.Setenv("BLANK", " ")
	for _, setting := range []string{"baseAddress: '${ABSENT}'", "baseAddress: 'http://${ABSENT}/v1'", "headers: {X-A: 'Bearer ${ABSENT}'}", "exclude: ['${ABSENT}']", "token: '${BLANK:-${ABSENT}}'"} {
		ws := load(t, shop(t, files{"troupe.yaml": "utilities: {shop: {" + setting + "}}"}))
		hasProblem(t, ws, workspace.SeverityError, "ABSENT is not set")
		equal(t, outcomes(t, ws), "refused, refused, ran")
		if text := toolOf(t, ws, "shop_list").Invoke(t.Context(), "{}", nil).Text; !strings.Contains(text, "ABSENT") {
			t.Errorf("%s: got %q", setting, text)
		}
	}
}

func TestKeysInAnAgent(t *testing.T) {
	for keys, runs := range map[string]bool{
		"approval: true": false, "disable: [http]": false, "bind: {a: b}": false, "requiresApproval: true": false, "acess: admins": false,
		"utilites: [http]": false, "sandbox: true": false, "http: {approval: true}": false, "tools: {pay: {approval: true}}": false,
		"name: a\nacess: admins": false, "name: a\naproval: true": false, "name: a\nbnd: {a: b}": false, "name: a\ndisabeld: [http]": false,
		"name: a\ntool: Read": false, "name: a\npermision: {edit: deny}": false, "name: a\nread_onyl: true": false, "name: a\nmodle: local": false,
		"description: a: b\naccess admins": false, "description: a: b\n  access: admins": false, "description: a: b\naccess:admins": false,
		"description: x\nrequires approval: true": false, "description: x\n'<b> c': 1": true,
		"color: red\n  approval: true": false, "description: a: <example>\napproval: true\n</example>": false, "description: a: b\n tools: Read": false,
		"color: blue\nmaxTurns: 3\npermissionMode: plan\ndisallowedTools: Write\nallowed-tools: Read\nskills: [a]\nhooks: {}": true,
		"mode: subagent\nsteps: 3\npermission: {bash: {find: allow}}\nhidden: true\nreasoningEffort: low\ntop_k: 4":           true,
		"kind: local\ntarget: vscode\ninfer: true\ndisable-model-invocation: true\nhandoffs: []\nargument-hint: x":            true,
	} {
		ws := load(t, files{"agents/a.md": "---\n" + keys + "\n---"})
		if _, err := ws.Agent("a"); (err == nil) != runs || len(ws.Problems()) == 0 {
			t.Errorf("%q: got %v, %v", keys, err, ws.Problems())
		}
	}
	hasProblem(t, load(t, files{"agents/a.md": "---\nrequiresApproval: true\n---"}), workspace.SeverityError, "in troupe.yaml")
	if _, err := load(t, files{"agents/b/agent.json": `{"disabled": false, "approval": true}`}).Agent("b"); err == nil {
		t.Error("an agent.json with an approval runs")
	}
}

func layered(t *testing.T, base, stage files) *workspace.Workspace {
	for path, text := range stage {
		base["stage/"+path] = text
	}
	write(t, base)
	return open(t, workspace.Options{Dirs: []string{".", "stage"}})
}

func TestSettingsMergeKeyByKey(t *testing.T) {
	const base = shopSettings + "    headers: {X-A: a}\n    exclude: [xml]\n    baseAddress: ${SHOP}/base\n"
	const kept = "staff, /base/orders?customerId=7 a, ran"
	for stage, want := range map[string]struct{ outcomes, lifted string }{
		"{baseAddress: '${SHOP}/stage', headers: {X-B: b}}": {"staff, /stage/orders?customerId=7 ab, ran", ""},
		"null":                          {kept, ""},
		"{approval: [], bind: {}}":      {kept, ""},
		"{exclude: [note]}":             {kept, ""},
		"{approval: [list, refund]}":    {"staff, approval, ran", ""},
		"{approval: true}":              {"staff, approval, ran", ""},
		"{baseAddress: null}":           {"refused, refused, ran", ""},
		"{approval: {shop_refund: on}}": {"approval, /base/orders?customerId=7 a, ran", "approval of shop_refund, which troupe.yaml:3"},
		"{approval: false}":             {`/base/refunds/7 a{"customer_id":"7"}, /base/orders?customerId=7 a, ran`, "approval of refund"},
		"{bind: {customerId: false}}":   {"staff, /base/orders a, ran", "bind of customer_id"},
		"{exclude: []}":                 {kept, "limit of exclude"},
	} {
		t.Run(stage, func(t *testing.T) {
			ws := layered(t, shop(t, files{"troupe.yaml": base}), files{"troupe.yml": "Utilities: {SHOP: " + stage + "}"})
			equal(t, outcomes(t, ws), want.outcomes)
			utility, _ := ws.Utility("shop")
			equal(t, slices.ContainsFunc(utility.Tools, func(tool *troupe.Tool) bool { return tool.Name == "shop_xml" }), stage == "{exclude: []}")
			if want.lifted != "" {
				hasProblem(t, ws, workspace.SeverityWarning, "troupe.yml:1: this lifts the "+want.lifted)
			} else if !strings.HasPrefix(want.outcomes, "refused") {
				wantProblems(t, ws)
			}
		})
	}
}

func TestServerAndProviderSettingsMerge(t *testing.T) {
	ws := layered(t, files{"troupe.yaml": `
sandbox: true
utilities: {http: {baseAddress: "${ABSENT}"}}
providers: {own: {baseUrl: "http://127.0.0.1:1/v1"}}
server: {readOnly: true, userTurns: 2, oidc: {issuer: "http://127.0.0.1:1", audience: a}}`,
	}, files{"troupe.yaml": `
sandbox: false
utilities: {http: {baseAddress: "http://127.0.0.1:1"}}
providers: {own: {apiKey: k}}
server: {maxTurns: 3, oidc: {audience: b}}`})
	wantProblems(t, ws, "warning stage/troupe.yaml:2: this lifts the limit of sandbox")
	settings, err := ws.ServerSettings()
	must(t, err)
	equal(t, settings, workspace.ServerSettings{ReadOnly: true, UserTurns: 2, MaxTurns: 3, OIDC: workspace.OIDC{Issuer: "http://127.0.0.1:1", Audience: "b"}})
	equal(t, len(ws.Providers()), 1)
}

func pingWith(keys string) string {
	return `{"functions": [{"name": "Send", "description": "Sends.", ` + keys + `"command": "echo ran"}]}`
}

func TestAReplacedManifestKeepsItsRestrictions(t *testing.T) {
	for _, c := range []struct{ base, stage, want, problem string }{
		{`"approval": "staff",`, "", "staff", ""},
		{`"approval": "staff",`, `"approval": false,`, "ran", "warning stage/" + pingPath + ":1: this lifts the approval of Send"},
		{`"sandbox": true,`, "", "refused", "error stage/" + pingPath + ":1: Send runs in a sandbox"},
		{`"sandbox": true,`, `"sandbox": false,`, "ran", "warning stage/" + pingPath + ":1: this lifts the sandbox of Send"},
	} {
		ws := layered(t, files{pingPath: pingWith(c.base)}, files{pingPath: pingWith(c.stage)})
		equal(t, outcome(t, ws, "ping_Send", "{}"), c.want)
		if c.problem == "" {
			wantProblems(t, ws)
		} else {
			wantProblems(t, ws, c.problem)
		}
	}
}

func TestAReplacedAgentKeepsItsRestrictions(t *testing.T) {
	const base = "---\naccess: admins\ndisabled: [http]\n---"
	ws := layered(t, files{"agents/a.md": base}, files{"agents/a.md": "---\nutilities: [http, calculator]\n---"})
	equal(t, []any{ws.Agents()[0].Access, ws.Agents()[0].Functions}, []any{"admins", []string{"calculator"}})
	ws = layered(t, files{"agents/a.md": base}, files{"agents/a.md": "---\naccess: users\ndisabled: []\n---"})
	wantProblems(t, ws, "warning stage/agents/a.md:2: this lifts", "warning stage/agents/a.md:3: this lifts")
}

func TestARemovedOverrideLeavesItsRestrictions(t *testing.T) {
	ws := layered(t, files{"agents/a.md": "A.", pingPath: pingWith("")}, files{"agents/a.md": "---\naccess: admins\n---", pingPath: pingWith(`"approval": true,`)})
	for _, path := range []string{"stage/agents/a.md", "stage/" + pingPath} {
		must(t, os.Remove(path))
		hasProblem(t, ws, workspace.SeverityWarning, "the file is gone")
	}
	equal(t, []string{ws.Agents()[0].Access, outcome(t, ws, "ping_Send", "{}")}, []string{"admins", "approval"})
}

func TestASlipCountsBesideABrokenFunction(t *testing.T) {
	partial := strings.Replace(pingWith(""), "[", `[{"name": "Broken"}, `, 1)
	for name, want := range map[string]string{"Broken": "ran", "Sned": "refused"} {
		ws := load(t, files{pingPath: partial, "troupe.yaml": "utilities: {ping: {approval: [" + name + "]}}"})
		equal(t, outcome(t, ws, "ping_Send", "{}"), want)
	}
}

func TestWhileTheConfigIsBrokenTheStricterHolds(t *testing.T) {
	const (
		old, refused = "staff, /production/orders?customerId=7, ran", "refused, refused, refused"
		stricter     = "staff, /production/orders?customerId=7, approval"
		ping         = "  ping: {approval: true}\n"
		removed      = "\x00"
	)
	for name, c := range map[string]struct {
		saves []string
		want  string
	}{
		"emptied":                    {[]string{""}, old},
		"null":                       {[]string{"null\n"}, old},
		"only its first key":         {[]string{"utilities:\n"}, old},
		"cut after a key":            {[]string{shopSettings[:strings.Index(shopSettings, "shop:")+6]}, old},
		"commented out":              {[]string{"# utilities:\n"}, old},
		"removed":                    {[]string{removed}, old},
		"cut off":                    {[]string{"utilities: {shop: {"}, old},
		"lifted beside an error":     {[]string{"maxTokens: many"}, old},
		"added beside an error":      {[]string{"maxTokens: many\nutilities:\n" + ping}, stricter},
		"added beside its own error": {[]string{"utilities: {ping: {approval: true, maxOutputBytes: x}}"}, stricter},
		"added, then emptied":        {[]string{"maxTokens: many\nutilities:\n" + ping, "", "["}, stricter},
		"added beside bad YAML":      {[]string{shopSettings + ping + "model: [oops"}, refused},
		"added in a bad encoding":    {[]string{shopSettings + ping + "# caf\x00"}, refused},
		"added in an old encoding":   {[]string{shopSettings + ping + "# caf\xe9"}, stricter},
		"added with a slip":          {[]string{shopSettings + "  ping: {aproval: true}"}, "staff, /production/orders?customerId=7, refused"},
		"an unset variable":          {[]string{shopSettings + "    baseAddress: ${ABSENT}"}, "refused, refused, ran"},
		"mended":                     {[]string{"utilites: {}", shopSettings}, old},
		"cleared":                    {[]string{"", "{}"}, "invalid, /production/orders, ran"},
	} {
		t.Run(name, func(t *testing.T) {
			ws := load(t, shop(t, files{"troupe.yaml": shopSettings}))
			for _, text := range c.saves {
				if save(t, "troupe.yaml", text); text == removed {
					must(t, os.Remove("troupe.yaml"))
				}
				ws.Problems()
			}
			save(t, "other.txt", "a change to the folder")
			equal(t, outcomes(t, ws), c.want)
		})
	}
}

func TestAConfigThatWasNeverGoodKeepsItsRestrictions(t *testing.T) {
	ws := load(t, shop(t, files{"troupe.yaml": shopSettings + "maxTokens: many"}))
	save(t, "troupe.yaml", "maxTokens: lots\nutilities: {ping: {approval: true}, shop: {exclude: [xml]}}")
	equal(t, outcomes(t, ws), "staff, /production/orders?customerId=7, approval")
}

func TestANewFilterCountsBesideAnError(t *testing.T) {
	ws := load(t, shop(t, files{"troupe.yaml": "utilities: {shop: {exclude: [xml]}}"}))
	save(t, "troupe.yaml", "maxTokens: many\nutilities: {shop: {exclude: [refund]}}")
	utility, _ := ws.Utility("shop")
	equal(t, []string{utility.Tools[0].Name, utility.Tools[len(utility.Tools)-1].Name, fmt.Sprint(len(utility.Tools))}, []string{"shop_list", "shop_note", "2"})
}

func TestARemovedUtilityLeavesTheOthersWorking(t *testing.T) {
	ws := load(t, shop(t, files{"troupe.yaml": "utilities: {ping: {approval: true}}"}))
	must(t, os.Rename("tools/custom/ping", "tools/custom/other"))
	equal(t, []string{outcome(t, ws, "shop_list", "{}"), outcome(t, ws, "other_Send", "{}")}, []string{"/production/orders", "refused"})
}

func TestWhileAManifestIsBrokenTheStricterHolds(t *testing.T) {
	const approval = `"approval": true,`
	for _, c := range []struct{ good, broken, want string }{
		{approval, "", "approval"},
		{approval, pingWith(`"timeout": "soon",`), "approval"},
		{"", pingWith(approval + `"timeout": "soon",`), "refused"},
		{"", pingWith(`"aproval": true,`), "refused"},
		{"", pingWith(`"sandbox": true`), "refused"},
	} {
		ws := load(t, files{pingPath: pingWith(c.good)})
		save(t, pingPath, c.broken)
		equal(t, outcome(t, ws, "ping_Send", "{}"), c.want)
	}
}

func TestWhileAnAgentIsBrokenTheStricterHolds(t *testing.T) {
	const good = "---\nutilities: [calculator, http]\naccess: users\n---\nWhen asked, help."
	for text, want := range map[string]string{
		"": "users [calculator handle_http_request]",
		strings.Replace(good, "\n---\n", "\n", 1):                 "users [calculator handle_http_request]",
		"---\naccess: public\nmaxSteps: x\n---":                   "users [calculator handle_http_request]",
		"---\naccess: admins\ndisabled: [http]\nmaxSteps: x\n---": "admins [calculator]",
		"---\ndisabled: [htp]\n---":                               "",
		"---\napproval: true\n---":                                "",
		"---\naccess: admins\nmodel: [\n---":                      "",
	} {
		ws := load(t, files{"agents/a.md": good})
		save(t, "agents/a.md", text)
		got := ""
		for _, info := range ws.Agents() {
			got = fmt.Sprint(info.Access, " ", info.Functions)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestRestrictionsOfAnMCPServerFailClosed(t *testing.T) {
	type order struct {
		CustomerID string `json:"customerId,omitempty"`
	}
	crm := mcp.NewServer(&mcp.Implementation{Name: "crm"}, nil)
	for _, name := range []string{"drop", "find"} {
		mcp.AddTool(crm, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, order) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{}, nil, nil
		})
	}
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return crm }, nil))
	t.Cleanup(server.Close)
	entry := func(keys string) string {
		return fmt.Sprintf(`{"mcpServers": {"off": {"disabled": true}, "crm": {%s"url": %q}}}`, keys, server.URL)
	}
	offered := func(ws *workspace.Workspace) (names string) {
		utility, err := ws.Utility("crm")
		must(t, err)
		tools, _ := utility.Discover(t.Context())
		for _, tool := range tools {
			names += fmt.Sprint(tool.Name, len(tool.Bound()))
		}
		return names
	}
	for _, c := range []struct{ keys, settings, want string }{
		{"", "{off: {approval: true}, crm: {bind: {customer_id: user_id}}}", "crm_drop1crm_find1"},
		{"", "{crm: {bind: {client: user_id}}}", ""},
		{`"exclude": ["drop"],`, "{}", "crm_find0"},
		{`"include": ["drop", "find"],`, "{crm: {include: [find]}}", "crm_find0"},
		{`"exclude": ["dorp"],`, "{}", ""},
		{`"approval": true,`, "{}", ""},
		{`"headers": {"X-Key": "${ABSENT}"},`, "{}", ""},
	} {
		equal(t, offered(load(t, files{"mcp.json": entry(c.keys), "troupe.yaml": "utilities: " + c.settings})), c.want)
	}

	excluding := entry(`"exclude": ["drop"],`)
	equal(t, offered(layered(t, files{"mcp.json": excluding}, files{"mcp.json": entry("")})), "crm_find0")
	for _, c := range []struct{ good, broken, want string }{
		{excluding, strings.Replace(entry(""), `{"disabled": true}`, "{}", 1), "crm_find0"},
		{entry(""), entry(`"exclude": ["drop"], "timeout": "soon",`), ""},
		{entry(""), excluding[:len(excluding)-1], ""},
	} {
		ws := load(t, files{"mcp.json": c.good})
		save(t, "mcp.json", c.broken)
		equal(t, offered(ws), c.want)
	}
}
