package grammar

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/model/local/internal/grammar/gbnftest"
)

func outputGrammar(schema *troupe.Schema) string {
	return Reply{Syntax: callsyntax.Find("hermes", ""), Output: schema}.GBNF()
}

func TestSchemas(t *testing.T) {
	for _, test := range []struct {
		schema           string
		allowed, refused string // values, between semicolons
		loose            bool   // the check afterwards asks for more
	}{
		{schema: `{"properties":{"reason":{"type":"string"},"answer":{"type":"integer"}},"required":["answer","reason"]}`,
			allowed: `{"reason":"\u00e9\n","answer":-0}`,
			refused: `{"answer":1,"reason":""};{"reason":""};{"reason":"\x","answer":1};{"reason":"","answer":01};{"reason":"","answer":1,"a":1}`},
		{schema: `{"properties":{"a":{"const":1},"b":{"const":2},"c":false}}`,
			allowed: `{};{"b":2};{ "a": 1, "b": 2 }`, refused: `{,"b":2};{"a":1,};{"c":1};{"a":1,  "b":2}`},
		{schema: `{"type":"object"}`, allowed: `{"$a b":[{"c":null},1.5,true]}`, refused: `[]`},
		{schema: `{"properties":{"properties":{"type":"array"}},"required":["properties","id"]}`,
			allowed: `{"properties":[1,"a"],"id":{}}`, refused: `{"properties":[]};{"properties":{},"id":1}`},
		{schema: `{"properties":{"ab":{"type":"null"}},"additionalProperties":{"type":"boolean"}}`,
			allowed: `{"ab":null,"a":true,"abc":false}`, refused: `{"ab":true};{"x":1}`},
		{schema: `{"type":"string","enum":["a\"]^\\","é\u0000",1]}`, allowed: `"a\"]^\\";"é\u0000"`, refused: `1;"a"`},
		{schema: `{"allOf":[{"enum":[1,2,2.5]},{"enum":[2,2.5,3]},{"type":"integer"}]}`, allowed: `2`, refused: `1;2.5;3`},
		{schema: `{"type":"Integer","nullable":true}`, allowed: `null;3`, refused: `3.5;` + strings.Repeat("1", 41)},
		{schema: `{"prefixItems":[{"type":"string"},{"type":"integer"}],"items":false,"minItems":1}`,
			allowed: `["a"];["a",1]`, refused: `[];[1];["a",1,1]`},
		{schema: `{"items":[{"type":"string"}],"additionalItems":{"type":"null"}}`, allowed: `[];["a",null,null]`, refused: `["a","b"]`},
		{schema: `{"type":"array","items":{"const":0},"minItems":2,"maxItems":3}`, allowed: `[0,0];[0,0,0]`, refused: `[0];[0,0,0,0]`},
		{schema: `{"type":"array","maxItems":0}`, allowed: `[]`, refused: `[1]`},
		{schema: `{"properties":{"id":{"type":"integer"}},"required":["id"],"oneOf":[
			{"properties":{"kind":{"const":"cat"}},"required":["kind"]},{"properties":{"kind":{"const":"dog"},"barks":{"type":"boolean"}},"required":["kind"]}]}`,
			allowed: `{"id":1,"kind":"cat"};{"id":1,"kind":"dog","barks":true}`, refused: `{"id":1};{"id":1,"kind":"cat","barks":true}`},
		{schema: `{"$ref":"#/definitions/a~1b%20c","definitions":{"a/b c":{"anyOf":[{"type":"null"},{"items":{"$ref":"#"},"type":"array"}]}}}`,
			allowed: `null;[[null,[]]]`, refused: `[[1]]`},
		{schema: `{"$ref":"#"}`, allowed: `1;"a"`, refused: `a`, loose: true},
		{schema: `{"$ref":"https://example.com/other.json"}`, allowed: `1;{}`, refused: `a`},
		{schema: `{"type":"string","maxLength":65536,"minLength":2,"pattern":"\\S"}`, allowed: `" "`, refused: `1`, loose: true},
		{schema: `{"type":"array","minItems":5000,"maxItems":65536}`, allowed: `[]`, refused: `{}`, loose: true},
		{schema: `{"allOf":[{"type":"string"},{"type":"integer"}]}`, allowed: `1`, refused: `a`, loose: true},
	} {
		schema := schemaOf(t, test.schema)
		g := gbnftest.Parse(t, outputGrammar(schema))
		for want, values := range map[bool]string{true: test.allowed, false: test.refused} {
			for value := range strings.SplitSeq(values, ";") {
				if g.Accepts(value) != want {
					t.Errorf("%s allows %s: %t", test.schema, value, !want)
				}
			}
		}
		random := rand.New(rand.NewPCG(3, 4))
		for i := 0; i < 100 && !test.loose; i++ {
			if text, finished := g.Sample(random); finished {
				if err := misfit(schema, text); err != nil {
					t.Errorf("%s allows %s: %v", test.schema, text, err)
				}
			}
		}
	}
}

func repeated(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("THIS", fmt.Sprint(i), "NEXT", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(parts, ",")
}

func TestHugeSchemasGiveSmallGrammars(t *testing.T) {
	chain := func(n int, link string) string {
		return fmt.Sprintf(`{"$ref":"#/$defs/0","$defs":{%s,"%d":{}}}`, repeated(n, `"THIS":`+link), n)
	}
	const next = `{"$ref":"#/$defs/NEXT"}`
	for name, test := range map[string]struct{ schema, fits string }{
		"enum":         {`{"type":"string","enum":[` + repeated(50_000, `"vTHIS"`) + `]}`, `"v49999"`},
		"properties":   {`{"properties":{` + repeated(5000, `"pTHIS":{"type":"integer"}`) + `}}`, `{"p4999":1}`},
		"choices":      {`{"allOf":[` + repeated(40, `{"anyOf":[{"type":"integer"},{"type":"string"},{"type":"array"}]}`) + `]}`, `1`},
		"depth":        {chain(3000, `{"items":`+next+`}`), `[[[]]]`},
		"combinations": {chain(40, `{"allOf":[{"items":`+next+`},{"items":{"anyOf":[`+next+`,{"items":{"$ref":"#"}}]}}]}`), `[[]]`},
	} {
		t.Run(name, func(t *testing.T) {
			text := outputGrammar(schemaOf(t, test.schema))
			if len(text) > 2*maxSize || !gbnftest.Parse(t, text).Accepts(test.fits) {
				t.Errorf("a grammar of %d bytes is too large, or refuses %s", len(text), test.fits)
			}
		})
	}
}

func FuzzGBNF(f *testing.F) {
	for i, tool := range toolsOf(f) {
		f.Add(string(tool.Parameters.JSON()), uint8(i))
	}
	all := callsyntax.All()
	f.Fuzz(func(t *testing.T, text string, syntax uint8) {
		if schema, err := troupe.ParseSchema([]byte(text)); err == nil {
			r := Reply{Syntax: all[int(syntax)%len(all)], Tools: []*troupe.Tool{{Name: "f", Parameters: schema}}, Output: schema}
			gbnftest.Parse(t, r.GBNF()).Accepts("[{}]")
		}
	})
}

func BenchmarkGBNF(b *testing.B) {
	r := Reply{Syntax: callsyntax.Find("hermes", ""), Tools: toolsOf(b)}
	for b.Loop() {
		r.GBNF()
	}
}
