package workspace_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace"
)

func definition(t *testing.T, ws *workspace.Workspace, name string) workspace.Definition {
	t.Helper()
	def, err := ws.Definition(name)
	if err != nil {
		t.Fatal(err)
	}
	return def
}

// editNow edits the current version.
func editNow(t *testing.T, ws *workspace.Workspace, name string, change workspace.Edit) (workspace.Definition, error) {
	t.Helper()
	change.Version = definition(t, ws, name).Version
	return ws.Edit(name, change)
}

func mustEdit(t *testing.T, ws *workspace.Workspace, name string, change workspace.Edit) workspace.Definition {
	t.Helper()
	def, err := editNow(t, ws, name, change)
	if err != nil {
		t.Fatal(err)
	}
	return def
}

// onDisk returns all the files under the current folder.
func onDisk(t *testing.T) files {
	t.Helper()
	all := files{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		all[filepath.ToSlash(path)] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// states takes "NAME=STATE NAME=STATE".
func states(text string) workspace.Edit {
	change := workspace.Edit{Utilities: map[string]string{}}
	for pair := range strings.FieldsSeq(text) {
		name, state, _ := strings.Cut(pair, "=")
		change.Utilities[name] = state
	}
	return change
}

func describe(text string) workspace.Edit { return workspace.Edit{Description: &text} }
func instruct(text string) workspace.Edit { return workspace.Edit{Instruction: &text} }
func withKeys(text string) string         { return "---\n" + text + "---\nHi.\n" }

func uses(def workspace.Definition) string {
	var words []string
	for _, use := range def.Utilities {
		word := use.Name
		if !use.On {
			word = "-" + word
		}
		if use.Conditional {
			word += "?"
		}
		if use.Unknown {
			word += "!"
		}
		if use.Inherited != "" {
			word += "<" + use.Inherited
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestEditChangesOnlyWhatItMust(t *testing.T) {
	for name, test := range map[string]struct {
		before string
		change workspace.Edit
		after  string
	}{
		"flow list":       {withKeys("utilities: [web, pdf-reader] # two\n"), states("web=removed calculator=on"), withKeys("utilities: [pdf-reader, calculator] # two\n")},
		"padded list":     {withKeys("utilities: [ web, pdf-reader ]\n"), states("pdf-reader=removed"), withKeys("utilities: [ web ]\n")},
		"tall flow list":  {withKeys("utilities: [\n  'web', # a\n]\n"), states("pdf-reader=on"), withKeys("utilities: [\n  'web', # a\n  'pdf-reader',\n]\n")},
		"block list":      {withKeys("Utilities:\n  # a\n  - web # b\n  - pdf-reader\nmaxSteps: 3\n"), states("web=removed http=on"), withKeys("Utilities:\n  # a\n  # b\n  - pdf-reader\n  - http\nmaxSteps: 3\n")},
		"flush list":      {withKeys("utilities:\n- web\n"), states("pdf-reader=on"), withKeys("utilities:\n- web\n- pdf-reader\n")},
		"tabs":            {withKeys("utilities:\n\t- web\n"), states("pdf-reader=on"), withKeys("utilities:\n\t- web\n\t- pdf-reader\n")},
		"comma text":      {withKeys("utilities: WEB, pdf-reader # c\n"), states("web=removed http=on"), withKeys("utilities: pdf-reader, http # c\n")},
		"only name":       {withKeys("utilities: web\n"), states("web=removed"), withKeys("utilities: []\n")},
		"empty key":       {withKeys("utilities: # none\n"), states("web=on"), withKeys("utilities: [web] # none\n")},
		"condition kept":  {withKeys("utilities:\n  - name: web\n    when: vip\n"), states("web=off pdf-reader=on"), withKeys("utilities:\n  - name: web\n    when: vip\n  - pdf-reader\ndisabled: [web]\n")},
		"condition gone":  {withKeys("utilities: [{name: web, when: vip}, pdf-reader]\n"), states("web=removed"), withKeys("utilities: [pdf-reader]\n")},
		"on again":        {withKeys("utilities: [web]\ndisabled: [web]\n"), states("web=on"), withKeys("utilities: [web]\n")},
		"off and removed": {withKeys("utilities: [web, pdf-reader]\ndisabled: web, pdf-reader\n"), states("web=removed"), withKeys("utilities: [pdf-reader]\ndisabled: pdf-reader\n")},
		"star":            {withKeys("utilities: \"*\"\n"), states("web=removed pdf-reader=on"), withKeys("utilities: \"*\"\ndisabled: [web]\n")},
		"other name":      {withKeys("utilities: [http-handler, web]\n"), states("http=removed"), withKeys("utilities: [web]\n")},
		"a typo":          {withKeys("utilities: [wbe, pdf-reader]\n"), states("wbe=removed"), withKeys("utilities: [pdf-reader]\n")},
		"key spelling":    {withKeys("merge_utility: No # x\n"), workspace.Edit{MergeUtilities: new(true)}, withKeys("merge_utility: Yes # x\n")},
		"no change":       {withKeys("description:   'a'\n"), workspace.Edit{Description: new("a"), MergeUtilities: new(false)}, withKeys("description:   'a'\n")},
		"model":           {withKeys("model: local # mine\n"), workspace.Edit{Model: new("openai/ft:x")}, withKeys("model: openai/ft:x # mine\n")},
		"no model":        {withKeys("model: local\nmaxSteps: 2\n"), workspace.Edit{Model: new("")}, withKeys("maxSteps: 2\n")},
		"quotes":          {withKeys("description: 'Old' # d\n"), describe("It's"), withKeys("description: 'It''s' # d\n")},
		"special":         {withKeys("description: Old\n  and long\n"), describe("a: #b\n---\nmodel: x"), withKeys("description: \"a: #b\\n---\\nmodel: x\"\n")},
		"keyword":         {withKeys(""), describe("null"), withKeys("description: \"null\"\n")},
		"block text":      {withKeys("description: | # d\n  Old\n  # text\n# c\n"), describe("A\n\nB"), withKeys("description: | # d\n  A\n\n  B\n# c\n")},
		"nested twin":     {withKeys("extra:\n  description: x\n  # y\n"), describe("New"), withKeys("extra:\n  description: x\n  # y\ndescription: New\n")},
		"no front matter": {"Hi.\n", states("web=on"), withKeys("utilities: [web]\n")},
		"only a body":     {"Hi.\n", instruct("Bye."), "Bye.\n"},
		"fence in body":   {"Hi.\n", instruct("---\nmodel: x\n---\n"), "---\n---\n---\nmodel: x\n---\n"},
		"setting in body": {"Hi.\n", instruct("model: a car\n"), "---\n---\nmodel: a car\n"},
		"no body":         {"\n--- # a\n---", instruct("Bye."), "\n--- # a\n---\nBye.\n"},
		"mended Liquid":   {"---\nutilities: [wbe]\n---\n{% if %}\n", instruct("Hi."), withKeys("utilities: [wbe]\n")},
		"BOM and CRLF":    {"\ufeff---\r\nutilities: web\r\n---\r\nHi.\r\n", workspace.Edit{Description: new("D"), Instruction: new("A\r\nB\n")}, "\ufeff---\r\nutilities: web\r\ndescription: D\r\n---\r\nA\r\nB\r\n"},
		"mixed ends":      {"---\r\ndescription: A\n---\nHi.\r\nHo.\n", describe("B"), "---\r\ndescription: B\n---\nHi.\r\nHo.\n"},
		"UTF-16":          {"\xff\xfeA\x00\r\x00\n\x00", instruct("é"), "\xff\xfe\xe9\x00\r\x00\n\x00"},
	} {
		t.Run(name, func(t *testing.T) {
			mustEdit(t, load(t, files{"agents/a.md": test.before}), "a", test.change)
			equal(t, onDisk(t), files{"agents/a.md": test.after})
		})
	}
}

func TestEditRefuses(t *testing.T) {
	for want, test := range map[string]struct {
		before string
		change workspace.Edit
	}{
		"a.md:5: ":                                   {withKeys("maxSteps: 2\n"), instruct("Hi.\n{% if x %}")},
		`a.md:3: unknown utility "wbe"`:              {withKeys("\nutilities: [pdf-reader]\n"), states("wbe=on")},
		`unknown utility "web,pdf-reader"`:           {withKeys(""), states("web,pdf-reader=on")},
		`a.md:2: unknown provider "opnai"`:           {withKeys("model: local\n"), workspace.Edit{Model: new("opnai/x")}},
		"must be on, off or removed":                 {withKeys(""), states("web=yes")},
		"given twice":                                {withKeys(""), states("web=on WEB=off")},
		"without NUL":                                {withKeys(""), instruct("a\x00")},
		"larger than the limit":                      {withKeys(""), instruct(strings.Repeat("a", 1<<20))},
		"a.md:1: the front matter is not closed":     {"---\nmodel: local\n", instruct("Hi.")},
		"a.md:1: front matter is YAML between":       {"model: local\nHi.\n", describe("D")},
		"invalid YAML":                               {withKeys("utilities: [web\n"), describe("D")},
		"a.md:1: the file is not UTF-8":              {"caf\xe9", instruct("Hi.")},
		"a.md:3: stop is written in a way that cann": {withKeys("description: &d A\nstop: *d\n"), describe("B")},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := editNow(t, load(t, files{"agents/a.md": test.before}), "a", test.change)
			if !errors.Is(err, troupe.ErrInvalid) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			equal(t, onDisk(t), files{"agents/a.md": test.before})
		})
	}
}

func TestDefinitionShowsWhereUtilitiesComeFrom(t *testing.T) {
	ws := load(t, files{
		"agents/root.md":  withKeys("utilities: [http]\n"),
		"agents/base.md":  withKeys("inherit: root\nutilities: [pdf-reader, web]\ndisabled: web\n"),
		"agents/desk.md":  withKeys("type: router\nagents: [a]\nutilities: [calculator]\n"),
		"agents/panel.md": withKeys("type: group\nmembers: [a, base]\nutilities: [calculator]\n"),
		"agents/a.md":     withKeys("inherit: base\nutilities: [{name: web, when: vip}]\n"),
	})
	equal(t, uses(definition(t, ws, "A")), "web? pdf-reader<base http<root")
	change := states("calculator=off pdf-reader=removed http=on")
	change.MergeUtilities = new(true)
	equal(t, uses(mustEdit(t, ws, "a", change)), "web? -pdf-reader<base http<root -calculator<desk, panel")
	equal(t, onDisk(t)["agents/a.md"], withKeys("inherit: base\nutilities: [{name: web, when: vip}]\nmergeUtility: true\ndisabled: [calculator, pdf-reader]\n"))
}

func TestEditSwitchesOnOneOfAllThatAreOff(t *testing.T) {
	ws := load(t, files{"agents/a.md": withKeys("utilities: [web, pdf-reader]\ndisabled: '*'\n")})
	equal(t, uses(mustEdit(t, ws, "a", states("web=on"))), "web -pdf-reader")
}

func TestDefinitionShowsABrokenFileAsItIs(t *testing.T) {
	ws := load(t, files{"agents/a.md": withKeys("")})
	if err := os.WriteFile("agents/a.md", []byte("---\ndescription: New\nutilities: [wbe]\n---\n{% if x %}"), 0o600); err != nil {
		t.Fatal(err)
	}
	def := definition(t, ws, "a")
	equal(t, []any{def.Description, def.Instruction, def.InstructionLine, uses(def), len(def.Problems)}, []any{"New", "{% if x %}", 5, "-wbe!", 2})
	equal(t, def.Problems, ws.Problems())
}

func TestEditIsInForceAtOnce(t *testing.T) {
	requests := serveModel(t)
	ws := load(t, files{"agents/a.md": withKeys("model: openai/m\nutilities: [calculator]\n")})
	mustTurn(t, ws)
	change := states("calculator=off")
	change.Instruction = new("Be brief.")
	mustEdit(t, ws, "a", change)
	mustTurn(t, ws)
	equal(t, []any{len(requests()[0].Tools) > 0, len(requests()[1].Tools), requests()[1].Messages[0].Content}, []any{true, 0, "Be brief."})
}

func TestEditNeverGoesOverAnother(t *testing.T) {
	ws := load(t, files{"agents/a.md": withKeys("")})
	version := definition(t, ws, "a").Version
	var saved atomic.Int32
	var editors sync.WaitGroup
	for i := range 8 {
		editors.Go(func() {
			if _, err := ws.Edit("a", workspace.Edit{Version: version, Description: new(strconv.Itoa(i))}); err == nil {
				saved.Add(1)
			} else if !errors.Is(err, workspace.ErrChanged) {
				t.Error(err)
			}
		})
	}
	editors.Wait()
	equal(t, saved.Load(), int32(1))
}

func TestEditWritesTheFileThatWinsThroughItsLink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and modes")
	}
	write(t, files{"base/agents/a.md": "Base.", "mine/Agents/readme.md": "", "real.md": "Mine."})
	if err := errors.Join(os.Symlink("../../real.md", "mine/Agents/A.md"), os.Chmod("real.md", 0o664)); err != nil {
		t.Fatal(err)
	}
	mustEdit(t, open(t, workspace.Options{Dirs: []string{"base", "mine"}}), "a", instruct("New."))
	equal(t, onDisk(t), files{"base/agents/a.md": "Base.", "mine/Agents/readme.md": "", "mine/Agents/A.md": "New.", "real.md": "New."})
	if info, err := os.Stat("real.md"); err != nil || info.Mode() != 0o664 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestEditOfAgentJSON(t *testing.T) {
	object := func(text string) string { return "{\n  \"disabled\": false, // c\n" + text + "}\n" }
	for name, test := range map[string]struct {
		before string
		change workspace.Edit
		after  string
	}{
		"trailing comma": {"", describe(`a "<b>"`), `  "description": "a \"<b>\"",` + "\n"},
		"comma added":    {"  id: 'a' /* d */\n", workspace.Edit{MergeUtilities: new(true)}, "  id: 'a', /* d */\n  \"mergeUtility\": true\n"},
		"last key":       {"  id: 'a',\n  Description: 'x'\n", describe(""), "  id: 'a'\n"},
		"new model":      {"  llmConfig: null\n", workspace.Edit{Model: new("google-ai/m")}, `  llmConfig: {"provider": "google-ai", "model": "m"}` + "\n"},
		"new list":       {"", states("web=on"), `  "utilities": [{"name": "web"}],` + "\n"},
		"names":          {"utilities: ['web', 'pdf-reader']", states("web=off pdf-reader=removed http=on"), `utilities: [{"name": 'web', "disabled": true}, 'http']`},
		"entries":        {"utilities: [\n {name: 'http-handler', Disabled: true},\n {name: 'web' /* w */}\n]", states("http=on web=removed"), "utilities: [\n {name: 'http-handler', Disabled: false}\n /* w */\n]"},
		"skill":          {"skills: ['web'], utilities: []", states("web=off"), `skills: [], utilities: [{"name": "web", "disabled": true}]`},
	} {
		t.Run(name, func(t *testing.T) {
			mustEdit(t, load(t, files{"agents/a/agent.json": object(test.before)}), "a", test.change)
			equal(t, onDisk(t), files{"agents/a/agent.json": object(test.after)})
		})
	}
}

func TestEditsOfBotSharpsOwnAgentsCanBeUndone(t *testing.T) {
	roots := botSharpRoots(t)
	t.Chdir(t.TempDir())
	must(t, os.CopyFS(".", os.DirFS(roots[len(roots)-1])))
	must(t, os.WriteFile("troupe.yaml", []byte("providers: {azure-openai: {baseURL: 'http://localhost/v1'}}"), 0o600))
	ws, before := open(t, workspace.Options{}), onDisk(t)
	for _, info := range ws.Agents() {
		old := definition(t, ws, info.ID)
		def := mustEdit(t, ws, info.ID, workspace.Edit{Description: new("A \"b\"\nc"), Instruction: new("Hi.\n"), Model: new("openai/m")})
		equal(t, []string{def.Description, def.Instruction, def.OwnModel}, []string{"A \"b\"\nc", "Hi.\n", "openai/m"})
		def = mustEdit(t, ws, info.ID, workspace.Edit{Description: &old.Description, Instruction: &old.Instruction, Model: &old.OwnModel})
		if path := filepath.ToSlash(info.File); old.OwnModel != "" {
			equal(t, onDisk(t)[path], before[path])
		}
		equal(t, strings.TrimSpace(def.Instruction), strings.TrimSpace(old.Instruction))
		equal(t, uses(mustEdit(t, ws, info.ID, states("calculator=off"))), strings.TrimSpace(uses(old)+" -calculator"))
	}
}

func TestEditOfAFoldersInstruction(t *testing.T) {
	for _, path := range []string{"", "agents/a/instruction.liquid", "agents/a/Instructions/Instruction.txt"} {
		t.Run(path, func(t *testing.T) {
			all := files{"agents/a/agent.json": `{"disabled": false}`}
			if path == "" {
				path = "agents/a/instructions/instruction.liquid"
			} else {
				all[path] = "Old.\n"
			}
			ws := load(t, all)
			old := definition(t, ws, "a")
			equal(t, old.Instruction, all[path])
			if _, err := editNow(t, ws, "a", instruct("\n{% if x %}")); !errors.Is(err, troupe.ErrInvalid) || !strings.Contains(err.Error(), filepath.Base(path)+":2: ") {
				t.Errorf("got %v", err)
			}
			equal(t, mustEdit(t, ws, "a", instruct("New.")).Instruction, "New.\n")
			if _, err := ws.Edit("a", workspace.Edit{Version: old.Version, Description: new("D")}); !errors.Is(err, workspace.ErrChanged) {
				t.Errorf("got %v", err)
			}
			all[path] = "New.\n"
			equal(t, onDisk(t), all)
		})
	}
}

func TestCreateKeepsTheDefaultAgent(t *testing.T) {
	const builtIn = "---\ndescription: Answers questions and does sums.\nutilities: [calculator]\n---\nYou are a helpful assistant.\n"
	for about, test := range map[string]struct {
		name, wantDefault string
		before, others    files
	}{
		"the built-in one":   {"Café 2", "assistant", files{}, files{"agents/assistant.md": builtIn}},
		"in its place":       {"assistant", "assistant", files{}, nil},
		"the only one":       {"b", "a", files{"agents/a.md": ""}, files{"troupe.yaml": "agent: a\n"}},
		"with settings":      {"b", "a", files{"agents/a.md": "", "troupe.yml": "---\r\nmodel: local # c"}, files{"troupe.yml": "---\r\nmodel: local # c\r\nagent: a\r\n"}},
		"one that is chosen": {"b", "a", files{"agents/a.md": "", "troupe.yaml": "agent: A"}, nil},
		"a router":           {"assistant", "r", files{"agents/a.md": "", "agents/r.md": withKeys("type: router\nagents: a\n")}, files{"troupe.yaml": "agent: r\n"}},
	} {
		t.Run(about, func(t *testing.T) {
			ws := load(t, test.before)
			def, err := ws.Create(test.name, "Says: hi", "Hi.")
			if err != nil {
				t.Fatal(err)
			}
			equal(t, []any{def.Name, def.Description, def.Editable, assistant(t, ws, "").Name}, []any{test.name, "Says: hi", true, test.wantDefault})
			maps.Copy(test.before, test.others)
			test.before["agents/"+test.name+".md"] = withKeys("description: \"Says: hi\"\n")
			equal(t, onDisk(t), test.before)
			wantProblems(t, ws)
		})
	}
}

func TestCreateRefuses(t *testing.T) {
	all := files{"base/agents/x/agent.json": `{"id": "id1", "name": "Bot"}`, "mine/AGENTS/Café.md": ""}
	write(t, all)
	ws := open(t, workspace.Options{Dirs: []string{"base", "mine"}})
	for want, names := range map[error][]string{
		workspace.ErrExists: {"ID1", "bot", "CAFÉ", "cafe\u0301"},
		troupe.ErrInvalid:   {"", "..", "../a", `a\b`, ".a", "a.", "a~", "a,b", "a:b", "a\nb", "NUL", "com1.x", "Readme", "user", strings.Repeat("a", 61)},
	} {
		for _, name := range names {
			if _, err := ws.Create(name, "", ""); !errors.Is(err, want) {
				t.Errorf("%q: got %v", name, err)
			}
		}
	}
	if _, err := ws.Create("b", "", "{% if x %}"); !errors.Is(err, troupe.ErrInvalid) {
		t.Errorf("got %v", err)
	}
	equal(t, onDisk(t), all)
	def, err := ws.Create("b", "", "")
	equal(t, []any{filepath.ToSlash(def.File), err}, []any{"mine/AGENTS/b.md", nil})
}

func TestTheBuiltInAssistantIsNotEditable(t *testing.T) {
	ws := load(t, files{})
	def := definition(t, ws, "")
	equal(t, []any{def.Editable, def.Instruction, uses(def)}, []any{false, "You are a helpful assistant.", "calculator"})
	if _, err := editNow(t, ws, "", describe("D")); !errors.Is(err, troupe.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}
