package schema

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/jsonx"
)

// foreign reads raw as the MCP client does.
func foreign(tb testing.TB, raw string) *Schema {
	tb.Helper()
	document, err := jsonx.Parse([]byte(raw))
	if err != nil {
		tb.Fatal(raw, err)
	}
	return mustCompile(tb, Repair(document).String()).Foreign()
}

const closedA, closedB = `{"properties":{"a":{}},"additionalProperties":false}`, `{"properties":{"b":{}},"additionalProperties":false}`

func TestAForeignSchemaPassesWhatItsAuthorTakesUnchanged(t *testing.T) {
	for _, e := range [][2]string{
		{`{"format":"date-time"}`, `"2027-03-01T09:00:00"`},
		{`{"format":"date"}`, `"yesterday"`},
		{`{"format":"time"}`, `"09:00"`},
		{`{"type":"string","format":"duration"}`, `90`},
		{`{"format":"email"}`, `"Ann <ann@example.com>"`},
		{`{"not":{"format":"date"}}`, `"x"`},
		{`{"if":{"pattern":"^(?=a)"},"then":{"maxLength":1}}`, `"bb"`},

		{`{"pattern":"^\\w+$"}`, `"Müller"`},
		{`{"pattern":"^\\d+$"}`, `"١٢٣"`},
		{`{"pattern":"^a\\sb$"}`, `"a\u00a0b"`},
		{`{"pattern":"^.{2}$"}`, `"😀"`},
		{`{"pattern":"^[\\ud800-\\udfff]+$"}`, `"😀"`},
		{`{"pattern":"^\\p{Script=Han}+$"}`, `"订单"`},
		{`{"pattern":"^(?=.*\\d)[a-z\\d]+$"}`, `"a1"`},
		{`{"pattern":"^[a-z]+$"}`, `"abc\n"`},
		{`{"pattern":"^[a-z]+$"}`, `"ABC"`},
		{`{"pattern":"^a{,2}$"}`, `"aa"`},
		{`{"pattern":"^[^][a]$"}`, `"xa"`},
		{`{"pattern":"^[a-c[x-z]]$"}`, `"y"`},
		{`{"pattern":"/^a$/"}`, `"a"`},
		{`{"patternProperties":{"^\\w+$":{}},"additionalProperties":false}`, `{"größe":1}`},

		{`{"minLength":2}`, `"😀"`},
		{`{"maxLength":1}`, `"😀"`},
		{`{"minimum":0,"exclusiveMinimum":false}`, `0`},
		{`{"multipleOf":0.1}`, `0.30000000000000004`},
		{`{"multipleOf":0.009999999776482582}`, `19.99`},
		{`{"maximum":9.223372036854775807e18}`, `9223372036854775808`},
		{`{"type":"integer"}`, `123456789012345678901234567890`},
		{`{"anyOf":[{"type":"integer"},{"type":"number"}]}`, `1.0`},
		{`{"oneOf":[{"type":"integer"},{"type":"number"}]}`, `1`},
		{`{"oneOf":[{"properties":{"a":{}}},{"properties":{"b":{}}}]}`, `{"a":1}`},
		{`{"anyOf":[{"properties":{"a":{"type":"string"}}},{"properties":{"a":{"type":"null"}}}]}`, `{"a":null}`},
		{`{"uniqueItems":true}`, `[1,1]`},
		{`{"items":[{"type":"string"},{"type":"integer"}]}`, `["a",1,true]`},

		{`{"type":"string","enum":["a"],"nullable":true}`, `null`},
		{`{"type":["string","null"],"enum":["a"]}`, `null`},
		{`{"type":"string","enum":[1,2]}`, `1`},
		{`{"type":"integer","enum":["1","2"]}`, `1`},
		{`{"type":"array","enum":["a","b"]}`, `["a"]`},
		{`{"$ref":"#/definitions/s","type":"object","maxLength":1,"definitions":{"s":{"type":"string"}}}`, `"abc"`},

		{`{"properties":{"a":{"default":1}},"required":["a"]}`, `{}`},
		{`{"properties":{"a":{"$ref":"#/$defs/a"}},"allOf":[{"required":["a"]}],"$defs":{"a":{"default":1}}}`, `{}`},
		{`{"anyOf":[{"allOf":[` + closedA + `,` + closedB + `]},{"type":"null"}]}`, `{"a":1,"b":2}`},
		{`{"additionalProperties":false,"oneOf":[{"properties":{"a":{}}}]}`, `{"a":1}`},
		{`{"propertyNames":{"type":"integer","enum":[1,2]}}`, `{"1":0}`},
		{`{"properties":{"name":{}},"additionalProperties":true}`, `{"Name":1}`},
		{`{"properties":{"id":{}}}`, `{"id":1,"ID":2}`},
		{`{"properties":{"page":{"properties":{"title":{}}}}}`, `{"page":{"Title":1}}`},
		{`{"properties":{"a":{"type":"string"},"b":{"format":"uri-reference"}}}`, `{"a":"","b":""}`},
		{`{"properties":{"a":{"anyOf":[{"format":"date"},{"const":""}]}}}`, `{"a":""}`},

		// What would not compile as it is.
		{`{"properties":{"a":{"type":"ObjectId"},"b":{"type":["string","Buffer"]},"c":null}}`, `{"a":1,"b":2,"c":3}`},
		{`{"properties":[],"required":"a","items":7,"enum":"a","anyOf":{},"not":null}`, `{}`},
		{`{"properties":{"a":{"$ref":"#/$defs/gone"},"b":{"$ref":"#/properties/a/$ref"}}}`, `{"a":1,"b":1}`},
	} {
		if got, err := foreign(t, e[0]).Check([]byte(e[1])); err != nil || string(got) != e[1] {
			t.Errorf("%s under %s = %s, %v", e[1], e[0], got, err)
		}
	}
}

func TestAForeignSchemaStillMendsAndRefuses(t *testing.T) {
	for _, e := range []example{
		{`{"type":"integer"}`, `1.0`, `1`},
		{`{"type":"int"}`, `"007"`, `7`},
		{`{"type":"boolean"}`, `1`, `true`},
		{`{"properties":{"a":"bool"}}`, `{"A":"no"}`, `{"a":false}`},
		{`{"anyOf":[{"type":"integer"},{"type":"null"}]}`, `3.0`, `3`},
		{`{"properties":{"a":{"type":"integer","default":1}},"required":["a"]}`, `{"a":null}`, `{}`},
		{order, `{"unit":"Celsius","CITY":7,"items":[{"qty":"2"}]}`, `{"unit":"celsius","city":"7","items":[{"qty":2}]}`},

		{order, `{"citty":"a"}`, `"city" is required; unknown property "citty"`},
		{order, `{"city":"a","days":"many"}`, `must be an integer`},
		{order, `{"city":"a","unit":"kelvin"}`, `must be one of`},
		{shapes, `{"kind":"square"}`, `"side" is required`},
		{`{"pattern":"^\\d{4}$"}`, `"12"`, `matches the pattern`},
		{`{"pattern":"^[a-z]+$"}`, `"é"`, `matches the pattern`},
		{`{"minimum":0,"exclusiveMinimum":true}`, `0`, `greater than 0`},
		{`{"multipleOf":0.01}`, `19.995`, `a multiple of`},
		{`{"multipleOf":2}`, `100000001`, `a multiple of`},
		{`{"minLength":3}`, `"😀"`, `at least 3`},
		{`{"not":{"required":["a"]}}`, `{"a":1}`, `must not have`},
		{`{"allOf":[` + closedA + `,` + closedB + `]}`, `{"c":1}`, `unknown property "c"`},
		{`{"$schema":"https://json-schema.org/draft/2020-12/schema","$ref":"#/$defs/s","maxLength":1,"$defs":{"s":{}}}`, `"abc"`, `at most 1`},
	} {
		got, err := foreign(t, e.schema).Check([]byte(e.value))
		if err == nil && string(got) != e.want || err != nil && !strings.Contains(err.Error(), e.want) {
			t.Errorf("%s under %s = %s, %v; want %s", e.value, e.schema, got, err, e.want)
		}
	}
}

func TestAnEmptyOptionalValueIsLeftOutIfItCannotBeEmpty(t *testing.T) {
	for _, property := range []string{
		`{"type":"string","format":"date"}`, `{"format":"date-time"}`, `{"format":"uuid4"}`, `{"format":"uri"}`, `{"format":"email"}`,
		`{"anyOf":[{"type":"string","format":"date"},{"type":"null"}]}`, `{"$ref":"#/$defs/day"}`,
		`{"type":"integer"}`, `{"type":"boolean"}`, `{"type":"array"}`, `{"enum":["a"]}`, `{"minLength":1}`, `{"pattern":"^\\d+$"}`,
	} {
		raw := `{"properties":{"a":` + property + `},"$defs":{"day":{"format":"date"}}}`
		for _, s := range []*Schema{mustCompile(t, raw), foreign(t, raw)} {
			if got, err := s.Check([]byte(`{"a":""}`)); string(got) != `{}` {
				t.Errorf("under %s: %s, %v", property, got, err)
			}
		}
	}
	if got, err := mustCompile(t, `{"properties":{"a":{"format":"date"}},"required":["a"]}`).Check([]byte(`{"a":""}`)); err == nil {
		t.Errorf("a required date became %s", got)
	}
}

func TestAForeignSchemaRefusesNothingThatTheStandardAllows(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(3, 4))}
	for range 2000 {
		raw := g.schema(3)
		s, validate := foreign(t, raw), library(t, raw)
		for range 20 {
			value := []byte(g.value(2))
			if _, err := s.Check(value); err != nil && validate(value) == nil {
				t.Fatalf("%s under %s is valid, but: %v", value, raw, err)
			}
		}
	}
}

func FuzzRepairCompiles(f *testing.F) {
	for _, e := range append(problems, mends...) {
		f.Add([]byte(e.schema), []byte(e.value))
	}
	f.Add([]byte(`{"$ref":"#/x","x":{"type":"odd"},"items":{"$ref":"#/anyOf/a"},"anyOf":{"a":{}}}`), []byte(`1`))
	f.Fuzz(func(t *testing.T, raw, value []byte) {
		if _, err := jsonx.Parse(raw); err == nil {
			_, _ = foreign(t, string(raw)).Check(value)
		}
	})
}

func TestANameWithOtherSeparatorsIsMendedIfItHasOneMeaning(t *testing.T) {
	const user = `{"properties":{"userId":{"type":"integer"}},"required":["userId"]}`
	for _, e := range [][3]string{
		{user, `{"user_id":1}`, `{"userId":1}`},
		{`{"properties":{"x":` + user + `}}`, `{"x":{"User-ID":"1"}}`, `{"x":{"userId":1}}`},
		{`{"properties":{"max_rows":{}}}`, `{"maxRows":1}`, `{"max_rows":1}`},
		{user, `{"userId":1,"user_id":2}`, `{"userId":1,"user_id":2}`},
		{`{"properties":{"id":{}}}`, `{"_id":1}`, `{"_id":1}`},
		{`{"properties":{"a_bc":{},"ab_c":{}}}`, `{"abc":1}`, `{"abc":1}`},
		{`{"properties":{"aB":{}},"additionalProperties":true}`, `{"a_b":1}`, `{"a_b":1}`},
	} {
		if got, err := foreign(t, e[0]).Check([]byte(e[1])); string(got) != e[2] {
			t.Errorf("%s for %s: got %s, %v; want %s", e[1], e[0], got, err, e[2])
		}
	}
}
