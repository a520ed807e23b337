package openai_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/conformance"
	"github.com/troupe/troupe/model/openai"
)

var thoughtID = "call_a1__thought__" + strings.Repeat("Cp4B+/=", 600)

// callingServer answers each message with a call, and its result with words.
func callingServer(t *testing.T, api openai.API, calling string) *server {
	return serve(t, func(w http.ResponseWriter, _ *http.Request, body string) {
		switch {
		case strings.LastIndex(body, "Question") > strings.LastIndex(body, "Oslo"):
			fmt.Fprint(w, calling)
		case api == openai.Responses:
			fmt.Fprint(w, completed(messageItem("m", "final_answer", "Hello")))
		default:
			fmt.Fprint(w, hello)
		}
	})
}

func TestSignedIDsGoBackUnchangedToTheirModelOnly(t *testing.T) {
	const oslo, routerID = `{"city":"Oslo"}`, "tool_github_search_repositories_Zq3Yk8Lw0Xv5Tn2Rb7Hd"
	chat := func(id, before string) string {
		return before + piece(0, id, "weather", oslo) + finish("tool_calls") + done
	}
	naming := func(id string) string {
		return delta(`"reasoning_details":[{"type":"reasoning.encrypted","id":` + quote(id) + `,"data":"S"}]`)
	}
	for _, c := range []struct {
		name, id, stream string
		api              openai.API
		// places counts the call, its result and its details.
		places int
	}{
		{"OpenRouter", routerID, chat(routerID, naming(routerID)), openai.ChatCompletions, 3},
		{"a short id that repeats", "tool_0", chat("tool_0", naming("tool_0")), openai.ChatCompletions, 3},
		{"an id that is no identifier", "weather:0/a", chat("weather:0/a", naming("weather:0/a")), openai.ChatCompletions, 3},
		{"LiteLLM", thoughtID, chat(thoughtID, ""), openai.ChatCompletions, 2},
		{"LiteLLM's Responses", thoughtID, completed(`{"type":"function_call","call_id":"` + thoughtID + `","name":"weather","arguments":` + quote(oslo) + `}`), openai.Responses, 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := callingServer(t, c.api, c.stream)
			agent := &troupe.Assistant{Model: s.model("gemini-3.8-flash", openai.WithAPI(c.api)), Tools: []*troupe.Tool{conformance.Weather(t)}}
			runner := troupe.NewRunner(agent)
			conformance.Send(t, runner, troupe.User("Question"))
			conformance.Send(t, runner, troupe.User("Question"))
			last := s.received()[3]
			conformance.Equal(t, "places with the id", strings.Count(last, quote(c.id)), 2*c.places)
			conformance.Equal(t, "whether a placeholder hides the signature", strings.Contains(last, "skip_thought"), false)

			log, err := runner.Store().Read(t.Context(), "chat", 0, 0)
			if err != nil {
				t.Fatal(err)
			}
			stored := map[string]bool{}
			for _, event := range log {
				if event.Type == troupe.EventMessage && len(event.Calls) > 0 {
					stored[regexp.MustCompile(`^[\w-]{1,40}$`).FindString(event.Calls[0].ID)] = true
				}
			}
			if len(stored) != 2 || stored[""] {
				t.Errorf("the log's ids are %v", stored)
			}

			// This server refuses an id that is long, illegal or repeated.
			strict := conformance.Serve(t, conformance.ChatCompletions{}, conformance.Reply{Text: "Done."})
			agent.Model = openai.New("other", openai.WithBaseURL(strict.URL), openai.WithAPIKey(conformance.Key))
			conformance.Equal(t, "another model's answer", conformance.Send(t, runner, troupe.User("More")), "Done.")
		})
	}
}

func TestAnotherServerOfTheSameModelGetsTheLogsIDs(t *testing.T) {
	reply, _ := generate(t, replaying(piece(0, thoughtID, "get", "{}")+finish("tool_calls")+done), ask())
	said := reply.Message()
	said.Calls[0].ID = "call_3_1"
	s := serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
		if strings.Contains(body, "__thought__") {
			answer(400, `{"error":{"message":"Invalid 'messages[1].tool_calls[0].id': string too long."}}`)(w, r, body)
		} else {
			fmt.Fprint(w, hello)
		}
	})
	generate(t, s.model("m"), ask(troupe.User("Hi"), said, result("call_3_1", "get", "ok")))
	conformance.Equal(t, "places with the log's id", strings.Count(s.received()[1], `"call_3_1"`), 2)
}

func TestCallsOfOneReplyNeverShareAnID(t *testing.T) {
	stream := piece(0, thoughtID, "get", "{}") + piece(1, thoughtID, "put", "{}")
	reply, _ := generate(t, replaying(stream+finish("tool_calls")+done), ask())
	said := reply.Message()
	said.Calls[0].ID, said.Calls[1].ID = "call_3_1", "call_3_2"
	body := sent(t, "m", ask(said))
	conformance.Equal(t, "places with each id", []int{strings.Count(body, thoughtID), strings.Count(body, "call_3_2")}, []int{2, 2})
}
