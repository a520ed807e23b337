package middleware_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/middleware"
	"github.com/troupe/troupe/model/modeltest"
)

func Example() {
	hosted := modeltest.New(modeltest.Call("clock", "{}"), modeltest.Reply{Err: errors.New("overloaded")})
	local := modeltest.New(modeltest.Say("It is noon."))
	clock := troupe.Func("clock", "Tell the time.", func(context.Context, struct{}) (string, error) { return "12:00", nil })

	agent := middleware.Print(os.Stdout)(&troupe.Assistant{
		Name:            "helper",
		Model:           middleware.Fallback(hosted, local),
		Tools:           []*troupe.Tool{clock},
		ModelMiddleware: []troupe.ModelMiddleware{middleware.RateLimit(60, time.Minute), middleware.TokenBudget(200_000)},
	})
	if _, err := troupe.Ask[string](context.Background(), troupe.NewRunner(agent), "c", troupe.User("What time is it?")); err != nil {
		fmt.Println(err)
	}
	// Output:
	// user: What time is it?
	// helper calls clock {}
	//   clock returned: 12:00
	// [overloaded (trying the next model)]
	// helper: It is noon.
}

func ExampleHumanInput() {
	keyboard := bufio.NewScanner(strings.NewReader("\nLet me ask my manager.\n")) // or os.Stdin
	operator := middleware.HumanInput(func(context.Context, *troupe.Turn) (string, error) {
		keyboard.Scan()
		return keyboard.Text(), keyboard.Err()
	})
	runner := troupe.NewRunner(operator(&troupe.Assistant{Model: modeltest.New(modeltest.Say("Hello."))}))

	fmt.Println(troupe.Ask[string](context.Background(), runner, "c", troupe.User("Hi")))
	fmt.Println(troupe.Ask[string](context.Background(), runner, "c", troupe.User("Can I have a discount?")))
	// Output:
	// Hello. <nil>
	// Let me ask my manager. <nil>
}
