package workspace_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// save writes a file as an editor that renames does.
func save(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path+"~", []byte(text), 0o600))
	must(t, os.Rename(path+"~", path))
}

func manifest(command string) string {
	return fmt.Sprintf("{\"functions\": [\n{\"name\": \"Send\", \"description\": \"Sends.\", \"command\": %q}]}", command)
}

// seen returns what the agent's next model call would get.
func seen(t *testing.T, agent troupe.Agent) (system string, tools map[string]*troupe.Tool) {
	t.Helper()
	request, err := troupe.NewRunner(agent).Preview(t.Context(), "c", troupe.User("Hi"))
	must(t, err)
	tools = map[string]*troupe.Tool{}
	for _, tool := range request.Tools {
		tools[tool.Name] = tool
	}
	return request.System(), tools
}

func watched(t *testing.T, all files) (ws *workspace.Workspace, agent troupe.Agent, told *[]string) {
	write(t, all)
	told = &[]string{}
	ws = open(t, workspace.Options{Model: "openai/m", OnProblem: func(p workspace.Problem) {
		*told = append(*told, fmt.Sprintf("%s:%d", filepath.ToSlash(p.File), p.Line))
	}})
	agent, err := ws.Agent("")
	must(t, err)
	return ws, agent, told
}

func TestEveryEditCountsFromTheNextCall(t *testing.T) {
	_, agent, told := watched(t, files{"agents/a.md": "0"})
	for i := 1; i < 10; i++ { // of one size, and faster than the file system's clock
		if text := fmt.Sprint(i); i%2 == 0 {
			save(t, "agents/a.md", text)
		} else {
			must(t, os.WriteFile("agents/a.md", []byte(text), 0o600))
		}
		system, _ := seen(t, agent)
		equal(t, system, fmt.Sprint(i))
	}
	equal(t, *told, []string{})
}

func TestAToolComesBreaksChangesAndGoes(t *testing.T) {
	const path = "Tools/Custom/ping/manifest.json"
	ws, agent, told := watched(t, files{"agents/a.md": "---\nutilities: '*'\n---"})
	result := func() string {
		if _, tools := seen(t, agent); tools["ping_Send"] != nil {
			return strings.TrimSpace(tools["ping_Send"].Invoke(t.Context(), "{}", nil).Text)
		}
		return "absent"
	}
	equal(t, result(), "absent")
	save(t, path, manifest("echo one"))
	equal(t, result(), "one")
	save(t, path, manifest("echo {{nobody}}"))
	equal(t, result(), "one")
	save(t, path, "{\n\n\"functions\": ]")
	equal(t, result(), "one")
	equal(t, *told, []string{path + ":2", path + ":3"})
	save(t, path, manifest("echo two"))
	save(t, "Tools/Custom/ping/prompt.liquid", "Ping {{ 1 | plus: 1 }}.")
	equal(t, result(), "two")
	if system, _ := seen(t, agent); !strings.Contains(system, "Ping 2.") {
		t.Errorf("the prompt is missing from %q", system)
	}
	wantProblems(t, ws)
	must(t, os.RemoveAll("Tools"))
	equal(t, result(), "absent")
}

func TestABrokenEditKeepsTheLastGoodText(t *testing.T) {
	const good = "utilities: {ping: {approval: true}}"
	ws, agent, told := watched(t, files{
		"agents/a.md": "---\nutilities: [ping, calculator]\n---\nGood.", "troupe.yaml": good, "tools/custom/ping/manifest.json": manifest("true"),
	})
	save(t, "agents/a.md", "---\nutilities: [ping]\nmaxSteps: many\n---\nBad.")
	save(t, "troupe.yaml", "\nmaxTokens: many")
	for range 2 {
		system, tools := seen(t, agent)
		equal(t, []any{system[:5], len(tools), tools["ping_Send"].Approval}, []any{"Good.", 2, troupe.NeedApproval})
		save(t, "other.txt", "a change to the folder")
	}
	equal(t, *told, []string{"agents/a.md:3", "troupe.yaml:2"})

	save(t, "agents/a.md", "---\nutilities: [ping, calculator]\n---\nBetter.")
	save(t, "troupe.yaml", "{}")
	wantProblems(t, ws)
	must(t, os.RemoveAll("tools"))
	system, tools := seen(t, agent)
	equal(t, []any{system[:7], len(tools)}, []any{"Better.", 1})
	wantProblems(t, ws, `error agents/a.md:2: unknown utility "ping"`)
}

func TestARunningCallFinishesOnItsOwnVersion(t *testing.T) {
	const path = "tools/custom/ping/manifest.json"
	requests := serveModel(t, call("ping_Send", "{}"))
	_, agent, _ := watched(t, files{"agents/a.md": "---\nutilities: ping\n---\nBefore.", path: manifest("echo old")})
	for event, err := range troupe.NewRunner(agent).Send(t.Context(), "c", troupe.User("Hi")) {
		must(t, err)
		if event.Type == troupe.EventToolStart {
			save(t, path, manifest("echo new"))
			save(t, "agents/a.md", "After.")
			seen(t, agent)
		}
	}
	last := requests()[1]
	equal(t, []any{last.Messages[0].Content, strings.TrimSpace(last.Messages[3].Content), len(last.Tools)}, []any{"After.", "old", 0})
}

func TestASaveInTwoStepsIsNeverSeenHalfDone(t *testing.T) {
	const settings = "utilities: {http: {approval: staff}}"
	_, agent, _ := watched(t, files{"agents/a.md": "---\nutilities: http\n---", "troupe.yaml": settings})
	must(t, os.Rename("troupe.yaml", "troupe.yaml~"))
	var editor sync.WaitGroup
	editor.Go(func() {
		time.Sleep(time.Millisecond)
		_ = os.WriteFile("troupe.yaml", []byte(settings), 0o600)
	})
	defer editor.Wait()
	_, tools := seen(t, agent)
	equal(t, tools["handle_http_request"].Approval, troupe.NeedStaff)
}

func TestARemovedAgentTakesNoNewTurn(t *testing.T) {
	_, agent, _ := watched(t, files{"agents/a.md": "A.", "agents/assistant.md": "B."})
	must(t, os.Remove("agents/assistant.md"))
	_, err := troupe.Ask[string](context.Background(), troupe.NewRunner(agent), "c", troupe.User("Hi"))
	equal(t, fmt.Sprint(err), `unknown agent "assistant"; choose from a`)
}

func TestTheLastGoodVersionDoesNotEscapeNewerSettings(t *testing.T) {
	for path, c := range map[string]struct{ good, settings, tool string }{
		"tools/custom/ping/manifest.json": {manifest("true"), "sandbox: true", "ping_Send"},
		"tools/openapi/pets.json":         {petsDocument, "utilities: {pets: {exclude: [DELETE]}}", "pets_remove"},
	} {
		_, agent, _ := watched(t, files{"agents/a.md": "---\nutilities: '*'\n---", path: c.good})
		offered := func() bool {
			_, tools := seen(t, agent)
			return tools[c.tool] != nil
		}
		save(t, path, "{")
		equal(t, offered(), true)
		save(t, "troupe.yaml", c.settings)
		equal(t, offered(), false)
	}
}
