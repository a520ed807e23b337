package toolcall

import (
	"cmp"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/toolcall/internal/parser"
)

func TestRules(t *testing.T) {
	const (
		now   = `{"name":"get_time"}`
		paris = `get_weather{"city":"Paris"}`
	)
	tools := testTools(t)
	loose, _ := troupe.ParseSchema([]byte(`{"$defs":{"id":{"enum":["1","2"]}},"properties":{
		"note":{"type":["string","null"]},"either":{"anyOf":[{"type":"string"},{"type":"integer"}]},"ref":{"$ref":"#/$defs/id"},"any":{}}}`))
	tools = append(tools, &troupe.Tool{Name: "loose", Parameters: loose})
	for _, c := range []struct{ format, input, calls, text, reasoning string }{
		// What follows complete JSON.
		{"hermes", `<tool_call>` + now + ` Done.`, "get_time{}", " Done.", ""},
		{"hermes", `<tool_call>` + now + ` Done.</tool_call>`, "get_time{}", " Done.", ""},
		{"hermes", `<tool_call>` + now + `</tool_c`, "get_time{}", "", ""},
		{"hermes", `<tool_call>` + now + `<tool_call>` + now, "get_time{} get_time{}", "", ""},
		{"hermes", "<tool_call>" + now + "\n" + now + ",</tool_call>", "get_time{} get_time{}", "", ""},
		{"hermes", `<tool_call>{"name":"order","arguments":{"id":1}},"zip":"1"}}</tool_call>ok`, "!", "ok", ""},
		{"hermes", "a<tool_call>" + now + "</tool_call>\n<tool_call>" + now + "</tool_call>b", "get_time{} get_time{}", "a\nb", ""},
		{"hermes", `a </tool_call> b`, "", "a </tool_call> b", ""},
		{"hermes", `<tool_call>[]</tool_call>`, "", "", ""},
		// Never guess.
		{"hermes", `<tool_call>`, "!", "", ""},
		{"hermes", `<tool_call></tool_call>`, "!", "", ""},
		{"hermes", `<tool_call>{"name":"order","arguments":{"id":1}</tool_call>ok`, "!", "ok", ""},
		{"hermes", `<tool_call>{"name":"get_weather","city":"Paris"}</tool_call>`, "!", "", ""},
		{"hermes", `<tool_call>{"name":"order","arguments":{"id":1},"zip":"1"}</tool_call>`, "!", "", ""},
		{"hermes", `<tool_call>{"name":"order","arguments":{"id":1,"id":2}}</tool_call>`, "!", "", ""},
		{"hermes", `<tool_call>{"name":"order","id":"5"}</tool_call>`, "!", "", ""},
		{"hermes", `<tool_call>{"name":"order","name":"run"}</tool_call>`, "!", "", ""},
		{"hermes", `<tool_call>{"name":"run","arguments":["a"]}</tool_call>`, "!", "", ""},
		{"hermes", `<tool_call>{"name":"order","arguments":"{\"id\":"}</tool_call>`, "!", "", ""},
		{"hermes", `<tool_call>{"name":"write_file","arguments":{"path":"C:\dir\new"}}</tool_call>`, "!", "", ""},
		{"hermes", `<tool_call>[` + now + `,{"name":"ord`, "get_time{} !", "", ""},
		{"hermes", `<tool_call>[{"args":{}},` + now + `]</tool_call>`, "! get_time{}", "", ""},
		// A broken call hides neither the next one nor text, and its strings stay data.
		{"hermes", `<tool_call>it's 5" long</tool_call>a<tool_call>` + now, "! get_time{}", "a", ""},
		{"hermes", `<tool_call>{oops, "content":"</tool_call><tool_call>{'name':'get_time'}"}</tool_call>a`, "!", "a", ""},
		{"hermes", `<tool_call>{"why":"x","id":"1","type":"function","function":{"name":"get_time","arguments":null}}</tool_call>`, "get_time{}", "", ""},
		// Reasoning.
		{"hermes", "\n<think>a</think>\n\n  b<think>c</think>", "", "  b<think>c</think>", "a"},
		{"hermes", `<think><tool_call>` + now, "", "", `<tool_call>` + now},
		{"hermes", "<thin", "", "<thin", ""},
		{"mistral", "<think>a[/THINK]</think>b", "", "b", "a[/THINK]"},
		{"gemma4", "<|channel>thought\n<channel|>Hi", "", "Hi", ""},

		{"xml", `<tool_calls> <tool_call`, "", "<tool_calls> <tool_call", ""},
		{"xml", "<tool_call\n id=1 name = get_time></tool_call>", "get_time{}", "", ""},
		{"xml", `<tool_call name="get_weather">{"arguments":"{\"city\":\"Paris\"}"}</tool_call>`, paris, "", ""},
		{"xml", `<tool_call name="run">{"args":{"a":1}}</tool_call>`, `run{"args":{"a":1}}`, "", ""},
		{"xml", `<tool_call name="order">{"args":{"id":1},"zip":"1"}</tool_call>`, "!", "", ""},
		{"xml", `<tool_call>` + now + `</tool_call>`, "!", "", ""},

		{"llama3", "```json\n" + `{"type":"function","parameters":{"city":"Paris"},"name":"get_weather"}` + "\n```\n", paris, "", ""},
		{"llama3", now + ";" + now + "<|eom_id|>", "get_time{} get_time{}", "", ""},
		{"llama3", "<think>a</think>" + now + " is a call", "", now + " is a call", "a"},
		{"llama3", "Use " + now, "", "Use " + now, ""},
		{"llama3", `{"name":"get_time","description":"x"}`, "", `{"name":"get_time","description":"x"}`, ""},
		{"llama3", `{"name":"nope","parameters":{}}`, "", `{"name":"nope","parameters":{}}`, ""},
		{"llama3", `{"name":"get_ti`, "", `{"name":"get_ti`, ""},
		{"llama3", `{"name":"order","parameters":{"id":1`, "!", "", ""},
		{"llama3", "```go\nx := 1\n```", "", "```go\nx := 1\n```", ""},
		{"llama3", " []", "", " []", ""},

		{"pythonic", `[get_time] or [print(1)]`, "", "[get_time] or [print(1)]", ""},
		{"pythonic", "<|python_start|><|python_end|>" + now + now + "<|eot|>", "get_time{} get_time{}", "", ""},
		{"pythonic", `{"name":"Paris"}`, "", `{"name":"Paris"}`, ""},
		{"pythonic", `[get_weather("Paris")]`, "!", "", ""},
		{"pythonic", "[get_time(),]<|eot|>", "get_time{}", "", ""},
		{"lfm2", `<|tool_call_start|>f(a=(1,), b=(), c={1: None, 'k': true}, d=[1_000, -.5, 5., +1e3, 0xff])<|tool_call_end|>ok`,
			`f{"a":[1],"b":[],"c":{"1":null,"k":true},"d":[1000,-0.5,5.0,1e3,255]}`, "ok", ""},
		{"lfm2", `<|tool_call_start|>[f(a='''x'y"''', b=r'\d\'', c='\x41\101\U0001F326\d', d='')]`, `f{"a":"x'y\"","b":"\\d\\'","c":"AA🌦\\d","d":""}`, "", ""},
		{"lfm2", `<|tool_call_start|>[f(a=007)]<|tool_call_end|>`, "!", "", ""},
		{"lfm2", `<|tool_call_start|>[f(a=1+2)]<|tool_call_end|>`, "!", "", ""},
		{"lfm2", `<|tool_call_start|>[f(a=(1))]<|tool_call_end|>`, "!", "", ""},
		{"lfm2", `<|tool_call_start|>[f(a=f'{x}')]<|tool_call_end|>`, "!", "", ""},

		{"mistral", `[TOOL_CALLS] [{"name":"get_time","arguments":{},"id":"abcdefgh0"}] Done.`, "get_time{}", " Done.", ""},
		{"mistral", `[TOOL_CALLS]get_weather{"city":"Paris"}</s>`, paris, "", ""},
		{"mistral", `[TOOL_CALLS]f[CALL_ID]a1b2c3d4e[ARGS]{}`, "f{}", "", ""},
		{"mistral", `[TOOL_CALLS]f[ARGS]{oops[TOOL_CALLS]g[ARGS]{}`, "! g{}", "", ""},
		{"deepseek", `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>{}<｜tool▁call▁end｜><｜tool▁call▁be`, "function{} !", "", ""},
		{"kimi", "<|tool_calls_section_begin|>\n<|tool_call_begin|> get_time:12 <|tool_call_argument_begin|> <|tool_call_end|>\n<|tool_calls_section_end|>ok", "get_time{}", "ok", ""},
		{"kimi", "<|tool_calls_section_begin|>junk<|tool_calls_section_end|>ok", "!", "ok", ""},

		{"gemma", `<start_function_call>call:order{zip:7, id: 7,address:{<escape>a b<escape>:None}}<end_function_call><start_function_response>response:`,
			`order{"zip":"7","id":7,"address":{"a b":null}}`, "", ""},
		{"gemma4", `<|tool_call>call:f{a:<|"|>}<tool_call|>\n<|"|>,b:"x"}<tool_call|>`, `f{"a":"}<tool_call|>\\n","b":"x"}`, "", ""},
		{"gemma4", `<|tool_call>call:f{a:x, y}<tool_call|>ok`, "!", "ok", ""},

		{"harmony", ` to=functions.get_time<|channel|>commentary json<|message|>{}<|call|>`, "get_time{}", "", ""},
		{"harmony", `<|channel|>commentary<|message|>On it.<|end|><|start|>assistant<|channel|>analysis to=browser.search<|constrain|>json<|message|>{}`, "browser.search{}", "On it.", ""},
		{"harmony", `<|channel|>analysis<|message|>a <|channel|>commentary to=functions.f<|message|>{}<|call|><|end|>`, "", "", "a <|channel|>commentary to=functions.f<|message|>{}<|call|>"},
		{"harmony", `<|channel|>commentary to=functions.get_ti`, "!", "", ""},
		{"harmony", `Plain text, to=me.`, "", "Plain text, to=me.", ""},
		{"harmony", `The <|channel|> token opens a header.`, "", "The <|channel|> token opens a header.", ""},

		{"qwen3-coder", "<tool_call>\r\n<function=get_weather>\r\n<parameter=city>\r\nParis\r\n</parameter>\r\n</function>", paris, "", ""},
		{"qwen3-coder", "<function=get_time>\n</function>\n</tool_call> <function=x> <function>", "get_time{}", " <function=x> <function>", ""},
		{"qwen3-coder", "<tool_call><function=write_file><parameter=content>a</tool_call> </parameter> b</parameter></function></tool_call>",
			`write_file{"content":"a</tool_call> </parameter> b"}`, "", ""},
		{"qwen3-coder", "<tool_call><function=write_file><parameter=path>a\n<parameter=content>b</parameter></function></tool_call>ok", "!", "ok", ""},
		{"qwen3-coder", "<tool_call><function=write_file><parameter=path>a</parameter>", "!", "", ""},
		{"qwen3-coder", "<tool_call>" + now + "</tool_call>ok", "!", "ok", ""},
		{"minimax", `<minimax:tool_call><invoke name="order"><parameter name="id">three</parameter><parameter name='gift'> FALSE </parameter><parameter name=items>['a',]</parameter><parameter name="zip">null</parameter></invoke>`,
			`order{"id":"three","gift":false,"items":["a"],"zip":"null"}`, "", ""},
		{"minimax", `<minimax:tool_call><invoke name="order"><parameter name="items">["a"</parameter></invoke>`, "!", "", ""},
		{"minimax", `<minimax:tool_call><invoke name="loose"><parameter name="note">None</parameter><parameter name="either">007</parameter><parameter name="ref">1</parameter><parameter name="any">[1]</parameter></invoke>` +
			`<invoke name="loose"><parameter name="note">3</parameter><parameter name="either">3</parameter></invoke>`,
			`loose{"note":null,"either":"007","ref":"1","any":[1]} loose{"note":"3","either":3}`, "", ""},
		{"dsml", `<｜DSML｜tool_calls><｜DSML｜invoke name="f"><｜DSML｜parameter string="true" name="a">1</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜tool_calls>`, `f{"a":"1"}`, "", ""},
		{"dsml", `<｜DSML｜ calls><｜DSML｜ invoke name="f"><｜DSML｜ parameter name="a" string="false">x</｜DSML｜ parameter></｜DSML｜ invoke></｜DSML｜ calls>`, "!", "", ""},
		{"glm", `<tool_call>no idea</tool_call><tool_call>get_time</tool_call>`, "! get_time{}", "", ""},
	} {
		for size := 1; size <= len(c.input); size++ {
			got := collect(t, builtin(c.format, "").Parse(chunked(c.input, size), tools))
			if brief(got.Calls) != c.calls || got.Text != c.text || got.Reasoning != c.reasoning {
				t.Errorf("%s: %q in chunks of %d:\n got %s, text %q, reasoning %q\nwant %s, text %q, reasoning %q",
					c.format, c.input, size, brief(got.Calls), got.Text, got.Reasoning, c.calls, c.text, c.reasoning)
				break
			}
		}
	}
}

// seenBeforeTheEnd returns what the parser has emitted when all of text has come, but not its end.
func seenBeforeTheEnd(t *testing.T, format Format, text string, size int) troupe.Message {
	t.Helper()
	var reply troupe.Reply
	var seen *troupe.Message
	source := func(yield func(troupe.Chunk, error) bool) {
		chunked(text, size)(yield)
		seen = new(reply.Message())
	}
	for chunk, err := range format.Parse(source, testTools(t)) {
		if err = cmp.Or(err, reply.Add(chunk)); err != nil {
			t.Fatal(err)
		}
	}
	return *seen
}

func TestOnlyWhatMayBecomeAMarkerIsHeldBack(t *testing.T) {
	for _, c := range [][3]string{
		{"hermes", "1 < 2 <tool", "1 < 2 "},
		{"hermes", "caf\xc3", "caf"},
		{"llama3", `{"answer": 4`, `{"answer": 4`},
		{"llama3", `{"name": "Paris", `, `{"name": "Paris", `},
		{"pythonic", "[1, 2", "[1, 2"},
		{"pythonic", "Hello", "Hello"},
	} {
		if got := seenBeforeTheEnd(t, builtin(c[0], ""), c[1], 1).Text; got != c[2] {
			t.Errorf("%s: after %q the text is %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

// unfinished returns a call to write_file that breaks off after the start of its content.
func unfinished(format Format) string {
	call := troupe.Call{Name: "write_file", Arguments: []byte(`{"content":"HERE"}`)}
	start, _, _ := strings.Cut(format.builtin.Write([]troupe.Call{call}, nil, 0), "HERE")
	return start
}

func TestArgumentsStreamWhileTheyAreWritten(t *testing.T) {
	for name, format := range everyFormat() {
		calls := seenBeforeTheEnd(t, format, unfinished(format)+"Dear Ada", 3).Calls
		if len(calls) != 1 || calls[0].Name != "write_file" || string(calls[0].Arguments) != `{"content":"Dear Ada` {
			t.Errorf("%s: %+v", name, calls)
		}
	}
}

func TestLimitsAreRefusedAtOnce(t *testing.T) {
	for id, start := range map[string]string{
		"hermes": `<tool_call>{"name":"f","arguments":{"a":`,
		"lfm2":   `<|tool_call_start|>[f(a=`,
		"gemma":  `<start_function_call>call:f{a:`,
	} {
		for brackets, refused := range map[int]bool{99: false, 100: true} {
			call := seenBeforeTheEnd(t, builtin(id, ""), start+strings.Repeat("[", brackets), 7).Calls[0]
			if strings.Contains(call.Problem, "limit of 100 levels") != refused {
				t.Errorf("%s, %d brackets in the arguments: %q", id, brackets, call.Problem)
			}
		}
	}

	block := strings.Repeat("x", 1<<20)
	for _, id := range []string{"llama3", "glm"} {
		format, sent := builtin(id, ""), 0
		endless := func(yield func(troupe.Chunk, error) bool) {
			for text := unfinished(format); yield(troupe.Chunk{Text: text}, nil); text = block {
				sent += len(text)
			}
		}
		got := collect(t, format.Parse(endless, testTools(t)))
		if len(got.Calls) != 1 || !strings.Contains(got.Calls[0].Problem, "limit of 15 MiB") || sent > parser.MaxCall || got.Text != "" {
			t.Errorf("%s: %d calls and %d bytes of text after %d bytes", id, len(got.Calls), len(got.Text), sent)
		}
	}
}
