package workspace_test

import (
	"os"
	"testing"

	"github.com/troupe/troupe/workspace"
)

func accessOf(ws *workspace.Workspace) map[string]string {
	access := map[string]string{}
	for _, info := range ws.Agents() {
		access[info.Name] = info.Access
	}
	return access
}

func TestEveryKindOfAgentHasAnAccess(t *testing.T) {
	ws := load(t, files{
		"agents/task.md":        "---\naccess: Public\n---",
		"agents/silent.md":      "---\ninherit: task\n---",
		"agents/router.md":      "---\ntype: router\nagents: task\naccess: users\n---",
		"agents/group.md":       "---\ntype: group\nmembers: [task, silent]\naccess: admins\n---",
		"agents/guide.md":       "---\ntype: guide\nartifact: {properties: {name: {type: string}}}\naccess: public\n---",
		"agents/bot/agent.json": `{"disabled": false, "isPublic": true, "access": "users"}`,
		"agents/wrong.md":       "---\naccess: staff\n---",
		"agents/blank.md":       "---\naccess:\n---",
	})
	equal(t, accessOf(ws), map[string]string{"task": "public", "silent": "", "router": "users", "group": "admins", "guide": "public", "bot": "users"})
	wantProblems(t, ws, "error agents/blank.md:2: access must be one of public, users, admins", "error agents/wrong.md:2: access must be one of public, users, admins")
}

func TestAnAgentDoesNotOpenBecauseAnotherIsRemoved(t *testing.T) {
	ws := load(t, files{"agents/assistant.md": "Hi", "agents/payroll.md": "Hi"})
	if err := os.Remove("agents/assistant.md"); err != nil {
		t.Fatal(err)
	}
	equal(t, accessOf(ws), map[string]string{"payroll": "admins"})
	save(t, "agents/payroll.md", "Hello")
	equal(t, accessOf(ws), map[string]string{"payroll": "admins"})
	save(t, "troupe.yaml", "agent: payroll")
	equal(t, accessOf(ws), map[string]string{"payroll": ""})
}
