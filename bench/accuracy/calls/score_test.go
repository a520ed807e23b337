package main

import (
	"encoding/json"
	"testing"

	"github.com/troupe/troupe"
)

func TestACaseIsRightOnlyWithAllItsCallsAndNoOthers(t *testing.T) {
	var c testCase
	if err := json.Unmarshal([]byte(`{"kind":"parallel","tools":[{"name":"f","parameters":{"type":"object","required":["city"]}}],"calls":[
		{"name":"f","arguments":{"city":["Oslo, NO","Bergen"],"days":[1,""]}},
		{"name":"f","arguments":{"city":["Bergen"],"range":[{"hours":[[1,2]]}]}}]}`), &c); err != nil {
		t.Fatal(err)
	}
	const second = `{"city":"Bergen","range":{"hours":[1,2.0]}}`
	total := score{}
	for _, test := range []struct {
		calls []string
		right bool
	}{
		{[]string{`{"city":"oslo no"}`, second}, true},
		{[]string{second, `{"city":"Bergen","days":1}`}, true},
		{[]string{second}, false},
		{[]string{second, second}, false},
		{[]string{second, `{"city":"Bergen","days":2}`}, false},
		{[]string{second, `{"city":"Bergen","more":1}`}, false},
		{[]string{second, `{}`}, false},
		{nil, false},
	} {
		var reply troupe.Message
		for _, arguments := range test.calls {
			reply.Calls = append(reply.Calls, troupe.Call{Name: "f", Arguments: json.RawMessage(arguments)})
		}
		if total.add(c, reply) != test.right {
			t.Errorf("%s: want %v", test.calls, test.right)
		}
	}
	if got, want := total.String(), "right: 2 of 8\nright, parallel: 2 of 8\nvalid calls: 12 of 13\n"; got != want {
		t.Errorf("got %q", got)
	}
}
