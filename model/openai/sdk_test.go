package openai_test

import (
	"testing"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/troupe/troupe"
)

// The official SDK and this client exchange one conversation with the same
// server. They must send the same request and read the same reply.
func TestAgreesWithTheOfficialSDK(t *testing.T) {
	s := serve(t, answer(200, say("Let ")+say("me \"see\" 😀")+
		piece(0, "c2", "get", "")+piece(0, "", "", `{"x":`)+piece(0, "", "", `2}`)+piece(1, "c3", "get", `{}`)+finish("tool_calls")+
		event(`{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":7,"total_tokens":16,"prompt_tokens_details":{"cached_tokens":4},"completion_tokens_details":{"reasoning_tokens":3}}}`)+done))

	object := schema(t, `{"type":"object","properties":{"x":{"type":"integer"}}}`)
	reply, _ := generate(t, s.model("gpt-5"), &troupe.Request{
		Instruction: []troupe.Section{{Text: "Be brief."}},
		Messages: []troupe.Message{
			troupe.User("See", picture, pdf, troupe.Part{MediaType: "audio/wav", Data: []byte("WAV")}),
			assistant("Looking.", call("c1", "get", `{"x":1}`)), result("c1", "get", "one"),
		},
		Tools:      []*troupe.Tool{{Name: "get", Description: "Gets.", Parameters: object}},
		ToolChoice: troupe.ToolChoice{Required: true, Name: "get"},
		Output:     object,
		Settings:   troupe.Settings{Temperature: new(0.0), TopP: new(0.9), MaxTokens: 50, Stop: []string{"END"}, Reasoning: "low"},
	})

	parameters := sdk.FunctionParameters{"type": "object", "properties": map[string]any{"x": map[string]any{"type": "integer"}}}
	looking := sdk.AssistantMessage("Looking.")
	looking.OfAssistant.ToolCalls = []sdk.ChatCompletionMessageToolCallUnionParam{{OfFunction: &sdk.ChatCompletionMessageFunctionToolCallParam{
		ID: "c1", Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: "get", Arguments: `{"x":1}`},
	}}}
	service := sdk.NewChatCompletionService(option.WithBaseURL(s.URL), option.WithHTTPClient(s.Client()))
	stream := service.NewStreaming(t.Context(), sdk.ChatCompletionNewParams{
		Model: "gpt-5",
		Messages: []sdk.ChatCompletionMessageParamUnion{
			sdk.SystemMessage("Be brief."),
			sdk.UserMessage([]sdk.ChatCompletionContentPartUnionParam{
				sdk.TextContentPart("See"),
				sdk.ImageContentPart(sdk.ChatCompletionContentPartImageImageURLParam{URL: "data:image/png;base64,UE5H"}),
				sdk.FileContentPart(sdk.ChatCompletionContentPartFileFileParam{Filename: sdk.String("a.pdf"), FileData: sdk.String("data:application/pdf;base64,UERG")}),
				sdk.InputAudioContentPart(sdk.ChatCompletionContentPartInputAudioInputAudioParam{Format: "wav", Data: "V0FW"}),
			}),
			looking, sdk.ToolMessage("one", "c1"),
		},
		Tools:      []sdk.ChatCompletionToolUnionParam{sdk.ChatCompletionFunctionTool(sdk.FunctionDefinitionParam{Name: "get", Description: sdk.String("Gets."), Parameters: parameters})},
		ToolChoice: sdk.ToolChoiceOptionFunctionToolChoice(sdk.ChatCompletionNamedToolChoiceFunctionParam{Name: "get"}),
		ResponseFormat: sdk.ChatCompletionNewParamsResponseFormatUnion{OfJSONSchema: &sdk.ResponseFormatJSONSchemaParam{
			JSONSchema: sdk.ResponseFormatJSONSchemaJSONSchemaParam{Name: "output", Schema: parameters},
		}},
		StreamOptions: sdk.ChatCompletionStreamOptionsParam{IncludeUsage: sdk.Bool(true)},
		Temperature:   sdk.Float(0), TopP: sdk.Float(0.9), MaxCompletionTokens: sdk.Int(50), ReasoningEffort: sdk.ReasoningEffortLow,
		Stop: sdk.ChatCompletionNewParamsStopUnion{OfStringArray: []string{"END"}},
	})
	defer stream.Close()
	var theirs sdk.ChatCompletionAccumulator
	for stream.Next() {
		theirs.AddChunk(stream.Current())
	}
	if err := stream.Err(); err != nil {
		t.Fatal(err)
	}

	wantJSON(t, s.received()[0], s.received()[1])
	got, want := reply.Message(), theirs.Choices[0].Message
	if got.Text != want.Content || len(got.Calls) != 2 || len(want.ToolCalls) != 2 {
		t.Fatalf("got %+v, want %+v", got, want)
	}
	for i, c := range want.ToolCalls {
		if own := got.Calls[i]; own.ID != c.ID || own.Name != c.Function.Name || string(own.Arguments) != c.Function.Arguments {
			t.Errorf("got %+v, want %+v", own, c)
		}
	}
	u := theirs.Usage
	if usage := (troupe.Usage{
		Model: "gpt-5", Input: int(u.PromptTokens), Output: int(u.CompletionTokens),
		CacheRead: int(u.PromptTokensDetails.CachedTokens), Reasoning: int(u.CompletionTokensDetails.ReasoningTokens),
	}); *reply.Usage != usage {
		t.Errorf("got %+v, want %+v", reply.Usage, usage)
	}
}
