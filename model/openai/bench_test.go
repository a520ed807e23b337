package openai_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

// longStream has chunks as OpenAI writes them.
func longStream(chunks int) string {
	return strings.Repeat(event(`{"id":"chatcmpl-C9xQ2m7RbT4vYw8LpZs1Kd6HfJn3E","object":"chat.completion.chunk","created":1767225600,`+
		`"model":"gpt-5-mini-2025-08-07","service_tier":"default","system_fingerprint":"fp_560af6e559",`+
		`"choices":[{"index":0,"delta":{"content":" word"},"logprobs":null,"finish_reason":null}],"usage":null}`), chunks) + finish("stop") + done
}

// longHistory has messages of 200 bytes, with a call in every turn.
func longHistory(messages int) *troupe.Request {
	text := strings.Repeat("some words", 20)
	request := &troupe.Request{}
	for i := range messages / 4 {
		id := fmt.Sprint("call_", i)
		request.Messages = append(request.Messages,
			troupe.User(text), assistant("", call(id, "get", `{"text":"`+text+`"}`)), result(id, "get", text), assistant(text))
	}
	return request
}

func manyTools(t testing.TB) *troupe.Request {
	request := ask()
	for i := range 20 {
		request.Tools = append(request.Tools, &troupe.Tool{Name: fmt.Sprint("tool_", i), Description: "Looks up an order by its number.", Parameters: schema(t,
			`{"type":"object","properties":{"number":{"type":"string","description":"the order number"},"limit":{"type":"integer"}},"required":["number"]}`)})
	}
	return request
}

func drain(t testing.TB, model troupe.Model, request *troupe.Request) {
	for _, err := range model.Generate(t.Context(), request) {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestAllocationsDoNotGrow(t *testing.T) {
	count := func(name, stream string, request *troupe.Request) float64 {
		model := offline(name, func(*http.Request) io.Reader { return strings.NewReader(stream) })
		return testing.AllocsPerRun(20, func() { drain(t, model, request) })
	}
	// The slack is for a buffer that the pool dropped, as it does under the race detector.
	const slack = 25
	for _, name := range []string{"gpt-5", "mistral", "kimi-k2", "llama3", "deepseek"} {
		if short, long := count(name, hello, longHistory(4)), count(name, hello, longHistory(2000)); long > short+slack {
			t.Errorf("%s: %v allocations for 4 messages, %v for 2,000", name, short, long)
		}
	}
	deltas := func(n int) float64 {
		model := responding(strings.Repeat(deltaEvent("output_text", 0, " word"), n) + completed())
		request := longHistory(n)
		return testing.AllocsPerRun(20, func() { drain(t, model, request) })
	}
	if short, long := deltas(4), deltas(2000); long > short+slack+2000/50 {
		t.Errorf("Responses: %v allocations for 4 messages and chunks, %v for 2,000", short, long)
	}
	base := count("m", hello, ask())
	if tools := count("m", hello, manyTools(t)); tools > base+10 {
		t.Errorf("%v allocations without tools, %v with 20", base, tools)
	}
	if long := count("m", longStream(2000), ask()); long > base+2000/50 {
		t.Errorf("%v allocations for 1 chunk, %v for 2,000", base, long)
	}
}

// BenchmarkCall compares a call with one by encoding/json, both through
// http.Client and without a network.
func BenchmarkCall(b *testing.B) {
	for _, c := range []struct {
		name, stream string
		request      *troupe.Request
	}{
		{"stream-2000", longStream(2000), ask()},
		{"history-20", hello, longHistory(20)},
		{"history-2000", hello, longHistory(2000)},
		{"tools-20", hello, manyTools(b)},
	} {
		respond := func(r *http.Request) io.Reader {
			_, _ = io.Copy(io.Discard, r.Body)
			return strings.NewReader(c.stream)
		}
		b.Run(c.name+"/troupe", func(b *testing.B) {
			model := offline("m", respond)
			b.ReportAllocs()
			for b.Loop() {
				drain(b, model, c.request)
			}
		})
		b.Run(c.name+"/encoding-json", func(b *testing.B) {
			client, request := offlineClient(respond), plainRequestOf(c.request)
			b.ReportAllocs()
			for b.Loop() {
				if err := plainCall(client, request); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

type plainRequest struct {
	Messages []plainMessage `json:"messages"`
	Tools    []plainTool    `json:"tools,omitempty"`
}

type plainMessage struct {
	Role      string      `json:"role"`
	Content   string      `json:"content"`
	Reasoning string      `json:"reasoning,omitempty"`
	CallID    string      `json:"tool_call_id,omitempty"`
	ToolCalls []plainTool `json:"tool_calls,omitempty"`
}

type plainTool struct {
	ID       string `json:"id,omitempty"`
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Arguments   string          `json:"arguments,omitempty"`
		Parameters  json.RawMessage `json:"parameters,omitempty"`
	} `json:"function"`
}

type plainChunk struct {
	Choices []struct {
		Delta plainMessage `json:"delta"`
	} `json:"choices"`
	Usage struct {
		CompletionTokens int `json:"completion_tokens"`
	} `json:"usage"`
}

func plainRequestOf(request *troupe.Request) *plainRequest {
	plain := &plainRequest{}
	for _, m := range request.Messages {
		message := plainMessage{Role: string(m.Role), Content: m.Text, CallID: m.CallID}
		for _, c := range m.Calls {
			tool := plainTool{ID: c.ID, Type: "function"}
			tool.Function.Name, tool.Function.Arguments = c.Name, string(c.Arguments)
			message.ToolCalls = append(message.ToolCalls, tool)
		}
		plain.Messages = append(plain.Messages, message)
	}
	for _, t := range request.Tools {
		tool := plainTool{Type: "function"}
		tool.Function.Name, tool.Function.Description, tool.Function.Parameters = t.Name, t.Description, t.Parameters.JSON()
		plain.Tools = append(plain.Tools, tool)
	}
	return plain
}

func plainCall(client *http.Client, request *plainRequest) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	response, err := client.Post("http://model.test/v1/chat/completions", "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); lines.Scan() && err == nil; {
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok && string(data) != "[DONE]" {
			err = json.Unmarshal(data, new(plainChunk))
		}
	}
	return err
}
