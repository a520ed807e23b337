package openai_test

import (
	"strings"
	"testing"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/conformance"
	"github.com/troupe/troupe/model/openai"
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
		Model: "gpt-5", PromptCacheKey: sdk.String(cacheKeyOf(t, s.received()[0])),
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

// The SDK reads the strict server's stream as this client does, and what it then
// sends back by its own rules is what this client sends.
func TestResponsesAgreesWithTheOfficialSDK(t *testing.T) {
	scripted := conformance.AskWeather("Oslo")
	scripted.Text, scripted.Signature, scripted.Calls[0].ID = "Looking.", "sealed", "c1"
	scripted.Usage = troupe.Usage{Model: "gpt-5", Input: 9, Output: 7, CacheRead: 4, CacheWrite: 2, Reasoning: 3}
	s := serve(t, answer(200, strings.Join(conformance.Responses{}.Events(scripted), "")))
	model := s.model("gpt-5", openai.WithAPI(openai.Responses))
	reply, _ := generate(t, model, ask())
	object := schema(t, `{"type":"object","properties":{"x":{"type":"integer"}}}`)
	generate(t, model, &troupe.Request{
		Instruction: []troupe.Section{{Text: "Be brief."}},
		Messages:    []troupe.Message{troupe.User("See", picture, pdf), reply.Message(), result("c1", "weather", "Cold.")},
		Tools:       []*troupe.Tool{{Name: "weather", Description: "Gets.", Parameters: object}},
		ToolChoice:  troupe.ToolChoice{Required: true, Name: "weather"},
		Output:      object,
		Settings:    troupe.Settings{Temperature: new(0.0), MaxTokens: 50, Reasoning: "low"},
	})

	service := responses.NewResponseService(option.WithBaseURL(s.URL), option.WithHTTPClient(s.Client()))
	exchange := func(params responses.ResponseNewParams) (last responses.Response) {
		stream := service.NewStreaming(t.Context(), params)
		defer stream.Close()
		for stream.Next() {
			last = stream.Current().Response
		}
		if err := stream.Err(); err != nil {
			t.Fatal(err)
		}
		return last
	}
	theirs := exchange(responses.ResponseNewParams{})
	u := theirs.Usage
	conformance.Equal(t, "the text", reply.Message().Text, theirs.OutputText())
	conformance.Equal(t, "the usage", *reply.Usage, troupe.Usage{
		Model: "gpt-5", Input: int(u.InputTokens), Output: int(u.OutputTokens), Reasoning: int(u.OutputTokensDetails.ReasoningTokens),
		CacheRead: int(u.InputTokensDetails.CachedTokens), CacheWrite: int(u.InputTokensDetails.CacheWriteTokens),
	})

	parameters := map[string]any{"type": "object", "properties": map[string]any{"x": map[string]any{"type": "integer"}}}
	made := theirs.Output[2].AsFunctionCall()
	exchange(responses.ResponseNewParams{
		Model: "gpt-5", Instructions: sdk.String("Be brief."), Store: sdk.Bool(false), PromptCacheKey: sdk.String(cacheKeyOf(t, s.received()[1])),
		Include: []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
		Input: responses.ResponseNewParamsInputUnion{OfInputItemList: responses.ResponseInputParam{
			responses.ResponseInputItemParamOfMessage(responses.ResponseInputMessageContentListParam{
				{OfInputText: &responses.ResponseInputTextParam{Text: "See"}},
				{OfInputImage: &responses.ResponseInputImageParam{Detail: "auto", ImageURL: sdk.String("data:image/png;base64,UE5H")}},
				{OfInputFile: &responses.ResponseInputFileParam{Filename: sdk.String("a.pdf"), FileData: sdk.String("data:application/pdf;base64,UERG")}},
			}, responses.EasyInputMessageRoleUser),
			{OfReasoning: new(theirs.Output[0].AsReasoning().ToParam())},
			{OfOutputMessage: new(theirs.Output[1].AsMessage().ToParam())},
			{OfFunctionCall: &responses.ResponseFunctionToolCallParam{ID: sdk.String(made.ID), CallID: made.CallID, Name: made.Name, Arguments: `{"city":"Oslo"}`}},
			{OfFunctionCallOutput: &responses.ResponseInputItemFunctionCallOutputParam{
				CallID: sdk.String("c1"), Output: responses.ResponseInputItemFunctionCallOutputOutputUnionParam{OfString: sdk.String("Cold.")},
			}},
		}},
		Tools:      []responses.ToolUnionParam{{OfFunction: &responses.FunctionToolParam{Name: "weather", Description: sdk.String("Gets."), Parameters: parameters, Strict: sdk.Bool(false)}}},
		ToolChoice: responses.ResponseNewParamsToolChoiceUnion{OfFunctionTool: &responses.ToolChoiceFunctionParam{Name: "weather"}},
		Text: responses.ResponseTextConfigParam{Format: responses.ResponseFormatTextConfigUnionParam{
			OfJSONSchema: &responses.ResponseFormatTextJSONSchemaConfigParam{Name: "output", Schema: parameters, Strict: sdk.Bool(false)},
		}},
		Temperature: sdk.Float(0), MaxOutputTokens: sdk.Int(50), Reasoning: sdk.ReasoningParam{Effort: "low", Summary: "auto"},
	})
	wantJSON(t, s.received()[1], s.received()[3])
}
