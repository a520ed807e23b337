package openai_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/openai/openai-go/v3"

	"github.com/troupe/troupe"
)

func cacheKeyOf(t *testing.T, body string) string {
	t.Helper()
	return strings.Trim(member(t, body, "prompt_cache_key"), `"`)
}

func instructed(instruction, text string) *troupe.Request {
	request := ask(troupe.User(text))
	request.Instruction = []troupe.Section{{Text: instruction}}
	return request
}

func TestTheCacheKeyDependsOnlyOnWhatConversationsShare(t *testing.T) {
	key := func(model string, request *troupe.Request) string { return cacheKeyOf(t, sent(t, model, request)) }
	ann := key("gpt-6-luna", instructed("Help.", "I am Ann"))
	if ann == "" || len(ann) > 64 || ann != key("gpt-6-luna", instructed("Help.", "I am Bo")) || ann == key("gpt-6-luna", instructed("Sell.", "I am Ann")) {
		t.Errorf("the key %q must be the same for one instruction, and differ for another", ann)
	}
	own := ask()
	own.Extra = json.RawMessage(`{"prompt_cache_key":"mine"}`)
	if got := key("gpt-6-luna", own); got != "mine" {
		t.Errorf("the user's key became %q", got)
	}
}

func TestOnlyModelsThatNeedThemGetCacheFields(t *testing.T) {
	for _, c := range []struct{ model, extra, want string }{
		{"qwen3", "", ""},
		{"openai/gpt-oss-120b", "", ""},
		{"google/gemini-3.8-flash", "", ""},
		{"gpt-5.4-mini", "", "prompt_cache_key"},
		{"gpt-6-luna", "", "prompt_cache_key prompt_cache_breakpoint"},
		{"gpt-6-luna", `{"prompt_cache_options":{"ttl":"12h"}}`, "prompt_cache_key prompt_cache_breakpoint"},
		{"gpt-6-luna", `{"prompt_cache_options":{"mode":"explicit"}}`, "prompt_cache_key"},
		{"anthropic/claude-sonnet-5.5", "", "cache_control"},
		{"anthropic/claude-sonnet-5.5", `{"cache_control":null}`, ""},
	} {
		request := instructed("Help.", "Hi")
		request.Extra = json.RawMessage(c.extra)
		body := strings.Replace(sent(t, c.model, request), `"cache_control":null`, "", 1)
		for _, field := range []string{"prompt_cache_key", "prompt_cache_breakpoint", "cache_control"} {
			if strings.Contains(body, field) != strings.Contains(c.want, field) {
				t.Errorf("want only %q in %s", c.want, body)
			}
		}
	}
}

func TestABreakpointFollowsFilesAndPrecedesTheNote(t *testing.T) {
	image := sdk.ImageContentPart(sdk.ChatCompletionContentPartImageImageURLParam{URL: "https://pictures.test/a.png"})
	image.OfImageURL.PromptCacheBreakpoint.Mode = "explicit"
	want, err := json.Marshal([]sdk.ChatCompletionMessageParamUnion{
		sdk.UserMessage([]sdk.ChatCompletionContentPartUnionParam{sdk.TextContentPart("See"), image, sdk.TextContentPart("A note")}),
	})
	if err != nil {
		t.Fatal(err)
	}
	request := ask(troupe.User("See", troupe.Part{MediaType: "image/png", URL: "https://pictures.test/a.png"})).WithNote("A note")
	wantJSON(t, member(t, sent(t, "gpt-6-luna", request), "messages"), string(want))
}

func TestRefusedCacheFieldsAreLeftOutFromThenOn(t *testing.T) {
	for _, c := range []struct{ model, field, refusal, kept string }{
		{"gpt-6-luna", "prompt_cache_key", "Unrecognized request argument supplied: prompt_cache_key", "prompt_cache_breakpoint"},
		{"gpt-6-luna", "prompt_cache_breakpoint", "prompt_cache_breakpoint is not supported on this model", "prompt_cache_key"},
		{"gpt-6-luna", "prompt_cache", "invalid request body", ""},
		{"claude-sonnet-5-5", "cache_control", "messages.0.content.0.cache_control: Extra inputs are not permitted", ""},
		{"claude-sonnet-5-5", `"content":[`, "messages[0].content must be a string", ""},
	} {
		s := serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
			if strings.Contains(body, c.field) {
				answer(400, `{"error":{"message":`+quote(c.refusal)+`}}`)(w, r, body)
			} else {
				fmt.Fprint(w, hello)
			}
		})
		model := s.model(c.model)
		generate(t, model, instructed("Help.", "Hi"))
		generate(t, model, instructed("Help.", "Hi"))
		if bodies := s.received(); len(bodies) != 3 || !strings.Contains(bodies[2], c.kept) {
			t.Errorf("%s: sent %q", c.refusal, bodies)
		}
	}
}

func TestAnotherRefusalDoesNotCostTheCache(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
		if strings.Contains(body, "poison") {
			answer(400, `{"error":{"message":"no"}}`)(w, r, body)
		} else {
			fmt.Fprint(w, hello)
		}
	})
	model := s.model("gpt-6-luna")
	for _, text := range []string{"poison", "Hi", "poison"} {
		_, _ = troupe.Collect(model.Generate(t.Context(), ask(troupe.User(text))))
	}
	// Only the first refusal is tried again without the fields.
	if bodies := s.received(); len(bodies) != 4 || !strings.Contains(bodies[2], "prompt_cache_breakpoint") {
		t.Errorf("sent %q", bodies)
	}
}

func TestAnUnexplainedFailureIsTriedWithoutTheCacheFields(t *testing.T) {
	for _, c := range []struct {
		status  int
		failure string
	}{
		{200, `data: {"error":{"message":"Unrecognized request argument supplied: prompt_cache_key"}}` + "\n\n"},
		{200, `data: {"error":{"message":"Internal error"}}` + "\n\n"},
		{200, ""},
		{500, "'list' object has no attribute 'strip'"},
	} {
		s := serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
			if strings.Contains(body, "prompt_cache_key") {
				answer(c.status, c.failure)(w, r, body)
			} else {
				fmt.Fprint(w, hello)
			}
		})
		model := s.model("gpt-6-luna")
		generate(t, model, ask())
		generate(t, model, ask())
		before := len(s.received())
		if generate(t, model, ask()); len(s.received()) != before+1 {
			t.Errorf("%v was not remembered", c)
		}
	}
}

func TestOneOutageDoesNotCostTheCache(t *testing.T) {
	var failed atomic.Bool
	s := serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
		if failed.Swap(true) {
			fmt.Fprint(w, hello)
		} else {
			answer(500, "Internal error")(w, r, body)
		}
	})
	model := s.model("gpt-6-luna")
	generate(t, model, ask())
	generate(t, model, ask())
	if bodies := s.received(); len(bodies) != 3 || !strings.Contains(bodies[2], "prompt_cache_key") {
		t.Errorf("sent %q", bodies)
	}
}

func TestANullSwitchesTheCacheKeyOff(t *testing.T) {
	request := ask()
	request.Extra = json.RawMessage(`{"prompt_cache_key": null, "seed": 7}`)
	if body := sent(t, "gpt-4o", request); strings.Contains(body, "prompt_cache_key") || member(t, body, "seed") != "7" {
		t.Errorf("sent %s", body)
	}
}
