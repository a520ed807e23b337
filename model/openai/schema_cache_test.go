package openai

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

func TestKeptSchemasAreNeverStaleAndStayBounded(t *testing.T) {
	options := []Option{WithBaseURL("http://model.test")}
	model, tool := New("m", options...), &troupe.Tool{Name: "get", Parameters: &troupe.Schema{}}
	request := &troupe.Request{Messages: []troupe.Message{troupe.User("Hi")}, Tools: []*troupe.Tool{tool}}
	for i := range 40 {
		// The same tool and the same schema, changed in place.
		text := fmt.Sprintf(`{"type":"object","properties":{"a":{"maxLength":%d}},"description":"%s"}`, i, strings.Repeat("x", maxCachedSchemas/20))
		if err := tool.Parameters.UnmarshalJSON([]byte(text)); err != nil {
			t.Fatal(err)
		}
		for _, d := range []dialect{0, unboundedSchemas, 0} {
			if got, want := model.appendRequest(nil, d, request), New("m", options...).appendRequest(nil, d, request); string(got) != string(want) {
				t.Fatalf("got %.200s\nwant %.200s", got, want)
			}
		}
		held := 0
		for key, sent := range model.schemas.sent {
			held += len(key.schema) + len(sent)
		}
		if held == 0 || held > maxCachedSchemas+2*len(text) {
			t.Fatalf("it keeps %d bytes", held)
		}
	}
}
