package troupe_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
)

func TestProgressIsShownAndExtendsTheTimeoutUpToALimit(t *testing.T) {
	for _, c := range []struct {
		steps     int
		pause     time.Duration
		limit     time.Duration
		result    string
		lastShown int
	}{
		{5, 40 * time.Second, 10 * time.Minute, "finished", 5},
		{99, 41 * time.Second, 10 * time.Minute, "timed out after 10m0s", 14},
		{5, 61 * time.Second, 10 * time.Minute, "timed out after 1m0s", 0},
		{5, 40 * time.Second, 0, "timed out after 1m0s", 1},
		{900, time.Millisecond, 0, "finished", 10},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, call("slow", `{}`), say("Done."))
			tool := r.toolDoing("slow", func(ctx context.Context) (troupe.Result, error) {
				for step := range c.steps {
					select {
					case <-time.After(c.pause):
						troupe.InvocationFrom(ctx).Progress(fmt.Sprint("step\n", step+1))
					case <-ctx.Done():
						return troupe.Result{}, ctx.Err()
					}
				}
				return troupe.Result{Text: "finished"}, nil
			})
			tool.Timeout, tool.MaxTimeout = time.Minute, c.limit
			events, err := drain(r.runner().Send(t.Context(), id, troupe.User("Go.")))
			if err != nil {
				t.Fatal(err)
			}
			shown := 0
			for _, e := range events {
				if e.Type != troupe.EventToolProgress {
					continue
				}
				if shown++; e.Text != fmt.Sprint("step ", shown) || e.Seq != 0 || e.CallID == "" {
					t.Errorf("%+v: got %+v", c, e)
				}
			}
			result := events[slices.IndexFunc(events, func(e troupe.Event) bool { return e.Type == troupe.EventToolResult })]
			if shown != c.lastShown || !strings.Contains(result.Text, c.result) {
				t.Errorf("%+v: %d reports, and then %q", c, shown, result.Text)
			}
		})
	}
}
