package grammar

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/schema"
	"github.com/troupe/troupe/model/local/internal/grammar/gbnftest"
)

func TestAnExcerptIsWholeWordsOfItsText(t *testing.T) {
	accepts := func(text, excerpt string) bool {
		source, _ := json.Marshal(map[string]string{"type": "string", schema.ExcerptOf: text})
		output, err := troupe.ParseSchema(source)
		if err != nil {
			t.Fatal(err)
		}
		quoted, _ := json.Marshal(excerpt)
		return gbnftest.Parse(t, Reply{Syntax: callsyntax.Find("hermes", ""), Output: output}.GBNF()).Accepts(string(quoted))
	}
	const text = "Zoë's at \"Café 9\" by 18:30,\nmail a.b@c.org or +47 55. 我住在北京市"
	for excerpt, want := range map[string]bool{
		"Zoë's": true, `Café 9" by`: true, "18:30,\nmail": true, "a.b@c.org": true, "+47 55": true, "北京": true,
		"Caf": false, "18": false, "by Café": false, "Oslo": false, "": false,
	} {
		if accepts(text, excerpt) != want {
			t.Errorf("%q: want accepted: %t", excerpt, want)
		}
	}
	if !accepts(strings.Repeat("word ", maxExcerptWords+1), "other") {
		t.Error("a long text still constrains its excerpts")
	}
}
