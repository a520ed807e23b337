package tracing_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/group"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/middleware"
	"github.com/troupe/troupe/model/anthropic"
	"github.com/troupe/troupe/model/gemini"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/model/openai"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/tracing"
)

type recording struct {
	*testing.T
	tracing.Spans
	recorder *tracetest.SpanRecorder
}

func record(t *testing.T) *recording {
	recorder := tracetest.NewSpanRecorder()
	return &recording{t, tracing.Spans{Provider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))}, recorder}
}

func (r *recording) assistant(name string, model troupe.Model, tools ...*troupe.Tool) *troupe.Assistant {
	return &troupe.Assistant{
		Name: name, Model: model, Tools: tools, Instruction: troupe.Text("secret instruction"), Retries: -1,
		ModelMiddleware: []troupe.ModelMiddleware{r.Model}, ToolMiddleware: []troupe.ToolMiddleware{r.Tool},
	}
}

func (r *recording) agent(name string, model troupe.Model, tools ...*troupe.Tool) troupe.Agent {
	return r.Agent(r.assistant(name, model, tools...))
}

func (r *recording) send(agent troupe.Agent, text string) {
	for range troupe.NewRunner(agent).Send(r.Context(), "c1", troupe.User(text)) { //nolint:revive // the spans say how it went
	}
}

func valueOf(span sdktrace.ReadOnlySpan, key attribute.Key) string {
	set := attribute.NewSet(span.Attributes()...)
	if value, ok := set.Value(key); ok {
		return fmt.Sprint(value.AsInterface())
	}
	return ""
}

// expect compares the spans, as "NAME STATUS ERROR [CHILDREN]" with children by name.
func (r *recording) expect(want string) {
	r.Helper()
	ended := r.recorder.Ended()
	agenttest.Equal(r.T, len(ended), len(r.recorder.Started()))
	var below func(parent [8]byte) string
	below = func(parent [8]byte) string {
		var lines []string
		for _, span := range ended {
			if span.Parent().SpanID() != parent {
				continue
			}
			status := valueOf(span, "troupe.status")
			agenttest.Equal(r.T, span.Status().Code == codes.Error, status == "failed")
			line := strings.TrimSpace(span.Name() + " " + status + " " + valueOf(span, semconv.ErrorTypeKey))
			if children := below(span.SpanContext().SpanID()); children != "" {
				line += " [" + children + "]"
			}
			lines = append(lines, strings.Replace(line, " done", "", 1))
		}
		slices.Sort(lines)
		return strings.Join(lines, ", ")
	}
	agenttest.Equal(r.T, below([8]byte{}), want)
}

func (r *recording) has(index int, want ...attribute.KeyValue) {
	r.Helper()
	for _, pair := range want {
		if span := r.recorder.Ended()[index]; valueOf(span, pair.Key) != fmt.Sprint(pair.Value.AsInterface()) {
			r.Errorf("%s of %q is %q, want %v", pair.Key, span.Name(), valueOf(span, pair.Key), pair.Value.AsInterface())
		}
	}
}

func tool(name string, run func(context.Context) (troupe.Result, error)) *troupe.Tool {
	made := troupe.Func(name, "", func(ctx context.Context, _ struct {
		Text string `json:"text,omitempty"`
	}) (troupe.Result, error) {
		return run(ctx)
	})
	made.ReadOnly = true
	return made
}

func calling(name string) *modeltest.Model {
	return modeltest.New(modeltest.Call(name, `{"text":"secret argument"}`), modeltest.Say("secret answer"))
}

func TestAttributesFollowTheConventions(t *testing.T) {
	r := record(t)
	usage := &troupe.Usage{Model: "m-2026", Input: 10, Output: 4, CacheRead: 3, CacheWrite: 2, Reasoning: 1}
	assistant := r.assistant("desk", modeltest.New(
		modeltest.Reply{Chunks: []troupe.Chunk{{Call: &troupe.CallChunk{ID: "call_7", Name: "look", Arguments: "{}"}, Usage: usage}}},
		modeltest.Reply{Chunks: []troupe.Chunk{{Text: "Cut", Usage: usage, Finish: troupe.FinishLength}}},
	), agenttest.Tool("look", troupe.Result{Text: "found"}))
	assistant.Settings = troupe.Settings{Temperature: new(0.5), TopP: new(0.9), MaxTokens: 99}
	r.send(r.Agent(assistant), "Hi")

	r.expect("invoke_agent desk [chat, chat, execute_tool look]")
	conversation := semconv.GenAIConversationID("c1")
	r.has(0, semconv.GenAIOperationNameChat, conversation, semconv.GenAIResponseModel("m-2026"), semconv.GenAIResponseFinishReasons("tool_call"),
		semconv.GenAIRequestTemperature(0.5), semconv.GenAIRequestTopP(0.9), semconv.GenAIRequestMaxTokens(99), semconv.GenAIRequestStream(true),
		semconv.GenAIUsageInputTokens(10), semconv.GenAIUsageOutputTokens(4), semconv.GenAIUsageCacheReadInputTokens(3),
		semconv.GenAIUsageCacheCreationInputTokens(2), attribute.Int("gen_ai.usage.cache_write.input_tokens", 2), semconv.GenAIUsageReasoningOutputTokens(1))
	r.has(1, semconv.GenAIOperationNameExecuteTool, conversation, semconv.GenAIToolName("look"), semconv.GenAIToolCallID("call_7"))
	r.has(2, semconv.GenAIResponseFinishReasons("length"))
	r.has(3, semconv.GenAIOperationNameInvokeAgent, conversation, semconv.GenAIAgentName("desk"), semconv.GenAIUsageInputTokens(20))
	chat := r.recorder.Ended()[0]
	agenttest.Equal(t, chat.InstrumentationScope().SchemaURL, semconv.SchemaURL)
	agenttest.Equal(t, valueOf(chat, semconv.GenAIResponseTimeToFirstChunkKey) != "", true)
}

func TestModelsNameThemselvesEvenWhenTheyFail(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer server.Close()
	for provider, model := range map[attribute.KeyValue]troupe.Model{
		semconv.GenAIProviderNameOpenAI:    openai.New("m", openai.WithBaseURL(server.URL), openai.WithAPIKey("k")),
		semconv.GenAIProviderNameAnthropic: anthropic.New("m", anthropic.WithBaseURL(server.URL), anthropic.WithAPIKey("k")),
		semconv.GenAIProviderNameGCPGemini: gemini.New("m", gemini.WithBaseURL(server.URL), gemini.WithAPIKey("k")),
	} {
		r := record(t)
		r.send(r.agent("desk", model), "Hi")
		r.expect("invoke_agent desk failed 401 [chat m failed 401]")
		r.has(0, provider, semconv.GenAIRequestModel("m"))
	}
}

type named struct {
	troupe.Model
	name string
}

func (m named) Describe() troupe.ModelInfo { return troupe.ModelInfo{Provider: "acme", Name: m.name} }

func TestASpanNamesTheModelThatWasAskedLast(t *testing.T) {
	r := record(t)
	r.send(r.agent("desk", middleware.Fallback(named{modeltest.New(), "broken"}, named{modeltest.New(modeltest.Say("Yes.")), "spare"})), "Hi")
	r.expect("invoke_agent desk [chat spare]")
}

func TestSpansNest(t *testing.T) {
	says := func() troupe.Model { return modeltest.New(modeltest.Say("Yes.")) }
	t.Run("a router over a parallel group", func(t *testing.T) {
		r := record(t)
		team := &group.Group{Name: "team", Order: group.Parallel, Members: []troupe.Agent{r.agent("a", says()), r.agent("b", says())}}
		desk := r.assistant("desk", modeltest.New(modeltest.Call(route.RouteTool, `{"next_action_agent":"team"}`)))
		r.send(r.Agent(&route.Router{Agent: desk, Tasks: []route.Task{{Agent: r.Agent(team)}}}), "Hi")
		r.expect("invoke_agent desk [chat, execute_tool route_to_agent, invoke_agent team [invoke_agent a [chat], invoke_agent b [chat]]]")
	})
	t.Run("agents as tools, called at once", func(t *testing.T) {
		r := record(t)
		a, b := troupe.AgentTool(r.agent("a", says())), troupe.AgentTool(r.agent("b", says()))
		a.Parallel, b.Parallel = true, true
		model := modeltest.New(modeltest.Call("a", `{"request":"x"}`).Call("b", `{"request":"y"}`), modeltest.Say("Both."))
		r.send(r.agent("desk", model, a, b), "Hi")
		r.expect("invoke_agent desk [chat, chat, execute_tool a [invoke_agent a [chat]], execute_tool b [invoke_agent b [chat]]]")
	})
}

func TestWaitingIsNoError(t *testing.T) {
	r := record(t)
	pay := agenttest.Tool("pay", troupe.Result{})
	pay.Approval = troupe.NeedApproval
	clerk := troupe.AgentTool(r.agent("clerk", modeltest.New(modeltest.Call("pay", "{}")), pay))
	r.send(r.agent("desk", modeltest.New(modeltest.Call("clerk", `{"request":"x"}`)), clerk), "Hi")
	r.expect("invoke_agent desk waiting [chat, execute_tool clerk waiting [invoke_agent clerk waiting [chat]]]")
}

func TestStoppingEndsEverySpan(t *testing.T) {
	for _, how := range []string{"break", "cancel"} {
		r := record(t)
		clerk := troupe.AgentTool(r.agent("clerk", modeltest.New(modeltest.Reply{Chunks: []troupe.Chunk{{Text: "Well"}}, Hang: true})))
		desk := r.agent("desk", modeltest.New(modeltest.Call("clerk", `{"request":"x"}`)), clerk)
		ctx, cancel := context.WithCancel(t.Context())
		for event := range troupe.NewRunner(desk).Send(ctx, "c1", troupe.User("Hi")) {
			if event.Type == troupe.EventDelta && how == "break" {
				break
			} else if event.Type == troupe.EventDelta {
				cancel()
			}
		}
		cancel()
		r.expect("invoke_agent desk cancelled [chat, execute_tool clerk cancelled [invoke_agent clerk cancelled [chat cancelled]]]")
	}
}

func TestToolFailures(t *testing.T) {
	for _, want := range []string{"tool_error", "_OTHER", "panic", "timeout"} {
		run := func(context.Context) (troupe.Result, error) {
			switch want {
			case "_OTHER":
				return troupe.Result{}, errors.New("no")
			case "panic":
				panic("no")
			case "timeout":
				time.Sleep(time.Hour)
			}
			return troupe.Result{Error: true}, nil
		}
		synctest.Test(t, func(t *testing.T) {
			r := record(t)
			r.send(r.agent("desk", calling("look"), tool("look", run)), "Hi")
			r.expect("invoke_agent desk [chat, chat, execute_tool look failed " + want + "]")
			time.Sleep(time.Hour)
		})
	}
}

func TestAPreviewMakesNoSpan(t *testing.T) {
	r := record(t)
	if _, err := troupe.NewRunner(r.agent("desk", modeltest.New())).Preview(t.Context(), "c1", troupe.User("Hi")); err != nil {
		t.Fatal(err)
	}
	r.expect("")
}

func TestTextOnlyOnRequest(t *testing.T) {
	for _, wanted := range []bool{false, true} {
		r := record(t)
		r.Text = wanted
		look := tool("look", func(context.Context) (troupe.Result, error) {
			return troupe.Result{Text: "secret result", Error: true}, nil
		})
		r.send(r.agent("desk", calling("look"), look), "secret question")
		r.send(r.agent("desk", modeltest.New(modeltest.Reply{Err: errors.New("secret fault")})), "Hi")
		all, err := json.Marshal(tracetest.SpanStubsFromReadOnlySpans(r.recorder.Ended()))
		if err != nil {
			t.Fatal(err)
		}
		for _, kind := range []string{"instruction", "question", "argument", "result", "answer", "fault"} {
			if strings.Contains(string(all), "secret "+kind) != wanted {
				t.Errorf("with Text %v, the %s is there: %v", wanted, kind, !wanted)
			}
		}
		if wanted {
			r.has(1, semconv.GenAIToolCallArgumentsKey.String(`{"text":"secret argument"}`), semconv.GenAIToolCallResultKey.String("secret result"))
			r.has(2, semconv.GenAISystemInstructionsKey.String(`[{"type":"text","content":"secret instruction"}]`),
				semconv.GenAIOutputMessagesKey.String(`[{"role":"assistant","parts":[{"type":"text","content":"secret answer"}],"finish_reason":"stop"}]`))
		}
	}
}

func TestTextIsBoundedAndValid(t *testing.T) {
	r := record(t)
	r.Text = true
	history := append(slices.Repeat([]troupe.Message{troupe.User(strings.Repeat("€", 50_000))}, 100), troupe.User("the \xff newest"))
	model := r.Model(modeltest.New(modeltest.Call("look", "{\"broken\xff")))
	if _, err := troupe.Collect(model.Generate(t.Context(), &troupe.Request{Messages: history})); err != nil {
		t.Fatal(err)
	}
	for _, key := range []attribute.Key{semconv.GenAIInputMessagesKey, semconv.GenAIOutputMessagesKey} {
		if value := valueOf(r.recorder.Ended()[0], key); len(value) > 65<<10 || !utf8.ValidString(value) || !json.Valid([]byte(value)) {
			t.Errorf("%s has %d bytes: %.200q", key, len(value), value)
		}
	}
	agenttest.Contains(t, valueOf(r.recorder.Ended()[0], semconv.GenAIInputMessagesKey), "newest")
}
