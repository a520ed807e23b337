package server_test

import (
	"context"
	"iter"
	"testing"

	"github.com/troupe/troupe"
)

type waiter struct{}

func (waiter) Describe() troupe.Profile { return troupe.Profile{Name: "waiter", SpeaksFirst: true} }

func (waiter) Run(context.Context, *troupe.Turn) iter.Seq2[troupe.Event, error] {
	return func(yield func(troupe.Event, error) bool) {
		yield(troupe.Say("Size?", troupe.Menu{Buttons: []troupe.Button{{Label: "Small"}}}.Part()), nil)
	}
}

func TestAMenuReachesUsersByEveryProtocol(t *testing.T) {
	r := newRig(t, func(r *rig) { r.offer(waiter{}) })
	c := r.ann.open(`{"agent":"waiter"}`)
	c.say("Hi")
	c.at("GET", "/events", "").want(200, `"menu":{"buttons":[{"label":"Small"}]}`)
	c.at("GET", "/export?format=markdown", "").want(200, "- Small")
	for _, stream := range []string{"true", "false"} {
		r.ann.do("POST /v1/chat/completions", `{"model":"waiter","stream":`+stream+`,"messages":[{"role":"user","content":"Hi"}]}`).want(200, `Size?\n\n- Small`)
	}
	r.ann.do("POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"waiter","arguments":{"message":"Hi"}}}`,
		"Content-Type", "application/json", "Accept", "application/json, text/event-stream").want(200, `Size?\n\n- Small`)
}
