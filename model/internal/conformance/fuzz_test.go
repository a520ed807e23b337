package conformance_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/anthropic"
	"github.com/troupe/troupe/model/gemini"
	"github.com/troupe/troupe/model/internal/conformance"
	"github.com/troupe/troupe/model/openai"
)

type cannedModel struct {
	name string
	wire conformance.Wire
	troupe.Model
}

func cannedModels(canned *conformance.Canned) []cannedModel {
	client := canned.Client()
	return []cannedModel{
		{"anthropic", conformance.Anthropic{}, anthropic.New("claude-haiku-4-5", anthropic.WithBaseURL("http://model.test"), anthropic.WithHTTPClient(client))},
		{"gemini", conformance.Gemini{}, gemini.New("gemini-3.8-flash", gemini.WithBaseURL("http://model.test"), gemini.WithHTTPClient(client))},
		{"chat", conformance.ChatCompletions{}, openai.New("m", openai.WithAPI(openai.ChatCompletions), openai.WithBaseURL("http://model.test"), openai.WithHTTPClient(client))},
		{"responses", conformance.Responses{}, openai.New("m", openai.WithAPI(openai.Responses), openai.WithBaseURL("http://model.test"), openai.WithHTTPClient(client))},
	}
}

// Whatever a server streams, a model does not panic, and what it gives can be stored.
func FuzzStreams(f *testing.F) {
	canned := &conformance.Canned{}
	models := cannedModels(canned)
	for _, model := range models {
		reply := conformance.AskWeather("Oslo")
		reply.Reasoning, reply.Text, reply.Signature = "Hm.", "So.", "c2ln"
		f.Add(strings.Join(model.wire.Events(reply), ""))
	}
	f.Fuzz(func(t *testing.T, stream string) {
		canned.Body = stream
		for _, model := range models {
			request := conformance.Ask("Hi")
			reply, err := troupe.Collect(model.Generate(t.Context(), request))
			if err != nil {
				continue
			}
			message := reply.Message()
			if reply.Finish == "" || message.Native != nil && !json.Valid(message.Native.Data) {
				t.Fatalf("%s gave %+v", model.name, message)
			}
			request.Messages = append(request.Messages, message)
			conformance.Generate(t, model, request)
		}
	})
}

// BenchmarkStream reads a reply of 1,000 pieces.
func BenchmarkStream(b *testing.B) {
	canned := &conformance.Canned{}
	for _, model := range cannedModels(canned) {
		b.Run(model.name, func(b *testing.B) {
			canned.Body = strings.Join(model.wire.Events(conformance.Reply{Text: strings.Repeat("a word ", 1000)}), "")
			b.SetBytes(int64(len(canned.Body)))
			drain(b, model, conformance.Ask("Hi"))
		})
	}
}

// BenchmarkRequest sends a history of 100 calls and their results.
func BenchmarkRequest(b *testing.B) {
	request := conformance.Ask("Hi")
	request.Tools = []*troupe.Tool{conformance.Weather(b)}
	for i := range 100 {
		call := troupe.Call{ID: string([]byte{'a' + byte(i/10), '0' + byte(i%10)}), Name: "weather", Arguments: json.RawMessage(`{"city":"Oslo"}`)}
		request.Messages = append(request.Messages,
			troupe.Message{Role: troupe.RoleAssistant, Calls: []troupe.Call{call}},
			troupe.Message{Role: troupe.RoleTool, CallID: call.ID, Text: strings.Repeat("cold ", 100)})
	}
	canned := &conformance.Canned{}
	for _, model := range cannedModels(canned) {
		b.Run(model.name, func(b *testing.B) {
			canned.Body = strings.Join(model.wire.Events(conformance.Reply{Text: "OK"}), "")
			drain(b, model, request)
		})
	}
}

func drain(b *testing.B, model troupe.Model, request *troupe.Request) {
	b.ReportAllocs()
	for b.Loop() {
		for _, err := range model.Generate(b.Context(), request) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
