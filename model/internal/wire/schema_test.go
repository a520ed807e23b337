package wire

import (
	"cmp"
	"strings"
	"testing"
)

func TestAppendSchema(t *testing.T) {
	const free = `"properties":{},"additionalProperties":true`
	for _, c := range []struct {
		name, schema, want string
		options            SchemaOptions
	}{
		{name: "no parameters", schema: `{}`, want: `{"type":"object","properties":{}}`, options: SchemaOptions{Parameters: true}},
		{name: "a free object stays free", schema: `{"type":["object","null"]}`, want: `{"type":["object","null"],` + free + `}`},
		{name: "a map", schema: `{"type":"object","additionalProperties":{"type":"array"}}`,
			want: `{"type":"object","additionalProperties":{"type":"array","items":{}},"properties":{}}`},
		{name: "definitions and unions", schema: `{"$defs":{"a":{"anyOf":[{"type":"array"},true]}}}`, want: `{"$defs":{"a":{"anyOf":[{"type":"array","items":{}},true]}}}`},
		{name: "names are no keywords", schema: `{"properties":{"properties":{"type":"object"},"type":{"type":"array"}}}`,
			want: `{"properties":{"properties":{"type":"object",` + free + `},"type":{"type":"array","items":{}}}}`},
		{name: "bounds", schema: `{"properties":{"pattern":{"pattern":"\\S","maxLength":65536,"type":"string"}}}`,
			want: `{"properties":{"pattern":{"type":"string"}}}`, options: SchemaOptions{Unbounded: true}},
		{name: "values are no schemas", schema: `{"default":{"type":"object"},"enum":[{"type":"array"}],"const":null}`},
		{name: "order is kept", schema: `{"properties":{"reason":{"maxLength":9},"answer":{}},"type":"object"}`},
		{name: "an object made of others", schema: `{"type":"object","allOf":[{"$ref":"#/$defs/a"}]}`},
		{name: "too deep to walk", schema: strings.Repeat(`{"not":`, 300) + "{}" + strings.Repeat("}", 300)},
	} {
		var s Scanner
		if got := string(s.AppendSchema([]byte("x"), []byte(c.schema), c.options)); got != "x"+cmp.Or(c.want, c.schema) {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
}
