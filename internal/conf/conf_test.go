package conf

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

// read parses text as if it began on line 2, and collects faults as "LINE: MESSAGE".
func read(text string) (*Value, *[]string) {
	var faults []string
	env := map[string]string{"HOST": "example.com", "KEY": "secret", "ODD": "a: [b\n# ${HOST}", "N": "7"}
	return Parse(text, Source{
		FirstLine: 2,
		Getenv:    func(name string) string { return env[name] },
		Report:    func(f Fault) { faults = append(faults, fmt.Sprintf("%d: %s", f.Line, f.Message)) },
	}), &faults
}

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"b: 1\na: [x, 'y', 2.5, true, null, '3', .5, 007, no,]": `{"b":1,"a":["x","y",2.5,true,null,"3",0.5,"007","no"]}`,
		`{"a": {"b": [1, 2,],},}`:                               `{"a":{"b":[1,2]}}`,
		"a: \"x\\ny\"\nb: 'it''s'\nc: !!str 5":                  `{"a":"x\ny","b":"it's","c":"5"}`,
		"a: |\n  x\n  y\nb: >-\n  x\n  y\n":                     `{"a":"x\ny\n","b":"x y"}`,
		"a:\n\u00a0\u00a0b: 1 # note":                           `{"a":{"b":1}}`,
		"a: &x {p: 1, q: 2}\nb:\n  <<: *x\n  q: 3":              `{"a":{"p":1,"q":2},"b":{"q":3,"p":1}}`,
		"%YAML 1.2\n---\na: 1\n...\n":                           `{"a":1}`,
		"# note\n---\na: 1\n---\n":                              `{"a":1}`,
		"a: 1\t\nb:\t2\n\t\nc: x  ":                             `{"a":1,"b":2,"c":"x"}`,
		"a:\u00a0x\u00a0y\nb:\n-\u00a0c:\u00a01":                "{\"a\":\"x\u00a0y\",\"b\":[{\"c\":1}]}",
		"a:\n\tb:\n\t\t- c: 1\n\t\t  d: 2\n\te: 3":              `{"a":{"b":[{"c":1,"d":2}],"e":3}}`,
		"# only a note":                                         ``,
		"a: https://${HOST}/v1\nb: ${N}\nc: \"${N}\"":           `{"a":"https://example.com/v1","b":7,"c":"7"}`,
		"a: ${NONE:-${HOST}}\nb: $${HOST} $HOST\nc: ${NONE:-}":  `{"a":"example.com","b":"${HOST} $HOST","c":""}`,
		"a: ${ODD} # ${NONE}":                                   `{"a":"a: [b\n# ${HOST}"}`,
	} {
		value, faults := read(text)
		if got := string(value.Object()); got != want || len(*faults) > 0 {
			t.Errorf("%q\n got %s %q\nwant %s", text, got, *faults, want)
		}
	}
}

func TestFaults(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 25; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for _, c := range []struct{ text, line, want string }{
		{"a: 1\nb: Helps with: orders", "3", "double quotes"},
		{"a:\n  b: 1\n\tc: 2", "4", "not tabs"},
		{"```yaml\na: 1\n```", "2", "remove the lines"},
		{"a: 1\nb: [x, y\nc: 2", "", "bracket"},
		{"a: 1\nb: \"open\nc: 2", "3", "close the quotes"},
		{"a: {k: ${KEY}}", "2", "in quotes"},
		{"a: [*]", "2", "quotes"},
		{"a: *", "2", "quotes"},
		{"a: !important note", "2", "quotes"},
		{"a: 1\nb: 2\na: 3", "4", "already set on line 2"},
		{"maxSteps: 1\nmax_steps: 2", "3", "already set on line 2"},
		{"a: 1\n---\nb: 2", "3", "second YAML document"},
		{"just words", "2", `"key: value" pairs`},
		{"a: ${HOST", "2", "write ${VAR}"},
		{"a: &x [*x]", "2", "invalid YAML"},
		{"a: " + strings.Repeat("[", 5000), "2", "64 deep"},
		{"a:\n" + strings.Repeat("- ", 5000) + "x", "3", "64 deep"},
		{strings.Repeat("a: 1\n", 20_000), "", "20000 parts"},
		{bomb, "", "20000 parts"},
	} {
		value, faults := read(c.text)
		value.Section()
		if len(*faults) != 1 || !strings.HasPrefix((*faults)[0], c.line) || !strings.Contains((*faults)[0], c.want) {
			t.Errorf("%.60q: got %.200q, want one at line %s with %q", c.text, *faults, c.line, c.want)
		}
	}
}

func TestSection(t *testing.T) {
	value, faults := read("MAX_STEPS: '1_000'\ntop-p: .5\nOn: Yes\nwait: 1.5\nnames: a, b\nmode: LAZY\nnothing:\nmaxStep: 1\ncolor: red")
	keys := value.Section()
	names := keys.Get("names").Names()
	got := fmt.Sprintln(keys.Get("maxSteps").Count(1), *keys.Get("topP").Number(0, 1), keys.Get("on").Bool(), keys.Get("wait").Duration(),
		len(names), names[1].Word(), keys.Get("mode").OneOf("lazy"), keys.Get("nothing").IsSet(), keys.Get("absent").Count(1))
	if want := fmt.Sprintln(1000, 0.5, true, 1500*time.Millisecond, 2, "b", "lazy", false, 0); got != want {
		t.Errorf("got %swant %s", got, want)
	}
	keys.Unknown((*Value).Warnf)
	if got, want := strings.Join(*faults, "\n"), "9: unknown key \"maxStep\" (did you mean \"maxSteps\"?)\n10: unknown key \"color\"; remove it, or choose from absent, maxSteps, mode, names, nothing, on, topP, wait"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestWrongTypesAreReportedWithoutSecrets(t *testing.T) {
	for name, use := range map[string]func(*Value){
		"Count":    func(v *Value) { v.Count(1) },
		"Number":   func(v *Value) { v.Number(0, 1) },
		"Bool":     func(v *Value) { v.Bool() },
		"Duration": func(v *Value) { v.Duration() },
		"OneOf":    func(v *Value) { v.OneOf("x") },
		"Pairs":    func(v *Value) { v.Pairs() },
	} {
		for _, text := range []string{"${KEY}", "-1", "0,5", "NaN", "[1]"} {
			value, faults := read("a: " + text)
			use(value.Section().Get("a"))
			if len(*faults) != 1 || !strings.HasPrefix((*faults)[0], "2: a must be") || strings.Contains((*faults)[0], "secret") {
				t.Errorf("%s of %s: got %q", name, text, *faults)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a: &x {p: [1, '2', .5]}\nb:\n  <<: *x\n  ? c\n  : |\n    ${HOST:-x}\nd: !!str 1\n")
	f.Fuzz(func(t *testing.T, text string) {
		value, _ := read(text)
		if object := value.Object(); object != nil && !json.Valid(object) {
			t.Errorf("%q gave invalid JSON: %s", text, object)
		}
		value.Section().Unknown((*Value).Warnf)
	})
}
