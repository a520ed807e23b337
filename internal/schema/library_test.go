package schema

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/troupe/troupe/internal/jsonx"
)

// library returns an independent validator of raw.
func library(tb testing.TB, raw string) func(value []byte) error {
	tb.Helper()
	var s jsonschema.Schema
	if err := json.Unmarshal([]byte(raw), &s); err != nil {
		tb.Fatal(err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		tb.Fatal(err)
	}
	return func(value []byte) error {
		var v any
		if err := json.Unmarshal(value, &v); err != nil {
			return err
		}
		return resolved.Validate(v)
	}
}

// Templates of random schemas and values: S is a schema, V a value, N a number.
var (
	keywordTemplates = strings.Fields(`"type":"string" "type":"integer" "type":"number" "type":"boolean"
		"type":"array" "type":"object" "type":["integer","null"] "enum":[V,V] "const":V "pattern":"^a"
		"minimum":N "maximum":N "exclusiveMinimum":N "exclusiveMaximum":N "multipleOf":2 "minLength":N "maxLength":N
		"items":S "prefixItems":[S] "minItems":N "maxItems":N "uniqueItems":true "contains":S "unevaluatedItems":S
		"properties":{"a":S,"b":S} "properties":{"a":S} "required":["a"] "patternProperties":{"^b":S}
		"additionalProperties":S "propertyNames":S "minProperties":N "maxProperties":N "unevaluatedProperties":S
		"dependentRequired":{"a":["b"]} "dependentSchemas":{"b":S}
		"allOf":[S,S] "anyOf":[S,S] "oneOf":[S,S] "not":S "if":S,"then":S,"else":S`)
	scalarTemplates = strings.Fields(`N N N.0 N.5 -1 "N" "a" "A" "ab" "true" "[N]" true null [] {}`)
	valueTemplates  = append(strings.Fields(`[V] [V,V] {"a":V} {"b":V,"a":V} {"A":V,"c":V} {"b":V}`), scalarTemplates...)
)

type generator struct{ *rand.Rand }

func (g generator) expand(template string, depth int) string {
	var out strings.Builder
	inString := false
	for i, r := range template {
		switch {
		case r == 'N' && (!inString || template[i+1] == '"' || template[i+1] == ']'):
			out.WriteByte("0123"[g.IntN(4)])
		case r == 'S' && !inString:
			out.WriteString(g.schema(depth - 1))
		case r == 'V' && !inString:
			out.WriteString(g.value(depth - 1))
		default:
			inString = inString != (r == '"')
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (g generator) value(depth int) string {
	templates := valueTemplates
	if depth <= 0 {
		templates = scalarTemplates
	}
	return g.expand(templates[g.IntN(len(templates))], depth)
}

func (g generator) schema(depth int) string {
	if depth <= 0 {
		return []string{"true", "false", `{"type":"integer"}`, `{"type":"string"}`}[g.IntN(4)]
	}
	var schema jsonx.Value
	for range 1 + g.IntN(3) {
		part, _ := jsonx.Parse([]byte("{" + g.expand(keywordTemplates[g.IntN(len(keywordTemplates))], depth) + "}"))
		for keyword, v := range part.All() {
			schema.Set(keyword, v)
		}
	}
	// Here a required name counts as declared, on purpose.
	if schema.Has("required") {
		schema.Delete("additionalProperties")
	}
	return schema.String()
}

func TestAgreesWithLibrary(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	mended, refused := 0, 0
	for range 3000 {
		raw := g.schema(3)
		s, validate := mustCompile(t, raw), library(t, raw)
		root, _ := s.root()
		for range 20 {
			value := []byte(g.value(2))
			v, _ := jsonx.Parse(value)
			c := checker{steps: baseSteps}
			want := validate(value)
			if c.fits(root, v) != (want == nil) {
				t.Fatalf("%s under %s: the library differs: %v", value, raw, want)
			}
			got, err := s.Check(value)
			switch {
			case err != nil && want == nil && !strings.Contains(string(value), `"A"`):
				t.Fatalf("%s under %s is valid, but: %v", value, raw, err)
			case err != nil:
				refused++
			case validate(got) != nil:
				t.Fatalf("%s under %s became %s: %v", value, raw, got, validate(got))
			case want != nil:
				mended++
			}
		}
	}
	if mended < 500 || refused < 500 {
		t.Errorf("only %d values were mended and %d refused", mended, refused)
	}
}

func BenchmarkCheck(b *testing.B) {
	value := []byte(`{"city":"Paris","days":3,"unit":"celsius"}`)
	s := mustCompile(b, order)
	for name, check := range map[string]func([]byte) error{
		"schema":  func(value []byte) error { _, err := s.Check(value); return err },
		"library": library(b, order),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := check(value); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	b.Run("schema", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			mustCompile(b, order)
		}
	})
	b.Run("library", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			library(b, order)
		}
	})
}
