package liquid_test

import (
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/workspace/internal/liquid"
)

func TestLinks(t *testing.T) {
	templates := map[string]*liquid.Template{}
	for name, text := range map[string]string{
		"text": "plain", "other/text": "theirs", "show": `<{{ x }}{{ "!" }}>`, "self": `a{% link "self" %}`,
		"busy": `{% for i in (1..9000) %}{% endfor %}{% for i in (1..9000) %}{% link "show" %}{% endfor %}`,
	} {
		var err error
		if templates[name], err = liquid.CompileLinked(text, 1); err != nil {
			t.Fatal(err)
		}
	}
	for text, want := range map[string]string{
		`{% link "text" %} {% link 'text' | from_agent: "other" %}`:   "plain theirs",
		`{% assign x = "show" %}{% link x %} after`:                   "<show!> after",
		`{% link "self" %}{% link "self" %}{% link "missing" %}`:      "aa",
		`{% render_graph "g" | with_args: 1 %}b{% endrender_graph %}`: "b",
		"\n" + `{% for i in (1..99) %}{% link "busy" %}{% endfor %}`:  "line 2: the template takes more than",
	} {
		template, err := liquid.CompileLinked(text, 1)
		if err != nil {
			t.Fatal(err)
		}
		got, err := template.RenderLinked(nil, time.Time{}, func(link liquid.Link) *liquid.Template {
			return templates[strings.TrimPrefix(link.Agent+"/"+link.Name, "/")]
		})
		if err != nil && strings.HasPrefix(err.Error(), want) {
			continue
		}
		if got != want {
			t.Errorf("%s gives %q, %v; want %q", text, got, err, want)
		}
	}
	if _, err := liquid.Compile(`{% link "text" %}`, 1); err == nil {
		t.Error("a template that has nothing to link to takes a link")
	}
}
