package workspace_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/workspace"
)

func agentWith(keys string) string { return withKeys(keys + "\n") }

func TestOtherRuntimesModelsMeanTheDefault(t *testing.T) {
	for keys, want := range map[string]string{
		"model: inherit": "openai/usual", "model: sonnet": "openai/usual, warned", "model: gemini-3": "openai/usual, warned",
		"model: Claude Sonnet 4.5 (copilot)": "openai/usual, warned", "model: ['Claude Opus 4.5', GPT-5.2]": "openai/usual, warned",
		"model: [GPT-5.2, groq/fast]": "groq/fast", "model: github-copilot/gpt-5": "openai/usual, warned",
		"model: acme/large\nmode: all": "openai/usual, warned", "model: anthropic/claude\nname: a": "anthropic/claude",
		// These may be meant to keep a conversation away from the default provider.
		"model: acme/large": "broken", "model: olama/qwen\nmode: all": "broken", "model: lmstudio/qwen\nmode: all": "broken", "model: qwen3:8b": "broken",
	} {
		ws := load(t, files{"agents/a.md": agentWith(keys), "troupe.yaml": "model: openai/usual"})
		got := "broken"
		if all := ws.Agents(); len(all) == 1 {
			if got = all[0].Model; strings.Contains(fmt.Sprint(ws.Problems()), "the default model answers") {
				got += ", warned"
			}
		}
		equal(t, keys+": "+got, keys+": "+want)
	}
}

func TestDescriptionsNeedNotBeYAML(t *testing.T) {
	examples := "Use it. Examples:\n<example>\nContext: A diff.\nuser: \"Look: this\"\nassistant: \"Yes\"\n</example>\n\n<example>\nuser: Again\n</example>"
	for written, want := range map[string]string{
		"Reviews code. Use it for: diffs and patches.": "", "[Beta] Reviews code": "", "[Beta]": "", "`go vet` and @you": "", "*Fast* reviews": "",
		`"Says "no" often"`: `Says "no" often`, "'It's quick'": "It's quick", "One line\nand another": "", "Use when:\n- a diff\n- a patch": "", examples: "",
		`Use it.\n\n<example>\nuser: "Hi"\n</example>`: "Use it.\n\n<example>\nuser: \"Hi\"\n</example>", `Reads C:\new`: "",
	} {
		ws := load(t, files{"agents/a.md": agentWith("description: " + written + "\naccess: admins\nutilities: [calculator]\ncolor: red")})
		wantProblems(t, ws, fmt.Sprintf("warning agents/a.md:%d: ignored", 5+strings.Count(written, "\n")))
		if want == "" {
			want = written
		}
		info := ws.Agents()[0]
		equal(t, []any{info.Description, info.Access, info.Functions}, []any{want, "admins", []string{"calculator"}})
	}
}

func TestIgnoredKeysShareOneWarning(t *testing.T) {
	ws := load(t, files{"agents/a.md": agentWith(`name: Code Reviewer
color: #ff0000
type: coordinator
mode: primary
argument-hint: [file] [line: number]
agents: ['*']
rules: [be brief]
requires: {node: 20}
handoffs:
  - label: Next: build
    agent: builder
mcp-servers: {github: {env: {TOKEN: "${{ secrets.TOKEN }}"}}}
skills: a, b`)})
	wantProblems(t, ws, "warning agents/a.md:3: ignored, as troupe has no such setting for this agent: color, type, mode, argument-hint, agents, rules, requires, handoffs, mcp-servers, skills")
	equal(t, assistant(t, ws, "code reviewer").Name, "a")

	ws = load(t, files{"agents/a.md": agentWith("name: a\nreasoning: true\ntemperature: 0.1")})
	wantProblems(t, ws, "warning agents/a.md:3: reasoning must be")
	equal(t, *assistant(t, ws, "a").Settings.Temperature, 0.1)
}

func TestAgentsAreNamedAfterTheirFiles(t *testing.T) {
	described := agentWith("description: x")
	ws := load(t, files{
		"agents/Plan Mode.chatmode.md": "Hi", "agents/review.agent.md": "Hi", "agents/twin.md": "Hi", "agents/twin.agent.md": "Hi", "agents/README.zh-CN.md": "Hi",
		"agents/web/css.md": described, "agents/web/old/twin.md": described, "agents/web/README.md": described, "agents/web/notes.md": "Notes",
		"agents/tester/AGENT.md": described, "agents/web/lint/SKILL.md": described,
	})
	equal(t, agentNames(ws), "css Plan Mode review tester twin twin.agent web-old-twin")
	wantProblems(t, ws, "warning agents/twin.agent.md:1: another agent", "warning agents/web/notes.md:1: the file is ignored", "warning agents/web/old/twin.md:1: another agent")
	equal(t, assistant(t, ws, "review.agent").Name, "review")
	equal(t, assistant(t, load(t, files{"agents/main.md": "Hi", "agents/more/x.md": described}), "").Name, "main")
}

func TestASubagentIsClosedToUsers(t *testing.T) {
	for _, keys := range []string{"mode: subagent", "type: subagent", "user-invocable: false", "user-invokable: no", "hidden: true"} {
		ws := load(t, files{"agents/a.agent.md": agentWith(keys), "troupe.yaml": "agent: a"})
		wantProblems(t, ws, fmt.Sprintf("warning agents/a.agent.md:2: %q keeps a server's users", keys))
		equal(t, []string{assistant(t, ws, "").Name, ws.Agents()[0].Access}, []string{"a", "admins"})
		equal(t, load(t, files{"agents/a.md": agentWith(keys + "\naccess: users")}).Agents()[0].Access, "users")
	}
}

func TestOtherRuntimesSwitchesHold(t *testing.T) {
	for _, keys := range []string{"disable: true", "disabled: true", "enabled: false", "disable-model-invocation: true", "infer: false"} {
		ws := load(t, files{"agents/a.md": agentWith(keys), "agents/b.md": agentWith("consults: [a]")})
		_, err := ws.Agent("a")
		equal(t, []any{keys, err == nil, len(assistant(t, ws, "b").Tools)}, []any{keys, strings.Contains(keys, "in"), 0})
	}
	for keys, want := range map[string]int{"maxTurns: 5": 5, "max_turns: 500": 0, "steps: 3\nmaxSteps: 9": 3, "maxTurns: 40\nmaxSteps: 30": 30} {
		equal(t, assistant(t, load(t, files{"agents/a.md": agentWith(keys)}), "a").MaxSteps, want)
	}
}

// reach lists the tools that a model is offered once a conversation has switched everything
// on. A "?" marks those that need approval.
func reach(t *testing.T, ws *workspace.Workspace, name string) string {
	t.Helper()
	model := modeltest.New(modeltest.Say("ok"))
	agent := *assistant(t, ws, name)
	current, err := agent.Resolve(t.Context(), nil)
	must(t, err)
	agent = *current
	agent.Model, agent.Resolve = model, nil
	var inputs []troupe.Input
	for _, utility := range strings.Fields("calculator web ping shop crm") {
		inputs = append(inputs, troupe.Enable(utility))
	}
	for _, err := range troupe.NewRunner(&agent).Send(t.Context(), "c", append(inputs, troupe.User("Hi"))...) {
		must(t, err)
	}
	var names []string
	for _, tool := range model.Requests()[0].Tools {
		names = append(names, tool.Name+map[troupe.Need]string{troupe.NeedApproval: "?", troupe.NeedStaff: "!"}[tool.Approval])
	}
	return strings.Join(slices.Sorted(slices.Values(names)), " ")
}

func TestOtherRuntimesLimitsOnToolsHold(t *testing.T) {
	crm := mcp.NewServer(&mcp.Implementation{Name: "crm"}, nil)
	for _, name := range []string{"find", "drop"} {
		mcp.AddTool(crm, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return nil, nil, nil
		})
	}
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return crm }, nil))
	t.Cleanup(server.Close)
	const all = "calculator crm_drop! crm_find ping_Send web_read"
	cases := map[string]string{
		"name: a": all, "tools: ['*']": all, "permissionMode: bypassPermissions": all, "permission: allow": all, "readonly: false": all,
		"tools: []": "", "tools:": "", "tools: Read, Grep, Bash(git diff:*)": "", "allowed-tools: Read Grep": "", "tools: [Read": "",
		"tools: Read\nutilities: [web]": "", "tools: []\ninherit: rich": "", "inherit: poor": "", "tools: []\nconsults: [rich]": "",
		"description: x\nallowed tools: [web]": "web_read", "description: a: b\nread only: true": "calculator web_read",
		"tools: [mcp_*]": "crm_drop! crm_find", "tools: Bash(echo $(id) *), Bash git *": "", "tools: [find]": "", "disallowedTools: [drop, ping]": "calculator crm_find web_read",
		"tools: [Read, web]": "web_read", "tools: mcp__crm__find": "crm_find", "tools: ['crm/*']": "crm_drop! crm_find", "tools: [web(example.com)]": "",
		"tools: [crm]\ndisallowedTools: mcp__crm__drop": "crm_find", "tools: {'*': false, crm_find: true}": "crm_find",
		"disallowedTools: Write, Edit": "calculator web_read", "disallowedTools: [Bash(rm *)]": "calculator web_read", "tools: {write: false}": "calculator web_read",
		"disallowedTools: WebFetch": "calculator crm_drop! crm_find ping_Send", "readonly: true": "calculator web_read", "permissionMode: plan": "calculator web_read",
		"permissionMode: default":                       "calculator crm_drop! crm_find? ping_Send? web_read",
		"permission: {bash: {'*': allow, 'rm *': ask}}": "calculator crm_drop! crm_find? ping_Send? web_read",
		"permission: {'*': deny, web: allow}":           "web_read", "permission: {edit: denny}": "calculator web_read", "permission:\n  edit: [deny": "",
		"permissions: [{action: shell, resource: '*', effect: deny}]": "calculator web_read", "permissions: {deny: [crm, ping]}": "calculator web_read",
		"disallowedTools: run_terminal_cmd": "calculator web_read", "disallowedTools: mcp__plugin_my_kit_crm__drop": "calculator crm_find ping_Send web_read",
		"disallowedTools: mcp__plugin_x_crm__*": "calculator ping_Send web_read", `tools: ["*", "!crm_drop", "-ping"]`: "calculator crm_find web_read",
		`tools: [crm, "!mcp__crm__drop"]`: "crm_find", "coreTools: [web]": "web_read", "description: Use it for: x\navailable_tools: Read": "", "groups: [read]": "",
		"forbidden_tools: [Bash]": "calculator web_read", "tools_deny: [crm, ping]": "calculator web_read", "read_only_mode: true": "calculator web_read",
		"capabilities: {allowed_tools: [web]}": "web_read", "policy: strict": "", "can_edit: false": "", "bash: false": "calculator web_read",
		"mode: plan": "calculator web_read", "profile: read-only": "calculator web_read",
		"allow_delegation: true\ntool_timeout: 30\nrestricted: false\nbackground: false\ncapabilities: [tools]\nmcp-servers: {a: {tools: [b]}}": all,
		"hooks: {BeforeTool: []}": "calculator? crm_drop! crm_find? ping_Send? web_read?", "hooks: {PermissionRequest: []}": "calculator? crm_drop! crm_find? ping_Send? web_read?",
		"hooks: {PreToolUse: [{matcher: Bash}]}": "calculator? crm_drop! crm_find? ping_Send? web_read?",
	}
	folder := files{
		pingPath: manifest("echo ran"), "mcp.json": fmt.Sprintf(`{"mcpServers": {"crm": {"url": %q}}}`, server.URL), "troupe.yaml": "utilities: {crm: {approval: {drop: staff}}}",
		"agents/rich.md": agentWith("utilities: [web, ping]"), "agents/poor.md": agentWith("tools: []"), "agents/merging.md": agentWith("tools: []\nmergeUtility: true"),
	}
	keys := slices.Sorted(maps.Keys(cases))
	for i, text := range keys {
		folder[fmt.Sprintf("agents/%d.md", i)] = agentWith(text)
	}
	ws := load(t, folder)
	for i, text := range keys {
		equal(t, text+" -> "+reach(t, ws, fmt.Sprint(i)), text+" -> "+cases[text])
	}
	equal(t, assistant(t, ws, "merging").MergeUtilities, false)
	hasProblem(t, ws, workspace.SeverityWarning, "tools takes web_read away")
}

func TestAListOfToolsSwitchesNothingOn(t *testing.T) {
	ws := load(t, files{"agents/a.md": agentWith("tools: [web, http, calculator]")})
	wantProblems(t, ws, "warning agents/a.md:2: tools only limits the agent")
	equal(t, ws.Agents()[0].Functions, []string{})
}

func TestLimitsOutlastOtherVersionsOfAFile(t *testing.T) {
	limited := agentWith("description: Use when: asked\ntools: [calculator]\nmode: subagent")
	ws := layered(t, files{"agents/a.md": limited}, files{"agents/a.md": "Hi"})
	equal(t, []string{reach(t, ws, "a"), ws.Agents()[0].Access}, []string{"calculator", "admins"})
	ws = layered(t, files{"agents/a.md": limited}, files{"agents/a.md": agentWith("tools: [web]")})
	hasProblem(t, ws, workspace.SeverityWarning, "this lifts the earlier value of tools")

	equal(t, reach(t, layered(t, files{"agents/a.md": agentWith("coreTools: [web]")}, files{"agents/a.md": "Hi"}), "a"), "web_read")

	ws = load(t, files{"agents/a.md": limited})
	save(t, "agents/a.md", "")
	equal(t, reach(t, ws, "a"), "calculator")

	for _, broken := range []string{"tools: []\nutilities: [", "coreTools: []\nutilities: [", "readonly: true\nutilities: [nothing]"} {
		ws = load(t, files{"agents/a.md": "Hi"})
		save(t, "agents/a.md", agentWith(broken))
		if _, err := ws.Agent("a"); err == nil {
			t.Errorf("%q: the version with no limit still runs", broken)
		}
	}
}

func TestForeignBracesReachTheModel(t *testing.T) {
	requests := serveModel(t)
	for _, c := range []struct{ keys, body, want, warning string }{
		{"description: x", "Help {{ name | default: '' }}{{ channel }}. Use ${{ secrets.DEPLOY_TOKEN }} and {{PLACEHOLDER}}.", "Help Ada. Use ${{ secrets.DEPLOY_TOKEN }} and {{PLACEHOLDER}}.", `4: "{{ secrets.DEPLOY_TOKEN }}" and the like`},
		{"name: a", "Hi {{ name }}, fill in {{topic}}.", "Hi Ada, fill in {{topic}}.", `4: "{{ name }}" and the like`},
		{"name: a", "```\n{% for x in xs %}{{ name }}{% endfor %}\n```", "```\n{% for x in xs %}{{ name }}{% endfor %}\n```", ""},
		{"name: a", "Hi.\n{% if name %}Known.{% endif %}", "Hi.\nKnown.", `5: "{% if name %}" is run as Liquid`},
		{"liquid: false", "{{ name }} {% if", "{{ name }} {% if", ""},
		{"name: a\nliquid: true", "`{{ name }}`{{ ABSENT }}", "`Ada`", ""},
	} {
		ws := load(t, files{"agents/a.md": "---\n" + c.keys + "\n---\n" + c.body})
		if c.warning == "" {
			wantProblems(t, ws)
		} else {
			wantProblems(t, ws, "warning agents/a.md:"+c.warning)
		}
		mustTurn(t, ws, troupe.SetState(troupe.State{"name": "Ada"}))
		equal(t, requests()[len(requests())-1].system(), c.want)
	}
}

func TestAPlaceholderThatWouldVanishIsReported(t *testing.T) {
	const shared = "---\ndescription: x\ntemperature: 0.2\n---\n"
	wantProblems(t, load(t, files{"agents/a.md": shared + "Hi.\nWrite about {{topic}} for {{ reader }}."}), `warning agents/a.md:6: "{{topic}}" prints nothing`)
	wantProblems(t, load(t, files{
		"troupe.yaml":      "server: {userState: [tier]}",
		"agents/known.md":  shared + "{{ order }} {{ tier }} {{ current_date }} {{ user_time_zone }}",
		"agents/asks.md":   agentWith("requires: [order]"),
		"agents/tested.md": shared + `{% if a %}{{ a }}{% endif %} {{ b | default: "" }} {{ b }} {% raw %}{{ c }}{% endraw %} {{ "now" | date: "%F" }}`,
		"agents/own.md":    "---\nutilities: [calculator]\n---\n{{ topic }}",
		"agents/said.md":   "---\nliquid: true\n---\n{{ topic }}",
	}))
}

func TestABanOnAnUnknownNameIsReported(t *testing.T) {
	wantProblems(t, load(t, files{"agents/a.md": agentWith("disallowedTools: Bsah, Bash(rm *), TodoWrite, web_read, calculator")}), "warning agents/a.md:2: disallowedTools names bsah, which")
}

func TestFrontMatterThatIsNotFirstIsRefused(t *testing.T) {
	const front = "---\nname: a\ntools: Read\n---\n"
	for _, text := range []string{
		"<!-- licence -->\n" + front, "<!--\nMIT: free\n-->\n\n# Title\n\n" + front, "```chatagent\n" + front + "Hi\n```", "````markdown\n" + front, "// SPDX\n" + front,
		"Copyright 2026 Acme\n" + front, "\u200b" + front, "<!-- a -->" + front, "---yaml\ntools: Read\n---\nHi", "--- json\n\"tools\": []\n---", "# Title\n+++\ntools = []\n+++\n",
		"```yaml\nreadonly: true\n```\nHi", "name: a\ncoreTools: []\n---\nHi", "---\nlicense: MIT\n---\n\n" + front,
	} {
		ws := load(t, files{"agents/a.md": text})
		if _, err := ws.Agent("a"); err == nil || !strings.Contains(err.Error(), "front matter is YAML") {
			t.Errorf("%q: got %v", text, err)
		}
	}
	for _, text := range []string{
		"Write files like this:\n\n```markdown\n" + front + "```\n", "# Example\n```markdown\n" + front + "```\n", "# Title\n\n---\n\nTools: use them well.\n\n---\n",
		"Begin posts so:\n---\nname: x\n---\n", "---\ndescription: x\n---\nLike this:\n" + front,
	} {
		wantProblems(t, load(t, files{"agents/a.md": text}))
	}
	wantProblems(t, load(t, files{"agents/a.md": "A reviewer.\n" + front}), "warning agents/a.md:3: these settings restrict nothing")
}

func TestAnotherRuntimesFileCanBeEdited(t *testing.T) {
	const front = "---\nname: a\ndescription: Use when: asked\nmodel: sonnet\ntools: Read\n---\n"
	ws := load(t, files{"agents/a.agent.md": front + "Hi.\n"})
	mustEdit(t, ws, "a", instruct("Write style={{color: 'red'}}."))
	mustEdit(t, ws, "a", workspace.Edit{Model: new("local")})
	equal(t, onDisk(t), files{"agents/a.agent.md": strings.Replace(front, "sonnet", "local", 1) + "Write style={{color: 'red'}}.\n"})
}

func TestPublicAgentFilesLoadAndKeepTheirText(t *testing.T) {
	root, err := filepath.Abs("../../shared/data/agent-files")
	must(t, err)
	if _, err := os.Stat(root); err != nil {
		t.Skip("no shared data")
	}
	all := files{}
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Dir(path) == root {
			return err
		}
		text, err := os.ReadFile(path)
		all[fmt.Sprintf("agents/%d-%s", len(all), entry.Name())] = strings.ReplaceAll(string(text), "\r\n", "\n")
		return err
	}))
	ws, fence := load(t, all), regexp.MustCompile(`(?m)^--- *$`)
	equal(t, len(ws.Agents()), len(all))
	for _, info := range ws.Agents() {
		model, agent := modeltest.New(modeltest.Say("ok")), *assistant(t, ws, info.Name)
		agent.Model, agent.Resolve, agent.Settings.ContextWindow = model, nil, 1<<20
		for _, err := range troupe.NewRunner(&agent).Send(t.Context(), "c", troupe.User("Hi")) {
			must(t, err)
		}
		equal(t, model.Requests()[0].System(), strings.TrimSpace(fence.Split(all[filepath.ToSlash(info.File)], 3)[2]))
	}
}
