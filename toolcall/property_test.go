package toolcall

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/jsonx"
)

// texts are made of what troubles parsers. Tags have no escapes, so there a text
// cannot hold the markers of an argument.
func texts(s *callsyntax.Syntax) *rapid.Generator[string] {
	m := &s.Markup
	pieces := slices.Concat(m.Section.Open, m.Section.Close, m.Call.Open, m.Call.Close, m.NameEnd, m.Stop,
		[]string{s.Layout.Quote, "<think>", `"`, `'`, `'''`, `\`, "\n", "\r\n", " ", "<", "}", ")]", ",", "```", "007", "null", "True", "🌦"})
	return rapid.Map(rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(pieces), rapid.StringN(0, 4, -1)), 0, 5),
		func(pieces []string) string { return strings.Join(pieces, "") })
}

func drawValue(t *rapid.T, text *rapid.Generator[string], depth int) (v jsonx.Value, typeName string) {
	typeName = rapid.SampledFrom([]string{"string", "string", "number", "boolean", "null", "array", "object"}[:7-2*(depth/3)]).Draw(t, "type")
	switch typeName {
	case "string":
		v = jsonx.NewString(text.Draw(t, "text"))
	case "number":
		v = jsonx.Value{Kind: jsonx.Number, Text: rapid.StringMatching(`-?(0|[1-9]\d{0,25})(\.\d{1,3})?(e[+-]?\d)?`).Draw(t, "number")}
	case "boolean":
		v = jsonx.NewBool(rapid.Bool().Draw(t, "bool"))
	case "null":
		v.Kind = jsonx.Null
	case "array":
		v.Kind = jsonx.Array
		for range rapid.IntRange(0, 3).Draw(t, "items") {
			item, _ := drawValue(t, text, depth+1)
			v.Items = append(v.Items, item)
		}
	default:
		v.Kind = jsonx.Object
		for _, key := range rapid.SliceOfN(text, 0, 3).Draw(t, "keys") {
			member, _ := drawValue(t, text, depth+1)
			v.Set(key, member)
		}
	}
	return v, typeName
}

func drawCalls(t *rapid.T, s *callsyntax.Syntax) (calls []troupe.Call, tools []*troupe.Tool) {
	names := rapid.OneOf(rapid.StringMatching(`[\w-]{1,8}`), rapid.SampledFrom([]string{"function", "args", "name", "r"}))
	for _, name := range rapid.SliceOfNDistinct(names, 1, 3, rapid.ID).Draw(t, "tools") {
		arguments, properties := jsonx.NewObject(), map[string]map[string]string{}
		for _, key := range rapid.SliceOfN(names, 0, 4).Draw(t, "parameters") {
			value, typeName := drawValue(t, texts(s), 1)
			arguments.Set(key, value)
			properties[key] = map[string]string{"type": typeName}
		}
		text, _ := json.Marshal(map[string]any{"properties": properties})
		schema, err := troupe.ParseSchema(text)
		if err != nil {
			t.Fatal(err)
		}
		calls = append(calls, troupe.Call{Name: name, Arguments: arguments.Append(nil)})
		tools = append(tools, &troupe.Tool{Name: name, Parameters: schema})
	}
	return calls, tools
}

func TestWritingAndParsingGivesTheCallsBack(t *testing.T) {
	for name, format := range everyFormat() {
		t.Run(name, func(t *testing.T) {
			cases := rapid.Custom(func(t *rapid.T) troupe.Request {
				calls, tools := drawCalls(t, format.builtin)
				return troupe.Request{Tools: tools, Messages: []troupe.Message{{Calls: calls}}}
			})
			for seed := range 150 {
				c := cases.Example(seed)
				calls := c.Messages[0].Calls
				text := format.builtin.Write(calls, c.Tools, seed)
				got := collect(t, format.Parse(chunked(text, 1+seed%17), c.Tools))
				if brief(got.Calls) != brief(calls) || got.Text+got.Reasoning != "" {
					t.Fatalf("seed %d: %q\n got %s, text %q\nwant %s", seed, text, brief(got.Calls), got.Text, brief(calls))
				}
			}
		})
	}
}

func TestACallThatIsCutOffRunsWholeOrNotAtAll(t *testing.T) {
	tools := testTools(t)
	calls := []troupe.Call{{Name: "order", Arguments: []byte(`{"zip":"a\nb","gift":true,"items":["x"],"id":120}`)}}
	for name, format := range everyFormat() {
		text := format.builtin.Write(calls, tools, 0)
		named, complete := strings.Index(text, "order")+len(`order"`), strings.Index(text, "120")+len("120")
		for end := range len(text) {
			got := collect(t, format.Parse(chunked(text[:end], 5), tools))
			switch result := brief(got.Calls); {
			case result == "!" && got.Text == "":
			case result == brief(calls) && got.Text == "" && end > complete:
			case result == "" && end < named:
			default:
				t.Errorf("%s: %q gave %s, text %q", name, text[:end], result, got.Text)
			}
		}
	}
}
