package openai_test

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/openai"
)

const toolsNeedResponses = `{"error":{"message":"Function tools with reasoning_effort are not supported for gpt-6-luna in /v1/chat/completions. ` +
	`To use function tools, use /v1/responses or set reasoning_effort to 'none'.","type":"invalid_request_error","param":"reasoning_effort"}}`

// A gateway serves a model that cannot both reason and call tools under Chat Completions.
type gateway struct {
	*server
	asked []string
}

func newGateway(t *testing.T, hasResponses bool) *gateway {
	g := &gateway{}
	g.server = serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
		api := path.Base(r.URL.Path)
		g.mu.Lock()
		g.asked = append(g.asked, api)
		g.mu.Unlock()
		switch {
		case api == "responses" && hasResponses:
			fmt.Fprint(w, completed())
		case api == "responses":
			http.NotFound(w, r)
		case member(t, body, "tools") != "" && member(t, body, "reasoning_effort") != `"none"`:
			answer(400, toolsNeedResponses)(w, r, body)
		default:
			fmt.Fprint(w, hello)
		}
	})
	return g
}

func withTool(reasoning string) *troupe.Request {
	request := ask()
	request.Tools, request.Reasoning = []*troupe.Tool{{Name: "clock"}}, reasoning
	return request
}

func TestToolsWorkWithModelsThatWantResponses(t *testing.T) {
	for _, c := range []struct {
		name, base   string
		hasResponses bool
		// want is what two calls in a row ask for.
		want, notice string
	}{
		{"Azure", "/openai/v1", true, "responses responses", ""},
		{"a gateway", "/v1", true, "completions responses responses", ""},
		{"a gateway without Responses", "/v1", false, "completions responses completions completions", "without reasoning"},
		{"Azure without Responses", "/openai/v1", false, "responses completions completions completions", "without reasoning"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := newGateway(t, c.hasResponses)
			model := openai.New("gpt-6-luna", openai.WithBaseURL(g.URL+c.base))
			_, notice := generate(t, model, withTool(""))
			generate(t, model, withTool(""))
			if got := strings.Join(g.asked, " "); got != c.want || !strings.Contains(notice, c.notice) || c.notice == "" && notice != "" {
				t.Errorf("asked %s, with the notice %q", got, notice)
			}
		})
	}
}

func TestAChosenAPIAndAChosenEffortAreKept(t *testing.T) {
	g := newGateway(t, true)
	_, err := troupe.Collect(g.model("gpt-6-luna", openai.WithAPI(openai.ChatCompletions)).Generate(t.Context(), withTool("high")))
	if !strings.Contains(fmt.Sprint(err), "needs the Responses API") || len(g.asked) != 1 {
		t.Errorf("asked %v, and got %v", g.asked, err)
	}
}

func TestARefusedEffortStepsUp(t *testing.T) {
	for _, api := range []openai.API{openai.ChatCompletions, openai.Responses} {
		for _, c := range [][3]string{{"none", "low", "low"}, {"minimal", "low", "low"}, {"none", "high", "high"}, {"medium", "low", "medium"}} {
			asked, lowest, want := c[0], c[1], c[2]
			efforts := []string{"none", "minimal", "low", "medium", "high"}
			supported, used := efforts[slices.Index(efforts, lowest):], make(chan string, 2)
			s := serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
				effort, reply := member(t, body, "reasoning_effort"), hello
				if api == openai.Responses {
					effort, reply = member(t, member(t, body, "reasoning"), "effort"), completed()
				}
				if effort = strings.Trim(effort, `"`); !slices.Contains(supported, effort) {
					answer(400, fmt.Sprintf(`{"error":{"message":"Unsupported value: '%s' is not supported with the 'm' model. Supported values are: '%s'.",`+
						`"param":"reasoning.effort","code":"unsupported_value"}}`, effort, strings.Join(supported, "', '")))(w, r, body)
					return
				}
				used <- effort
				fmt.Fprint(w, reply)
			})
			model, request := s.model("gpt-6.1-sol", openai.WithAPI(api)), ask()
			request.Reasoning = asked
			_, notice := generate(t, model, request)
			tries := len(s.received())
			generate(t, model, request)
			if got := <-used; got != want || strings.HasSuffix(notice, "uses "+want) != (asked != want) || len(s.received()) != tries+1 {
				t.Errorf("%s, %v: used %s after %d and %d requests, with the notice %q", api, c, got, tries, len(s.received())-tries, notice)
			}
		}
	}
}

func TestAnEffortIsAmendedWhateverTheServerCallsIt(t *testing.T) {
	for _, c := range []struct{ asked, taken, refusal string }{
		{"none", `"low"`, "`reasoning_effort` must be one of `low`, `medium`, or `high`"},
		{"none", `"low"`, "Reasoning is mandatory for this endpoint and cannot be disabled."},
		{"max", `"high"`, "Unsupported value: 'reasoning_effort' does not support 'max' with this model."},
		{"low", "", "Unsupported parameter: 'reasoning_effort' is not supported with this model."},
		{"high", "", `"llama3" does not support thinking`},
	} {
		s := serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
			if member(t, body, "reasoning_effort") != c.taken {
				answer(400, `{"error":{"message":`+quote(c.refusal)+`}}`)(w, r, body)
			} else {
				fmt.Fprint(w, hello)
			}
		})
		request := ask()
		request.Reasoning = c.asked
		if _, notice := generate(t, s.model("m"), request); !strings.Contains(notice, "does not take reasoning: "+c.asked) {
			t.Errorf("%s: the notice is %q", c.refusal, notice)
		}
	}
}

// withoutResponses serves Chat Completions as a gateway does, and answers /responses with a failure.
func withoutResponses(t *testing.T, status int, failure string) *server {
	return serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
		switch {
		case path.Base(r.URL.Path) == "responses":
			answer(status, failure)(w, r, body)
		case member(t, body, "tools") != "" && member(t, body, "reasoning_effort") != `"none"`:
			answer(400, toolsNeedResponses)(w, r, body)
		default:
			fmt.Fprint(w, hello)
		}
	})
}

func TestAnyFailureOfAnUnprovenResponsesAPILeadsToChat(t *testing.T) {
	for status, failure := range map[int]string{
		200: "<html>app</html>", 400: `{"error":{"message":"Unsupported endpoint"}}`, 401: "The principal lacks the required data action",
		403: `{"message":"Missing Authentication Token"}`, 500: "KeyError",
	} {
		for _, base := range []string{"/v1", "/openai/v1"} {
			s := withoutResponses(t, status, failure)
			model := openai.New("gpt-6-luna", openai.WithBaseURL(s.URL+base))
			if _, err := troupe.Collect(model.Generate(t.Context(), withTool("high"))); err == nil || troupe.IsRefusal(err) {
				t.Errorf("%d at %s: a chosen effort gave %v, which must not be blamed on the tools", status, base, err)
			}
			_, notice := generate(t, model, withTool(""))
			generate(t, model, withTool(""))
			before := len(s.received())
			generate(t, model, withTool(""))
			if tries := len(s.received()) - before; tries != 1 || !strings.Contains(notice, "without reasoning") {
				t.Errorf("%d at %s: %d requests for the third call, and the notice %q", status, base, tries, notice)
			}
		}
	}
}

func TestWhatOnlyResponsesCanServeIsRefusedInItsWords(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
		switch {
		case path.Base(r.URL.Path) != "responses":
			answer(404, "This model is only supported in v1/responses")(w, r, body)
		case strings.Contains(body, "poison"):
			answer(400, "no")(w, r, body)
		default:
			fmt.Fprint(w, completed())
		}
	})
	model := openai.New("gpt-5-codex", openai.WithBaseURL(s.URL))
	if _, err := troupe.Collect(model.Generate(t.Context(), ask(troupe.User("poison")))); !troupe.IsRefusal(err) {
		t.Errorf("got %v", err)
	}
}

func TestAnExtraThatOnlyChatTakesWorksAtAzure(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
		switch {
		case path.Base(r.URL.Path) != "responses":
			fmt.Fprint(w, hello)
		case member(t, body, "seed") != "":
			answer(400, "Unknown parameter: 'seed'.")(w, r, body)
		default:
			fmt.Fprint(w, completed())
		}
	})
	seeded := ask()
	seeded.Extra = []byte(`{"seed":7}`)
	for _, first := range []*troupe.Request{seeded, ask()} {
		model := openai.New("gpt-5-mini", openai.WithBaseURL(s.URL+"/openai/v1"))
		generate(t, model, first)
		generate(t, model, seeded)
	}
}
