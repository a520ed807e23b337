package troupe_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/model/modeltest"
)

func TestWhateverAToolReturnsIsMasked(t *testing.T) {
	const key = "Jj42-configured-key"
	secret.Add(key)
	for name, gives := range map[string]struct {
		result troupe.Result
		err    error
	}{
		"text":  {result: troupe.Result{Text: key}},
		"error": {err: errors.New(key)},
		"panic": {},
		"file":  {result: troupe.Result{Parts: []troupe.Part{troupe.File("a.txt", []byte(key))}}},
	} {
		result := troupe.Func("show", "", func(context.Context, struct{}) (troupe.Result, error) {
			if name == "panic" {
				panic(key)
			}
			return gives.result, gives.err
		}).Invoke(t.Context(), "{}", nil)
		got := result.Text
		for _, part := range result.Parts {
			got += part.Text + string(part.Data)
		}
		if strings.Contains(got, key) || !strings.Contains(got, secret.Mark) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestMiddlewareSeesNoSecret(t *testing.T) {
	secret.Add("Kk43-configured-key")
	var seen string
	agent := &troupe.Assistant{
		Model: modeltest.New(modeltest.Call("show", "{}"), modeltest.Say("ok")),
		Tools: []*troupe.Tool{troupe.Func("show", "", func(ctx context.Context, _ struct{}) (string, error) {
			return "Kk43-configured-key, " + troupe.Credential(ctx), nil
		})},
		ToolMiddleware: []troupe.ToolMiddleware{func(next troupe.ToolFunc) troupe.ToolFunc {
			return func(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
				result, err := next(ctx, call)
				seen = result.Text
				return result, err
			}
		}},
	}
	for _, err := range troupe.NewRunner(agent).Send(troupe.WithCredential(t.Context(), "Bearer callers-own-token"), "c", troupe.User("Hi")) {
		if err != nil {
			t.Fatal(err)
		}
	}
	if want := "[redacted], Bearer [redacted]"; seen != want {
		t.Errorf("got %q, want %q", seen, want)
	}
}
