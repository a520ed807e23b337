package conformance_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	c "github.com/troupe/troupe/model/internal/conformance"
)

func events(data ...string) (all []string) {
	for _, one := range data {
		all = append(all, "data: "+one+"\n\n")
	}
	return all
}

func chatDeltas(deltas ...string) (all []string) {
	for _, delta := range deltas {
		all = append(all, `{"choices":[{"delta":{`+delta+`}}]}`)
	}
	return events(append(all, "[DONE]")...)
}

func responsesOutput(items string) []string {
	return events(`{"type":"response.completed","response":{"status":"completed","output":[` + items + `]}}`)
}

func anthropicContent(blocks string) []string {
	return []string{`{"content":[` + blocks + `],"stop_reason":"end_turn"}`}
}

func geminiParts(parts, more string) []string {
	return events(`{"candidates":[{"content":{"parts":[` + parts + `]},"finishReason":"STOP"` + more + `}]}`)
}

func picture(t *testing.T) (data []byte, encoded string) {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	return file.Bytes(), base64.StdEncoding.EncodeToString(file.Bytes())
}

// listen plays a stream to the model of that name.
func listen(t *testing.T, name string, stream []string, request *troupe.Request) (*troupe.Reply, string) {
	t.Helper()
	for _, model := range cannedModels(&c.Canned{Body: strings.Join(stream, "")}) {
		if model.name == name {
			return c.Listen(t, model, request)
		}
	}
	panic(name)
}

func TestFilesAndSourcesArePartsOfTheMessage(t *testing.T) {
	data, encoded := picture(t)
	drawing := troupe.Part{MediaType: "image/png", Name: "image-1.png", Data: data}
	linked := `{"type":"image_url","image_url":{"url":"data:image/png;base64,` + encoded + `"}}`
	speech := troupe.Part{MediaType: "audio/wav", Name: "audio-1.wav", Data: []byte(
		"RIFF\x28\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\xc0\x5d\x00\x00\x80\xbb\x00\x00\x02\x00\x10\x00data\x04\x00\x00\x00\x01\x02\x03\x04")}
	const said, cited = `"content":"Here."`, `"url":"https://a.test/x","title":"A [b]"`
	sources := troupe.Part{Text: "Sources:\n1. A (b) https://a.test/x"}
	for i, test := range []struct {
		model  string
		stream []string
		want   troupe.Part
	}{
		{"chat", chatDeltas(said, `"images":[`+linked+`]`), drawing},
		{"chat", chatDeltas(said+`,"images":[`+linked+`]`, `"images":[`+linked+`]`), drawing},
		{"chat", chatDeltas(`"content":[{"type":"text","text":"Here."},` + linked + `]`), drawing},
		{"chat", chatDeltas(said, `"images":["`+encoded+`"]`), drawing},
		{"chat", []string{`{"choices":[{"message":{` + said + `,"images":[{"b64_json":"` + encoded + `"}]}}]}`}, drawing},
		{"chat", chatDeltas(said, `"images":[{"image_url":"https://a.test/1"}]`), troupe.Part{MediaType: "image/*", URL: "https://a.test/1"}},
		{"chat", chatDeltas(said, `"content":[{"type":"file","file":{"filename":"../a.csv","file_data":"data:text/csv;base64,YSxi"}}]`),
			troupe.Part{MediaType: "text/csv", Name: "a.csv", Data: []byte("a,b")}},
		{"chat", chatDeltas(`"audio":{"id":"a","transcript":"He","data":"AQI="}`, `"audio":{"transcript":"re.","data":"AwQ="}`), speech},
		{"chat", chatDeltas(said, `"annotations":[{"type":"url_citation","url_citation":{`+cited+`}}]`), sources},
		{"chat", events(`{"citations":["https://a.test/x"],"search_results":[{` + cited + `}],"choices":[{"delta":{` + said + `},"finish_reason":"stop"}]}`), sources},
		{"responses", responsesOutput(`{"type":"image_generation_call","result":"` + encoded + `"},{"type":"message",` + said + `}`), drawing},
		{"responses", responsesOutput(`{"type":"message","content":[{"type":"output_text","text":"Here.","annotations":[{` + cited + `}]}]}`), sources},
		{"anthropic", anthropicContent(`{"type":"text","text":"Here."},{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + encoded + `"}}`), drawing},
		{"anthropic", anthropicContent(`{"type":"text","text":"Here.","citations":[{` + cited + `,"cited_text":"x"}]}`), sources},
		{"gemini", geminiParts(`{"text":"Here."},{"inlineData":{"mimeType":"image/png","data":"AAAA"},"thought":true},{"inlineData":{"mimeType":"image/png","data":"`+encoded+`"}}`, ""), drawing},
		{"gemini", geminiParts(`{"text":"Here."}`+fmt.Sprintf(strings.Repeat(`,{"inlineData":{"mimeType":"audio/L16;codec=pcm;rate=24000","data":%q}}`, 2), "AQI=", "AwQ="), ""), speech},
		{"gemini", geminiParts(`{"text":"Here."}`, `,"groundingMetadata":{"webSearchQueries":["q"],"groundingChunks":[{"web":{"uri":"https://a.test/x","title":"A [b]"}}]}`), sources},
	} {
		reply, notices := listen(t, test.model, test.stream, c.Ask("Hi"))
		c.Equal(t, fmt.Sprint(test.model, i), reply.Message().Parts, []troupe.Part{test.want})
		c.Equal(t, fmt.Sprint(test.model, i), reply.Message().Text+notices, "Here.")
	}
}

func TestAModelsPictureIsStoredAndEveryProviderGoesOnFromIt(t *testing.T) {
	data, encoded := picture(t)
	for name, next := range providers() {
		t.Run(name, func(t *testing.T) {
			painter := providers()["openai chat"]
			first := c.Serve(t, painter.Wire, c.Reply{Events: chatDeltas(`"images":[{"image_url":{"url":"data:image/png;base64,` + encoded + `"}}]`)})
			second := c.Serve(t, next.Wire, c.Reply{Text: "A square."})
			assistant := &troupe.Assistant{Model: painter.New(first.URL, c.Key, 0)}
			runner := troupe.NewRunner(assistant)
			var stored []troupe.Part
			for event, err := range runner.Send(t.Context(), "chat", troupe.User("Draw.")) {
				if err != nil {
					t.Fatal(err)
				}
				stored = append(stored, event.Parts...)
			}
			if len(stored) != 1 || stored[0].Blob == "" || stored[0].Size != len(data) {
				t.Fatalf("stored %+v", stored)
			}
			assistant.Model = next.New(second.URL, c.Key, 0)
			c.Equal(t, "the answer", c.Send(t, runner, troupe.User("What is it?")), "A square.")
			c.Contains(t, second.Last().Text(), "image-1.png")
		})
	}
}

func TestWhatCannotBeUsedLeavesALastingNotice(t *testing.T) {
	const said = `"content":"Here."`
	long := c.Ask(strings.Repeat("The quick brown fox jumps over the lazy dog. ", 800))
	cutPrompt := c.Reply{Text: "Here.", Usage: troupe.Usage{Input: 2050, Output: 1}}
	for i, test := range []struct {
		model  string
		stream []string
		want   string
	}{
		{"chat", chatDeltas(said, `"content":[{"type":"hologram","rays":3}]`), "unknown kind"},
		{"chat", chatDeltas(said, `"images":[{"image_url":{"url":"data:image/png;base64,???"}}]`), "could not be read"},
		{"chat", chatDeltas(said, `"images":[{"image_url":{"url":"file:///a.png"}}]`), "could not be read"},
		{"chat", events(`{"choices":[{"index":0,"delta":{`+said+`}},{"index":1,"delta":{"content":"Or."}}]}`, "[DONE]"), "more than one answer"},
		{"chat", events(`{"choices":[{"delta":{` + said + `},"finish_reason":"repetition"}]}`), "unknown reason"},
		{"chat", c.ChatCompletions{}.Events(cutPrompt), "read only 2050 tokens"},
		{"responses", responsesOutput(`{"type":"web_search_call"},{"type":"message",` + said + `}`), "provider's own"},
		{"responses", responsesOutput(`{"type":"hologram"},{"type":"message",` + said + `}`), "unknown kind"},
		{"responses", []string{`{"status":"incomplete","incomplete_details":{"reason":"tired"},"output":[{"type":"message",` + said + `}]}`}, "unknown reason"},
		{"responses", c.Responses{}.Events(cutPrompt), "read only 2050 tokens"},
		{"anthropic", anthropicContent(`{"type":"server_tool_use","id":"s","name":"web_search","input":{}},{"type":"text","text":"Here."}`), "provider's own"},
		{"anthropic", anthropicContent(`{"type":"hologram"},{"type":"text","text":"Here."}`), "unknown kind"},
		{"anthropic", []string{`{` + said + `,"stop_reason":"tired"}`}, "unknown reason"},
		{"anthropic", c.Anthropic{}.Events(cutPrompt), "read only 2050 tokens"},
		{"gemini", geminiParts(`{"executableCode":{"code":"1"}},{"text":"Here."}`, ""), "provider's own"},
		{"gemini", geminiParts(`{"hologram":{}},{"text":"Here."}`, ""), "unknown kind"},
		{"gemini", geminiParts(`{"fileData":{"fileUri":"gs://a/b"}},{"text":"Here."}`, ""), "could not be read"},
	} {
		reply, notices := listen(t, test.model, test.stream, long)
		if reply.Message().Text != "Here." || !strings.Contains(notices, test.want) || strings.Count(notices, "\n") != 1 {
			t.Errorf("%s %d: got %q, with the notices %q", test.model, i, reply.Message().Text, notices)
		}
	}
}

func TestEventsWithoutBlankLinesBetweenThem(t *testing.T) {
	for _, model := range cannedModels(&c.Canned{}) {
		stream := model.wire.Events(c.Reply{Text: "It is a quarter past four."})
		for i, event := range stream {
			stream[i] = strings.TrimSpace(event) + "\n"
		}
		reply, _ := listen(t, model.name, stream, c.Ask("Hi"))
		c.Equal(t, model.name, reply.Message().Text, "It is a quarter past four.")
	}
}
