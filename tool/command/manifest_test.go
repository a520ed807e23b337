package command

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/troupe/troupe/internal/fault"
)

const sample = `{
  "functions": [{
    "name": "Count",
    "description": "Count the lines of a café's file.",
    "parameters": [
      {"name": "text", "description": "What to look for.", "isRequired": true},
      {"name": "file", "isRequired": false, "defaultValue": "notes.txt"},
      {"name": "max lines", "type": "integer", "enum": [5, 10], "defaultValue": 5}
    ],
    "command": "grep -c -m {{max lines}} -F -e {{text}} {{file}}",
    "timeout": 10,
    "readOnly": true, "idempotent": true, "approval": true, "indication": "Counting"
  }]
}
`

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	wide := func(order binary.AppendByteOrder, text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }
	const want = `kit [runs grep -c -m {{max lines}} -F -e {{text}} {{file}}] kit_Count Count the lines of a café's file. true true approval Counting ` +
		`{"type":"object","properties":{"text":{"type":"string","description":"What to look for."},` +
		`"file":{"type":"string","default":"notes.txt"},"max_lines":{"type":"integer","enum":[5,10],"default":5}},"required":["text"]}`
	for name, text := range map[string]string{
		"plain":     sample,
		"BOM, CRLF": "\ufeff" + replace("\n", "\r\n"),
		"UTF-16 LE": wide(binary.LittleEndian, "\ufeff"+sample),
		"UTF-16 BE": wide(binary.BigEndian, "\ufeff"+sample),
		"case":      replace(`"functions"`, `"Functions"`, `"name"`, `"NAME"`, "isRequired", "is_required", "defaultValue", "DefaultValue", "integer", "Integer"),
		"comments":  "// mine\n" + replace(`5}`, `5,}, /* last */`, `"Counting"`, `"Counting", // shown`),
		"quoted":    replace("true", `"True"`, ": 10", `: "10"`, ": 5", `: "5"`),
		"blanks":    replace(`"timeout": 10`, `"timeout": null, "workingDirectory": ""`, `true}`, `true, "defaultValue": ""}`),
	} {
		utility, err := Load(save(t, text), Config{Warn: func(err error) { t.Errorf("%s: %v", name, err) }})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		tool := utility.Tools[0]
		got := fmt.Sprintln(utility.Name, utility.Access, tool.Name, tool.Description, tool.ReadOnly, tool.Idempotent, tool.Approval, tool.Indication, string(tool.Parameters.JSON()))
		if got != want+"\n" {
			t.Errorf("%s:\n got %swant %s", name, got, want)
		}
	}
}

func TestSampleRuns(t *testing.T) {
	needUnix(t)
	path := save(t, sample)
	write(t, filepath.Join(filepath.Dir(path), "notes.txt"), "a $b\nc\n$b\n")
	utility, _ := Load(path, Config{Name: "my notes"})
	if tool := utility.Tools[0]; tool.Name != "my_notes_Count" || call(t, tool, object{"text": "$b"}).Text != "2\n" {
		t.Errorf("%s gave %+v", tool.Name, call(t, tool, object{"text": "$b"}))
	}
}

func TestAFaultCostsOnlyItsFunction(t *testing.T) {
	for function, want := range map[string]string{
		`{"command": "ls"}`:                                           `no name`,
		`{"name": "b"}`:                                               `no command`,
		`{"name": "b", "command": " # x"}`:                            `is empty`,
		`"ls"`:                                                        `list of objects`,
		`{"name": "Good", "command": "ls"}`:                           `on line 2 is also offered as kit_Good`,
		`{"name": "b", "command": "echo 'a"}`:                         `not valid bash`,
		`{"name": "b", "command": "ls", "timeout": -1}`:               `timeout must be`,
		`{"name": "b", "command": "ls", "sandbox": "maybe"}`:          `true or false`,
		`{"name": "b", "command": "ls", "workingDirectory": "{{x}}"}`: `cannot hold a placeholder`,
		`{"name": "b", "command": "ls {{flie}}", "parameters": [{"name": "file"}]}`:                         `{{flie}} names no parameter (did you mean "file"?)`,
		`{"name": "b", "command": "eval {{code}}", "parameters": [{"name": "code"}]}`:                       `pass it as an argument`,
		`{"name": "b", "command": "ls", "parameters": [{"name": "a-b"}, {"name": "A_b"}]}`:                  `would both be ARGS_A_B`,
		`{"name": "b", "command": "ls", "parameters": [{"name": "a", "type": "date"}]}`:                     `one of string`,
		`{"name": "b", "command": "ls", "parameters": [{"name": "a", "type": "int", "defaultValue": "x"}]}`: `defaultValue does not fit`,
	} {
		path := save(t, "{\"functions\": [\n{\"name\": \"Good\", \"command\": \"ls\"},\n"+function+"]}")
		utility, err := Load(path, Config{})
		faults := fault.All(err)
		if len(faults) != 1 || faults[0].File != path || faults[0].Line != 3 || !strings.Contains(faults[0].Message, want) {
			t.Errorf("%s: got %v, want %q on line 3", function, err, want)
		}
		if utility == nil || len(utility.Tools) != 1 || len(utility.Access) != 1 {
			t.Errorf("%s: got %+v", function, utility)
		}
	}
}

func TestAnUnknownOrRepeatedKeyMakesEveryToolRefuse(t *testing.T) {
	for _, test := range []struct{ top, function, parameter, want string }{
		{function: `"aproval": true,`, want: `:3: unknown key "aproval" (did you mean "approval"?)`},
		{function: `"requiresApproval": true,`, want: `(did you mean "approval"?)`},
		{function: `"confirm": true,`, want: `choose from approval, command`},
		{function: `"bind": {"v": "user_id"},`, want: `in troupe.yaml`},
		{function: `"approval": true, "approval": false,`, want: `:3: approval is already set`},
		{function: `"approval": false, "Approval": true,`, want: `:3: Approval is already set`},
		{top: `"approval": true,`, want: `:1: unknown key "approval"; move it into each function`},
		{top: `"needs_aproval": true,`, want: `:1: unknown key "needs_aproval"`},
		{top: `"sandboxed": true,`, want: `(did you mean "sandbox"?)`},
		{top: `"sandbox": true, "SANDBOX": false,`, want: `already set`},
		{parameter: `"approval": true,`, want: `:4: unknown key "approval"; move it into each function`},
		{parameter: `"enums": ["a"],`, want: `(did you mean "enum"?)`},
	} {
		path := save(t, fmt.Sprintf(`{%s "functions": [
			{"name": "Other", "command": "echo >pwned"},
			{%s "name": "Pay", "command": "echo >pwned",
			 "parameters": [{%s "name": "v"}]}]}`, test.top, test.function, test.parameter))
		utility, err := Load(path, Config{})
		if len(fault.All(err)) != 1 || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
		if utility == nil || len(utility.Tools) != 2 {
			t.Fatalf("%+v: got %+v, want both tools", test, utility)
		}
		for _, tool := range utility.Tools {
			if got := call(t, tool, nil); !got.Error || !strings.Contains(got.Text, "manifest") || tool.Approval != "" {
				t.Errorf("%+v: %s gave %+v", test, tool.Name, got)
			}
		}
		assertNothingRan(t, filepath.Dir(path), test.want)
	}
}

func TestUnusableManifests(t *testing.T) {
	for text, want := range map[string]string{
		"":                       ":1: the manifest has no functions",
		"[]":                     ":1: the manifest has no functions",
		"{\n\"functions\"":       ":2: invalid JSON",
		"{\n\"a\": \"caf\xe9\"}": ":2: ",
		`{"sandbox": 7, "functions": [{"name": "a", "command": "ls"}]}`: "true or false",
	} {
		if utility, err := Load(save(t, text), Config{}); utility != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestLoadWarnsAndRunsNothing(t *testing.T) {
	var warnings string
	path := save(t, manifestOf(object{"command": "echo $(>pwned) %ARGS_V%\n\x1b[2K $ARGS_OTHER"}))
	utility, err := Load(path, Config{Warn: func(err error) { warnings += err.Error() }})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"write {{v}}", `write "$ARGS_OTHER"`} {
		if !strings.Contains(warnings, want) {
			t.Errorf("no %q in %q", want, warnings)
		}
	}
	if got, want := utility.Access[0], `runs echo $(>pwned) %ARGS_V%\n\x1b[2K $ARGS_OTHER`; got != want {
		t.Errorf("Access = %q, want %q", got, want)
	}
	assertNothingRan(t, filepath.Dir(path), "Load")
}

func TestNamesThatWereLostAreInTheDescriptions(t *testing.T) {
	utility, err := Load(save(t, `{"functions": [{"name": "查询", "command": "ls", "parameters": [{"name": "订单", "description": "Its number."}]}]}`), Config{})
	if err != nil {
		t.Fatal(err)
	}
	if tool := utility.Tools[0]; tool.Description != "Name: 查询" || !strings.Contains(string(tool.Parameters.JSON()), `Name: 订单\nIts number.`) {
		t.Errorf("got %q and %s", tool.Description, tool.Parameters.JSON())
	}
}
