package guide

import (
	"context"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// A step asks a model one small question beside the turn's own request.
type step struct {
	model   troupe.Model
	request *troupe.Request
	draft   *draft
}

// ask returns the JSON with which the model answers some messages. It is absent if the reply is no JSON.
func (s step) ask(ctx context.Context, instruction []troupe.Section, messages []troupe.Message, schema jsonx.Value) (jsonx.Value, error) {
	output, err := troupe.ParseSchema(schema.Append(nil))
	if err != nil {
		return jsonx.Value{}, err
	}
	reply, err := troupe.Collect(s.model.Generate(ctx, &troupe.Request{
		Instruction: instruction, Messages: messages, Output: output, Turn: s.request.Turn,
		Settings: troupe.Settings{Temperature: new(0.0), Reasoning: s.request.Reasoning, Extra: s.request.Extra},
	}))
	if err != nil {
		return jsonx.Value{}, err
	}
	s.draft.usage = s.draft.usage.Plus(reply.Usage)
	return decoded(jsonx.NewString(reply.Message().Text)), nil
}

// askAside ends the conversation in a question for the model itself.
func (s step) askAside(ctx context.Context, question string, schema jsonx.Value) (jsonx.Value, error) {
	return s.ask(ctx, s.request.Instruction, s.request.WithNote(question).Messages, schema)
}

// askAlone shows the model only an instruction and some texts, in which it and the user take turns.
func (s step) askAlone(ctx context.Context, instruction string, texts []string, schema jsonx.Value) (jsonx.Value, error) {
	messages := make([]troupe.Message, len(texts))
	for i, text := range texts {
		if messages[i] = troupe.User(text); i%2 == 1 {
			messages[i].Role = troupe.RoleAssistant
		}
	}
	return s.ask(ctx, []troupe.Section{{Source: utilityName, Text: instruction}}, messages, schema)
}

func objectWith(name string, value jsonx.Value) jsonx.Value {
	return jsonx.NewObject(jsonx.Member{Name: name, Value: value})
}

// objectOf returns the schema of an object with one property.
func objectOf(name string, property jsonx.Value) jsonx.Value {
	return objectOfAll(objectWith(name, property))
}

// objectOfAll returns the schema of an object that has all these properties and no others.
func objectOfAll(properties jsonx.Value) jsonx.Value {
	var names []jsonx.Value
	for name := range properties.All() {
		names = append(names, jsonx.NewString(name))
	}
	schema := objectWith("type", jsonx.NewString("object"))
	schema.Set("properties", properties)
	schema.Set("required", jsonx.NewArray(names...))
	schema.Set("additionalProperties", jsonx.NewBool(false))
	return schema
}

func oneOf(choices ...string) jsonx.Value {
	values := make([]jsonx.Value, len(choices))
	for i, choice := range choices {
		values[i] = jsonx.NewString(choice)
	}
	schema := objectWith("type", jsonx.NewString("string"))
	schema.Set("enum", jsonx.NewArray(values...))
	return schema
}

// property returns a field's schema as a model gets it.
func (f *form) property(name string) jsonx.Value {
	return withoutKeyword(f.schema.Get("properties").Get(name))
}

// withDefinitions gives a schema what the form's fields may refer to.
func (f *form) withDefinitions(schema jsonx.Value) jsonx.Value {
	for _, key := range []string{"$defs", "definitions"} { // references start at the root
		if f.schema.Has(key) {
			schema.Set(key, withoutKeyword(f.schema.Get(key)))
		}
	}
	return schema
}

// kind returns what a field accepts, without what it means.
func (f *form) kind(name string) jsonx.Value {
	p := f.property(name)
	p.Delete("title")
	p.Delete("description")
	return p
}

// isText reports whether any words fit a field, so that it can keep the user's own.
func (f *form) isText(name string) bool {
	p := f.property(name)
	kinds := slices.DeleteFunc(append(slices.Clone(p.Get("type").Items), p.Get("type")), func(kind jsonx.Value) bool { return kind.Text == "" || kind.Text == "null" })
	return (len(kinds) == 0 || len(kinds) == 1 && kinds[0].Text == "string") &&
		!slices.ContainsFunc([]string{"enum", "const", "format", "pattern", "$ref", "anyOf", "oneOf", "allOf", "properties", "items"}, p.Has)
}

// label is a line that says what a field means, and which choices it has.
func (f *form) label(name string) string {
	const maxChoices = 30
	p := f.property(name)
	line := "- " + name
	if about := strings.Fields(p.Get("title").Text + " " + p.Get("description").Text); len(about) > 0 {
		line += ": " + strings.Join(about, " ")
	}
	var choices []string
	for _, choice := range p.Get("enum").Items {
		choices = append(choices, choice.Text)
	}
	if len(choices) > 0 && len(choices) <= maxChoices {
		line += " (one of: " + strings.Join(choices, ", ") + ")"
	}
	return line
}

// listing describes fields for a model that is to write them. A small one reads that better than a schema.
func (f *form) listing(names []string) string {
	lines := make([]string, len(names))
	for i, name := range names {
		lines[i] = f.label(name)
		switch p := f.property(name); {
		case p.Get("type").Text == "boolean":
			lines[i] += " (true or false)"
		case p.Get("type").Text == "array":
			lines[i] += " (a list)"
		case p.Get("format").Text == "date":
			lines[i] += " (as YYYY-MM-DD)"
		case p.Has("pattern"):
			lines[i] += " (matching " + p.Get("pattern").Text + ")"
		}
	}
	return strings.Join(lines, "\n")
}
