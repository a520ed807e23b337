package grammar

import (
	"encoding/json"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/local/internal/grammar/gbnftest"
	"github.com/troupe/troupe/toolcall"
)

func schemaOf(t testing.TB, text string) *troupe.Schema {
	t.Helper()
	schema, err := troupe.ParseSchema([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// toolsOf returns tools whose schemas ask for nothing that a grammar leaves out.
func toolsOf(t testing.TB) (tools []*troupe.Tool) {
	for _, tool := range [][2]string{
		{"get", `{"type":"object","properties":{"city":{"type":"string"},"unit":{"enum":["c","it's \"f\""]}},"required":["city"]}`},
		{"get_all", `{"type":"object","properties":{}}`},
		{"book-room", `{"properties":{"nights":{"type":"integer"},"price":{"type":["number","null"]},"gift":{"type":"boolean"},
			"filter.id":{"type":"array","items":{"type":"array","items":{"type":"string"}},"minItems":1,"maxItems":2}}}`},
		{"tree", `{"$ref":"#/$defs/n","$defs":{"n":{"type":"object","required":["args"],
			"properties":{"args":{"const":{"a":[true,null]}},"kids":{"type":"array","items":{"$ref":"#/$defs/n"}}}}}}`},
		{"label", `{"type":"object","properties":{"id":{"type":"string"}},"additionalProperties":{"type":"integer"}}`},
	} {
		tools = append(tools, &troupe.Tool{Name: tool[0], Parameters: schemaOf(t, tool[1])})
	}
	return tools
}

func think() callsyntax.Pair {
	return callsyntax.Pair{Open: []string{"<think>"}, Close: []string{"</think>"}}
}

func eachSyntax(t *testing.T, test func(t *testing.T, syntax *callsyntax.Syntax)) {
	for _, syntax := range callsyntax.All() {
		t.Run(strings.TrimSpace(syntax.ID+" "+syntax.Variant), func(t *testing.T) { test(t, syntax) })
	}
}

func parse(t *testing.T, r Reply, text string) troupe.Message {
	t.Helper()
	format, err := toolcall.Lookup(r.Syntax.ID)
	if err != nil {
		t.Fatal(err)
	}
	format.OpenReasoning = r.OpenReasoning
	var stream iter.Seq2[troupe.Chunk, error] = func(yield func(troupe.Chunk, error) bool) { yield(troupe.Chunk{Text: text}, nil) }
	reply, err := troupe.Collect(format.Parse(stream, r.Tools))
	if err != nil {
		t.Fatal(err)
	}
	return reply.Message()
}

// misfit says why value does not fit as it is. No grammar can keep a key from being made up twice.
func misfit(schema *troupe.Schema, value string) error {
	checked, err := schema.Check(value)
	written, _ := jsonx.Mend(value)
	switch {
	case err != nil && !repeatsKey(err.Error()):
		return err
	case err == nil && string(checked) != string(written):
		return fmt.Errorf("it was mended to %s", checked)
	}
	return nil
}

func repeatsKey(problem string) bool { return strings.Contains(problem, "twice") }

func TestWhatIsAllowedParsesAndFits(t *testing.T) {
	tools := toolsOf(t)
	eachSyntax(t, func(t *testing.T, syntax *callsyntax.Syntax) {
		random, called := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
		for _, r := range []Reply{
			{},
			{Reasoning: think()},
			{Reasoning: think(), OpenReasoning: true, Choice: troupe.ToolChoice{Required: true}},
			{Choice: troupe.ToolChoice{Required: true, Name: "get"}},
		} {
			r.Syntax, r.Tools = syntax, tools
			g := gbnftest.Parse(t, r.GBNF())
			for range 60 {
				text, finished := g.Sample(random)
				if !finished {
					continue
				}
				got := parse(t, r, text)
				if r.Choice.Required && (len(got.Calls) == 0 || strings.TrimSpace(got.Text) != "") {
					t.Fatalf("%q is not only calls: %+v", text, got)
				}
				if r.Choice.Name != "" && len(got.Calls) != 1 {
					t.Fatalf("%q makes a forced call %d times", text, len(got.Calls))
				}
				for _, call := range got.Calls {
					i := slices.IndexFunc(tools, func(tool *troupe.Tool) bool { return tool.Name == call.Name })
					if repeatsKey(call.Problem) {
						continue
					}
					if i < 0 || call.Problem != "" || r.Choice.Name != "" && call.Name != r.Choice.Name {
						t.Fatalf("%q calls %q: %s", text, call.Name, call.Problem)
					}
					if err := misfit(tools[i].Parameters, string(call.Arguments)); err != nil {
						t.Fatalf("%q gives %s: %v", text, call.Arguments, err)
					}
					called[call.Name] = true
				}
			}
		}
		if len(called) != len(tools) {
			t.Errorf("only %v were called", called)
		}
	})
}

func written(syntax *callsyntax.Syntax, tools []*troupe.Tool, calls ...string) string {
	var list []troupe.Call
	for _, call := range calls {
		name, arguments, _ := strings.Cut(call, " ")
		list = append(list, troupe.Call{Name: name, Arguments: json.RawMessage(arguments)})
	}
	return syntax.Write(list, tools, 0)
}

func TestWhatIsWrittenIsAllowed(t *testing.T) {
	tools := toolsOf(t)
	calls := []string{
		`get {"city":"Zoë's \"town\"\n<parameters></tool_call> \\ 客服","unit":"it's \"f\""}`,
		`get {"city":""}`,
		`get_all {}`,
		`book-room {}`,
		`book-room {"price":null,"filter.id":[["a","b"],[]]}`,
		`book-room {"nights":9007199254740993,"price":-1.5e-3,"gift":true}`,
		`tree {"args":{"a":[true,null]},"kids":[{"args":{"a":[true,null]},"kids":[]}]}`,
		`label {"id":"007","i":1,"idle":2}`,
	}
	eachSyntax(t, func(t *testing.T, syntax *callsyntax.Syntax) {
		for _, choice := range []troupe.ToolChoice{{}, {Required: true}} {
			g := gbnftest.Parse(t, Reply{Syntax: syntax, Tools: tools, Choice: choice}.GBNF())
			texts := []string{written(syntax, tools, calls...)}
			for _, call := range calls {
				texts = append(texts, written(syntax, tools, call))
			}
			for _, text := range texts {
				if !g.Accepts(text) {
					t.Errorf("%+v refuses %q", choice, text)
				}
			}
		}
	})
}

func TestWrongCallsAreRefused(t *testing.T) {
	tools := toolsOf(t)
	eachSyntax(t, func(t *testing.T, syntax *callsyntax.Syntax) {
		g := gbnftest.Parse(t, Reply{Syntax: syntax, Tools: tools}.GBNF())
		good := written(syntax, tools, `get {"city":"Paris"}`)
		unknown := written(syntax, tools, `forget {}`)
		if syntax.Markup.Unmarked {
			unknown = syntax.Opener() + unknown // without a marker it is prose
		}
		unfinished, _, _ := strings.Cut(good, "ris")
		wrong := []string{unknown, unfinished, "\n" + unfinished, good + " It is sunny."}
		for _, call := range []string{
			`get {}`, `get {"unit":"c","city":"a"}`, `get {"city":"a","unit":"k"}`, `get_all {"a":1}`,
			`book-room {"nights":1.5}`, `book-room {"gift":"yes"}`, `book-room {"filter.id":[[1]]}`, `label {"id":"a","id":1,"x":"b"}`,
		} {
			wrong = append(wrong, written(syntax, tools, call))
		}
		for _, text := range wrong {
			if g.Accepts(text) {
				t.Errorf("%q is allowed", text)
			}
		}
	})
}

func TestProseAndReasoningAreFree(t *testing.T) {
	tools := toolsOf(t)
	eachSyntax(t, func(t *testing.T, syntax *callsyntax.Syntax) {
		r := Reply{Syntax: syntax, Tools: tools, Reasoning: think()}
		free := gbnftest.Parse(t, r.GBNF())
		r.Choice.Required = true
		forced := gbnftest.Parse(t, r.GBNF())
		call := written(syntax, tools, `get_all {}`)
		for _, text := range []string{"", "a <b> [c] <tool <<| 客服\n", `{"name": "Ann"}`, "[getaway(1)]"} {
			if !free.Accepts(text) || forced.Accepts(text) {
				t.Errorf("%q must be allowed, unless a call is forced", text)
			}
		}
		thought := "<think>Perhaps " + syntax.Opener() + "?</think>\n\n" + call
		if !free.Accepts(thought) || !forced.Accepts(thought) || free.Accepts("<think>"+call) {
			t.Errorf("%q must be allowed, and no reply may end inside its reasoning", thought)
		}
		if text := "Let me see.\n" + call; !syntax.Markup.Unmarked && (!free.Accepts(text) || forced.Accepts(text)) {
			t.Errorf("%q must be allowed, unless a call is forced", text)
		}
	})
}

func TestSpellingsThatModelsPrefer(t *testing.T) {
	for _, test := range [][3]string{
		{"hermes", "", "<tool_call>\n{\"name\":\"get\",\"arguments\":{\n  \"city\":\"a\"\n}}\n</tool_call>\n"},
		{"qwen3-coder", "", "<function=get_all>\n</function>\n</tool_call>"},
		{"llama3", "", `<|python_tag|>{"type": "function", "name": "get_all", "parameters": {}}`},
		{"lfm2", "", `<|tool_call_start|>[get(city='a', unit='it\'s "f"')]<|tool_call_end|>`},
		{"mistral", "args", `[TOOL_CALLS]get_all[CALL_ID]a1b2c3d4e[ARGS]{}`},
		{"harmony", "", "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary to=functions.get_all <|constrain|>json<|message|>{}"},
	} {
		r := Reply{Syntax: callsyntax.Find(test[0], test[1]), Tools: toolsOf(t), Choice: troupe.ToolChoice{Required: true}}
		if !gbnftest.Parse(t, r.GBNF()).Accepts(test[2]) {
			t.Errorf("%s refuses %q", test[0], test[2])
		}
	}
}

func TestOutputTakesThePlaceOfProse(t *testing.T) {
	tools, output := toolsOf(t), schemaOf(t, `{"properties":{"n":{"type":"integer"}},"required":["n"]}`)
	eachSyntax(t, func(t *testing.T, syntax *callsyntax.Syntax) {
		if got := (Reply{Syntax: syntax, Reasoning: think()}).GBNF(); got != "" {
			t.Errorf("plain chat has the grammar %s", got)
		}
		for _, none := range []bool{false, true} {
			g := gbnftest.Parse(t, Reply{Syntax: syntax, Tools: tools, Choice: troupe.ToolChoice{None: none}, Output: output, Reasoning: think()}.GBNF())
			for text, want := range map[string]bool{
				`{"n": 1}`: true, "<think>1?</think>\n{\"n\":1}": true, `Sure: {"n":1}`: false, `{"n":"1"}`: false,
				`<|channel|>final<|message|>{"n":1}`: syntax.ID == "harmony",
				written(syntax, tools, `get_all {}`): !none,
			} {
				if g.Accepts(text) != want {
					t.Errorf("with none=%t, %q is allowed: %t", none, text, !want)
				}
			}
		}
	})
}
