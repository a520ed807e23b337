package conformance_test

import (
	"bytes"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/conformance"
)

// The suite is worth only as much as its servers reject, so each gets a good request with one thing wrong.
func TestServersRejectWhatServicesDo(t *testing.T) {
	type change struct{ pattern, with, reason string }
	for name, test := range map[string]struct {
		path    string
		changes []change
	}{
		"claude with a budget": {"/v1/messages", []change{
			{`"tool_use_id":"`, `$0x`, "did not call"},
			{`call_1`, `call.1`, "bad or repeated id"},
			{`"name":"weather"`, `"name":"the weather"`, "bad or repeated name"},
			{`Oslo\?`, ` `, "non-whitespace"},
			{`"signature":"`, `$0A`, "bad signature"},
			{`I must`, `I may`, "bad signature"},
			{`\{"type":"thinking".*?"signature":"[^"]*"\},`, ``, "lost its signed reasoning"},
			{`"type":"string"`, `"type":"text"`, "unknown type"},
			{`"stream"`, `"n":1,$0`, "unknown field"},
		}},
		"gemini with levels": {"/v1beta/models/m:streamGenerateContent?alt=sse", []change{
			{`"functionResponse":\{"id":"`, `$0x`, "did not call"},
			{`"name":"weather"`, `"name":"2weather"`, "invalid function name"},
			{`Oslo\?`, ``, "empty"},
			{`"thoughtSignature":"`, `$0A`, "bad signature"},
			{`,"thoughtSignature":"[^"]*"`, ``, "missing a thought_signature"},
			{`"thoughtSignature":"[^"]*"`, `"thoughtSignature":"skip_thought_signature_validator"`, "lost its signed reasoning"},
			{`"type":"string"`, `$0,"const":"a"`, "not supported"},
		}},
	} {
		p := providers()[name]
		server := conformance.Serve(t, p.Wire, conformance.AskWeather("Oslo"), conformance.Reply{Text: "Cold."})
		agent := &troupe.Assistant{Model: p.New(server.URL, conformance.Key, 0), Tools: []*troupe.Tool{conformance.Weather(t)}}
		conformance.Send(t, troupe.NewRunner(agent), troupe.User("Oslo?"))
		good := server.Last()
		for _, c := range test.changes {
			body := regexp.MustCompile(c.pattern).ReplaceAll(good.Body, []byte(strings.ReplaceAll(c.with, "$0", "${0}")))
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+test.path, bytes.NewReader(body))
			request.Header = good.Header
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			response.Body.Close()
			if got := server.Rejections(); response.StatusCode != http.StatusBadRequest || len(got) != 1 || !strings.Contains(got[0].Error(), c.reason) {
				t.Errorf("%s with %s as %q: got %d, %v; want %q", name, c.pattern, c.with, response.StatusCode, got, c.reason)
			}
		}
	}
}
