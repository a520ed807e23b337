package toolcall

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func TestLookup(t *testing.T) {
	for _, id := range IDs() {
		if format, err := Lookup(strings.ToUpper(id)); err != nil || format.ID != id || format.Open == "" {
			t.Errorf("%s: %+v, %v", id, format, err)
		}
	}
	for id, want := range map[string]string{"qwen-coder": `did you mean "qwen3-coder"`, "": "choose from tag, xml"} {
		if _, err := Lookup(id); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", id, err)
		}
	}
}

func TestFormatsOfOnesOwn(t *testing.T) {
	const json = `{"name":"echo","args":{"text":"@@ END"}}`
	quoted := Format{
		Open: "<<", Close: ">>", ResultOpen: "((", ResultClose: "))",
		Instruction: func(tools []*troupe.Tool) string { return "Call " + tools[0].Name },
		Write:       func(troupe.Call) string { return "again" },
		Read: func(text string) ([]troupe.Call, error) {
			if _, err := strconv.Unquote(text); err != nil {
				return nil, errors.New("it needs quotes")
			}
			return []troupe.Call{{Name: "echo", Arguments: []byte(`{"text":` + text + `}`)}}, nil
		},
	}
	for _, c := range []struct {
		format      Format
		text, calls string
	}{
		{Format{Open: "@@", Close: "@@"}, "a @@" + json + "@@ b", `echo{"text":"@@ END"}`},
		{Format{Open: "CALL ", Close: " END"}, "a CALL\n" + json + "\nEND b", `echo{"text":"@@ END"}`},
		{Format{Open: "```tool\n", Close: "\n```"}, "a ```tool\n" + json + "\n``` b", `echo{"text":"@@ END"}`},
		{quoted, `a <<"x \" >> y">><<no>> b`, `echo{"text":"x \" >> y"} !`},
		{quoted, `a  b<<"x"`, "!"},
	} {
		for size := 1; size <= len(c.text); size++ {
			if got := collect(t, c.format.Parse(chunked(c.text, size), nil)); brief(got.Calls) != c.calls || got.Text != "a  b" {
				t.Fatalf("%q in chunks of %d: %s, text %q", c.text, size, brief(got.Calls), got.Text)
			}
		}
	}

	inner := modeltest.New(modeltest.Say(`<<"x))">>`), modeltest.Say("Done."))
	converse(t, Wrap(inner, quoted))
	if r := inner.Requests()[1]; r.System() != "Call echo" || r.Messages[1].Text != "<<again>>" || r.Messages[2].Text != "((x)\u200b)))" {
		t.Errorf("sent %+v", r)
	}
}

func TestAnIncompleteFormatIsAnError(t *testing.T) {
	for want, format := range map[string]Format{
		"Open and Close": {Open: "<call>"},
		"Read or Write":  {Open: "a", Close: "b", Write: func(troupe.Call) string { return "" }},
		"ResultClose":    {Open: "a", Close: "b", ResultOpen: "c"},
	} {
		if _, err := troupe.Collect(Wrap(modeltest.New(), format).Generate(t.Context(), ask(troupe.ToolChoice{}))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
