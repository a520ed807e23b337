package toolschema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

func keepsEnum(keyword string, _ jsonx.Value) bool { return keyword == "enum" }

func mustReduce(t *testing.T, r *Reducer, text string) *Reduced {
	t.Helper()
	schema, err := troupe.ParseSchema([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	r.Keeps = keepsEnum
	return r.Reduce(schema)
}

func TestReduce(t *testing.T) {
	for _, test := range []struct {
		reducer  *Reducer
		in, want string
	}{
		{&Reducer{}, `{"type":"string","description":"Code.","pattern":"^a","$comment":"x"}`, `{"type":"string","description":"Code.\n\n{\"pattern\":\"^a\"}"}`},
		{&Reducer{}, `{"oneOf":[{"const":"a"},{"type":"array"}]}`, `{"anyOf":[{"enum":["a"]},{"type":"array","items":{}}]}`},
		{&Reducer{}, `{"type":"integer","nullable":true,"minimum":1,"exclusiveMinimum":true}`, `{"type":["integer","null"],"description":"{\"exclusiveMinimum\":1}"}`},
		{&Reducer{}, `{"type":"object"}`, `{"type":"object","properties":{},"additionalProperties":true}`},
		{
			&Reducer{Ordered: true}, `{"properties":{"pattern":{},"$ref":true,"gone":false}}`,
			`{"properties":{"pattern":{},"$ref":{}},"type":"object","propertyOrdering":["pattern","$ref"]}`,
		},
		{
			&Reducer{}, `{"allOf":[{"$ref":"#/$defs/a~1b"},{"properties":{"y":{"allOf":[{"$ref":"#/$defs/a~1b"}]}},"required":["y"]}],"$defs":{"a/b":{"type":"object","properties":{"x":{}},"required":["x"]}}}`,
			`{"type":"object","properties":{"x":{},"y":{"type":"object","properties":{"x":{}},"required":["x"]}},"required":["x","y"]}`,
		},
		{
			&Reducer{References: true}, `{"type":"array","items":{"$ref":"#/definitions/n"},"definitions":{"n":{"type":"array","items":{"$ref":"#/definitions/n"}},"unused":{}}}`,
			`{"type":"array","items":{"$ref":"#/$defs/n"},"$defs":{"n":{"type":"array","items":{"$ref":"#/$defs/n"}}}}`,
		},
		{
			&Reducer{Parameters: true}, `{"oneOf":[{"properties":{"k":{"const":"a"}}},{"properties":{"k":{"const":"b"},"n":{}}},{"properties":{"k":{"const":"c"}}}]}`,
			`{"type":"object","properties":{"k":{"anyOf":[{"enum":["a"]},{"enum":["b"]},{"enum":["c"]}]},"n":{}}}`,
		},
		{
			&Reducer{Parameters: true}, `{"type":"object","properties":{"$top":{},"_top":{},"Date<":{},"Date>":{}},"required":["$top"]}`,
			`{"type":"object","properties":{"_top_4":{},"_top":{},"Date_":{},"Date__6":{}},"required":["_top_4"]}`,
		},
		{
			&Reducer{Parameters: true}, `{"properties":{"größe":{"description":"In cm."}}}`,
			`{"properties":{"gr__e":{"description":"Name: größe\nIn cm."}},"type":"object"}`,
		},
	} {
		if got := mustReduce(t, test.reducer, test.in).JSON; got != test.want {
			t.Errorf("%s\n got %s\nwant %s", test.in, got, test.want)
		}
	}
}

func TestAClosedSchemaKnowsWhenItIsTooNarrow(t *testing.T) {
	for property, want := range map[string]bool{
		`{"type":["string","null"]}`:                                 false,
		`{"anyOf":[{"type":"string"},{"enum":[1]}]}`:                 false,
		`{"type":"object","additionalProperties":false}`:             false,
		`{"type":"object"}`:                                          true,
		`{"type":"object","additionalProperties":{"type":"string"}}`: true,
		`{"type":"array"}`:                                           true,
		`{"$ref":"#"}`:                                               true,
		`true`:                                                       true,
	} {
		if got := mustReduce(t, &Reducer{Closed: true}, `{"type":"object","properties":{"a":`+property+`}}`); got.Narrow != want {
			t.Errorf("%s: Narrow is %v", property, got.Narrow)
		}
	}
}

func TestReferencesThatDoubleStaySmall(t *testing.T) {
	var defs strings.Builder
	for i := range 40 {
		fmt.Fprintf(&defs, `"d%d":{"properties":{"a":{"$ref":"#/$defs/d%d"},"b":{"$ref":"#/$defs/d%[2]d"}}},`, i, i+1)
	}
	got := mustReduce(t, &Reducer{}, `{"$ref":"#/$defs/d0","$defs":{`+defs.String()+`"d40":{"type":"string"}}}`)
	if len(got.JSON) > 2*maxExpanded || !got.Narrow {
		t.Errorf("got %d bytes, and Narrow %v", len(got.JSON), got.Narrow)
	}
}

func FuzzReduce(f *testing.F) {
	f.Add(`{"type":"object","properties":{"$a":{"$ref":"#"},"b":{"items":[true,{"const":1}]}},"required":["c"]}`)
	f.Add(`{"oneOf":[{"$ref":"#/$defs/a"},{"allOf":[{"type":"string","nullable":true}]}],"$defs":{"a":{"additionalProperties":{"$ref":"#/$defs/a"}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := troupe.ParseSchema([]byte(text)); err != nil {
			return
		}
		for _, r := range []*Reducer{{Parameters: true, References: true}, {Closed: true, Ordered: true}} {
			if got := mustReduce(t, r, text).JSON; !json.Valid([]byte(got)) || got[0] != '{' {
				t.Fatalf("%s became %s", text, got)
			}
		}
	})
}
