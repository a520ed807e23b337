package agents

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/evidence"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/workspace/internal/source"
)

func readArtifact(f *source.File, value *conf.Value, g *guide.Guide) {
	if f.ErrorIn(func() { checkSchema(value) }) != nil {
		return
	}
	schema, err := troupe.ParseSchema(value.Object())
	if g.Artifact = schema; err == nil {
		err = (&guide.Guide{Assistant: g.Assistant, Artifact: schema}).Validate()
	}
	if err != nil {
		value.Errorf("artifact: %v", err)
		return
	}
	form, _ := jsonx.Parse(schema.JSON())
	for _, pair := range value.Pairs() {
		if pair.Key() != "properties" {
			continue
		}
		for _, field := range pair.Pairs() {
			name := field.Key()
			if judgement.MatchString(name) && !form.Get("properties").Get(name).Has(evidence.Keyword) && !evidence.IsGenerated(form, name) {
				field.Warnf("%s is kept only if the user says it; add generated: true if the guide writes it itself, or generated: false", name)
			}
		}
	}
}

// judgement matches the names of fields that are often the guide's own work.
var judgement = regexp.MustCompile(`(?i)feedback|summary|assessment|evaluation|triage|verdict|recommendation|sentiment`)

// checkSchema is strict where troupe's schemas are lenient for the sake of APIs: in a
// form, a keyword that asks nothing would let invalid answers through unnoticed.
func checkSchema(schema *conf.Value) {
	if !schema.IsMapping() {
		schema.Want("a JSON Schema, such as {type: string}")
		return
	}
	keywords := strings.Fields(`type properties required items enum const pattern format description title default examples
		minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems
		minProperties maxProperties additionalProperties patternProperties propertyNames prefixItems contains minContains
		maxContains dependentRequired dependentSchemas unevaluatedProperties unevaluatedItems allOf anyOf oneOf not if then
		else nullable example deprecated readOnly writeOnly generated definitions $defs $ref $schema $id $comment`)
	formats := []string{"date", "time", "date-time", "email"}
	for _, value := range schema.Pairs() {
		switch key := value.Key(); key {
		case "properties", "$defs", "definitions":
			for _, property := range value.Pairs() {
				checkSchema(property)
			}
		case "items", "allOf", "anyOf", "oneOf":
			for _, item := range value.List() {
				checkSchema(item)
			}
		case "type":
			for _, kind := range value.List() {
				if name := kind.Word(); slices.Contains(formats, name) {
					kind.Errorf("%s is a format, not a type; write type: string, format: %[1]s", name)
				} else if kind.IsSet() && !slices.Contains(strings.Fields("string integer number boolean array object null"), name) {
					kind.Want("one of string, integer, number, boolean, array and object")
				}
			}
		case "format":
			if name := value.Text(); !slices.Contains(formats, name) {
				value.Warnf("the format %.60q is not checked%s", name, cmp.Or(suggest.Hint(name, formats), "; use a pattern"))
			}
		case "pattern":
			if _, err := regexp.Compile(value.Text()); err != nil {
				value.Errorf("the pattern cannot be used: %v", err)
			}
		case evidence.Keyword:
			value.Bool()
		case "minimum", "maximum", "multipleOf":
			value.Number(-math.MaxFloat64, math.MaxFloat64)
		case "minLength", "maxLength", "minItems", "maxItems":
			value.Count(0)
		case "required", "enum":
			switch {
			case !value.IsList():
				value.Want("a list, in [brackets]")
			case key == "required":
				checkRequired(value, schema)
			case len(value.List()) == 0:
				value.Errorf("an empty enum allows no answer; list the choices")
			}
		default:
			remedy := cmp.Or(suggest.Hint(key, keywords), `; a form's fields go under "properties"`)
			if !value.IsSet() { // between braces, a comma in a sentence starts a new key
				remedy = "; put text that has a comma in quotes"
			}
			if !slices.Contains(keywords, key) && !strings.HasPrefix(key, "x-") {
				value.Errorf("%.60q is no keyword of JSON Schema%s", key, remedy)
			}
		}
	}
}

func checkRequired(list, schema *conf.Value) {
	var fields []string
	for _, pair := range schema.Pairs() {
		if pair.Key() == "properties" {
			for _, field := range pair.Pairs() {
				fields = append(fields, field.Key())
			}
		}
	}
	for _, name := range list.List() {
		if fields != nil && !slices.Contains(fields, name.Text()) {
			name.Errorf("the required field %.60q is not among the properties%s", name.Text(), suggest.Hint(name.Text(), fields))
		}
	}
}
