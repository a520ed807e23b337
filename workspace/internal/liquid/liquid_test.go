package liquid

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

var noon = time.Date(2026, 3, 5, 12, 7, 0, 0, time.UTC)

func sample() map[string]any {
	return map[string]any{
		"name": "Ada", "blankText": "", "three": "3", "price": "2.5", "no": false, "客户": "李", "user-id": "u1",
		"none": []any{}, "list": []string{"a", "b", "c"},
		"people":      []any{map[string]any{"name": "Ada", "vip": true}, map[string]any{"name": "Bo"}},
		"states":      map[string]string{"b": "2", "a": "1", "x.y": "dot"},
		"markup":      "{{ name }} {% if %} <b>",
		"__constants": "mine",
	}
}

func run(source string) (string, error) {
	template, err := Compile(source, 1)
	if err != nil {
		return "", err
	}
	return template.Render(sample(), noon)
}

func TestRender(t *testing.T) {
	for _, c := range [][2]string{
		{`plain }} text { %`, `plain }} text { %`},
		{`Hi {{name}}, {{ missing }}{{ missing.deeper }}{{ }}!`, `Hi Ada, !`},
		{`{{ markup }}`, `{{ name }} {% if %} <b>`},
		{`{% capture c %}{{ markup }}{% endcapture %}{{ c }}`, `{{ name }} {% if %} <b>`},
		{`{{ 客户 }} {{ user-id }} {{ __constants }} {{ __rendering }}`, `李 u1 mine `},
		{`{{ states["x.y"] }} {{ states.a }} {{ list[1] }} {{ list.size }} {{ list.last }} {{ list }}`, `dot 1 b 3 c abc`},
		{`{% if states.missing %}set{% else %}unset{% endif %}`, `unset`},
		{`{% if states["missing"] %}set{% else %}unset{% endif %}`, `unset`},
		{`{"a": {"b": {{ 1 }}}}`, `{"a": {"b": 1}}`},
		{`{{ "}}" }}{{ 'it\'s' }}{{ "a\r\n" }}{{ "C:\dir" }}`, "}}it'sa\r\nC:\\dir"},
		{"a \n {%- if true -%} \n b \n {%- endif -%}\n{{ ' c ' -}} \n {{- ' d' }}", "ab c  d"},
		{`{% raw %}{{ name }}{% endraw %}{% comment %}{{ {% endcomment %}{% # it's a note %}.`, `{{ name }}.`},

		{`{% if blankText %}1{% endif %}{% if 0 %}2{% endif %}{% if none %}3{% endif %}{% if no %}4{% endif %}{% if nil %}5{% endif %}`, `123`},
		{`{{ blankText == empty }} {{ none == empty }} {{ missing == empty }} {{ missing != empty }} {{ missing == blank }}`, `true true false true true`},
		{`{{ three == 3 }} {{ three == "3" }} {{ missing != 'x' }} {{ 1 <> 2 }} {{ missing == nil }}`, `false true true true true`},
		{`{{ true or false and false }} {{ false and false or true }}`, `true false`},
		{`{{ name contains "d" }} {{ list contains "b" }} {{ missing contains "b" }} {{ name startswith "A" }} {{ name endswith "A" }}`, `true true false true false`},
		{`{% if no %}a{% elsif name == "Ada" %}b{% else %}c{% endif %}{% unless no %}d{% else %}e{% endunless %}`, `bd`},
		{"{% case name %}\n  {% when 'Bo', 'Ada' %}a{% when 'x' %}b{% else %}c{% endcase %}", `a`},
		{`{% case missing %}{% when 'x' or 'y' %}b{% else %}c{% endcase %}`, `c`},
		{`{% assign n = three | plus: 0 %}{% if n > 2 %}more{% endif %}`, `more`},

		{`{% for x in list %}{{ forloop.index }}{{ x }}{% unless forloop.last %},{% endunless %}{% endfor %}`, `1a,2b,3c`},
		{`{% for x in missing %}a{% else %}none{% endfor %} {% for x in name %}[{{ x }}]{% endfor %}`, `none [Ada]`},
		{`{% for x in list limit: 1 offset: 1 %}{{ x }}{% endfor %}{% for x in list reversed %}{{ x }}{% endfor %}`, `bcba`},
		{`{% for i in (1..three) %}{% if i == 2 %}{% continue %}{% endif %}{{ i }}{% cycle "x", "y" %}{% endfor %}`, `1x3y`},
		{`{% for i in (1..9) %}{{ i }}{% break %}{% endfor %}`, `1`},
		{`{% for pair in states %}{{ pair[0] }}={{ pair[1] }};{% endfor %}`, `a=1;b=2;x.y=dot;`},
		{`{% cycle "g": 1, name %}{% cycle "h": 1, 2 %}{% cycle "g": 1, name %}`, `11Ada`},
		{`{% increment n %}{% increment n %}{% decrement m %}`, `01-1`},
		{"{% liquid\n assign x = 'a'\n if x\n echo x | upcase\n endif %}", `A`},

		{`{{ missing | default: "guest" }} {{ blankText | default: "guest" }} {{ name | default: "guest" }}`, `guest guest Ada`},
		{`[{{ missing | upcase }}{{ missing | strip | downcase | capitalize }}{{ missing | split: "," | join: "+" }}{{ missing | size }}]`, `[0]`},
		{`{{ "a,b" | split: "," | reverse | join: "+" }} {{ name | replace: "a", "o" | append: "!" }} {{ name | truncate: 2, "" }}`, `b+a Ado! Ad`},
		{`{{ three | plus: 1 }} {{ price | times: 2 }} {{ 7 | divided_by: 2 }} {{ 5 | at_most: 3 }} {{ missing | plus: 1 }}`, `4 5 3 3 1`},
		{`{{ "1,2.5,x" | split: "," | sum }} {{ missing | sum }} {{ people | sum: "age" }} {{ markup | raw | size }}`, `3.5 0 0 23`},
		{`{{ "a, b, c" | replace_last: ",", " and" }} {{ "aXa" | remove_last: "a" }} {{ name | remove_last: "z" }} {{ " Big  Crêpe!" | handleize }}`, `a, b and c aX Ada big-crêpe`},
		{`{{ "??>a" | base64_encode }} {{ "??>a" | base64_url_safe_encode }} {{ "QQ==" | base64_decode }} {{ "Pz8-YQ" | base64_url_safe_decode }}`, `Pz8+YQ== Pz8-YQ== A ??>a`},
		{`{{ 1000000 | times: 5 }} {{ "12345678" | plus: 1 }}`, `5000000 12345679`},
		{`{{ people | where: "vip" | map: "name" | join }} {{ people | where: "name", "Bo" | size }}`, `Ada 1`},
		{`{{ "now" | date: "%Y-%m-%d %H:%M" }} {{ "2020-01-02" | date: "%d %B" }} {{ name | date: "%Y" }}{{ missing | date: "%Y" }}`, `2026-03-05 12:07 02 January Ada`},
	} {
		if got, err := run(c[0]); got != c[1] || err != nil {
			t.Errorf("%s\n got %q, %v\nwant %q", c[0], got, err, c[1])
		}
	}
}

func TestErrorsNameTheLineAndTheRemedy(t *testing.T) {
	for _, c := range []struct {
		source string
		line   int
		want   string
	}{
		{"a\n{{ name", 2, "add }}"},
		{"a\n\n{% if name %}\nb", 3, "add {% endif %}"},
		{"{% raw %}\n\n{% endraw %}{% endif %}", 3, "has no {% if %}"},
		{"{% if a %}\n{% for x in y %}\n{% endif %}", 3, "add {% endfor %}"},
		{"{% if a %}{% elseif b %}{% endif %}", 1, `did you mean "elsif"`},
		{"{% if a %}{% else if b %}{% endif %}", 1, `unexpected "if"`},
		{"\n{{ name | upcse }}", 2, `did you mean "upcase"`},
		{"{% if name = 'x' %}{% endif %}", 1, `unexpected "="`},
		{"{% if name == “x” %}{% endif %}", 1, "straight quotes"},
		{`{{ "open }}`, 1, "add its quote"},
		{`{% include "secrets.txt" %}`, 1, "cannot read other files"},
		{"{% break %}", 1, "inside {% for %}"},
		{"{% __step 1 %}", 1, "unknown Liquid tag"},
		{"{{ 1 | __range: 5 }}", 1, "unknown filter"},
		{"\n\n{{ 1 | divided_by: 0 }}", 3, "divided_by"},
		{"\n{{ name | upcase: 1, 2, 3 }}", 2, "upcase"},

		{strings.Repeat("{% if a %}", 65), 1, "64 deep"},
		{"{{ " + strings.Repeat("(", 2000) + " }}", 1, "1000 parts"},
		{"{% for i in (1..999999999) %}{% endfor %}", 1, "10000 numbers"},
		{"{% assign r = (1..9999) %}{% for i in r %}{% for j in r %}{% endfor %}{% endfor %}", 1, "shorten its loops"},
		{"{% for i in (1..9999) %}{% for j in (1..50) %}.{% endfor %}{% endfor %}", 1, "200000 steps"},
		{"{% for i in (1..9999) %}" + strings.Repeat("x", 200) + "{% endfor %}", 1, "1024 KiB"},
		{"{% assign s = 'ab' %}{% for i in (1..99) %}{% assign s = s | append: s %}{% endfor %}", 1, "64 MiB"},
		{"{% assign s = 'aaaa' %}{% for i in (1..9) %}{% assign s = s | replace: 'a', s %}{% endfor %}", 1, "64 MiB"},
		{"{% capture s %}ab{% endcapture %}{% for i in (1..99) %}{% capture s %}{{ s }}{{ s }}{% endcapture %}{% endfor %}", 1, "1024 KiB"},
		{`{{ "now" | date: "%999999999Y" }}`, 1, "narrow it"},
	} {
		_, err := run(c.source)
		fault, ok := errors.AsType[*Error](err)
		if !ok || fault.Line != c.line || !strings.Contains(fault.Message, c.want) || strings.Contains(fault.Message, "\n") {
			t.Errorf("%.80q: got %v, want line %d with %q", c.source, err, c.line, c.want)
		}
	}
}

func TestLinesCountFromTheFirstLine(t *testing.T) {
	if _, err := Compile("\n{{", 10); err == nil || !strings.HasPrefix(err.Error(), "line 11:") {
		t.Errorf("got %v", err)
	}
}

func TestRenderingsShareNothing(t *testing.T) {
	template, err := Compile(`{{ seen }}{% assign seen = 1 %}{% increment n %}{% for x in list %}{% cycle "a", "b" %}{% endfor %}`, 1)
	if err != nil {
		t.Fatal(err)
	}
	variables := sample()
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got, err := template.Render(variables, noon); got != "0aba" || err != nil {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	group.Wait()
}

func TestBotSharpTemplates(t *testing.T) {
	const root = "../../../../shared/data/botsharp"
	if _, err := os.Stat(root); err != nil {
		t.Skip("no shared data")
	}
	count := 0
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".liquid" {
			return err
		}
		source, err := os.ReadFile(path)
		count++
		if got, err := run(string(source)); err != nil || strings.Contains(got, "{%") || strings.Contains(got, "{{") {
			t.Errorf("%s: %v\n%s", path, err, got)
		}
		return err
	})
	if err != nil || count == 0 {
		t.Fatalf("read %d templates: %v", count, err)
	}
}

func FuzzRender(f *testing.F) {
	f.Add(`a {{ name | replace: "a", 'b' }} {%- if x != empty and list[0] -%} b {% else %}{% raw %}{{{% endraw %}{% endif %}`)
	f.Add(`{% for x in (1..3) limit: 2 %}{% cycle "a": "b" %}{% case x %}{% when 1, 2.5 %}{{ x.y }}{% endcase %}{% endfor %}`)
	f.Add("{% liquid\nassign a = 1\necho a %}{% tablerow x in list cols: 2 %}{{ x }}{% endtablerow %}")
	f.Fuzz(func(t *testing.T, source string) {
		_, err := run(source)
		if err == nil {
			return
		}
		if fault, ok := errors.AsType[*Error](err); !ok || fault.Line < 1 || fault.Line > 1+strings.Count(source, "\n") {
			t.Errorf("%q: %v is at no line of the template", source, err)
		}
	})
}
