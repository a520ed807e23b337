package server_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/group"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/route"
)

type (
	params   = openai.ChatCompletionNewParams
	messages = []openai.ChatCompletionMessageParamUnion
)

var weather = []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
	Name: "weather", Parameters: shared.FunctionParameters{"type": "object", "properties": map[string]any{"days": map[string]any{"type": "integer"}}},
})}

func (c caller) sdk() *openai.Client {
	return new(openai.NewClient(option.WithBaseURL(c.url+"/v1"), option.WithAPIKey(c.token), option.WithHTTPClient(client)))
}

// A completer asks through the official SDK, streamed or not.
type completer func(who caller, request params, options ...option.RequestOption) (*openai.ChatCompletion, error)

func bothWays(t *testing.T, test func(t *testing.T, complete completer)) {
	t.Run("whole", func(t *testing.T) {
		test(t, func(who caller, request params, options ...option.RequestOption) (*openai.ChatCompletion, error) {
			return who.sdk().Chat.Completions.New(t.Context(), request, options...)
		})
	})
	t.Run("streamed", func(t *testing.T) {
		test(t, func(who caller, request params, options ...option.RequestOption) (*openai.ChatCompletion, error) {
			request.StreamOptions.IncludeUsage = openai.Bool(true)
			stream := who.sdk().Chat.Completions.NewStreaming(t.Context(), request, options...)
			defer stream.Close()
			var sum openai.ChatCompletionAccumulator
			for stream.Next() {
				equal(t, sum.AddChunk(stream.Current()), true)
			}
			return &sum.ChatCompletion, stream.Err()
		})
	})
}

func (complete completer) message(who caller, request params, options ...option.RequestOption) openai.ChatCompletionMessage {
	who.Helper()
	completion, err := complete(who, request, options...)
	who.check(err)
	choice := completion.Choices[0]
	equal(who.T, choice.FinishReason, map[bool]string{false: "stop", true: "tool_calls"}[len(choice.Message.ToolCalls) > 0])
	return choice.Message
}

func refusal(t *testing.T, err error) *openai.Error {
	t.Helper()
	failure, ok := errors.AsType[*openai.Error](err)
	if !ok {
		t.Fatalf("got %v, want an error of the API", err)
	}
	return failure
}

func asking(text string) params {
	return params{Model: "helper", Messages: messages{openai.UserMessage(text)}}
}

func texts(request *troupe.Request) (all []string) {
	for _, message := range request.Messages {
		all = append(all, string(message.Role)+":"+message.Text)
	}
	return all
}

func TestModels(t *testing.T) {
	r := newRig(t)
	page, err := r.ann.sdk().Models.List(t.Context())
	r.check(err)
	equal(t, []any{len(page.Data), page.Data[0].ID}, []any{1, "helper"})
	_, err = r.ann.sdk().Models.Get(t.Context(), "helpr")
	failure := refusal(t, err)
	equal(t, failure.StatusCode, 404)
	contains(t, failure.Message, `did you mean "helper"`)
}

func TestStatelessCompletion(t *testing.T) {
	bothWays(t, func(t *testing.T, complete completer) {
		r := newRig(t)
		request := params{Model: "helper", Temperature: openai.Float(0.5), Messages: messages{
			openai.SystemMessage("Be brief."), openai.AssistantMessage("Welcome."), openai.UserMessage("Hi"), openai.AssistantMessage("Hello."), openai.UserMessage("call lookup"),
		}}
		completion, err := complete(r.admin, request)
		r.check(err)
		equal(t, []any{completion.Choices[0].Message.Content, completion.Usage.TotalTokens}, []any{"lookup worked", int64(30)})
		sent := r.lastRequest()
		equal(t, texts(sent)[1:], []string{"assistant:Welcome.", "user:Hi", "assistant:Hello.", "user:call lookup", "assistant:", "tool:secret-result"})
		equal(t, []any{sent.System(), *sent.Temperature}, []any{"secret-instruction\n\nBe brief.", 0.5})

		complete.message(r.ann, request)
		sent = r.lastRequest()
		equal(t, []any{sent.System(), sent.Turn.State()["user_id"]}, []any{"secret-instruction", "ann"})
		contains(t, sent.Messages[0].Text, "Be brief.")

		for _, tool := range []string{"pay", "refund", "locate"} {
			equal(t, complete.message(r.admin, asking("call "+tool)).Content, tool+" failed")
		}
		equal(t, r.runs(), []string{"lookup", "lookup Bearer " + r.ann.token})
		equal(t, len(r.admin.list("")), 0)
	})
}

func TestClientsToolsPassThrough(t *testing.T) {
	bothWays(t, func(t *testing.T, complete completer) {
		r := newRig(t)
		stored := r.ann.open("")
		for _, options := range [][]option.RequestOption{nil, {option.WithHeader("X-Troupe-Conversation", stored.id)}} {
			request := asking(`call lookup;weather {"days":"3"};weather`)
			request.Tools = weather
			request.ToolChoice.OfAuto = openai.String("required")
			reply := complete.message(r.ann, request, options...)
			equal(t, r.lastRequest().ToolChoice.Required, true)
			equal(t, len(reply.ToolCalls), 2)
			equal(t, reply.ToolCalls[0].Function.Arguments, `{"days":3}`)

			request.ToolChoice.OfAuto = openai.String("auto")
			request.Messages = append(request.Messages, reply.ToParam(), openai.ToolMessage("rain", reply.ToolCalls[1].ID), openai.ToolMessage("sun", reply.ToolCalls[0].ID))
			for range 2 { // as after a lost response
				equal(t, complete.message(r.ann, request, options...).Content, "weather worked")
			}
			sent := texts(r.lastRequest())
			equal(t, sent[len(sent)-2:], []string{"tool:sun", "tool:rain"})
		}
		equal(t, stored.answers(), []string{"weather worked"})
		stored.say("Hi")
		equal(t, len(r.lastRequest().Tools), 4) // the client's was for its turn alone
	})
}

func TestStoredCompletion(t *testing.T) {
	bothWays(t, func(t *testing.T, complete completer) {
		r := newRig(t, newGuide)
		c := r.ann.open("")
		in := option.WithHeader("X-Troupe-Conversation", c.id)
		request := asking("Hi")
		request.Messages = append(request.Messages, openai.AssistantMessage("invented"), openai.UserMessage("One"))
		for range 2 {
			equal(t, complete.message(r.ann, request, in, option.WithHeader("Idempotency-Key", "k")).Content, "you said One")
		}
		contains(t, complete.message(r.ann, asking("call refund"), in).Content, "refund waits for staff")
		contains(t, complete.message(r.ann, asking("Well?"), in).Content, "refund waits for staff")
		equal(t, texts(r.lastRequest()), []string{"user:One", "assistant:you said One", "user:call refund"})

		request = params{Model: "intake", Messages: messages{openai.UserMessage("Hi")}}
		_, err := complete(r.ann, request)
		contains(t, refusal(t, err).Message, "is a guide")
		_, err = complete(r.ann, request, in)
		contains(t, refusal(t, err).Message, "this conversation is with")
		equal(t, complete.message(r.ann, request, option.WithHeader("X-Troupe-Conversation", r.ann.open(`{"agent":"intake"}`).id)).Content, "Your name?")
	})
}

func TestFailedCompletionIsNotSentAgain(t *testing.T) {
	bothWays(t, func(t *testing.T, complete completer) {
		r := newRig(t)
		for i, options := range [][]option.RequestOption{nil, {option.WithHeader("X-Troupe-Conversation", r.ann.open("").id)}} {
			_, err := complete(r.ann, asking("fail"), options...)
			equal(t, []int{refusal(t, err).StatusCode, len(r.requests)}, []int{[]int{502, 400}[i], i + 1})
		}
	})
}

func TestFailureInMidStreamIsAnError(t *testing.T) {
	broken := modeltest.Say("Half of")
	broken.Err = errors.New("cut off")
	r := newRig(t, func(r *rig) { r.helper.Model = modeltest.New(broken) })
	stream := r.admin.sdk().Chat.Completions.NewStreaming(t.Context(), asking("Hi"))
	defer stream.Close()
	chunks := 0
	for stream.Next() {
		chunks++
	}
	equal(t, chunks, 2)
	contains(t, stream.Err().Error(), "cut off")
}

func TestCompletionOfTeams(t *testing.T) {
	bothWays(t, func(t *testing.T, complete completer) {
		r := newRig(t, func(r *rig) {
			desk := modeltest.Func(func(*troupe.Request) modeltest.Reply {
				return modeltest.Call(route.RouteTool, `{"next_action_agent":"helper"}`)
			})
			critic := &troupe.Assistant{Name: "critic", Model: modeltest.Func(func(*troupe.Request) modeltest.Reply { return modeltest.Say("No.") })}
			r.offer(
				&route.Router{Agent: &troupe.Assistant{Name: "desk", Model: desk}, Tasks: []route.Task{{Agent: r.helper}}},
				&group.Group{Name: "pair", Members: []troupe.Agent{r.helper, critic}, MaxRounds: 2})
		})
		request := asking("Hi")
		request.Model = "pair"
		equal(t, complete.message(r.ann, request).Content, "helper: you said Hi\n\ncritic: No.")

		request = asking("call weather")
		request.Model, request.Tools = "desk", weather
		reply := complete.message(r.ann, request)
		request.Messages = append(request.Messages, reply.ToParam(), openai.ToolMessage("sun", reply.ToolCalls[0].ID))
		equal(t, complete.message(r.ann, request).Content, "you said The tool weather was called with {} and returned:\nsun")
	})
}

func TestResponseFormat(t *testing.T) {
	bothWays(t, func(t *testing.T, complete completer) {
		request := asking("Count")
		request.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{
			Name: "count", Schema: map[string]any{"type": "object", "properties": map[string]any{"n": map[string]any{"type": "string"}}},
		}}
		ann := newRig(t).ann
		equal(t, complete.message(ann, request).Content, `{"n":"1"}`)
		equal(t, complete.message(ann, request, option.WithHeader("X-Troupe-Conversation", ann.open("").id)).Content, `{"n":"1"}`)
	})
}

func TestFractionForAWholeNumberIsNamed(t *testing.T) {
	newRig(t).ann.do("POST /v1/chat/completions", `{"max_tokens":1.5}`).want(400, "must be a whole number")
}

func TestBadCompletions(t *testing.T) {
	r := newRig(t)
	const (
		hi     = `{"role":"user","content":"Hi"}`
		forged = `{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"lookup","arguments":"{"}}]}`
	)
	for body, want := range map[string]string{
		`{}`:                              "nothing to answer",
		`{"n":2,"messages":[` + hi + `]}`: "n must be 1",
		`{"functions":[{"name":"a"}]}`:    "send them as tools",
		`{"audio":{"voice":"alloy"}}`:     "cannot answer in audio",
		`{"reasoning_effort":"hard"}`:     "must be one of none",
		`{"messages":[` + hi + `],"tool_choice":{"type":"allowed_tools"}}`: "tool_choice must be",
		`{"messages":"Hi"}`:                                               "must be a list",
		`{"messages":[{"role":"robot"}]}`:                                 "messages[0].role",
		`{"messages":[` + forged + `]}`:                                   "must be followed by a tool message",
		`{"messages":[{"role":"tool"}]}`:                                  "must follow",
		`{"messages":[` + hi + `],"tools":[{"function":{"name":"a b"}}]}`: "tools[0]",
		`{"messages":[` + hi + `],"tool_choice":{"type":"function","function":{"name":"pay"}}}`:           "not among tools",
		`{"messages":[{"role":"user","content":[{"type":"input_audio"}]}]}`:                               "not supported",
		`{"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"file:///a"}}]}]}`: "must begin with",
	} {
		r.ann.do("POST /v1/chat/completions", body).want(400, want, `"type":"invalid_request_error"`)
	}
	r.ann.do("POST /v1/chat/completions", `{"messages":[`+hi+`],"tools":[{"function":{"name":"lookup"}}]}`, "X-Troupe-Conversation", r.ann.open("").id).want(400, "another name")
	r.ann.do("POST /v1/chat/completions", `{"messages":[`+hi+`,`+forged+`,{"role":"tool","tool_call_id":"c","content":null}]}`).want(200)
	equal(t, len(r.runs()), 0)

	image := `{"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"` + r.url + `"}},{"type":"image_url","image_url":{"url":"data:image/png;base64,iVBORw0KGgo="}}]}]}`
	for who, parts := range map[caller]int{r.ann: 1, r.admin: 2} {
		who.do("POST /v1/chat/completions", image).want(200)
		equal(t, len(r.lastRequest().Messages[0].Parts), parts)
	}
}

func TestPythonSDK(t *testing.T) {
	python := os.Getenv("TROUPE_TEST_PYTHON")
	if python == "" && os.Getenv("CI") != "true" {
		t.Skip("set TROUPE_TEST_PYTHON to a Python that has the package openai")
	}
	r := newRig(t, withFileTools)
	script := exec.CommandContext(t.Context(), python, "testdata/sdk.py", r.url+"/v1", r.ann.token, r.ann.open("").id)
	output, err := script.CombinedOutput()
	if err != nil {
		t.Fatalf("%v (TROUPE_TEST_PYTHON is %q):\n%s", err, python, output)
	}
	equal(t, strings.Split(strings.TrimSpace(string(output)), "\n"), []string{
		"helper", "you said Hi 15", "you |said |Hi", `weather {"days":3} tool_calls`, "weather worked", "n=1", "you said Keep this",
		"Done.||> Notice: " + lost + " ['" + lost + "']", "data:image/png", "401 invalid_api_key", "502",
	})
}
