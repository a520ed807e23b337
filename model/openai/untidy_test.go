package openai_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	c "github.com/troupe/troupe/model/internal/conformance"
)

func inChoice(index, stream string) string {
	return strings.ReplaceAll(stream, `"choices":[{"index":0`, `"choices":[{"index":`+index)
}

func asMessages(stream string) string { return strings.ReplaceAll(stream, `"delta"`, `"message"`) }

// summary writes a reply as reasoning|text|calls.
func summary(reply *troupe.Reply) string {
	m := reply.Message()
	text := m.Reasoning + "|" + m.Text + "|"
	for _, call := range m.Calls {
		text += call.ID + ":" + call.Name + string(call.Arguments) + call.Problem
	}
	return text
}

func TestUntidyChatStreams(t *testing.T) {
	const a, one, two = `{"x":1}`, `||c1:get{"x":1}`, `||c1:get{"x":1}c2:get{"x":2}`
	const long = "It is a quarter past four in Oslo."
	streamed := piece(0, "c1", "get", `{"x"`) + piece(0, "", "", `:1}`)
	for _, test := range []struct{ name, stream, want string }{
		{"all arguments so far", piece(0, "c1", "get", `{"x`) + piece(0, "", "", `{"x":`) + piece(0, "", "", a), one},
		{"the whole call so far", piece(0, "c1", "get", "") + piece(0, "c1", "get", `{"x`) + piece(0, "c1", "get", `{"x`) + piece(0, "c1", "get", a) + piece(0, "c1", "get", a), one},
		{"all so far, with a name and no id", piece(-1, "", "get", `{"`) + piece(-1, "", "get", `{"x":`) + piece(-1, "", "get", a), `||:get{"x":1}`},
		{"all so far, closed each time", piece(0, "c1", "get", `{}`) + piece(0, "c1", "get", `{"x":"O"}`) + piece(0, "c1", "get", `{"x":"Os"}`) + piece(0, "c1", "get", `{"x":"Os","y":2}`), `||c1:get{"x":"Os","y":2}`},
		{"all so far, interleaved", piece(0, "c1", "get", `{"x`) + piece(1, "c2", "get", `{"x`) + piece(0, "", "", a) + piece(1, "", "", `{"x":2}`), two},
		{"some pieces, then the whole", piece(0, "c1", "get", `{"`) + piece(0, "", "", `x"`) + piece(0, "", "", a), one},
		{"the call again with other spacing", streamed + piece(0, "c1", "get", `{"x": 1}`), one},
		{"the arguments again with other spacing", streamed + piece(0, "", "", `{ "x": 1 }`), one},
		{"the call again under another index", streamed + piece(1, "c1", "get", a), one},
		{"the call again without ids", piece(0, "", "get", `{"x"`) + piece(0, "", "", `:1}`) + piece(0, "", "get", a), `||:get{"x":1}`},
		{"an equal call with an id of its own", streamed + piece(1, "c2", "get", a), one + `c2:get{"x":1}`},
		{"two streamed calls under one index and id", streamed + piece(0, "c1", "get", "") + piece(0, "", "", `{"x":2}`), one + `c1:get{"x":2}`},
		{"a placeholder last", streamed + piece(0, "", "", `{}`), one},
		{"a nested repeat, with the name each time", piece(0, "c1", "get", `{"x":`) + piece(0, "c1", "get", `{"x":`) + piece(0, "c1", "get", `1}`) + piece(0, "c1", "get", `}`), `||c1:get{"x":{"x":1}}`},
		{"the id and the name in pieces", piece(0, "c", "g", "") + piece(0, "1", "et", "") + piece(0, "", "", a), one},
		{"all of the name so far", piece(0, "c1", "g", "") + piece(0, "c1", "ge", "") + piece(0, "c1", "get", a), one},
		{"a call that is not in a list", delta(`"tool_calls":{"id":"c1","name":"get","arguments":{"x":1}}`), one},
		{"the call in a second choice", say("So.") + finish("stop") + inChoice("1", streamed), "|So." + one[1:]},
		{"both choices in one chunk", event(`{"choices":[{"message":{"content":"So."}},{"message":{"tool_calls":[{"id":"c1","function":{"name":"get","arguments":{"x":1}}}]}}]}`), "|So." + one[1:]},
		{"a choice for each call", inChoice("1", streamed) + inChoice("2", piece(0, "c2", "get", `{"x":2}`)), two},
		{"the call in two choices", streamed + inChoice("1", streamed), one},
		{"two whole answers", say("A") + inChoice("1", say("B")) + streamed + inChoice("1", piece(0, "c2", "put", a)), "|A" + one[1:]},
		{"the only text in a second choice", inChoice("1", say("So.")), "|So.|"},
		{"messages for deltas", asMessages(say("It ") + say("is ") + say("4.") + streamed), "|It is 4." + one[1:]},
		{"messages with all so far", asMessages(say("It is") + say("It is 4") + say("It is 4.")), "|It is 4.|"},
		{"a last message with more", say("It is") + asMessages(delta(`"content":"It is 4.","tool_calls":[{"id":"c1","function":{"name":"get","arguments":{"x":1}}}]`)), "|It is 4." + one[1:]},
		{"a last message with the same call", streamed + asMessages(piece(0, "other", "get", a)), one},
		{"the text again", say(long[:9]) + say(long[9:]) + say(long), "|" + long + "|"},
		{"the text again, with the reason", say("It is") + say(" 4.") + event(`{"choices":[{"delta":{"content":"It is 4."},"finish_reason":"stop"}]}`), "|It is 4.|"},
		{"the text again, and more", say(long[:9]) + say(long[9:]) + say(long) + say("!"), "|" + long + long + "!|"},
		{"text for a delta", event(`{"choices":[{"text":"It "}]}`) + event(`{"choices":[{"text":"is."}]}`), "|It is.|"},
		{"parts of every shape", delta(`"content":[{"type":"reasoning","text":"Hm."},"It ",{"type":"output_text","text":"is"}]`) + delta(`"content":{"text":{"value":"."}}`), "Hm.|It is.|"},
		{"reasoning only in details", delta(`"reasoning_details":[{"type":"reasoning.text","text":"Hm"},{"type":"reasoning.encrypted","data":"x"}]`) + delta(`"reasoning_details":[{"type":"reasoning.summary","summary":"."}]`), "Hm.||"},
		{"reasoning also in details", delta(`"reasoning":"Hm.","reasoning_details":[{"type":"reasoning.text","text":"Hm."}]`), "Hm.||"},
		{"a number for text", say("It is ") + delta(`"content":4`) + delta(`"content":null`) + say(", ") + delta(`"content":true`), "|It is 4, true|"},
		{"reasoning_text", delta(`"reasoning_text":"Hm."`), "Hm.||"},
		{"a closing tag after reasoning in its field", delta(`"reasoning":"Hm."`) + say("</think>\n\n4"), "Hm.|4|"},
		{"an empty error", event(`{"error":{"code":0,"message":""},"base_resp":{"status_code":0},"choices":[{"delta":{"content":"4"}}]}`), "|4|"},
	} {
		request := ask()
		request.Tools = []*troupe.Tool{{Name: "get"}, {Name: "put"}}
		reply, _ := generate(t, replaying(test.stream+done), request)
		c.Equal(t, test.name, summary(reply), test.want)
	}
}

func TestUntidyResponsesStreams(t *testing.T) {
	const start, want = `"type":"function_call","call_id":"c1","name":"get"`, `||c1:get{"x":1}`
	added, whole := itemEvent("added", 0, start), getItem[1:len(getItem)-1]
	for _, test := range []struct{ name, stream, want string }{
		{"arguments only in their last event", added + event(`{"type":"response.function_call_arguments.done","output_index":0,"arguments":"{\"x\":1}"}`) +
			itemEvent("done", 0, start+`,"arguments":"{}"`) + completed(), want},
		{"arguments only at the start", itemEvent("added", 0, whole) + itemEvent("done", 0, start) + completed(), want},
		{"an object for arguments", completed(`{` + start + `,"arguments":{"x":1}}`), want},
		{"a placeholder first", added + deltaEvent("function_call_arguments", 0, "{}") + completed(getItem), want},
		{"one index for all", deltaEvent("output_text", 0, "So.") + added + itemEvent("done", 0, whole) +
			itemEvent("added", 0, strings.Replace(whole, `"c1"`, `"c2"`, 1)) + completed(), `|So.|c1:get{"x":1}c2:get{"x":1}`},
		{"a last list without the reasoning", deltaEvent("reasoning_text", 0, "Hm.") + deltaEvent("output_text", 1, "So.") + itemEvent("done", 2, whole) +
			completed(messageItem("m", "", "So."), getItem), "Hm.|So." + want[1:]},
		{"DONE for the last event", itemEvent("done", 0, whole) + done, want},
	} {
		reply, _ := generate(t, responding(test.stream), ask())
		c.Equal(t, test.name, summary(reply), test.want)
	}
}

func TestOnlyTheFirstOfSeveralRequestedAnswersRuns(t *testing.T) {
	request := ask()
	request.Extra = json.RawMessage(`{"n":2}`)
	reply, notices := c.Listen(t, replaying(inChoice("1", piece(0, "c2", "put", "{}"))+say("A")+done), request)
	c.Equal(t, "the reply", summary(reply), "|A|")
	c.Contains(t, notices, "more than one answer")
}

func TestACallThatTheServerLostLeavesANotice(t *testing.T) {
	request := ask()
	request.Tools = []*troupe.Tool{{Name: "get"}}
	_, notices := c.Listen(t, replaying(say("I will look.")+finish("tool_calls")+done), request)
	c.Contains(t, notices, "did not send the call")
	_, notices = c.Listen(t, replaying(finish("tool_calls")+piece(0, "c1", "get", "{}")+done), request)
	c.Equal(t, "the notices of a late call", notices, "")
}

func TestANestedRepeatThatIsCutOffDoesNotRun(t *testing.T) {
	reply, _ := generate(t, replaying(piece(0, "c1", "get", `{"x":`)+piece(0, "", "", `{"x":1}`)+finish("length")+done), ask())
	c.Equal(t, "the reply", summary(reply), `||c1:get{"x":{"x":1}`)
}

func TestFinishReasonsOfGateways(t *testing.T) {
	for reason, want := range map[string]troupe.Finish{
		`"eos"`: troupe.FinishStop, `"END_TURN"`: troupe.FinishStop, `"model_length"`: troupe.FinishLength, `"pause_turn"`: troupe.FinishLength,
		`"guardrail_intervened"`: troupe.FinishFiltered, `"stop","native_finish_reason":"MALFORMED_FUNCTION_CALL"`: troupe.FinishMalformed,
		`"stop","native_finish_reason":"MAX_TOKENS"`: troupe.FinishLength, `"stop","native_finish_reason":"completed"`: troupe.FinishStop,
	} {
		reply, notices := generate(t, replaying(say("So")+event(`{"choices":[{"finish_reason":`+reason+`}]}`)+finish("stop")), ask())
		c.Equal(t, reason, string(reply.Finish)+notices, string(want))
	}
}

func TestUsageInOddPlaces(t *testing.T) {
	const counts = `"usage":{"prompt_tokens":9,"completion_tokens":7,"num_cached_tokens":4}`
	for name, stream := range map[string]string{
		"Mistral's cache":        say("Hi") + finish("stop") + event(`{`+counts+`}`),
		"inside a delta":         say("Hi") + delta(counts) + done,
		"in two halves":          event(`{"usage":{"prompt_tokens":9,"num_cached_tokens":4}}`) + say("Hi") + event(`{"usage":{"completion_tokens":7}}`) + done,
		"as the only end marker": say("Hi") + event(`{"choices":[],`+counts+`}`),
		"in a list of chunks":    `[{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]},{` + counts + `}]`,
	} {
		reply, _ := generate(t, replaying(stream), ask())
		c.Equal(t, name, reply.Usage, &troupe.Usage{Model: "m", Input: 9, Output: 7, CacheRead: 4})
	}
}

func TestErrorsInsideASuccess(t *testing.T) {
	c.Contains(t, c.Fail(t, replaying("It broke.\n"), ask()).Message, "It broke.")
	for _, failure := range []string{
		`{"code":500,"message":"It broke."}`, `{"detail":"It broke."}`, `{"type":"error","message":"It broke."}`,
		`{"choices":null,"base_resp":{"status_code":1013,"status_msg":"It broke."}}`,
		`{"choices":[{"delta":{"error":{"message":"It broke."}}}]}`, `{"choices":[{"message":{"error":"It broke."}}]}`,
	} {
		for _, stream := range []string{failure, say("So") + event(failure), say("So") + event(failure) + done} {
			c.Contains(t, c.Fail(t, replaying(stream), ask()).Message, "It broke.")
		}
	}
}
