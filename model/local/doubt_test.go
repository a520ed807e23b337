package local

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/local/internal/grammar/gbnftest"
)

func TestACallThatTheModelDoubtsIsNotMade(t *testing.T) {
	m := open(t, standInWith(t, "tools <tool_call>"))
	two := func(a string, p float64, b string) string {
		if p < 0.5 {
			a, b, p = b, a, 1-p
		}
		return fmt.Sprintf(`[{"token":%q,"logprob":%f},{"token":%q,"logprob":%f}]`, a, math.Log(p), b, math.Log(1-p))
	}
	afterResult := func(r *troupe.Request) {
		r.Messages = append(r.Messages, troupe.Message{Role: troupe.RoleAssistant, Calls: []troupe.Call{{ID: "1", Name: "moon", Arguments: []byte("{}")}}},
			troupe.Message{Role: troupe.RoleTool, CallID: "1", Name: "moon", Text: "full"})
	}
	needing := func(name, properties string, required ...string) *troupe.Tool {
		names, _ := json.Marshal(required)
		parameters, err := troupe.ParseSchema(fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s}`, properties, names))
		must(t, err)
		return &troupe.Tool{Name: name, Parameters: parameters}
	}
	clock, search := needing("clock", `"a":{"type":"integer"},"b":{"type":"integer"}`, "a", "b"), needing("clock_search", `"query":{"type":"string"}`, "query")
	withSearch := func(r *troupe.Request) { r.Tools = append(r.Tools, search) }
	for name, test := range map[string]struct {
		call, yes float64
		change    func(*troupe.Request)
		start     string
		allowed   bool
	}{
		"unsure, and says no":         {call: 0.6, yes: 0.2},
		"unsure, and says yes":        {call: 0.6, yes: 0.6, allowed: true},
		"sure":                        {call: 0.9, yes: 0.01, allowed: true},
		"opens in prose, and wavers":  {call: 0.2, yes: 0.4, allowed: true},
		"opens in prose, and says no": {call: 0.2, yes: 0.1},
		"means to search":             {call: 0.6, yes: 0.01, allowed: true, change: withSearch, start: `"clock","_search","(query"`},
		"could search, but will not":  {call: 0.6, yes: 0.01, change: withSearch, start: `"clock","(a"`},
		"after a result":              {call: 0.6, yes: 0.01, allowed: true, change: afterResult},
		"forced":                      {call: 0.6, yes: 0.01, allowed: true, change: func(r *troupe.Request) { r.ToolChoice.Required = true }},
	} {
		request := scripted()
		request.Tools = []*troupe.Tool{clock}
		request.Extra = fmt.Appendf(nil, `{"first":%s,"answer":%s,"start":[%s]}`, two("<tool_call>", test.call, "I"), two("Yes", test.yes, " no"), test.start)
		if test.change != nil {
			test.change(request)
		}
		got := ask(t, m, request)
		var gbnf string
		must(t, json.Unmarshal(got.Request["grammar"], &gbnf))
		grammar := gbnftest.Parse(t, gbnf)
		if grammar.Accepts("<tool_call>\n{\"name\": \"clock\", \"arguments\": {\"a\": 1, \"b\": 2}}\n</tool_call>") != test.allowed || strings.Contains(got.Prompt, noCallNote) == test.allowed {
			t.Errorf("%s: want a call allowed: %t; the prompt is %q", name, test.allowed, got.Prompt)
		}
		if !test.allowed && (grammar.Accepts(`{"name": "clock"}`) || !grammar.Accepts("Which clock?")) {
			t.Errorf("%s: the reply is not held to prose", name)
		}
	}
}
