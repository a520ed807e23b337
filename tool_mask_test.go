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
	for name, run := range map[string]func() (troupe.Result, error){
		"text":  func() (troupe.Result, error) { return troupe.Result{Text: key}, nil },
		"error": func() (troupe.Result, error) { return troupe.Result{}, errors.New(key) },
		"panic": func() (troupe.Result, error) { panic(key) },
		"file": func() (troupe.Result, error) {
			return troupe.Result{Parts: []troupe.Part{troupe.File("a.txt", []byte(key))}}, nil
		},
	} {
		result := troupe.Func("show", "", func(context.Context, struct{}) (troupe.Result, error) { return run() }).Invoke(t.Context(), "{}", nil)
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
