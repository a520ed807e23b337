package workspace_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace"
)

const petsDocument = `{"openapi": "3.0.0", "info": {"title": "Pets", "version": "1"}, "servers": [{"url": "https://pets.example.com"}], "paths": {
"/pets/{owner}": {"parameters": [{"name": "owner", "in": "path", "required": true, "schema": {"type": "string"}}],
  "get": {"operationId": "list", "responses": {"200": {"description": "ok"}}},
  "delete": {"operationId": "remove", "responses": {"200": {"description": "ok"}}}}}}`

func fromFiles(ws *workspace.Workspace) []string {
	var names []string
	for _, utility := range ws.Utilities() {
		if ws.UtilityFile(utility) != "" {
			names = append(names, utility.Name)
		}
	}
	return names
}

func toolOf(t *testing.T, ws *workspace.Workspace, name string) *troupe.Tool {
	t.Helper()
	for _, utility := range ws.Utilities() {
		if i := slices.IndexFunc(utility.Tools, func(tool *troupe.Tool) bool { return tool.Name == name }); i >= 0 {
			return utility.Tools[i]
		}
	}
	t.Fatalf("no tool %s; problems: %v", name, ws.Problems())
	return nil
}

func TestEachKindOfFileIsAUtilityAndLoadingRunsNothing(t *testing.T) {
	ws := load(t, files{
		"Tools/Custom/ping/Manifest.JSON": manifest("touch ran"),
		"Tools/OpenAi/todo.json":          `{"name_for_model": "todo", "description_for_model": "Lists.", "auth": {"type": "none"}, "api": {"type": "openapi", "url": "api.json"}}`,
		"Tools/OpenAi/api.json":           petsDocument,
		"Tools/OpenAPI/pets.JSON":         petsDocument,
		"Skills/haiku/skill.md":           "---\nname: haiku\ndescription: Writes haiku.\n---\nFive, seven, five.",
		".mcp.json":                       `{"mcpServers": {"files": {"command": "touch", "args": ["ran"]}}}`,
	})
	wantProblems(t, ws)
	equal(t, fromFiles(ws), []string{"files", "haiku", "pets", "ping", "todo"})
	for _, path := range []string{"ran", "Tools/Custom/ping/ran"} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("loading made %s", path)
		}
	}
}

func TestABrokenToolLeavesItsAgentRunning(t *testing.T) {
	ws := load(t, files{
		"agents/a.md": "---\nutilities: [ping, pets, calculator]\n---", "tools/custom/ping/manifest.json": "{\n,", "tools/openapi/pets.json": "{",
		"tools/custom/empty/notes.txt": "", "mcp.json": "\n\n[",
	})
	wantProblems(t, ws, "error mcp.json:3", "warning tools/custom/empty:1", "error tools/custom/ping/manifest.json:2", "error tools/openapi/pets.json:1")
	equal(t, ws.Agents()[0].Functions, []string{"calculator"})
}

func TestClashingNamesAreReported(t *testing.T) {
	ws := load(t, files{
		"tools/custom/a/manifest.json":    strings.Replace(manifest("true"), "Send", "b_Send", 1),
		"tools/custom/a_b/manifest.json":  manifest("true"),
		"tools/custom/pets/manifest.json": manifest("true"),
		"tools/custom/web/manifest.json":  manifest("true"),
		"tools/openapi/Pets.json":         petsDocument,
	})
	wantProblems(t, ws,
		`error tools/custom/a_b/manifest.json:1: the utilities a and a_b both have a tool named "a_b_Send"`,
		`warning tools/custom/web/manifest.json:1: the utility "web" replaces the built-in one`,
		`error tools/openapi/Pets.json:1: the utility "Pets" is already defined by`)
}

func TestApprovalOfNamedTools(t *testing.T) {
	for approval, want := range map[string][2]troupe.Need{
		"[remove]":                        {"", troupe.NeedApproval},
		"[PETS_remove, list]":             {troupe.NeedApproval, troupe.NeedApproval},
		"{remove: staff, pets_list: off}": {"", troupe.NeedStaff},
	} {
		ws := load(t, files{"tools/openapi/pets.json": petsDocument, "troupe.yaml": "utilities: {pets: {approval: " + approval + "}}"})
		wantProblems(t, ws)
		equal(t, [2]troupe.Need{toolOf(t, ws, "pets_list").Approval, toolOf(t, ws, "pets_remove").Approval}, want)
	}
}

func TestAMisspeltRestrictionRunsNothing(t *testing.T) {
	for settings, want := range map[string]string{
		"pets: {approval: [remov]}": `approval: pets has no tool "remov"`,
		"pest: {approval: true}":    `unknown utility "pest" (did you mean "pets"?)`,
	} {
		ws := load(t, files{"tools/openapi/pets.json": petsDocument, "troupe.yaml": "utilities: {" + settings + "}"})
		wantProblems(t, ws, "error troupe.yaml:1: "+want)
		if result := toolOf(t, ws, "pets_remove").Invoke(t.Context(), `{"owner":"x"}`, nil); !strings.Contains(result.Text, "out of order") {
			t.Errorf("%s: got %q", settings, result.Text)
		}
	}
}

func TestADownloadedAPIIsBoundAndOutlivesReloads(t *testing.T) {
	var downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/openapi.json" {
			downloads.Add(1)
			fmt.Fprint(w, petsDocument)
			return
		}
		fmt.Fprint(w, r.URL.Path, " ", r.Header.Get("X-Key"))
	}))
	defer server.Close()
	t.Setenv("TROUPE_CACHE", t.TempDir())
	settings := "utilities: {pets: {baseAddress: '" + server.URL + "', headers: {X-Key: k}, bind: {owner: user_id}"
	ws := load(t, files{"tools/openapi/pets.url": server.URL + "/openapi.json", "troupe.yaml": settings + "}}"})
	equal(t, toolOf(t, ws, "pets_list").Invoke(t.Context(), "{}", troupe.State{"user_id": "ann"}).Text, "/pets/ann k")

	save(t, "troupe.yaml", settings+", approval: true}}")
	wantProblems(t, ws)
	before := downloads.Load()
	save(t, "troupe.yaml", settings+", approval: staff}}")
	equal(t, []any{toolOf(t, ws, "pets_list").Approval, downloads.Load()}, []any{troupe.NeedStaff, before})
}

func TestAFolderWithADocumentIsAnAPI(t *testing.T) {
	ws := load(t, files{"tools/openapi/pets/OpenAPI.json": petsDocument, "tools/openapi/old/swagger.yaml": petsDocument})
	wantProblems(t, ws)
	equal(t, fromFiles(ws), []string{"old", "pets"})
}

func TestAMisplacedToolIsNamed(t *testing.T) {
	ws := load(t, files{
		"tools/manifest.json": manifest("true"), "tools/ping/manifest.json": manifest("true"), "tools/pets.url": "", "tools/lint/main.go": "",
		"tools/openai/pets.yaml": petsDocument, "tools/openapi/shop/v2.json": petsDocument,
		"tools/openapi/split.json":     `{"openapi": "3.0.0", "servers": [{"url": "https://example.com"}], "paths": {"/a": {"$ref": "parts/a/a.json"}}}`,
		"tools/openapi/parts/a/a.json": `{"get": {"operationId": "a"}}`,
	})
	wantProblems(t, ws, "warning tools/manifest.json:1", "warning tools/openai/pets.yaml:1", "warning tools/openapi/shop:1", "warning tools/pets.url:1", "warning tools/ping:1")
	equal(t, fromFiles(ws), []string{"split"})
}
