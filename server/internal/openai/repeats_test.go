package openai

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
)

func TestALostRequestIsRememberedForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &repeats{store: troupe.NewMemoryStore()}
		begin := func(caller context.Context, want error) func() {
			t.Helper()
			end, err := g.begin(caller, fingerprint{})
			if !errors.Is(err, want) {
				t.Fatalf("got %v, want %v", err, want)
			}
			return end
		}
		begin(t.Context(), nil) // it waits so long that the store has forgotten it
		time.Sleep(2 * repeatPeriod)

		caller, leave := context.WithCancel(t.Context())
		end := begin(caller, nil)
		leave()
		end()
		for _, want := range []error{errRepeated, errRepeated, nil} {
			begin(t.Context(), want)
			time.Sleep(repeatPeriod)
		}
	})
}
