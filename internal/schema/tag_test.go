package schema

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/jsonx"
)

var (
	aString = reflect.TypeFor[string]()
	anInt   = reflect.TypeFor[int]()
	aList   = reflect.TypeFor[[]string]()
)

func tagged(typ reflect.Type, tag string) (jsonx.Value, error) {
	text, err := For(reflect.StructOf([]reflect.StructField{{Name: "F", Type: typ, Tag: reflect.StructTag(tag)}}))
	if err != nil {
		return jsonx.Value{}, err
	}
	return jsonx.Parse(text)
}

func TestTagsCarryConstraints(t *testing.T) {
	for _, c := range []struct {
		typ       reflect.Type
		tag, want string
	}{
		{aString, `jsonschema:"enum=a,enum=b"`, `"type":"string","enum":["a","b"]`},
		{aString, `jsonschema:"enum=1, enum=x\\,y,"`, `"type":"string","enum":["1","x,y"]`},
		{aString, `jsonschema:"a fruit, ripe,enum=a"`, `"type":"string","description":"a fruit, ripe","enum":["a"]`},
		{aString, `jsonschema:"required,description=red, green, or x=1,minLength=2"`, `"type":"string","description":"red, green, or x=1","minLength":2`},
		{aString, `jsonschema:"pattern=^\\d{1,3}$,title=Code,format=email"`, `"type":"string","pattern":"^\\d{1,3}$","title":"Code","format":"email"`},
		{aString, `jsonschema:"enum=a" jsonschema_description:"minimum=1"`, `"type":"string","description":"minimum=1","enum":["a"]`},
		{aString, `description:"a unit" enum:"c, f"`, `"type":"string","description":"a unit","enum":["c","f"]`},
		{anInt, `jsonschema:"minimum=1,maximum=5,default=3,example=2"`, `"type":"integer","minimum":1,"maximum":5,"default":3,"examples":[2]`},
		{anInt, `minimum:"-1" enums:"1,2"`, `"type":"integer","enum":[1,2],"minimum":-1`},
		{reflect.TypeFor[*float64](), `jsonschema:"exclusiveMinimum=0,multipleOf=0.01"`, `"type":"number","exclusiveMinimum":0,"multipleOf":0.01`},
		{reflect.TypeFor[uint8](), `jsonschema:"minimum=1,maximum=999"`, `"type":"integer","minimum":1,"maximum":255`},
		{reflect.TypeFor[any](), `jsonschema:"enum=1,enum=a"`, `"enum":[1,"a"]`},
		{aList, `jsonschema:"enum=a,enum=b,minItems=1,uniqueItems,default=a"`, `"type":"array","items":{"type":"string","enum":["a","b"]},"minItems":1,"uniqueItems":true,"default":["a"]`},
	} {
		schema, err := tagged(c.typ, c.tag)
		if got := schema.Get("properties").Get("F"); err != nil || got.String() != "{"+c.want+"}" {
			t.Errorf("%s: got %s, %v", c.tag, got, err)
		}
	}
}

func TestTagsSayWhatIsRequired(t *testing.T) {
	for tag, want := range map[string]string{
		`json:"f,omitempty" jsonschema:"required"`:         `["f"]`,
		`json:"f,omitempty" required:"true"`:               `["f"]`,
		`json:"f,omitempty" jsonschema:"required, if new"`: "",
		`jsonschema:"nullable"`:                            "",
		`jsonschema:"-"`:                                   "",
	} {
		schema, err := tagged(aString, tag)
		if got := schema.Get("required"); err != nil || schema.Has("required") != (want != "") || want != "" && got.String() != want {
			t.Errorf("%s: got %s, %v", tag, schema, err)
		}
	}
}

func TestProseStaysADescription(t *testing.T) {
	for _, prose := range []string{
		"the order number", "GET, POST, PUT, PATCH or DELETE", "such as 3, 2-5 or 1,7-9; by default from the start", "1=low, 5=high",
		"required, unless the id is given", "the id, required", "optional", "minimum", "the minimum price", "format: YYYY-MM-DD", "default: 10",
		"a query such as status=open", "maximum: 10 items", "true=on and false=off", "x,y", "requester", "read", "acquired", `a\,b`, ",",
	} {
		schema, err := tagged(aString, "jsonschema:"+strconv.Quote(prose))
		if got := schema.Get("properties").Get("F"); err != nil || len(got.Members) != 2 || got.Get("description").Text != prose {
			t.Errorf("%s: got %s, %v", prose, got, err)
		}
	}
}

func TestAConstraintIsNeverTakenForProse(t *testing.T) {
	for _, c := range []struct {
		typ       reflect.Type
		tag, want string
	}{
		{anInt, `jsonschema:"minimun=1"`, `did you mean "minimum"`},
		{anInt, `jsonschema:"Maximum = 1"`, `did you mean "maximum"`},
		{anInt, `jsonschema:"the age, min=1"`, `did you mean "minimum"`},
		{anInt, `jsonschema:"description=the age,requird"`, `did you mean "required"`},
		{anInt, `jsonschema:"description=the age,step=2"`, `unknown keyword "step"`},
		{anInt, `jsonschema:"oneof_required=a"`, "unknown keyword"},
		{anInt, `jsonschema:"minimum=one"`, "write a number"},
		{anInt, `jsonschema:"minimum="`, "write a number"},
		{anInt, `jsonschema:"minimum=1 maximum=5"`, "would not be checked"},
		{anInt, `jsonschema:"minimum:1"`, "would not be checked"},
		{anInt, `jsonschema:"the age; minimum=1"`, "would not be checked"},
		{anInt, `jsonschema:"minimum=1,minimum=2"`, "keep one"},
		{anInt, `jsonschema:"minimum=5,exclusiveMaximum=5"`, "no value fits"},
		{anInt, `jsonschema:"multipleOf=0"`, "above 0"},
		{anInt, `jsonschema:"enum=a"`, "of the type integer"},
		{anInt, `jsonschema:"enum=1.5"`, "does not fit"},
		{anInt, `jsonschema:"default=0,minimum=1"`, "does not fit"},
		{anInt, `jsonschema:"type=string"`, "cannot be read"},
		{anInt, `json:",string" jsonschema:"minimum=1"`, "has string in JSON"},
		{aString, `jsonschema:"minimum=1"`, "text a minLength"},
		{aString, `jsonschema:"maxLength=-1"`, "whole number"},
		{aString, `jsonschema:"enum=a,b"`, "enum=a,enum=b"},
		{aString, `jsonschema:"enum=a|b"`, "enum=a,enum=b"},
		{aString, `jsonschema:"pattern=(?=a)"`, "regular expression"},
		{aString, `jsonschema:"pattern=^\d+$"`, "double each backslash"},
		{aString, `json:"f",jsonschema:"enum=a"`, "is malformed"},
		{aList, `jsonschema:"uniqueItems=yes"`, "true or false"},
	} {
		if _, err := tagged(c.typ, c.tag); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "field F") {
			t.Errorf("%s: got %v, want %q", c.tag, err, c.want)
		}
	}
}

func FuzzTag(f *testing.F) {
	for _, seed := range []string{"a, b", "required,enum=a,enum=b", `description=x\,y,minimum=1,maxItems=2`, "pattern=a{1,2},default=a", ",required"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, typ := range []reflect.Type{aString, anInt, aList, reflect.TypeFor[any]()} {
			schema, err := tagged(typ, "jsonschema:"+strconv.Quote(text))
			if err != nil {
				continue
			}
			mustCompile(t, schema.String())
			if said := schema.Get("properties").Get("F").Get("description").Text; strings.HasPrefix(said, "enum=") || strings.Contains(said, ",minimum=") {
				t.Errorf("%q became the description %q", text, said)
			}
		}
	})
}
