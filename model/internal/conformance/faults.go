package conformance

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
)

func refusals(t *testing.T, p Provider) {
	for _, test := range []struct {
		Refusal
		says      string
		temporary bool
	}{
		{Refusal{Kind: Invalid, Detail: "the moon is wrong for " + Key}, "the moon is wrong", false},
		{Refusal{Kind: BadKey}, "API key", false},
		{Refusal{Kind: UnknownModel}, "model was not found", false},
		{Refusal{Kind: TooLong}, "too long", false},
		{Refusal{Kind: RateLimited, RetryAfter: 36 * time.Second}, "rate limit", true},
		{Refusal{Kind: Overloaded}, "try again", true},
	} {
		t.Run(string(test.Kind), func(t *testing.T) {
			server, model := p.start(t, Reply{Text: "Hi."}, Reply{Refusal: &test.Refusal})
			Generate(t, model, Ask("Hi")) // until then, a model may try a plainer form
			got := Fail(t, model, Ask("Hi"))
			if text := got.Message; !strings.Contains(text, test.says) || !strings.Contains(text, server.Last().Model) ||
				strings.Contains(text, Key) || strings.Contains(text, "\n") {
				t.Errorf("got %q, want one line with the model and %q, and without the key", text, test.says)
			}
			Equal(t, "has a status", got.Status >= 400, true)
			Equal(t, "is temporary", got.Temporary, test.temporary)
			Equal(t, "the wait", got.RetryAfter, test.RetryAfter)
			Equal(t, "is ErrContextExceeded", errors.Is(got, troupe.ErrContextExceeded), test.Kind == TooLong)
		})
	}
}

func retried(t *testing.T, p Provider) {
	_, model := p.start(t, p.halfway(Close, p.Wire.Failure()))
	if got := Fail(t, model, Ask("Hi")); !got.Temporary || !strings.Contains(strings.ToLower(got.Message), "overloaded") {
		t.Errorf("an overload inside the stream gave %+v", got)
	}
	_, model = p.start(t, Reply{Refusal: &Refusal{Kind: RateLimited, RetryAfter: time.Millisecond}}, Reply{Text: "Now."})
	Equal(t, "the answer", Generate(t, troupe.Retry(1)(model), Ask("Hi")).Message().Text, "Now.")
}

// cutStreams ends a reply before and inside each event. A cut may pass only if nothing was lost.
func cutStreams(t *testing.T, p Provider) {
	whole := AskWeather("Oslo", "Rome")
	whole.Reasoning, whole.Text, whole.Signature = "Hm.", "Let me see.", "c2lnbmVk"
	whole.Calls[0].ID, whole.Calls[1].ID = "call_a", "call_b"
	events := p.Wire.Events(whole)
	server, model := p.start(t, Reply{Events: events})
	want := Generate(t, model, Ask("Hi")).Message()
	for i, event := range events {
		for _, part := range []string{"", event[:len(event)/2]} {
			for _, ending := range []Ending{Close, Abort} {
				server.Play(Reply{Events: append(slices.Clone(events[:i]), part), Then: ending})
				reply, err := troupe.Collect(model.Generate(t.Context(), Ask("Hi")))
				if err == nil {
					Equal(t, "a reply cut at "+event, reply.Message(), want)
				} else if failure, ok := errors.AsType[*troupe.ModelError](err); !ok || !failure.Temporary {
					t.Errorf("a cut at %q gave the lasting error %v", event, err)
				}
			}
		}
	}
}

func stalls(t *testing.T, p Provider) {
	for _, reply := range []Reply{{Events: []string{}, Then: Stall}, p.halfway(Stall)} {
		server := Serve(t, p.Wire, reply)
		if got := Fail(t, p.New(server.URL, Key, 50*time.Millisecond), Ask("Hi")); !got.Temporary || !strings.Contains(got.Message, "stalled") {
			t.Errorf("got %+v", got)
		}
	}
}

func stopsEarly(t *testing.T, p Provider) {
	server, model := p.start(t, p.halfway(Stall), p.halfway(Stall))
	wantLeft := func() {
		t.Helper()
		select {
		case <-server.left:
		case <-time.After(patience):
			t.Error("the request went on")
		}
	}
	for range model.Generate(t.Context(), Ask("Hi")) {
		break
	}
	wantLeft()

	cause := errors.New("enough")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	var last error
	for _, last = range model.Generate(ctx, Ask("Hi")) {
		cancel(cause)
	}
	if !errors.Is(last, cause) {
		t.Errorf("a cancelled reply ended in %v", last)
	}
	wantLeft()

	// A break at any chunk must not make the model yield again, which would panic.
	for stop, ended := 0, false; !ended; stop++ {
		reply := AskWeather("Oslo", "Rome")
		reply.Reasoning, reply.Text = "Hm.", "So."
		server.Play(reply)
		seen := 0
		for range model.Generate(t.Context(), Ask("Hi")) {
			if seen++; seen > stop {
				break
			}
		}
		ended = seen <= stop
	}
}
