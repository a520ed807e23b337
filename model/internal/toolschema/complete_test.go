package toolschema

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/troupe/troupe/model/internal/rawjson"
)

func TestAppendSchema(t *testing.T) {
	const free = `"properties":{},"additionalProperties":true`
	for _, c := range []struct {
		name, schema, want string
		options            Options
	}{
		{name: "no parameters", schema: `{}`, want: `{"type":"object","properties":{}}`, options: Options{Parameters: true}},
		{name: "a free object stays free", schema: `{"type":["object","null"]}`, want: `{"type":["object","null"],` + free + `}`},
		{name: "a map", schema: `{"type":"object","additionalProperties":{"type":"array"}}`,
			want: `{"type":"object","additionalProperties":{"type":"array","items":{}},"properties":{}}`},
		{name: "definitions and unions", schema: `{"$defs":{"a":{"anyOf":[{"type":"array"},true]}}}`, want: `{"$defs":{"a":{"anyOf":[{"type":"array","items":{}},true]}}}`},
		{name: "names are no keywords", schema: `{"properties":{"properties":{"type":"object"},"type":{"type":"array"}}}`,
			want: `{"properties":{"properties":{"type":"object",` + free + `},"type":{"type":"array","items":{}}}}`},
		{name: "bounds", schema: `{"properties":{"pattern":{"pattern":"\\S","maxLength":65536,"type":"string"}}}`,
			want: `{"properties":{"pattern":{"type":"string"}}}`, options: Options{Unbounded: true}},
		{name: "values are no schemas", schema: `{"default":{"type":"object"},"enum":[{"type":"array"}],"const":null}`},
		{name: "order is kept", schema: `{"properties":{"reason":{"maxLength":9},"answer":{}},"type":"object"}`},
		{name: "an object made of others", schema: `{"type":"object","allOf":[{"$ref":"#/$defs/a"}]}`},
		{name: "too deep to walk", schema: strings.Repeat(`{"not":`, 300) + "{}" + strings.Repeat("}", 300)},
	} {
		var s rawjson.Scanner
		if got := string(AppendSchema(&s, []byte("x"), []byte(c.schema), c.options)); got != "x"+cmp.Or(c.want, c.schema) {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
}

func FuzzAppendSchema(f *testing.F) {
	for _, seed := range []string{`{"type":"array"}`, `[1,null,{"items":[true]}]`, `{"properties":7,"type":null}`, `"text"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		filled := AppendSchema(new(rawjson.Scanner), nil, data, Options{Parameters: true, Unbounded: true})
		if json.Valid(data) && utf8.Valid(data) && !json.Valid(filled) {
			t.Errorf("%s became %s", data, filled)
		}
	})
}
