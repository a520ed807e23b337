package schema

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
)

type base struct {
	ID     int `json:"id"`
	Hidden int `json:"z"`
	Clash  int
}

type Extra struct {
	Note  string `json:"note"`
	Clash int
}

type folder struct {
	Folders []folder `json:"folders,omitempty"`
}

func TestFor(t *testing.T) {
	type everything struct {
		Z string `json:"z" jsonschema:"comes <first>"`
		base
		*Extra
		Small   *int8
		Count   uint            `json:"count,omitzero"`
		Quoted  int64           `json:"quoted,string,omitempty"`
		When    time.Time       `json:"when,omitzero"`
		Raw     json.RawMessage `json:"raw,omitempty"`
		Bytes   []byte          `json:"bytes,omitempty"`
		Address netip.Addr      `json:"address,omitzero"`
		Scores  map[string]bool `json:"scores,omitempty"`
		Root    *folder         `json:"root"`
		Skipped chan int        `json:"-"`
	}
	folderSchema := func(ref string) string {
		return `{"type":"object","properties":{"folders":{"type":"array","items":{"$ref":"` + ref + `"}}},"additionalProperties":false}`
	}
	for typ, want := range map[reflect.Type]string{
		reflect.TypeFor[struct{}]():   `{"type":"object","properties":{},"additionalProperties":false}`,
		reflect.TypeFor[[2]float64](): `{"type":"array","items":{"type":"number"},"minItems":2,"maxItems":2}`,
		reflect.TypeFor[*folder]():    folderSchema("#"),
		reflect.TypeFor[everything](): `{"type":"object","properties":{"z":{"type":"string","description":"comes <first>"},` +
			`"id":{"type":"integer"},"note":{"type":"string"},"Small":{"type":"integer","minimum":-128,"maximum":127},` +
			`"count":{"type":"integer","minimum":0},"quoted":{"type":"string"},"when":{"type":"string","format":"date-time"},` +
			`"raw":{},"bytes":{"type":"string","contentEncoding":"base64"},"address":{"type":"string"},` +
			`"scores":{"type":"object","additionalProperties":{"type":"boolean"}},"root":{"$ref":"#/$defs/folder1"}},` +
			`"required":["z","id"],"additionalProperties":false,"$defs":{"folder1":` + folderSchema("#/$defs/folder1") + `}}`,
	} {
		got, err := For(typ)
		if err != nil || string(got) != want {
			t.Fatalf("For(%s): %v\n got %s\nwant %s", typ, err, got, want)
		}
		mustCompile(t, want)
	}
}

func TestForNamesTheFieldItCannotDescribe(t *testing.T) {
	_, err := For(reflect.TypeFor[struct{ Done []func() }]())
	if err == nil || !strings.Contains(err.Error(), "field Done: JSON cannot be read into func()") {
		t.Errorf("got %v", err)
	}
}
