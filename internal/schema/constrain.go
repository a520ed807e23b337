package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// constrain adds what a field's tags say to its schema, and settles whether it is optional.
func (f *field) constrain(schema *jsonx.Value) error {
	rules, err := rulesOf(f.Tag)
	if err != nil {
		return err
	}
	given := map[string]string{}
	for _, r := range rules {
		earlier, repeated := given[r.keyword]
		given[r.keyword] = r.value
		switch {
		case r.keyword == "description" && repeated: // the first counts
		case repeated && earlier != r.value && !slices.Contains([]string{"enum", "example", "default"}, r.keyword):
			err = fmt.Errorf("it is also %s; keep one", earlier)
		case slices.Contains(flags, r.keyword):
			err = f.setFlag(schema, r)
		default:
			err = r.apply(schema)
		}
		if err != nil {
			return fmt.Errorf("%s=%s: %w", r.keyword, r.value, err)
		}
	}
	if len(rules) == 0 {
		return nil
	}
	return cmp.Or(checkSatisfiable(*schema), checkSatisfiable(*itemsOf(schema)))
}

func (f *field) setFlag(schema *jsonx.Value, r rule) error {
	on, err := strconv.ParseBool(r.value)
	switch {
	case err != nil:
		return errors.New("write true or false")
	case r.keyword == "required":
		f.optional = !on
	case r.keyword == "nullable": // null for an optional field is read as its absence
		f.optional = f.optional || on
	case r.keyword == "uniqueItems":
		return setFor(schema, r.keyword, jsonx.NewBool(on), "array")
	default:
		schema.Set(r.keyword, jsonx.NewBool(on))
	}
	return nil
}

// apply gives a rule that is about single values to the items of a list.
func (r rule) apply(schema *jsonx.Value) error {
	items, text := itemsOf(schema), jsonx.NewString(r.value)
	switch r.keyword {
	case "description", "title":
		schema.Set(r.keyword, text)
		return nil
	case "type":
		if own := typeOf(*schema); !slices.Contains(typeNames, r.value) || own != "" && own != r.value {
			return errors.New("JSON of that type cannot be read into the field; leave the keyword out")
		}
		schema.Set(r.keyword, text)
		return nil
	case "format":
		items.Set(r.keyword, text)
		return nil
	case "pattern":
		if newPattern(r.value).exact() == nil {
			return errors.New("it is no regular expression that Go can compile")
		}
		return setFor(items, r.keyword, text, "string")
	case "enum", "const", "default", "example":
		return r.addValue(schema)
	}
	return r.setBound(schema)
}

func (r rule) setBound(schema *jsonx.Value) error {
	limit, types := jsonx.Value{Kind: jsonx.Number, Text: r.value}, []string{"number", "integer"}
	switch _, err := strconv.ParseUint(r.value, 10, 63); {
	case !jsonx.IsNumber(r.value):
		return errors.New("write a number, and a comma before the next keyword")
	case r.keyword == "multipleOf" && jsonx.ParseDecimal(r.value).Sign <= 0:
		return errors.New("write a number above 0")
	case slices.Contains(numberBounds, r.keyword):
		schema = itemsOf(schema)
	case err != nil:
		return errors.New("write a whole number, 0 or more")
	case strings.HasSuffix(r.keyword, "Length"):
		schema, types = itemsOf(schema), []string{"string"}
	case strings.HasSuffix(r.keyword, "Items"):
		types = []string{"array"}
	default:
		schema, types = itemsOf(schema), []string{"object"}
	}
	if own := schema.Get(r.keyword); own.Kind == jsonx.Number {
		if _, tighter := (bound{r.keyword, own}).holds(limit); !tighter {
			return nil // the Go type holds no more
		}
	}
	return setFor(schema, r.keyword, limit, types...)
}

func (r rule) addValue(schema *jsonx.Value) error {
	items := itemsOf(schema)
	value, err := jsonx.Parse([]byte(r.value))
	switch own := typeOf(*items); {
	case own == "string", own == "" && err != nil:
		value = jsonx.NewString(r.value)
	case err != nil:
		return fmt.Errorf("write a value of the type %s", own)
	}
	add := func(to *jsonx.Value, keyword string, value jsonx.Value) {
		if list := to.Get(keyword).Items; !slices.ContainsFunc(list, func(v jsonx.Value) bool { return jsonx.Equal(v, value) }) {
			to.Set(keyword, jsonx.NewArray(append(list, value)...))
		}
	}
	switch {
	case r.keyword == "enum":
		add(items, "enum", value)
	case r.keyword == "example":
		add(items, "examples", value)
	case r.keyword == "default" && items != schema:
		add(schema, "default", value)
	default:
		items.Set(r.keyword, value)
	}
	return nil
}

func setFor(schema *jsonx.Value, keyword string, value jsonx.Value, types ...string) error {
	if own := typeOf(*schema); own != "" && !slices.Contains(types, own) {
		return fmt.Errorf("it limits the type %s, and the field has %s in JSON; numbers have a minimum, text a minLength, and lists minItems", types[0], own)
	}
	schema.Set(keyword, value)
	return nil
}

// typeOf is empty for a field that takes any JSON.
func typeOf(schema jsonx.Value) string {
	if schema.Has("$ref") {
		return "object"
	}
	return schema.Get("type").Text
}

// itemsOf returns the schema of a list's innermost items, or else schema itself.
func itemsOf(schema *jsonx.Value) *jsonx.Value {
	for i := range schema.Members {
		if schema.Members[i].Name == "items" {
			return itemsOf(&schema.Members[i].Value)
		}
	}
	return schema
}

// checkSatisfiable finds the slips after which a model could never be right.
func checkSatisfiable(schema jsonx.Value) error {
	for _, pair := range [][2]string{
		{"minimum", "maximum"}, {"minimum", "exclusiveMaximum"}, {"exclusiveMinimum", "maximum"}, {"exclusiveMinimum", "exclusiveMaximum"},
		{"minLength", "maxLength"}, {"minItems", "maxItems"}, {"minProperties", "maxProperties"},
	} {
		if low, high := schema.Get(pair[0]), schema.Get(pair[1]); schema.Has(pair[0]) && schema.Has(pair[1]) {
			_, above := bound{pair[0], low}.holds(high)
			if _, below := (bound{pair[1], high}).holds(low); !above || !below {
				return fmt.Errorf("no value fits both %s=%s and %s=%s", pair[0], low.Text, pair[1], high.Text)
			}
		}
	}
	enum := schema.Get("enum").Items
	if len(enum) == 1 && strings.ContainsAny(enum[0].Text, "|;") {
		return fmt.Errorf("enum=%s is a single value; list several as in enum=a,enum=b", enum[0].Text)
	}
	values := slices.Concat(enum, []jsonx.Value{schema.Get("const"), schema.Get("default")})
	for _, value := range slices.DeleteFunc(values, func(v jsonx.Value) bool { return v.Kind == jsonx.Absent }) {
		compiled, err := Compile(schema.Append(nil))
		if err == nil {
			_, err = compiled.Check(value.Append(nil))
		}
		if err != nil {
			return fmt.Errorf("the tag's value %s does not fit the field: %w", value, err)
		}
	}
	return nil
}
