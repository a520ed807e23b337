package mcp

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestResults(t *testing.T) {
	const png = "iVBORw0KGgo="
	for raw, want := range map[string]string{
		`{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}`:                                     "a\nb",
		`{"content":[{"type":"text","text":"{\"b\": 1, \"a\": 2}"}],"structuredContent":{"a":2,"b":1}}`:           `{"b": 1, "a": 2}`,
		`{"content":[{"type":"text","text":"hi"}],"structuredContent":{"result":"hi"}}`:                           "hi",
		`{"content":[{"type":"text","text":"Found 1."}],"structuredContent":{"ids":[7]}}`:                         "Found 1.\n{\"ids\":[7]}",
		`{"content":[{"type":"image","mimeType":"image/jpeg","data":"` + png + `"}]}`:                             "|image.png image/png",
		`{"content":[{"type":"image","data":"data:image/png;base64,` + png + `"}]}`:                               "|image.png image/png",
		`{"content":[{"type":"image","mimeType":"image/png","data":"aGk="}]}`:                                     "|image text/plain",
		`{"content":[{"type":"image","data":"?"},{"type":"text","text":"a"}]}`:                                    "[image was left out: its data is not base64]\na",
		`{"content":[{"type":"audio","mimeType":"audio/wav","data":"aGk="}]}`:                                     "|audio.wav audio/wav",
		`{"content":[{"type":"resource","resource":{"uri":"f:///a/b.csv","mimeType":"text/csv","blob":"aGk="}}]}`: "|b.csv text/csv",
		`{"content":[{"type":"resource","resource":{"uri":"f:///a","text":"hi"}}]}`:                               "f:///a:\nhi",
		`{"content":[{"type":"resource_link","name":"n","uri":"f:///a"}]}`:                                        "[n](f:///a)",
		`{"content":[{"type":"video"}]}`:                                                                          `[content of the unknown type "video" was left out]`,
		`{"isError":true}`:                                                                                        "The tool failed, and gave no reason.",
	} {
		result, err := resultOf(json.RawMessage(raw))
		got := result.Text
		for _, part := range result.Parts {
			got += "|" + part.Name + " " + part.MediaType
		}
		if got != want || err != nil || result.Error != strings.Contains(raw, "isError") {
			t.Errorf("%s: got %q, %v; want %q", raw, got, err, want)
		}
	}
}

func TestABadToolDoesNotSinkTheList(t *testing.T) {
	var list []listing
	if err := json.Unmarshal([]byte(`[{"name":"b"},null,{"name":"c","inputSchema":7},{"name":"a","annotations":1},{"name":"b"}]`), &list); err != nil {
		t.Fatal(err)
	}
	tools, err := start(t, script("plain")).toolsOf(list)
	if len(tools) != 2 || tools[0].Name != "s_a" || tools[1].Name != "s_b" || err == nil || !strings.Contains(err.Error(), `"c" is left out`) {
		t.Errorf("got %v, %v", tools, err)
	}
}
