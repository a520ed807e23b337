package conf_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/conf"
)

func parseJSON(text string) (root *conf.Value, faults []string) {
	root = conf.ParseJSON(text, conf.Source{FirstLine: 1, Report: func(f conf.Fault) {
		faults = append(faults, fmt.Sprintf("%d: %s", f.Line, f.Message))
	}})
	return root, faults
}

func TestJSONAsPeopleTypeIt(t *testing.T) {
	for text, want := range map[string]string{
		`{"b": 1.50, "a": [true, null, "1", {}], "": []}`:        `{"b":1.50,"a":[true,null,"1",{}],"":[]}`,
		"// top\n{/* a */\"u\": \"http://x/*y*/\", // b\n} // c": `{"u":"http://x/*y*/"}`,
		"[1,\u00a02,\n]":                      `[1,2]`,
		`{name: 'say "it\'s"', on: True}`:     `{"name":"say \"it's\"","on":true}`,
		"\"a\tb\nc \\ud83d\\ude00 \\\\ \\/\"": `"a\tb\nc 😀 \\ /"`,
		" // nothing\n":                       ``,
	} {
		if root, faults := parseJSON(text); string(root.JSON()) != want || faults != nil {
			t.Errorf("%q: got %s %q, want %s", text, root.JSON(), faults, want)
		}
	}
}

func TestJSONValuesKnowTheirLines(t *testing.T) {
	root, _ := parseJSON("/*\n*/{\n\"Max_Steps\":\n3,\n\"list\": [\"a\nb\",\n2]}")
	section := root.Section()
	steps, list := section.Get("maxSteps"), section.Get("list")
	got := []int{root.Line(), steps.Line(), steps.Count(1), list.List()[1].Line()}
	if want := []int{2, 3, 3, 7}; !reflect.DeepEqual(got, want) || !list.IsList() || !root.IsMapping() {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestJSONFaultsNameLineAndRemedy(t *testing.T) {
	for text, want := range map[string][2]string{
		"{\"a\": 1\n\"b\": 2}":      {"2:", "add a comma"},
		"{\n\"a\": \"x,\n\"b\": 2}": {"2:", "close the quotes"},
		"{\n\"a\": [1,\n2":          {"2:", "add ]"},
		"{\"a\": [1\n}":             {"2:", "opened on line 1"},
		"{\n\"a\": \"C:\\Users\"}":  {"2:", "backslash twice"},
		"{\n“a”: 1}":                {"2:", "straight quotes"},
		"{\"a\": hello}":            {"1:", "double quotes"},
		"{\"a\" 1}":                 {"1:", "colon"},
		"{\"a\":":                   {"1:", "complete it"},
		"{}\n}":                     {"2:", "brackets match"},
		"[1,,2]":                    {"1:", "remove the comma"},
		"\n/* {}":                   {"2:", "add */"},
		"{\"a\":1,\n\"a\":2}":       {"2:", "already set on line 1"},
		strings.Repeat("[", 1e5):    {"1:", "nest more than"},
	} {
		_, faults := parseJSON(text)
		if len(faults) != 1 || !strings.HasPrefix(faults[0], want[0]) || !strings.Contains(faults[0], want[1]) {
			t.Errorf("%.40q: got %q, want %q", text, faults, want)
		}
	}
}

func FuzzParseJSON(f *testing.F) {
	f.Add(`{"a": [1, -2E3, "\u00e9\n", null], "b": {"c": false}}`)
	f.Add("{a: 'b', /* c */}")
	f.Fuzz(func(t *testing.T, text string) {
		root, faults := parseJSON(text)
		if root != nil && !json.Valid(root.JSON()) {
			t.Fatalf("wrote invalid JSON %s", root.JSON())
		}
		var want, got any
		if json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		if faults != nil {
			if all := strings.Join(faults, ""); !strings.Contains(all, "already set") && !strings.Contains(all, "nest more") {
				t.Fatalf("refused strict JSON: %s", all)
			}
			return
		}
		if err := json.Unmarshal(root.JSON(), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v (%v), want %v", got, err, want)
		}
	})
}
