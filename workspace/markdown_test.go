package workspace_test

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace"
)

const support = `---
description: Helps Zoë.
model: openai/own
utilities: [calculator, http]
disabled: [http]
mergeUtility: true
maxSteps: 4
toolFormat: native
temperature: 0
topP: 0.5
maxTokens: 100
stop: ["\n\n", END]
reasoning: low
contextWindow: 4096
extra: {seed: 7, Top_K: [1]}
---

Be kind.
---
Be brief.
`

func TestEveryKeyArrivesHoweverTheFileWasSaved(t *testing.T) {
	windows := "\ufeff" + strings.ReplaceAll(support, "\n", "\r\n")
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(windows)))
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(support) }
	for name, text := range map[string]string{
		"clean":            support,
		"BOM and CRLF":     windows,
		"UTF-16":           string(wide),
		"blank lines":      "\n \n" + replace("---\nd", "--- \t\n\n# note\nd", "---\n\nBe", "---  \nBe"),
		"other case":       replace("description", "Description", "maxSteps", "max_steps", "topP", "TOP-P", "calculator", "Calculator", "true", "Yes", "low", "LOW", "openai", "OpenAI"),
		"other lists":      replace("[calculator, http]", "calculator, http", "[http]", "\n- http", "END]", "END,]"),
		"quoted numbers":   replace("4\n", "\"4\"\n", "0.5", "'.5'"),
		"one listed twice": replace("[calculator, http]", "[calculator, http, Calculator]"),
		"closed by dots":   replace("---\n\n", "...\n"),
		"name and a type":  replace("model:", "name: Support\ntype: task\nmodel:"),
	} {
		t.Run(name, func(t *testing.T) {
			ws := load(t, files{"agents/support.md": text})
			wantProblems(t, ws)
			a, info := assistant(t, ws, "support"), ws.Agents()[0]
			instruction, err := a.Instruction(t.Context(), nil)
			equal(t,
				[]any{a.Description, info.Model, info.Functions, len(a.Utilities), a.Disabled, a.MergeUtilities, a.MaxSteps, instruction, err},
				[]any{"Helps Zoë.", "openai/own", []string{"calculator"}, 2, []string{"http"}, true, 4, "Be kind.\n---\nBe brief.", nil})
			equal(t, a.Settings, troupe.Settings{
				Temperature: new(0.0), TopP: new(0.5), MaxTokens: 100, Stop: []string{"\n\n", "END"},
				Reasoning: "low", ContextWindow: 4096, Extra: json.RawMessage(`{"seed":7,"Top_K":[1]}`),
			})
		})
	}
}

func TestAnAgentInAnOldEncodingLoadsWithAWarning(t *testing.T) {
	ws := load(t, files{"agents/shop.md": "---\r\ndescription: K\xe4se f\xfcr 12,50 \x80\r\n---\r\nHi"})
	wantProblems(t, ws, "warning agents/shop.md:2: the file is not UTF-8, and was read as windows-1252")
	equal(t, ws.Agents()[0].Description, "Käse für 12,50 €")
}

func TestABrokenAgentIsReportedAndTheRestLoad(t *testing.T) {
	front := func(line string) string { return "---\ndescription: x\n" + line + "\n---\nHi" }
	for want, text := range map[string]string{
		`3: unknown utility "calculatr" (did you mean "calculator"?)`: front("utilities: [calculatr]"),
		`5: unknown utility "sql"; choose from calculator, http`:      front("disabled:\n  - http\n  - sql"),

		"3: utilities must be a list of names":                     front("utilities: {http: true}"),
		`3: unknown model "locl"`:                                  front("model: locl"),
		"3: temperature must be a number":                          front("temperature: 0,7"),
		"3: topP must be a number from 0 to 1":                     front("topP: 95"),
		"3: maxSteps must be a whole number":                       front("maxSteps: 0"),
		"3: reasoning must be one of":                              front("reasoning: lots"),
		"3: extra must be":                                         front("extra: [1]"),
		"3: invalid YAML":                                          front("model: a: b"),
		"3: Description is already set":                            front("Description: y"),
		`3: unknown tool format "hermez" (did you mean "hermes"?)`: front("toolFormat: hermez"),
		"7: {% if %} is not closed":                                "\n" + front("") + "\n{% if x %}",
		"2: the settings must be":                                  "---\nutilities:[http]\n---\n",
		"1: the front matter is not closed":                        "---\ndescription: x\nHi",
		"1: front matter is YAML between two":                      "description: x\n---\nHi",
		"1: front matter is YAML between":                          "—\nmodel: local\n—\nHi",
		"2: front matter is YAML":                                  "\n+++\nmodel = 'local'\n+++\nHi",
		"2: the file has NUL bytes":                                "Hello\ncaf\x00",
		"1: the file is larger than the limit o":                   strings.Repeat("x", 1<<20+1),
	} {
		t.Run(want, func(t *testing.T) {
			ws := load(t, files{"agents/bad.md": text, "agents/good.md": "Hi"})
			wantProblems(t, ws, "error agents/bad.md:"+want)
			equal(t, agentNames(ws), "good")
			if agent, err := ws.Agent("bad"); agent != nil || err == nil || !errors.Is(err, ws.Problems()[0]) {
				t.Errorf("got %v, %v", agent, err)
			}
		})
	}
}

func TestOnePassFindsEveryProblem(t *testing.T) {
	ws := load(t, files{"agents/a.md": "---\nname: b\nutilities: x\ntemprature: 1\nmodel: x/y\n---\n{{"})
	wantProblems(t, ws,
		"error agents/a.md:3: unknown utility",
		`error agents/a.md:4: unknown key "temprature" (did you mean "temperature"?)`,
		"error agents/a.md:5: unknown provider",
		"error agents/a.md:7: {{ is not closed")
	_, err := ws.Agent("a")
	equal(t, err, ws.Problems()[0])
}

func TestWarningsLeaveTheAgentWorking(t *testing.T) {
	ws := load(t, files{"agents/a.md": "---\ncolor: red\ndescription: |\n  ${HOME}\n  ---\n  more\n---\n"})
	wantProblems(t, ws, `warning agents/a.md:2: ignored, as troupe has no such setting for this agent: color`)
	equal(t, assistant(t, ws, "a").Description, "${HOME}\n---\nmore")
}

func FuzzAgentFile(f *testing.F) {
	f.Add(support)
	f.Add("---\ndescription: Use when: <example>\nuser: hi\n</example>\ntools: Read, Bash(git *)\npermission: {'*': ask, bash: {x: deny}}\nmodel: [a, b]\n---\n`{{ x }}`")
	f.Add("---\ntype: group\nmembers: [human]\ntransitions: [{from: human}, x]\nutilities: [{when: x}, {name: http}]\nrequires: [x, {redirect: a}]\n---")
	f.Add("---\nutilities: '*'\n...\n{% for x in states %}{{ x }}{% endfor %}")
	f.Fuzz(func(t *testing.T, text string) {
		dir := t.TempDir()
		if err := errors.Join(os.Mkdir(dir+"/agents", 0o700), os.WriteFile(dir+"/agents/a.md", []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
		ws := open(t, workspace.Options{Dirs: []string{dir}})
		broken := false
		for _, p := range ws.Problems() {
			if broken = broken || p.Severity == workspace.SeverityError; p.Line < 1 || strings.Contains(p.Message, "\n") {
				t.Errorf("badly formed: %q", p)
			}
		}
		if _, err := ws.Agent("a"); broken != (err != nil) && !strings.Contains(fmt.Sprint(err), "switches the agent off") {
			t.Errorf("the error is %v, and the problems are %v", err, ws.Problems())
		}
	})
}
