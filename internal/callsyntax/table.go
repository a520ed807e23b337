package callsyntax

import "strings"

// Find returns a format's variant, or nil. Each format has the variant "".
func Find(id, variant string) *Syntax {
	for _, s := range All() {
		if s.ID == id && s.Variant == variant {
			return s
		}
	}
	return nil
}

// All returns every variant of every format. The caller owns them.
func All() []*Syntax {
	tag := Between("[TOOL_CALL]", "[/TOOL_CALL]")
	tag.ID, tag.Layout.AfterName = "tag", `", "args": `
	tag.Result = wrapper("[TOOL_RESULT]", "", "[/TOOL_RESULT]")
	return []*Syntax{
		tag, xml(), hermes(), qwenCoder(), llama3(), pythonic(), mistral(), deepSeek(), harmony(), glm(), kimi(),
		gemma("gemma", "<start_function_call>", "<end_function_call>", "<escape>", "<start_function_response>", "<end_function_response>"),
		gemma4(), dsml("", "function_calls", ""), miniMax(), lfm2(), granite(),

		hermesList(), mistralArgs(), deepSeekV3(), glm47(), dsml("v4", "tool_calls", ""), dsml("v4.1", "calls", " "),
	}
}

// Between returns the format of JSON between two markers.
func Between(opener, closer string) *Syntax {
	return &Syntax{
		Layout: Layout{BeforeName: opener + `{"name": "`, AfterName: `", "arguments": `, AfterCall: "}" + closer, Separator: "\n"},
		Markup: Markup{Call: pair(opener, closer)},
		Result: toolResponse(),
	}
}

func pair(opener, closer string) Pair {
	if closer == "" {
		return Pair{Open: []string{opener}}
	}
	return Pair{[]string{opener}, []string{closer}}
}

func wrapper(opener, padding, closer string) Result {
	return Result{Open: opener + padding, Close: padding + closer, Markers: []string{opener, closer}}
}

func toolResponse() Result { return wrapper("<tool_response>", "\n", "</tool_response>") }

func xml() *Syntax {
	return &Syntax{
		ID:     "xml",
		Layout: Layout{BeforeName: `<tool_call name="`, AfterName: `">`, AfterCall: "</tool_call>", Separator: "\n", Wrapper: "args"},
		Markup: Markup{Family: Named, Call: pair("<tool_call", "</tool_call>"), Attribute: true},
		Result: toolResponse(),
	}
}

func hermes() *Syntax {
	s := Between("<tool_call>\n", "\n</tool_call>")
	s.ID, s.Markup.Call = "hermes", pair("<tool_call>", "</tool_call>")
	return s
}

func listOfObjects(opener, closer string) Layout {
	return Layout{
		Open: opener + "[", Separator: ", ", Close: "]" + closer,
		BeforeName: `{"name": "`, AfterName: `", "arguments": `, AfterCall: "}",
	}
}

// hermesList is what SmolLM2 was trained on. Without the reminder it calls again.
func hermesList() *Syntax {
	s := hermes()
	s.Variant, s.Layout = "list", listOfObjects("<tool_call>", "</tool_call>")
	s.Result = wrapper("<tool_response>", "", "</tool_response>")
	s.Result.Reminder = "Use this result to answer me in plain words."
	return s
}

func qwenCoder() *Syntax {
	return &Syntax{
		ID: "qwen3-coder",
		Layout: Layout{
			BeforeName: "<tool_call>\n<function=", AfterName: ">\n", AfterCall: "</function>\n</tool_call>", Separator: "\n",
			Arguments: Tags, BeforeKey: "<parameter=", AfterKey: ">\n", AfterValue: "\n</parameter>\n",
		},
		Markup: Markup{
			Family: Tagged, Section: pair("<tool_call>", "</tool_call>"), Call: pair("<function", "</function>"),
			Loose: "<function=", Attribute: true, Key: pair("<parameter", ""), Value: Pair{Close: []string{"</parameter>"}},
		},
		Result: toolResponse(),
	}
}

func llama3() *Syntax {
	return &Syntax{
		ID:     "llama3",
		Layout: Layout{BeforeName: `{"name": "`, AfterName: `", "parameters": `, AfterCall: "}", Separator: "; "},
		Markup: Markup{Call: pair("<|python_tag|>", ""), Unmarked: true, Stop: []string{"<|eom_id|>", "<|eot_id|>"}},
		Result: toolResponse(),
	}
}

func listOfExpressions(opener, closer string) Layout {
	return Layout{Open: opener + "[", Separator: ", ", Close: "]" + closer, AfterName: "(", AfterCall: ")", Arguments: Python}
}

func pythonic() *Syntax {
	return &Syntax{
		ID:     "pythonic",
		Layout: listOfExpressions("", ""),
		Markup: Markup{
			Family: Expressions, Call: Pair{[]string{"<|python_start|>", "<|python_tag|>"}, []string{"<|python_end|>"}},
			Unmarked: true, Stop: []string{"<|eot|>", "<|eom|>", "<|eot_id|>", "<|eom_id|>"},
		},
		Result: toolResponse(),
	}
}

func lfm2() *Syntax {
	const opener, closer = "<|tool_call_start|>", "<|tool_call_end|>"
	return &Syntax{
		ID: "lfm2", Special: true,
		Layout: listOfExpressions(opener, closer),
		Markup: Markup{Family: Expressions, Call: pair(opener, closer)},
		Result: wrapper("<|tool_response_start|>", "", "<|tool_response_end|>"),
	}
}

func granite() *Syntax {
	const opener = "<|tool_call|>"
	return &Syntax{
		ID: "granite", Special: true,
		Layout: listOfObjects(opener, ""),
		Markup: Markup{Call: pair(opener, ""), Stop: []string{"<|end_of_text|>"}},
		Result: toolResponse(),
	}
}

func mistral() *Syntax {
	return &Syntax{
		ID: "mistral", Special: true,
		Layout: listOfObjects("[TOOL_CALLS]", ""),
		Markup: Markup{
			Family: ObjectsOrNamed, Call: pair("[TOOL_CALLS]", ""), CallID: "[CALL_ID]", NameEnd: []string{"[ARGS]"},
			Stop: []string{"</s>", "[TOOL_RESULTS]"}, Reasoning: pair("[THINK]", "[/THINK]"),
		},
		Result: wrapper("[TOOL_RESULTS]", "", "[/TOOL_RESULTS]"),
	}
}

func mistralArgs() *Syntax {
	s := mistral()
	s.Variant, s.Layout = "args", Layout{BeforeName: "[TOOL_CALLS]", AfterName: "[ARGS]"}
	return s
}

// sectioned returns a format with a marker around the calls, around each, and after each name.
func sectioned(id string, section, call Pair, prefix, nameEnd string) *Syntax {
	return &Syntax{
		ID: id, Special: true,
		Layout: Layout{
			Open: section.Open[0], Close: section.Close[0],
			BeforeName: call.Open[0] + prefix, AfterName: nameEnd, AfterCall: call.Close[0],
		},
		Markup: Markup{Family: Named, Section: section, Call: call, NamePrefix: prefix, NameEnd: []string{nameEnd}},
		Result: toolResponse(),
	}
}

func deepSeek() *Syntax {
	s := sectioned("deepseek", pair("<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"),
		pair("<｜tool▁call▁begin｜>", "<｜tool▁call▁end｜>"), "", "<｜tool▁sep｜>")
	s.Markup.Stop = []string{"<｜end▁of▁sentence｜>", "<｜tool▁outputs▁begin｜>", "<｜tool▁output▁begin｜>"}
	s.Result = wrapper("<｜tool▁output▁begin｜>", "", "<｜tool▁output▁end｜>")
	return s
}

func deepSeekV3() *Syntax {
	s := deepSeek()
	l := &s.Layout
	s.Variant, l.Separator = "v3", "\n"
	l.BeforeName, l.AfterName, l.AfterCall = l.BeforeName+"function"+l.AfterName, "\n```json\n", "\n```"+l.AfterCall
	return s
}

func kimi() *Syntax {
	s := sectioned("kimi", pair("<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"),
		pair("<|tool_call_begin|>", "<|tool_call_end|>"), "functions.", "<|tool_call_argument_begin|>")
	s.Layout.Numbered = true
	return s
}

func harmony() *Syntax {
	s := &Syntax{
		ID: "harmony", Special: true,
		Layout: Layout{
			BeforeName: "<|channel|>commentary to=functions.", AfterName: " <|constrain|>json<|message|>", AfterCall: "<|call|>",
			Separator: "<|start|>assistant",
		},
		Markup: Markup{
			Family: Channels, NamePrefix: "functions.", NameEnd: []string{"<|message|>"},
			Call: Pair{[]string{"<|channel|>", "<|start|>"}, []string{"<|call|>", "<|end|>", "<|return|>"}},
		},
		Result: toolResponse(),
	}
	s.Result.Markers = append(s.Result.Markers, s.Markup.NameEnd...)
	return s
}

func glm() *Syntax {
	return &Syntax{
		ID: "glm",
		Layout: Layout{
			BeforeName: "<tool_call>", AfterName: "\n", AfterCall: "</tool_call>", Separator: "\n",
			Arguments: Tags, BeforeKey: "<arg_key>", AfterKey: "</arg_key>\n<arg_value>", AfterValue: "</arg_value>\n",
		},
		Markup: Markup{
			Family: Tagged, Call: pair("<tool_call>", "</tool_call>"),
			Key: pair("<arg_key>", "</arg_key>"), Value: pair("<arg_value>", "</arg_value>"), Stop: []string{"<|observation|>"},
		},
		Result: toolResponse(),
	}
}

func glm47() *Syntax {
	s := glm()
	s.Variant, s.Result = "4.7", wrapper("<tool_response>", "", "</tool_response>")
	for _, text := range []*string{&s.Layout.AfterName, &s.Layout.Separator, &s.Layout.AfterKey, &s.Layout.AfterValue} {
		*text = strings.ReplaceAll(*text, "\n", "")
	}
	return s
}

func gemma(id, opener, closer, quote, resultOpener, resultCloser string) *Syntax {
	return &Syntax{
		ID: id, Special: true,
		Layout: Layout{BeforeName: opener + "call:", AfterCall: closer, Arguments: Gemma, Quote: quote},
		Markup: Markup{Family: Named, Call: pair(opener, closer), NamePrefix: "call:", Stop: []string{resultOpener}},
		Result: Result{
			Open: resultOpener + "response:" + ToolName + "{value:" + quote, Close: quote + "}" + resultCloser,
			Markers: []string{resultOpener, resultCloser, quote},
		},
	}
}

func gemma4() *Syntax {
	s := gemma("gemma4", "<|tool_call>", "<tool_call|>", `<|"|>`, "<|tool_response>", "<tool_response|>")
	s.Markup.Reasoning = pair("<|channel>thought", "<channel|>")
	return s
}

// invocations returns a format of invoke and parameter elements, whose names start with prefix.
func invocations(id, section, prefix string) *Syntax {
	invoke, parameter := prefix+"invoke", prefix+"parameter"
	return &Syntax{
		ID: id,
		Layout: Layout{
			Open: "<" + section + ">\n", Close: "</" + section + ">",
			BeforeName: "<" + invoke + ` name="`, AfterName: "\">\n", AfterCall: "</" + invoke + ">\n",
			Arguments: Tags, BeforeKey: "<" + parameter + ` name="`, AfterKey: `">`, AfterValue: "</" + parameter + ">\n",
		},
		Markup: Markup{
			Family: Tagged, Section: pair("<"+section+">", "</"+section+">"), Call: pair("<"+invoke, "</"+invoke+">"),
			Attribute: true, Key: pair("<"+parameter, ""), Value: Pair{Close: []string{"</" + parameter + ">"}},
		},
	}
}

func miniMax() *Syntax {
	s := invocations("minimax", "minimax:tool_call", "")
	s.Markup.Loose, s.Result = s.Layout.BeforeName, wrapper("<response>", "", "</response>")
	return s
}

func dsml(variant, section, gap string) *Syntax {
	const token = "｜DSML｜"
	s := invocations("dsml", token+gap+section, token+gap)
	s.Variant, s.Special = variant, true
	s.Layout.AfterKey, s.Layout.AfterJSONKey = `" string="true">`, `" string="false">`
	if s.Result = wrapper("<tool_result>", "", "</tool_result>"); variant == "" {
		s.Result = wrapper("<result>", "", "</result>")
	}
	m := &s.Markup
	m.Stop = []string{"<｜end▁of▁sentence｜>"}
	for _, generation := range [][2]string{{"function_calls", ""}, {"tool_calls", ""}, {"calls", " "}} {
		other := invocations("", token+generation[1]+generation[0], token+generation[1]).Markup
		m.Section.add(other.Section)
		m.Call.add(other.Call)
		m.Key.add(other.Key)
		m.Value.add(other.Value)
	}
	return s
}
