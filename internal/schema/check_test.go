package schema

import (
	"strings"
	"sync"
	"testing"
)

func mustCompile(tb testing.TB, raw string) *Schema {
	tb.Helper()
	s, err := Compile([]byte(raw))
	if err != nil {
		tb.Fatalf("Compile(%s): %v", raw, err)
	}
	return s
}

const (
	order = `{"type":"object","required":["city"],"additionalProperties":false,"properties":{
		"city":{"type":"string"},"days":{"type":"integer"},"unit":{"enum":["celsius","fahrenheit"]},
		"items":{"type":"array","items":{"type":"object","properties":{"qty":{"type":"integer"}}}}}}`
	open   = `{"properties":{"limit":{"type":"integer","maximum":9}}}`
	shapes = `{"oneOf":[
		{"properties":{"kind":{"const":"circle"},"r":{"type":"number"}},"required":["kind","r"]},
		{"properties":{"kind":{"const":"square"},"side":{"type":"number"}},"required":["kind","side"]}]}`
	tree = `{"$ref":"#/$defs/t","$defs":{"t":{"type":"object","properties":{
		"n":{"type":"integer"},"kids":{"type":"array","items":{"$ref":"#/$defs/t"}}}}}}`
)

type example struct{ schema, value, want string }

var mends = []example{
	{`{"type":"integer"}`, `" 3"`, `3`},
	{`{"type":"integer"}`, `"-1.20e2"`, `-120`},
	{`{"type":"integer"}`, `12345678901234567891.0`, `12345678901234567891`},
	{`{"type":"string"}`, `1.10`, `"1.10"`},
	{`{"type":"boolean"}`, `"True"`, `true`},
	{`{"type":["integer","null"]}`, `"None"`, `null`},
	{`{"enum":[1,2]}`, `"2"`, `2`},
	{`{"type":"array","items":{"type":"integer"}}`, `"3"`, `[3]`},
	{`{"type":"array","items":{"type":"integer"}}`, `"[1, '2',]"`, `[1,2]`},
	{order, `"{\"city\":\"Paris\"}"`, `{"city":"Paris"}`},
	{order, `{"unit":"Celsius","CITY":7,"days":null}`, `{"unit":"celsius","city":"7"}`},
	{order, `{"city":"a","items":{"Qty":"2"}}`, `{"city":"a","items":[{"qty":2}]}`},
	{open, `{"Limit":"3","other":null}`, `{"limit":3,"other":null}`},
	{shapes, `{"kind":"Square","side":"2"}`, `{"kind":"square","side":2}`},
	{tree, `{"kids":[{"kids":{"n":1.0}}]}`, `{"kids":[{"kids":[{"n":1}]}]}`},
	{`{"anyOf":[{"type":"integer"},{"type":"null"}]}`, `3.0`, `3`},
	{`{"anyOf":[{"type":"array"},{"type":"integer"},{"type":"number"}]}`, `"3"`, `3`},
	{`{"allOf":[{"required":["a"]},{"properties":{"a":{"type":"integer"}}}]}`, `{"A":"1"}`, `{"a":1}`},
}

func TestCheckMends(t *testing.T) {
	for _, e := range mends {
		if got, err := mustCompile(t, e.schema).Check([]byte(e.value)); err != nil || string(got) != e.want {
			t.Errorf("%s under %s = %s, %v; want %s", e.value, e.schema, got, err, e.want)
		}
	}
}

func TestValidValueIsReturnedItself(t *testing.T) {
	for _, e := range [][2]string{
		{order, `{ "city": "007", "days": 12345678901234567890 }`},
		{`{"anyOf":[{"type":"integer"},{"type":"string"}]}`, `"3"`},
		{`{"properties":{"a":{"type":"string","nullable":true}}}`, `{"a":null}`},
		{`{"allOf":[{"properties":{"id":{"type":"string"}}},{"properties":{"ID":{}}}]}`, `{"ID":1}`},
		{`{"multipleOf":0.01}`, `19.99`},
		{`{"multipleOf":8}`, `1e999999999`},
		{`{"format":"date-time"}`, `"2025-01-31T14:30:00.5+01:00"`},
		{`{"format":"time"}`, `"14:30:00"`},
		{`{"format":"email"}`, `"a.b+c@example.com"`},
		// Flaws of real schemas.
		{`{"$schema":"x","what":1,"enum":null,"properties":{"a":{"required":true}}}`, `{"a":1}`},
		{`{"required":["a"],"additionalProperties":false}`, `{"a":1}`},
		{`{"type":"String","pattern":"^(?!a)"}`, `"a"`},
		{`{"$ref":"other.json#/a"}`, `1`},
		{`{"allOf":[{"$ref":"#"}]}`, `1`},
	} {
		value := []byte(e[1])
		if got, err := mustCompile(t, e[0]).Check(value); err != nil || &got[0] != &value[0] {
			t.Errorf("%s under %s = %s, %v", value, e[0], got, err)
		}
	}
}

var problems = []example{
	{order, `{"citty":"a","items":[{},{},{"qty":"many"}]}`,
		`"city" is required; unknown property "citty" (did you mean "city"?); "items[2].qty" must be an integer, not "many"`},
	{order, `{"city":null,"days":2.5}`, `"city" must be a string, not null; "days" must be an integer, not 2.5`},
	{order, `{"city":"a","x":1}`, `unknown property "x" (the properties are city, days, unit, items)`},
	{order, `{"city":"a","unit":"celcius"}`, `"unit" must be one of "celsius", "fahrenheit", not "celcius" (did you mean "celsius"?)`},
	{`{"properties":{"city":{}},"required":["city"]}`, `{"citty":1}`, `"city" is required (you wrote "citty")`},
	{open, `{"LIMIT":99}`, `"limit" must be at most 9, not 99`},
	{open, `{"limit":1,"Limit":99}`, `"limit" is given twice; give it once, spelled like this`},
	{`{"properties":{"k":{"maximum":1}}}`, `{"\u212a":2}`, `"k" must be at most 1, not 2`},
	{`{"properties":{"id":{},"ID":{}}}`, `{"Id":1}`, `"Id" must be spelled "id" or "ID"`},
	{`{"enum":["mb","MB"]}`, `"Mb"`, `the value must be one of "mb", "MB", not "Mb" (did you mean "mb"?)`},
	{`{"type":"integer"}`, `"007"`, `the value must be an integer, not "007"`},
	{`{"type":"integer"}`, `1e999999999`, `the value must be a smaller integer, not 1e999999999`},
	{`{"type":"boolean"}`, `1`, `the value must be true or false, not 1`},
	{`{"type":"array"}`, `"[1,2"`, `the value must be an array, not "[1,2"`},
	{`{"type":"array","items":{"$ref":"#"}}`, `1`, `the value must be an array, not 1`},
	{`{"maximum":9007199254740992}`, `9007199254740993`, `the value must be at most 9007199254740992, not 9007199254740993`},
	{`{"minimum":0,"exclusiveMinimum":true}`, `0`, `the value must be greater than 0, not 0`},
	{`{"maxLength":1}`, `"éé"`, `the value must have at most 1 character, not 2`},
	{`{"pattern":"^\\u00e9$"}`, `"e"`, `the value must be text that matches the pattern ^\x{00e9}$, not "e"`},
	{`{"format":"date"}`, `"2025-02-30"`, `the value must be a date such as 2025-01-31, not "2025-02-30"`},
	{`{"format":"time"}`, `"9:30:00"`, `the value must be a time such as 14:30:00, not "9:30:00"`},
	{`{"format":"email"}`, `"A <a@b.c>"`, `the value must be an email address such as name@example.com, not "A <a@b.c>"`},
	{`{"uniqueItems":true,"items":{"type":"integer"}}`, `[1,"1"]`, `the value must not have 1 more than once`},
	{`{"items":[{}],"additionalItems":false}`, `[1,2]`, `"[1]" is not allowed`},
	{`{"dependencies":{"a":["b"]}}`, `{"a":1}`, `"b" is required`},
	{shapes, `{"kind":"square"}`, `"side" is required`},
	{`{"anyOf":[{"type":"integer"},{"type":"null"}]}`, `"x"`, `the value must be an integer or null, not "x"`},
	{`{"anyOf":[{"required":["a"]},{"required":["b"]}]}`, `{}`, `the value fits none of its allowed forms: "a" is required, or "b" is required`},
	{`{"anyOf":[{"const":"mb"},{"const":"MB"}]}`, `"Mb"`,
		`the value fits none of its allowed forms: the value must be "mb", not "Mb", or the value must be "MB", not "Mb"`},
	{`{"allOf":[{"type":"string"},{"type":"integer"}]}`, `1`, `the value must be a string, not 1`},
}

func TestCheckWordsProblems(t *testing.T) {
	for _, e := range problems {
		if got, err := mustCompile(t, e.schema).Check([]byte(e.value)); err == nil || err.Error() != e.want {
			t.Errorf("%s under %s = %s\n got %v\nwant %s", e.value, e.schema, got, err, e.want)
		}
	}
}

func TestCheckIsBounded(t *testing.T) {
	nest := func(depth int) string { return strings.Repeat("[", depth) + "1" + strings.Repeat("]", depth) }
	const list = `{"type":"array","items":{"$ref":"#"}}`
	for _, e := range []example{
		{`{"items":{"type":"null"}}`, "[" + strings.Repeat(`"`+strings.Repeat("x", 999)+`",`, 999) + "1]", "there are more problems"},
		{list, nest(101), "too deeply nested"},
		{`{"anyOf":[` + list + `,` + list + `]}`, nest(60), "too complex"},
	} {
		if _, err := mustCompile(t, e.schema).Check([]byte(e.value)); err == nil || !strings.Contains(err.Error(), e.want) || len(err.Error()) > 2000 {
			t.Errorf("under %s: %v; want a short error with %q", e.schema, err, e.want)
		}
	}
}

func TestDeepTaggedUnionIsWithinBounds(t *testing.T) {
	form := func(op string) string {
		return `{"type":"object","properties":{"arg":{"$ref":"#"},"op":{"const":"` + op + `"}}}`
	}
	s := mustCompile(t, `{"oneOf":[`+form("abs")+`,`+form("neg")+`,{"type":"integer"}]}`)
	nest := func(leaf string) string {
		return strings.Repeat(`{"arg":`, 60) + leaf + strings.Repeat(`,"op":"neg"}`, 60)
	}
	if got, err := s.Check([]byte(nest(`"1"`))); err != nil || string(got) != nest("1") {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestConcurrentFirstUse(t *testing.T) {
	s := mustCompile(t, `{"type":"string","pattern":"^1"}`)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got, err := s.Check([]byte(`12`)); string(got) != `"12"` {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
	group.Wait()
}

func TestCompileNamesThePlace(t *testing.T) {
	for raw, want := range map[string]string{
		`[]`:                                     `schema: must be an object`,
		`{"type":`:                               `not valid JSON`,
		`{"properties":{"a":{"type":"strnig"}}}`: `at properties.a.type: unknown type "strnig" (did you mean "string"?)`,
		`{"properties":[1]}`:                     `at properties: must be an object`,
		`{"properties":{"a":"string"}}`:          `at properties.a: must be an object such as`,
		`{"required":"a"}`:                       `at required: must be a list`,
		`{"anyOf":[{"$ref":"#/$defs/x"}]}`:       `at anyOf.0.$ref: "#/$defs/x" refers to nothing`,
	} {
		if _, err := Compile([]byte(raw)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Compile(%s): %v; want %q", raw, err, want)
		}
	}
}

func TestWithout(t *testing.T) {
	const defs = `"$defs":{"t":{"properties":{"id":{},"a":{}}}}`
	for raw, want := range map[string]string{
		`{"properties":{"z":{},"id":{},"a":{"required":["id"]}},"required":["id","z"]}`: `{"properties":{"z":{},"a":{"required":["id"]}},"required":["z"]}`,

		`{"allOf":[{"required":["id"]},{"$ref":"#"}]}`: `{"allOf":[{},{"$ref":"#"}]}`,
		`{"$ref":"#/$defs/t",` + defs + `}`:            `{"properties":{"a":{}},` + defs + `}`,
		`true`:                                         `true`,
	} {
		if got, _ := Without([]byte(raw), "id"); string(got) != want {
			t.Errorf("Without(%s) = %s; want %s", raw, got, want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, e := range append(problems, mends...) {
		f.Add([]byte(e.schema), []byte(e.value))
	}
	f.Fuzz(func(t *testing.T, raw, value []byte) {
		s, err := Compile(raw)
		if err != nil {
			return
		}
		if mended, err := s.Check(value); err == nil {
			if again, err := s.Check(mended); err != nil || string(again) != string(mended) {
				t.Fatalf("%s checked again: %s, %v", mended, again, err)
			}
		}
	})
}
