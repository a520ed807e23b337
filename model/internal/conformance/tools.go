package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

func parallelCalls(t *testing.T, p Provider) {
	const exact = `{"zone":"b","big":9007199254740993}`
	calls := AskWeather("Oslo", "Zoë's \"town\"")
	calls.Text = "Let me see."
	calls.Calls = append(calls.Calls,
		troupe.Call{Name: "clock", Arguments: json.RawMessage(exact)}, troupe.Call{Name: "broken", Arguments: json.RawMessage(`{}`)})
	broken := &troupe.Tool{Name: "broken", Run: func(context.Context, *troupe.Invocation) (troupe.Result, error) {
		return troupe.Result{}, errors.New("out of order")
	}}
	server, model := p.start(t, calls, Reply{Text: "Cold."})
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, Tools: []*troupe.Tool{Weather(t), Echo(t, "clock", `{"type":"object"}`), broken}})
	Equal(t, "the answer", Send(t, runner, troupe.User("Weather?")), "Cold.")

	got := server.Last()
	results := got.Results()
	if len(results) != 4 {
		t.Fatalf("got %d results, want 4", len(results))
	}
	Equal(t, "the text beside the calls", got.Messages[1].Text, "Let me see.")
	Equal(t, "the description", got.Tools[0].Description, "Does weather.")
	for i, call := range got.Messages[1].Calls[:3] {
		Equal(t, "the arguments", string(call.Arguments), string(calls.Calls[i].Arguments))
		Equal(t, "the result", results[i].Text, string(call.Arguments))
		Equal(t, "the result's call", results[i].CallID, call.ID)
	}
	if failed := results[3]; !strings.Contains(failed.Text, "out of order") || !failed.Error && !strings.HasPrefix(failed.Text, "Error") {
		t.Errorf("the failure reads %+v", failed)
	}
}

func cutOffCall(t *testing.T, p Provider) {
	if p.Wire.Traits().WholeCalls {
		t.Skip("the service sends no part of a call")
	}
	for _, arguments := range []string{`{"path":"a`, ``} {
		cut := Reply{Calls: []troupe.Call{{Name: "remove", Arguments: json.RawMessage(arguments)}}, Finish: troupe.FinishLength}
		server, model := p.start(t, cut, Reply{Text: "Sorry."})
		Send(t, troupe.NewRunner(&troupe.Assistant{Model: model, Tools: []*troupe.Tool{Echo(t, "remove", `{"type":"object"}`)}}), troupe.User("Tidy up."))
		if got := server.Last().Results(); len(got) != 1 || !strings.Contains(got[0].Text, "cut off") {
			t.Errorf("after %q the model heard %+v", arguments, got)
		}
	}
}

func toolChoice(t *testing.T, p Provider) {
	for _, choice := range []troupe.ToolChoice{{}, {None: true}, {Required: true}, {Required: true, Name: "weather"}} {
		server, model := p.start(t, AskWeather("Oslo"), Reply{Text: "No tools."})
		request := Ask("Weather?")
		request.Tools, request.ToolChoice = []*troupe.Tool{{Name: "clock"}, Weather(t)}, choice
		Generate(t, model, request)
		got := server.Last()
		Equal(t, "the number of tools", len(got.Tools), 2)
		// A model that cannot be forced is told.
		if told := strings.TrimPrefix(got.Text(), "Weather?"); !choice.Required || told == "" || !strings.Contains(told, choice.Name) {
			Equal(t, "the choice", got.Choice, choice)
		}

		request.Tools = nil
		Generate(t, model, request)
	}
}

func declaresSchemas(t *testing.T, p Provider) {
	const pair = `"properties":{"reason":{"type":"string"},"answer":`
	for _, schema := range []string{
		`{` + pair + `{"type":"string"}}}`,
		`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object",` + pair + `{"type":"array"}},"required":["reason","absent"]}`,
		`{"type":"object",` + pair + `{"type":"object"},"properties":{"const":"x"}},"additionalProperties":false}`,
		`{"type":"object",` + pair + `{"type":"string","pattern":"\\S","maxLength":65536,"format":"slug","default":"a","examples":["b"]}}}`,
		`{"type":"object",` + pair + `{"type":"number","minimum":0,"exclusiveMinimum":true,"multipleOf":2,"nullable":true}}}`,
		`{"type":"object",` + pair + `{"type":"array","items":[{"type":"string"},{"enum":[1,null,true]}],"uniqueItems":true,"minItems":2}}}`,
		`{"type":"object",` + pair + `{"oneOf":[{"type":"string"},{"type":"object","additionalProperties":{"type":"integer"}}]}}}`,
		`{"type":"object",` + pair + `{"$ref":"#"}},"required":["answer"]}`,
		`{"$ref":"#/definitions/a","definitions":{"a":{"type":"object",` + pair + `{"$ref":"#/definitions/b","description":"B"}}},"b":{"type":["integer","null"]}}}`,
		`{"allOf":[{"properties":{"reason":{"type":"string"}}},{"properties":{"answer":true},"required":["answer"]}]}`,
		`{"oneOf":[{"properties":{"reason":{"type":"string"}},"required":["reason"]},{"properties":{"answer":{"type":"integer"}}}]}`,
	} {
		server, model := p.start(t, Reply{Text: "OK"}, Reply{Text: "{}"})
		request := Ask("Hi")
		request.Tools = []*troupe.Tool{Echo(t, "f", schema)}
		Generate(t, model, request)
		wantOrder(t, schema, string(server.Last().Tools[0].Schema))

		request.Tools, request.Output = nil, request.Tools[0].Parameters
		Generate(t, model, request)
		// A schema that the service cannot hold a reply to is given in words.
		got := server.Last()
		wantOrder(t, schema, string(got.Output)+got.System+got.Text())
	}
}

func wantOrder(t *testing.T, schema, sent string) {
	t.Helper()
	if reason, answer := strings.Index(sent, `"reason":`), strings.Index(sent, `"answer":`); reason < 0 || answer < reason {
		t.Errorf("%s\nlost its properties or their order:\n%s", schema, sent)
	}
}

func structuredOutput(t *testing.T, p Provider) {
	type verdict struct {
		Reason string   `json:"reason"`
		Answer int      `json:"answer"`
		Tags   []string `json:"tags,omitempty"`
	}
	const text = `{"reason":"six sevens","answer":42}`
	server, model := p.start(t, Reply{Text: text}, AskWeather("Oslo"), Reply{Text: "It is 42."}, Reply{Text: text})
	for _, tools := range [][]*troupe.Tool{nil, {Weather(t)}} {
		got, err := troupe.Ask[verdict](t.Context(), troupe.NewRunner(&troupe.Assistant{Model: model, Tools: tools}), "chat", troupe.User("6*7?"))
		if err != nil {
			t.Fatal(err)
		}
		Equal(t, "the answer", got, verdict{Reason: "six sevens", Answer: 42})
	}
	schema, _ := jsonx.Parse(server.Requests()[0].Output)
	Equal(t, "the type that the reply is held to", schema.Get("properties").Get("answer").Get("type").Text, "integer")
	server.excuseStaleReasoning()
}

// excuseStaleReasoning forgets refusals of reasoning that was bound to a note.
func (s *Server) excuseStaleReasoning() {
	for _, err := range s.Rejections() {
		if refusal, ok := errors.AsType[*Refusal](err); !ok || refusal.Kind != BadSignature || !s.wire.Traits().BindsPrefix {
			s.t.Error(err)
		}
	}
}
