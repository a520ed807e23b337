package troupe_test

import (
	"context"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

type basket struct {
	Fruit string   `json:"fruit" jsonschema:"enum=apple,enum=pear"`
	Count int      `json:"count" jsonschema:"how many to buy,minimum=1,maximum=99"`
	Notes []string `json:"notes,omitempty" jsonschema:"wishes, in the customer's words"`
}

func TestAskHoldsAnAnswerToItsTags(t *testing.T) {
	model := modeltest.New(modeltest.Say(`{"fruit":"banana","count":-5}`), modeltest.Say(`{"fruit":"pear","count":2,"notes":null}`))
	got, err := troupe.Ask[basket](t.Context(), troupe.NewRunner(&troupe.Assistant{Model: model}), "c", troupe.User("Pick."))
	if err != nil || got.Fruit != "pear" || got.Count != 2 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAToolHoldsItsArgumentsToTheirTags(t *testing.T) {
	tool := troupe.Func("buy", "", func(_ context.Context, in basket) (basket, error) { return in, nil })
	got := tool.Invoke(t.Context(), `{"fruit":"banana","count":-5}`, nil)
	if !got.Error || !strings.Contains(got.Text, `"pear"`) || !strings.Contains(got.Text, "at least 1") {
		t.Errorf("got %+v", got)
	}
}
