package calculator_test

import (
	"context"
	"fmt"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/tool/calculator"
)

func Example() {
	tool := calculator.New().Tools[0]
	call := troupe.Call{Arguments: []byte(`{"expressions": ["0.1 + 0.2", "2^64", "sin(30°)", "9^9^9"]}`)}
	result, err := tool.Run(context.Background(), &troupe.Invocation{Call: call})
	if err != nil {
		panic(err)
	}
	fmt.Println(tool.Name, "is read-only:", tool.ReadOnly)
	fmt.Println(result.Text)
	// Output:
	// calculator is read-only: true
	// 0.1 + 0.2 = 0.3
	// 2^64 = 18446744073709551616
	// sin(30°) = 0.5
	// 9^9^9: error: the number is too large: the limit is 10000 digits
}
