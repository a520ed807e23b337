package liquid

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func renderSifted(text string, author Author) (string, error) {
	template, err := Compile(Sift(text, author).Liquid, 1)
	if err != nil {
		return "", err
	}
	return template.Render(map[string]any{"who": "Ada", "price": "5", "TEAM": "Ops", "states": map[string]string{"a": "b"}}, time.Time{})
}

func TestOtherLanguagesStayAsWritten(t *testing.T) {
	for _, text := range []string{
		"${{ secrets.KEY }} ${{ needs.unit-tests.result }} ${{ fromJson(inputs.all) }} ${{ github.ref != 'main' }} ${{ env.A || 'b' }}",
		"{{PLACEHOLDER}} {{ PROJECT_NAME }} {{Your name}} {{1}} {{}} {{{html}}}",
		"<div style={{ color: 'red' }} /> <a b={{...rest}}>",
		"{{- if .Values.on }}\n{{ include \"name\" . | nindent 4 }}\n{{- end }}",
		"Write `{{` or `{% if %}`, and ``{{ x | safe }}``.",
		"```jinja\n{% extends 'a' %}\n{% if x %}{{ x | tojson }}{{ y }}{% endif %}\n```\nDone.",
		"  ~~~\n  LogFormat %{%Y}t {{\n  ~~~",
	} {
		for _, author := range []Author{Unknown, Troupe, Other} {
			if author == Troupe && strings.Contains(text, "end }}") {
				continue // There, "end" may be a state variable.
			}
			if got, err := renderSifted(text, author); got != text {
				t.Errorf("author %d: got %q, %v; want %q", author, got, err, text)
			}
		}
	}
	for text, author := range map[string]Author{
		"{{#each items}}{{item}}{{/each}}": Unknown, "{% block a %}{% if b %}{{ c }}{% endif %}{% endblock %}": Unknown,
		"{% if user.is_admin %}x{% endif %}": Other, "{% set a = 1 %} {% if b %} {{ c | safe }} {{": Other,
		"`{% raw %}` and `{% if a %}b{% endif %}` and `{{ a | default: 'b' }}`": Other, "{{topic}} {{ topic | upcase }}": Other,
	} {
		if got, err := renderSifted(text, author); got != text {
			t.Errorf("got %q, %v; want %q", got, err, text)
		}
	}
}

func TestLiquidStaysLiquid(t *testing.T) {
	for text, want := range map[string]string{
		"${{ price }} for {{ who }}{{ absent }} of {{ TEAM }}": "$5 for Ada of Ops", `{{ ABSENT | default: "" }}{{ who.size }}{{ states.none }}`: "3",
		"{% for pair in states %}{{ pair.first }}{{ pair.none }}{{ forloop.index }}{% endfor %}": "a1",
		"```\n{{ who }}{{ absent }}{% if absent %}?{% endif %}\n```":                             "```\nAda\n```",
		"{% raw %}```\n{{ who }}\n```{% endraw %}{% comment %}{{ a.b }}{% endcomment %}":         "```\n{{ who }}\n```",
		"{% if who %}\n```\n{{.Go}}\n```\n{%- endif %}":                                          "\n```\n{{.Go}}\n```",
	} {
		for _, author := range []Author{Unknown, Troupe} {
			if got, err := renderSifted(text, author); got != want || err != nil {
				t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
			}
		}
	}
	for _, slip := range []string{"{{ who | upcas }}", "{{ who }", "{% if a %}{% elif b %}{% endif %}", "{% if a %}", "{{ who | default: “x” }}"} {
		if got, err := renderSifted(slip, Unknown); err == nil {
			t.Errorf("%q is no error, and gives %q", slip, got)
		}
	}
}

func TestAnotherRuntimesTextAlwaysCompiles(t *testing.T) {
	parts := strings.Split("{{|}}|{%|%}|{|}|`|```|\n|~~~| |-|a|B|a.b|if a|endif|raw|endraw|comment|'|\"|{{ a }}|{% if a %}|{% endif %}|{% raw %}|{% endraw %}", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := ""
		for range random.IntN(12) {
			text += parts[random.IntN(len(parts))]
		}
		if got, err := renderSifted(text, Other); err != nil || Sift(text, Other).IsText && got != text {
			t.Fatalf("%q: got %q, %v", text, got, err)
		}
	}
}

func FuzzSift(f *testing.F) {
	f.Add("{{{ a }}} `{% if %}` ${{ a.b }}\n```\n{{ B }}{% raw %}\n```{% endraw %}{{- c -}}")
	f.Fuzz(func(t *testing.T, text string) {
		for _, author := range []Author{Unknown, Troupe, Other} {
			sifted := Sift(text, author)
			if strings.Count(sifted.Liquid, "\n") != strings.Count(text, "\n") {
				t.Errorf("the lines have moved: %q", sifted.Liquid)
			}
			if got, err := renderSifted(text, author); sifted.IsText && got != text {
				t.Errorf("got %q, %v", got, err)
			}
		}
	})
}
