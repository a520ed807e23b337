package spec

import (
	"cmp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

const (
	maxEnumBytes    = 4 << 10
	maxLiteralBytes = 300 // of a default, an example or a pattern
)

// readKeyword keeps a keyword that holds no schema, as JSON Schema 2020-12 spells it.
// Providers refuse a whole request for one that is malformed.
func (sr *schemaReader) readKeyword(s *Schema, keyword string, value, parent node) {
	keep := func(name string, v jsonx.Value) {
		if !slices.ContainsFunc(s.keywords, func(m jsonx.Member) bool { return m.Name == name }) {
			s.keywords = append(s.keywords, jsonx.Member{Name: name, Value: v})
		}
	}
	switch keyword {
	case "type":
		for _, name := range value.list() {
			sr.readType(s, name)
		}
	case "description":
		s.description = strings.TrimSpace(value.Text)
	case "nullable", "x-nullable":
		s.nullable = s.nullable || value.isTrue()
	case "readonly":
		s.readOnly = value.isTrue()
	case "contentmediatype":
		s.binary = !parent.has("contentEncoding") && !isJSON(value.Text)
	case "format":
		if value.Text == "binary" {
			s.binary = true
		} else if value.Text != "" && len(value.Text) <= maxLiteralBytes {
			keep(keyword, jsonx.NewString(value.Text))
		}
	case "const":
		keep("enum", jsonx.NewArray(value.Value))
	case "enum", "default":
		keep(keyword, value.Value)
	case "example":
		keep("examples", value.Value)
	case "examples":
		if len(value.Items) > 0 {
			keep("examples", value.Items[0])
		}
	case "pattern":
		if len(value.Text) <= maxLiteralBytes && sr.compiles(value.Text) {
			keep(keyword, jsonx.NewString(value.Text))
		}
	case "uniqueitems":
		if value.isTrue() {
			keep("uniqueItems", jsonx.NewBool(true))
		}
	case "minimum", "maximum", "exclusiveminimum", "exclusivemaximum", "multipleof",
		"minlength", "maxlength", "minitems", "maxitems", "minproperties", "maxproperties":
		if name, ok := boundName(keyword, value.Text, parent); ok {
			keep(name, jsonx.Value{Kind: jsonx.Number, Text: value.Text})
		} else if value.Kind != jsonx.Bool {
			sr.note("%s has the unusable value %.40q, and is ignored", name, value.Text)
		}
	case "$ref", "$id", "id", "$schema", "$comment", "$defs", "definitions", "$anchor", "$dynamicref", "$dynamicanchor",
		"title", "deprecated", "writeonly", "xml", "externaldocs", "contentencoding", "contentschema",
		"not", "if", "then", "else", "dependencies", "dependentrequired", "dependentschemas", "propertynames",
		"contains", "mincontains", "maxcontains", "additionalitems", "unevaluateditems", "unevaluatedproperties",
		"name", "in", "collectionformat", "allowemptyvalue", "style", "explode": // a Swagger parameter is its own schema
	default:
		sr.noteUnknown(keyword)
	}
}

func boundName(keyword, number string, parent node) (name string, usable bool) {
	usable = len(number) <= maxLiteralBytes && jsonx.IsNumber(number)
	switch keyword {
	case "multipleof":
		return "multipleOf", usable && jsonx.ParseDecimal(number).Sign > 0
	case "minimum", "maximum":
		if !parent.flag("exclusive" + keyword) {
			return keyword, usable
		}
		fallthrough
	case "exclusiveminimum", "exclusivemaximum":
		return "exclusiveM" + strings.TrimPrefix(keyword, "exclusive")[1:], usable
	}
	return keyword[:3] + strings.ToUpper(keyword[3:4]) + keyword[4:], usable && strings.Trim(number, "0123456789") == ""
}

func (sr *schemaReader) readType(s *Schema, written node) {
	name := strings.ToLower(strings.TrimSpace(written.Text))
	switch name {
	case "string", "integer", "number", "boolean", "array", "object":
	case "null", "":
		s.nullable = true
		return
	case "file":
		name, s.binary = "string", true
	case "int", "long", "int32", "int64":
		name = "integer"
	case "float", "double", "decimal":
		name = "number"
	case "bool":
		name = "boolean"
	default:
		sr.note("the unknown type %.40q is ignored", written.Text)
		return
	}
	if !s.is(name) {
		s.types = append(s.types, name)
	}
}

func (sr *schemaReader) compiles(pattern string) bool {
	ok, seen := sr.patterns[pattern]
	if !seen {
		_, err := syntax.Parse(pattern, syntax.Perl)
		if ok = err == nil; !ok {
			sr.note("the pattern %.60q is not one that Go can check, and is ignored", pattern)
		}
		sr.patterns[pattern] = ok
	}
	return ok && pattern != ""
}

// settle works out a missing type, and makes the listed values agree with it.
func (sr *schemaReader) settle(s *Schema) {
	switch enum := jsonx.NewObject(s.keywords...).Get("enum").Items; {
	case s.types != nil:
	case s.properties != nil, s.extra != nil && s.variants == nil:
		s.types = []string{"object"}
	case s.items != nil:
		s.types = []string{"array"}
	case s.binary, len(enum) > 0 && !slices.ContainsFunc(enum, func(v jsonx.Value) bool { return v.Kind != jsonx.String }):
		s.types = []string{"string"}
	}
	kept := s.keywords[:0]
	for _, keyword := range s.keywords {
		ok := true
		switch keyword.Name {
		case "enum":
			keyword.Value, ok = sr.settleEnum(s, keyword.Value)
		case "default", "examples":
			keyword.Value, ok = sr.settleSample(s, keyword)
		}
		if ok {
			kept = append(kept, keyword)
		}
	}
	s.keywords = kept
}

func (sr *schemaReader) settleEnum(s *Schema, enum jsonx.Value) (jsonx.Value, bool) {
	if spend(enum, maxEnumBytes) < 0 {
		return enum, false // the server checks it
	}
	var values []jsonx.Value
	for _, v := range enum.Items {
		if v.Kind == jsonx.Null {
			s.nullable = true
		} else if v, ok := s.fit(v); ok {
			values = append(values, v)
		}
	}
	if values == nil && len(enum.Items) > 0 && !s.nullable {
		sr.note("an enum has no value of its own type, and is ignored")
	}
	return jsonx.NewArray(values...), values != nil
}

// settleSample checks a default or an example. Examples of objects and lists repeat
// what the schema says, so they are not kept.
func (sr *schemaReader) settleSample(s *Schema, keyword jsonx.Member) (jsonx.Value, bool) {
	if spend(keyword.Value, maxLiteralBytes) < 0 {
		return keyword.Value, false
	}
	v, ok := s.fit(keyword.Value)
	if enum := jsonx.NewObject(s.keywords...).Get("enum").Items; ok && enum != nil && v.Kind < jsonx.Array {
		ok = slices.ContainsFunc(enum, func(allowed jsonx.Value) bool { return allowed.Text == v.Text })
	}
	switch {
	case ok:
	case keyword.Name == "default":
		sr.note("the default %.40s does not fit its schema, and is ignored", keyword.Value.String())
	default:
		sr.note("the example %.40s does not fit its schema, and is ignored", keyword.Value.String())
	}
	return v, ok && (keyword.Name == "default" || v.Kind < jsonx.Array)
}

// fit returns v as one of the schema's types, where only its quotes were wrong.
func (s *Schema) fit(v jsonx.Value) (jsonx.Value, bool) {
	switch {
	case s.types == nil, v.Kind == jsonx.String && s.is("string"):
		return v, true
	case v.Kind == jsonx.Array:
		return v, s.is("array")
	case v.Kind == jsonx.Object:
		return v, s.is("object")
	case jsonx.IsNumber(v.Text) && (s.is("number") || s.is("integer") && jsonx.ParseDecimal(v.Text).Exponent >= 0):
		v.Kind = jsonx.Number
	case (v.Text == "true" || v.Text == "false") && s.is("boolean"):
		v.Kind = jsonx.Bool
	default:
		return jsonx.NewString(v.Text), s.is("string") && v.Kind != jsonx.Null
	}
	return v, true
}

// spend takes the size of v from budget, and stops below zero. YAML's aliases
// can make a value of any size.
func spend(v jsonx.Value, budget int) int {
	budget -= len(v.Text) + len(`"",`)
	for i := 0; i < len(v.Items) && budget >= 0; i++ {
		budget = spend(v.Items[i], budget)
	}
	for i := 0; i < len(v.Members) && budget >= 0; i++ {
		budget = spend(v.Members[i].Value, budget-len(v.Members[i].Name))
	}
	return budget
}

// ownKeywords returns the type and the other keywords that hold no schema, as
// members of a JSON object, each followed by a comma.
func (s *Schema) ownKeywords() []byte {
	if s.head != nil {
		return s.head
	}
	var types []jsonx.Value
	for _, name := range s.types {
		types = append(types, jsonx.NewString(name))
	}
	if types != nil && s.nullable {
		types = append(types, jsonx.NewString("null"))
	}
	s.head = []byte{}
	write := func(name string, v jsonx.Value) {
		s.head = append(v.Append(append(jsonx.AppendString(s.head, name), ':')), ',')
	}
	if len(types) == 1 {
		write("type", types[0])
	} else if types != nil {
		write("type", jsonx.NewArray(types...))
	}
	for _, keyword := range s.keywords {
		switch v := keyword.Value; {
		case keyword.Name == "examples":
			write(keyword.Name, jsonx.NewArray(v))
		case keyword.Name == "enum" && s.nullable:
			write(keyword.Name, jsonx.NewArray(append(slices.Clone(v.Items), jsonx.Value{Kind: jsonx.Null})...))
		default:
			write(keyword.Name, v)
		}
	}
	return s.head
}

// Shorten cuts text to at most limit bytes, after a word where it can.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	text = strings.ToValidUTF8(text[:limit-len("…")], "")
	return cmp.Or(strings.TrimSpace(text[:lastSpace(text)]), text) + "…"
}

func lastSpace(text string) int {
	if i := strings.LastIndexAny(text, " \n"); i > len(text)/2 {
		return i
	}
	return len(text)
}
