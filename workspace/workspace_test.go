package workspace_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace"
)

func TestAnEmptyFolderHasAnAssistantThatCalculates(t *testing.T) {
	serveModel(t, call("calculator", `{"expressions":["1234*5678"]}`))
	ws := load(t, nil)
	wantProblems(t, ws)
	equal(t, agentNames(ws), "assistant")
	equal(t, mustTurn(t, ws)[troupe.EventToolResult].Text, "7006652")
}

func TestLoadingWritesNothingAndCallsNobody(t *testing.T) {
	requests := serveModel(t)
	cache := t.TempDir()
	t.Setenv("HF_ENDPOINT", os.Getenv("OPENAI_BASE_URL"))
	t.Setenv("HF_HOME", cache)
	t.Setenv("TROUPE_CACHE", cache)
	ws := load(t, files{"agents/a.md": "---\nmodel: local/Owner/Repo\n---\n", "agents/b.md": "Hi"})
	equal(t, agentNames(ws), "a b")
	equal(t, len(requests()), 0)
	for dir, want := range map[string]int{cache: 0, ".": 1} {
		if entries, err := os.ReadDir(dir); err != nil || len(entries) != want {
			t.Errorf("%s holds %v, %v", dir, entries, err)
		}
	}
}

func TestLoadFails(t *testing.T) {
	write(t, files{"troupe.yaml": ""})
	for want, options := range map[string]workspace.Options{
		"cannot open the workspace folder absent": {Dirs: []string{".", "absent"}},
		"troupe.yaml is a file":                   {Dirs: []string{"troupe.yaml"}},
		`did you mean "openai"`:                   {Model: "opnai/gpt-5"},
	} {
		if _, err := workspace.Load(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := workspace.Load(ctx, workspace.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	t.Setenv("TROUPE_MODEL", "gpt-5")
	if _, err := workspace.Load(t.Context(), workspace.Options{}); err == nil || !strings.HasPrefix(err.Error(), "TROUPE_MODEL: ") {
		t.Errorf("got %v", err)
	}
}

func TestAgentByName(t *testing.T) {
	ws := load(t, files{"agents/Order Inquiry.md": "", "agents/客服.md": "", "agents/v1.2.md": ""})
	for given, want := range map[string]string{"order inquiry": "Order Inquiry", "客服": "客服", " V1.2 ": "v1.2"} {
		equal(t, assistant(t, ws, given).Name, want)
	}
	for given, want := range map[string]string{
		"order-enquiry": `unknown agent "order-enquiry" (did you mean "Order Inquiry"?)`,
		"../x":          `unknown agent "../x"; choose from Order Inquiry, v1.2, 客服`,
	} {
		if agent, err := ws.Agent(given); agent != nil || !errors.Is(err, workspace.ErrUnknownAgent) || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDefaultAgent(t *testing.T) {
	for want, all := range map[string]files{
		"only":                           {"agents/only.md": ""},
		"Assistant":                      {"agents/a.md": "", "agents/Assistant.md": ""},
		"named":                          {"agents/assistant.md": "", "agents/named.md": "", "troupe.yaml": "agent: NAMED"},
		"name one of a, b":               {"agents/a.md": "", "agents/b.md": ""},
		`troupe.yaml:2: unknown agent`:   {"agents/a.md": "", "troupe.yaml": "\nagent: b"},
		"troupe.yaml:1: agent must be":   {"agents/a.md": "", "troupe.yaml": "agent: [a]"},
		"troupe.yaml:1: invalid YAML":    {"agents/assistant.md": "", "agents/b.md": "", "troupe.yaml": "agent: b: c"},
		"broken.md:1: {{ is not closed;": {"agents/broken.md": "{{"},
	} {
		t.Run(want, func(t *testing.T) {
			if agent, err := load(t, all).Agent(""); err == nil {
				equal(t, agent.Describe().Name, want)
			} else if !strings.Contains(want, " ") || !strings.Contains(err.Error(), want) {
				t.Error(err)
			}
		})
	}
}

func TestLaterFoldersWinByPath(t *testing.T) {
	write(t, files{
		"base/troupe.yaml":    "model: openai/base\ntemperature: 1",
		"base/agents/kept.md": "",
		"base/agents/both.md": "{{ broken",
		"mine/Troupe.YML":     "model: openai/mine",
		"mine/Agents/BOTH.MD": "---\ndescription: Mine.\nutilities: calculator\n---",
		"mine/Agents/bad.md":  "\n{{ broken",
	})
	ws := open(t, workspace.Options{Dirs: []string{"base", "mine"}})
	wantProblems(t, ws, "error mine/Agents/bad.md:2: ")
	equal(t, ws.Agents(), []workspace.AgentInfo{
		{ID: "BOTH", Name: "BOTH", Type: "task", Description: "Mine.", File: filepath.FromSlash("mine/Agents/BOTH.MD"), Model: "openai/mine", Functions: []string{"calculator"}},
		{ID: "kept", Name: "kept", Type: "task", File: filepath.FromSlash("base/agents/kept.md"), Model: "openai/mine", Functions: []string{}},
	})
	equal(t, assistant(t, ws, "kept").Settings, troupe.Settings{Temperature: new(1.0)})
}

func TestFilesThatAreNotLoadedAreNamed(t *testing.T) {
	ws := load(t, files{
		"agents/a.md": "", "agents/README.md": "{{", "agents/.#a.md": "{{", "agents/a.md~": "{{", "agents/logo.png": "", "tools/build.sh": "",
		"agents/b.md.txt": "", "agents/team/c.md": "", "agents/1234/samples.txt": "user: Hi",
		"tools/openapi/pets.url.txt": "", "troupe.yaml": "", "troupe.yml": "",
		"tools/loans.yaml": "openapi: 3.0.3", "tools/old.json": `{"swagger": "2.0"}`, "tools/lint.yaml": "rules: []",
	})
	equal(t, agentNames(ws), "a")
	wantProblems(t, ws,
		"warning agents/1234:1: the folder is no agent",
		"warning agents/b.md.txt:1: the file is ignored; to make it an agent, name it b.md",
		"warning agents/team/c.md:1: the file is ignored",
		"warning tools/loans.yaml:1: it is ignored; to make it a utility, move it to tools/openapi/",
		"warning tools/old.json:1: it is ignored; to make it a utility, move it to tools/openapi/",
		"warning tools/openapi/pets.url.txt:1: the file is ignored; to make it a utility, name it pets.url",
		"warning troupe.yml:1: the file is ignored")
}

func TestLinks(t *testing.T) {
	write(t, files{"shared/a.md": "Hi"})
	if err := errors.Join(os.Symlink("shared", "agents"), os.Symlink("a.md", "shared/b.md"), os.Symlink("gone", "shared/c.md")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	ws := open(t, workspace.Options{})
	equal(t, agentNames(ws), "a b")
	wantProblems(t, ws, "error agents/c.md:1: cannot read the file")
}

func TestNamesThatDifferOnlyInCaseAreAnError(t *testing.T) {
	ws := load(t, files{"agents/A.md": "", "agents/a.md": ""})
	if entries, _ := os.ReadDir("agents"); len(entries) == 1 {
		t.Skip("the file system ignores letter case")
	}
	wantProblems(t, ws, "error agents/a.md:1: "+filepath.FromSlash("agents/A.md")+" has the same name")
}

func manyAgents(count int) files {
	all := files{}
	for i := range count {
		all[fmt.Sprintf("agents/%04d.md", i)] = "---\ndescription: Helps.\nutilities: [calculator]\n---\nHelp {{ name }}."
	}
	return all
}

func TestTooManyAgents(t *testing.T) {
	ws := load(t, manyAgents(1002))
	equal(t, len(ws.Agents()), 1000)
	wantProblems(t, ws, "error agents/1000.md:1: the workspace has more than 1000 agents")
}

func BenchmarkLoad(b *testing.B) {
	for _, count := range []int{1, 100, 1000} {
		b.Run(fmt.Sprint(count, "agents"), func(b *testing.B) {
			write(b, manyAgents(count))
			for b.Loop() {
				if ws, err := workspace.Load(b.Context(), workspace.Options{}); err != nil || ws.Close() != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
