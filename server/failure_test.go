package server_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/openai/openai-go/v3/option"

	"github.com/troupe/troupe"
)

func completionOf(text string, stream bool) string {
	return fmt.Sprintf(`{"stream":%t,"messages":[{"role":"user","content":%q}]}`, stream, text)
}

func (c caller) callAgent(message, conversation string) *mcp.CallToolResult {
	result, err := c.mcp(nil).CallTool(c.Context(), &mcp.CallToolParams{Name: "helper", Arguments: map[string]string{"message": message, "conversation": conversation}})
	c.check(err)
	return result
}

func textOf(result *mcp.CallToolResult) string { return result.Content[0].(*mcp.TextContent).Text }

func (r *rig) asked() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.requests)
}

func TestFailureAfterASideEffectHasAStatusThatNoClientRepeats(t *testing.T) {
	r := newRig(t, func(r *rig) { r.helper.Tools = append(r.helper.Tools, r.tool("trip", "")) })
	const route = "POST /v1/chat/completions"
	r.ann.do(route, completionOf("call trip", false)).want(400, "A tool has run")
	r.ann.do(route, completionOf("call trip", true)).want(400, "A tool has run")
	for _, stream := range []bool{false, true} {
		for _, key := range []string{"", "k"} {
			id := r.ann.open("").id
			r.ann.do(route, completionOf("call trip", stream), "X-Troupe-Conversation", id, "Idempotency-Key", key).want(400, id)
		}
	}
	failure := textOf(r.ann.callAgent("call trip", ""))
	contains(t, failure, "Tools may have run")
	equal(t, strings.Contains(strings.ToLower(failure), "try again"), false)
}

func TestALostStatelessRequestDoesNotRunItsToolAgain(t *testing.T) {
	var started atomic.Int64
	r := newRig(t, func(r *rig) {
		r.helper.Tools = []*troupe.Tool{{Name: "charge", Run: func(ctx context.Context, _ *troupe.Invocation) (troupe.Result, error) {
			started.Add(1)
			select {
			case <-r.gate:
			case <-ctx.Done():
			}
			return troupe.Result{Text: "charged"}, nil
		}}}
	})
	ask := func(ctx context.Context, who caller, options ...option.RequestOption) error {
		_, err := who.sdk().Chat.Completions.New(ctx, asking("call charge"), options...)
		return err
	}
	ctx, giveUp := context.WithCancel(t.Context())
	results := make(chan error)
	go func() { results <- ask(ctx, r.ann) }()
	for range 2 { // equal requests that both wait for their replies are no repeats
		go func() { results <- ask(t.Context(), r.bob) }()
	}
	r.eventually("three tools run", func() bool { return started.Load() == 3 })
	giveUp()
	<-results
	r.eventually("the server sees Ann leave", func() bool {
		return strings.Contains(string(r.admin.do("GET /metrics", "").body), `status="cancelled"`)
	})
	close(r.gate)
	r.check(errors.Join(<-results, <-results))

	for range 2 {
		contains(t, refusal(t, ask(t.Context(), r.ann)).Message, "already started a tool")
		r.stop()
		r.start()
	}
	equal(t, int(started.Load()), 3)
	r.check(ask(t.Context(), r.bob))
	r.check(ask(t.Context(), r.ann, option.WithHeader("Idempotency-Key", "again")))
	equal(t, int(started.Load()), 5)
}

func TestCancelledTurnIsNotSentAgain(t *testing.T) {
	r := newRig(t)
	c := r.ann.open("")
	go func() {
		r.eventually("the model is asked", func() bool { return r.asked() > 0 })
		c.at("POST", "/cancel", "")
	}()
	r.ann.do("POST /v1/chat/completions", completionOf("hang", false), "X-Troupe-Conversation", c.id).want(400, "cancelled", c.id)
}

func TestShutdownDoesNotAskForAStoredMessageAgain(t *testing.T) {
	r := newRig(t)
	plain, keyed := r.ann.open("").id, r.ann.open("").id
	results, overMCP := make(chan answer, 2), make(chan *mcp.CallToolResult)
	for _, headers := range [][]string{{"X-Troupe-Conversation", plain}, {"X-Troupe-Conversation", keyed, "Idempotency-Key", "k"}} {
		go func() { results <- r.ann.do("POST /v1/chat/completions", completionOf("hang", false), headers...) }()
	}
	go func() { overMCP <- r.ann.callAgent("hang", "") }()
	r.eventually("all three run", func() bool { return r.asked() == 3 })
	r.stop()
	statuses := map[bool]int{}
	for range 2 {
		got := <-results
		statuses[strings.Contains(string(got.body), plain)] = got.status
	}
	equal(t, statuses, map[bool]int{true: 400, false: 503})
	failure := textOf(<-overMCP)
	contains(t, failure, "Do not send this again")

	close(r.gate)
	r.start()
	id := strings.TrimSuffix(failure[strings.LastIndex(failure, " ")+1:], ")")
	equal(t, textOf(r.ann.callAgent("", id)), "Let me see.")
}

func TestARepeatAfterABrokenConnectionJoinsItsTurn(t *testing.T) {
	r := newRig(t)
	c := r.ann.open("")
	stored := option.WithHeader("X-Troupe-Conversation", c.id)
	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		r.eventually("the model is asked", func() bool { return r.asked() > 0 })
		hangUp()
	}()
	_, err := r.ann.sdk().Chat.Completions.New(ctx, asking("hang"), stored)
	equal(t, err != nil, true)

	repeat := r.ann.sdk().Chat.Completions.NewStreaming(t.Context(), asking("hang"), stored)
	defer repeat.Close()
	close(r.gate)
	for repeat.Next() {
	}
	r.check(repeat.Err())
	c.settled()
	equal(t, c.answers(), []string{"Let me see."})

	r.ann.callAgent("hang", c.id) // once it is answered, the same words are a new message
	equal(t, len(c.answers()), 2)
}

func TestEveryProtocolSaysThatAnAnswerIsNotWhole(t *testing.T) {
	for finish, reason := range map[troupe.Finish]string{troupe.FinishLength: "length", troupe.FinishFiltered: "content_filter"} {
		for _, text := range []string{"Half", ""} {
			r, message := newRig(t), strings.TrimSpace("end with "+string(finish)+" "+text)
			for _, stream := range []bool{false, true} {
				for _, id := range []string{"", r.ann.open("").id} {
					r.ann.do("POST /v1/chat/completions", completionOf(message, stream), "X-Troupe-Conversation", id).want(200, `"finish_reason":"`+reason, text)
				}
			}
			result := r.ann.callAgent(message, "")
			contains(t, textOf(result), "not complete")
			equal(t, result.StructuredContent.(map[string]any)["finish"], any(string(finish)))

			c := r.ann.open("")
			c.say(message)
			events := c.events()
			equal(t, events[len(events)-1].Finish, finish)
		}
	}
}
