package mcp

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestResults(t *testing.T) {
	const png = "iVBORw0KGgo="
	for raw, want := range map[string]string{
		`{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}`:                                                 "a\nb",
		`{"content":[{"type":"text","text":"{\"b\": 1, \"a\": 2}"}],"structuredContent":{"a":2,"b":1}}`:                       `{"b": 1, "a": 2}`,
		`{"content":[{"type":"text","text":"hi"}],"structuredContent":{"result":"hi"}}`:                                       "hi",
		`{"content":[{"type":"text","text":"Found 1."}],"structuredContent":{"ids":[7]}}`:                                     "Found 1.\n{\"ids\":[7]}",
		`{"content":[{"type":"image","mimeType":"image/jpeg","data":"` + png + `"}]}`:                                         "|image.png image/png",
		`{"content":[{"type":"image","data":"data:image/png;base64,` + png + `"}]}`:                                           "|image.png image/png",
		`{"content":[{"type":"image","mimeType":"image/png","data":"aGk="}]}`:                                                 "|image text/plain",
		`{"content":[{"type":"image","data":"?"},{"type":"text","text":"a"}]}`:                                                "[image is not attached, because its data is not base64: ?]\na",
		`{"content":[{"type":"audio","mimeType":"audio/wav","data":"aGk="}]}`:                                                 "|audio.wav audio/wav",
		`{"content":[{"type":"resource","resource":{"uri":"f:///a/b.csv","mimeType":"text/csv","blob":"aGk="}}]}`:             "|b.csv text/csv",
		`{"content":[{"type":"resource","resource":{"uri":"f:///a","text":"hi"}}]}`:                                           "f:///a:\nhi",
		`{"content":[{"type":"resource","resource":{"uri":"b.csv","mimeType":"text/csv; charset=GBK","blob":"aGk="}}]}`:       "|b.csv text/csv; charset=gbk",
		`{"content":[{"type":"resource","resource":{"uri":"b.xml","mimeType":"application/xml;charset=gbk","blob":"aGk="}}]}`: "|b.xml application/xml; charset=gbk",
		`{"content":[{"type":"resource_link","name":"n","uri":"f:///a"}]}`:                                                    "[n](f:///a)",
		`{"content":[{"type":"video"}]}`: `{"type":"video"}`,
		`{"isError":true}`:               "The tool failed, and gave no reason.",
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

func TestAResultOfAnotherFormReachesTheModel(t *testing.T) {
	for raw, want := range map[string]string{
		`{"toolResult":{"open_orders":17}}`:                          `{"open_orders":17}`,
		`{"content":[],"toolResult":"17"}`:                           "17",
		`{"toolResult":{"content":[{"type":"text","text":"a"}]}}`:    "a",
		`{"content":"17 orders"}`:                                    "17 orders",
		`{"content":{"type":"text","text":"a"}}`:                     "a",
		`{"content":{"open_orders":17}}`:                             `{"open_orders":17}`,
		`{"open_orders":17,"_meta":{"a":1}}`:                         `{"open_orders":17}`,
		`{"content":[{"type":"text","text":"a"}],"warning":"stale"}`: "a\n{\"warning\":\"stale\"}",
		`{"content":["a",7,null,{"text":"b"},{"type":"text","text":{"c":1}},{"type":"json","json":[1]},{"type":"text","value":"d"}]}`: `a
7
b
{"c":1}
{"type":"json","json":[1]}
{"type":"text","value":"d"}`,
		`{"content":[{"type":"text","text":"17"}],"structuredContent":{"open_orders":17}}`:           "17\n{\"open_orders\":17}",
		`{"content":null,"structured_content":[1],"is_error":false}`:                                 "[1]",
		`{"content":[{"type":"image","url":"https://a.example/b.png"}]}`:                             `{"type":"image","url":"https://a.example/b.png"}`,
		`{"content":[{"type":"image","source":{"media_type":"image/png","data":"iVBORw0K\nGgo_"}}]}`: "|image.png",
		`{"content":[{"type":"video","mimeType":"video/mp4","data":"aGk="}]}`:                        "|video.mp4",
		`{"content":[{"type":"resource","resource":{"uri":"f:///a","text":"hi","blob":"aGk="}}]}`:    "f:///a:\nhi|a",
		`{"content":[{"type":"resource","resource":{"uri":"f:///a"}}]}`:                              `{"type":"resource","resource":{"uri":"f:///a"}}`,
		`{"content":[{"type":"resource_link","name":"n","uri":"f:///a","title":"T"}]}`:               "[n](f:///a)\n{\"title\":\"T\"}",
		`[{"type":"text","text":"a"}]`:                                                               "a",
		`"a"`:                                                                                        "a",
		`false`:                                                                                      "false",
		`null`:                                                                                       "The tool returned nothing.",
	} {
		result, err := resultOf(json.RawMessage(raw))
		got := result.Text
		for _, part := range result.Parts {
			got += "|" + part.Name
		}
		if got != want || err != nil || result.Error {
			t.Errorf("%s: got %q, %v; want %q", raw, got, err, want)
		}
	}
}

func TestToolsWithFlawedSchemasAndForeignNamesAreOffered(t *testing.T) {
	var list []listing
	if err := json.Unmarshal([]byte(`[{"name":"查询订单","inputSchema":{"properties":{"id":{"type":"ObjectId"}},"required":"id"}},
		{"name":"取消订单","title":"Cancel","inputSchema":"{\"properties\":{\"id\":\"int\"}}"}]`), &list); err != nil {
		t.Fatal(err)
	}
	tools, err := start(t, script("plain")).toolsOf(list)
	var got []string
	for _, tool := range tools {
		got = append(got, tool.Description, string(tool.Parameters.JSON()))
	}
	if want := []string{
		"Name: 取消订单 (Cancel)", `{"properties":{"id":{"type":"integer"}},"type":"object"}`,
		"Name: 查询订单", `{"properties":{"id":{}},"type":"object"}`,
	}; !slices.Equal(got, want) || err != nil {
		t.Errorf("got %q, %v", got, err)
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
