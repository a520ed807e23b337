package guide

import (
	"errors"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/evidence"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/schema"
)

// A form is an artifact's schema, made ready for answers that come one at a time.
type form struct {
	fields []string
	schema jsonx.Value
	whole  *schema.Schema
	// partial accepts any of the fields, and no others.
	partial *troupe.Schema
	// parameters are those of take_turn.
	parameters *troupe.Schema
}

// The fields come before the message so that a model notes what it heard, and then speaks.
const parametersOutline = `{"type":"object","properties":{"artifact":{},
"quotes":{"type":"object","description":"the user's exact words, for each field whose value is not in them","additionalProperties":{"type":"string"}},
"clear":{"type":"array","description":"fields whose answer the user has taken back","items":{"type":"string"}},
"agenda":{"type":"array","description":"the plan for the turns that are left, this one first; only if it changes",
 "items":{"type":"object","properties":{"title":{"type":"string"},"resource":{"type":"integer","minimum":1,"description":"turns"}},"required":["title","resource"]}},
"message":{"type":"string","description":"what you say to the user"},
"end":{"type":"boolean","description":"true if the message is your farewell"},
"user_quit":{"type":"boolean","description":"true if the user asked to stop"}},"required":["message"]}`

func newForm(artifact *troupe.Schema, planned bool) (*form, error) {
	whole, err := jsonx.Parse(artifact.JSON())
	if err != nil {
		return nil, err
	}
	f := &form{fields: []string{}, schema: whole}
	whole = withoutKeyword(whole)
	properties := whole.Get("properties")
	if kind := whole.Get("type"); properties.Kind != jsonx.Object || kind.Kind != jsonx.Absent && kind.Text != "object" {
		return nil, errors.New(`the artifact must be a schema of type "object", with its fields under "properties"`)
	}
	for name := range properties.All() {
		f.fields = append(f.fields, name)
	}
	if f.whole, err = schema.Compile(artifact.JSON()); err != nil {
		return nil, err
	}

	var partial jsonx.Value
	partial.Set("type", jsonx.NewString("object"))
	partial.Set("description", jsonx.NewString("only the fields that the user has just answered; give a list whole"))
	partial.Set("properties", properties)
	partial.Set("additionalProperties", jsonx.NewBool(false))
	parameters, _ := jsonx.Parse([]byte(parametersOutline))
	members := parameters.Get("properties")
	if members.Set("artifact", partial); !planned {
		members.Delete("agenda")
	}
	// Some providers take no object whose properties are not listed.
	quotes, quoted := members.Get("quotes"), jsonx.NewObject()
	for _, name := range f.fields {
		quoted.Members = append(quoted.Members, jsonx.Member{Name: name, Value: quotes.Get("additionalProperties")})
	}
	quotes.Delete("additionalProperties")
	quotes.Set("properties", quoted)
	members.Set("quotes", quotes)
	parameters.Set("properties", members)
	partial, parameters = f.withDefinitions(partial), f.withDefinitions(parameters)
	if f.partial, err = troupe.ParseSchema(partial.Append(nil)); err != nil {
		return nil, err
	}
	f.parameters, err = troupe.ParseSchema(parameters.Append(nil))
	return f, err
}

// withoutKeyword returns a schema without troupe's own keyword, which a provider may refuse.
func withoutKeyword(schema jsonx.Value) jsonx.Value {
	plain := jsonx.Value{Kind: schema.Kind, Text: schema.Text}
	for _, item := range schema.Items {
		plain.Items = append(plain.Items, withoutKeyword(item))
	}
	for name, member := range schema.All() {
		if name != evidence.Keyword || member.Kind != jsonx.Bool {
			plain.Members = append(plain.Members, jsonx.Member{Name: name, Value: withoutKeyword(member)})
		}
	}
	return plain
}

// isGenerated reports whether the guide writes a field itself.
func (f *form) isGenerated(name string) bool { return evidence.IsGenerated(f.schema, name) }

// field returns the form's spelling of a name, or "".
func (f *form) field(name string) string {
	if slices.Contains(f.fields, name) {
		return name
	}
	if i := slices.IndexFunc(f.fields, func(field string) bool { return strings.EqualFold(field, name) }); i >= 0 {
		return f.fields[i]
	}
	return ""
}

// check returns one answer, mended. It is absent if the model only meant "not yet".
func (f *form) check(name string, value jsonx.Value) (jsonx.Value, error) {
	text := strings.TrimSpace(value.Text)
	if value.Kind == jsonx.Null || value.Kind == jsonx.String && (text == "" || strings.EqualFold(text, "unanswered")) {
		return jsonx.Value{}, nil
	}
	checked, err := f.partial.Check(jsonx.NewObject(jsonx.Member{Name: name, Value: value}).String())
	if err != nil {
		return jsonx.Value{}, err
	}
	answer, err := jsonx.Parse(checked)
	return answer.Get(f.field(name)), err
}

// ordered returns the answers in the form's order, without those that no longer fit
// it, as after an edit.
func (f *form) ordered(answers jsonx.Value) jsonx.Value {
	sorted := jsonx.NewObject()
	for _, name := range f.fields {
		if value, err := f.check(name, answers.Get(name)); answers.Has(name) && err == nil && value.Kind != jsonx.Absent {
			sorted.Set(name, value)
		}
	}
	return sorted
}

// missing names the unanswered fields that the form requires, given the other answers.
func (f *form) missing(answers jsonx.Value) []string {
	lacking := f.whole.Missing(answers)
	return slices.DeleteFunc(slices.Clone(f.fields), func(name string) bool { return !slices.Contains(lacking, name) })
}

func unanswered(names []string, answers jsonx.Value) []string {
	return slices.DeleteFunc(slices.Clone(names), answers.Has)
}
