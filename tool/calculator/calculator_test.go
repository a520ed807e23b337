package calculator

import (
	"context"
	"errors"
	"testing"
)

func TestResults(t *testing.T) {
	for _, test := range []struct {
		expressions []string
		want        string
		failed      bool
	}{
		{[]string{"6*7"}, "42", false},
		{[]string{"1/0"}, "division by zero", true},
		{[]string{"6 *\n7 =", "1/0", "7/2"}, "6 * 7 = 42\n1/0: error: division by zero\n7/2 = 3.5", false},
		{[]string{"1/0", "2/0"}, "1/0: error: division by zero\n2/0: error: division by zero", true},
		{[]string{"90210", "-", "34567"}, "55643", false},
		{[]string{"2", "+", "3.5", " * ", "2"}, "9", false},
		{[]string{"1", "2", "3"}, "1 = 1\n2 = 2\n3 = 3", false},
		{nil, "give 1 to 100 expressions, not 0", true},
		{make([]string, maxExpressions+1), "give 1 to 100 expressions, not 101", true},
	} {
		result, err := calculate(t.Context(), arguments{test.expressions})
		if err != nil {
			result.Text, result.Error = err.Error(), true
		}
		if result.Text != test.want || result.Error != test.failed {
			t.Errorf("%q gave %+v, want %q", test.expressions, result, test.want)
		}
	}
}

func TestCancellingStopsTheWork(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := calculate(ctx, arguments{[]string{"1", "2"}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
