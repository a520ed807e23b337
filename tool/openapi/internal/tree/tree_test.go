package tree

import "testing"

func TestYAML(t *testing.T) {
	for text, want := range map[string]string{
		"b: [NO, 007, 1.10, 2025-01-31, True, ~, '1', 0x1F]\n200: a": `{"b":["NO","007",1.10,"2025-01-31",true,null,"1","0x1F"],"200":"a"}`,
		"a: &x {p: 1, q: 1}\nb: {<<: [*x], q: 2}":                    `{"a":{"p":1,"q":1},"b":{"q":2,"p":1}}`,
		"a: &x [*x]":                 `{"a":[null]}`,
		"%YAML 1.2\n---\na: 1":       `{"a":1}`,
		"a: it\u0092s\n\t\nb: 1":     `{"a":"it s","b":1}`,
		`a: "\uD83D\uDE00 \\/ \/"`:   `{"a":"😀 \\/ /"}`,
		"{a: b, # a comment\n c: d}": `{"a":"b","c":"d"}`,
	} {
		d, err := Parse("f", text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := d.Root.String(); got != want {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}

func TestLines(t *testing.T) {
	for _, text := range []string{
		"x: [{b: 1}]\na:\n  b/: 1",
		"{\"x\": [{\"b/\": \"\\\":{\"}],\n\"a\": {\n\"b\\/\": 1}}",
		"{x: 1, // :\n\"a\": {\n\"b/\": 1,}}",
	} {
		d, err := Parse("f", text)
		if err != nil {
			t.Fatal(err)
		}
		if found, near := d.Fault([]string{"a", "b/"}, "").Line, d.Fault([]string{"a", "c"}, "").Line; found != 3 || near != 2 {
			t.Errorf("%q has the lines %d and %d, want 3 and 2", text, found, near)
		}
	}
}
