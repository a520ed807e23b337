// Command sums asks a local model 20 sums, each in a new conversation with the
// calculator, and prints how many it got right. It takes minutes on a CPU.
//
//	go run -C bench ./accuracy/sums [PATH.gguf | OWNER/REPO[:QUANT]]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strconv"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/local"
	"github.com/troupe/troupe/tool/calculator"
)

type sum struct {
	question string
	answer   float64
}

func sums() []sum {
	return []sum{
		{"What is 8347 * 2916?", 8347 * 2916},
		{"48213 + 77958", 48213 + 77958},
		{"What's 90210 minus 34567?", 90210 - 34567},
		{"Divide 98532 by 12.", 98532 / 12},
		{"Compute (417 + 286) * 39", (417 + 286) * 39},
		{"What is 2 to the power of 23?", 1 << 23},
		{"What is the square root of 288369?", 537},
		{"How much is 17.5% of 2480?", 0.175 * 2480},
		{"Multiply 3.75 by 19.2", 3.75 * 19.2},
		{"What is -482 + 1937 - 266?", -482 + 1937 - 266},
		{"What is the remainder when 73519 is divided by 47?", 73519 % 47},
		{"Please work out 1,250,000 / 64 for me.", 1250000.0 / 64},
		{"What is 11 factorial?", 39916800},
		{"What is the average of 312, 877 and 455?", (312 + 877 + 455) / 3},
		{"six hundred and twelve times forty-three", 612 * 43},
		{"A box holds 144 screws. How many screws are in 365 boxes?", 144 * 365},
		{"I had $5,230.50 and spent $1,874.25. How much is left?", 5230.50 - 1874.25},
		{"How many seconds are there in 19 days?", 19 * 24 * 3600},
		{"A train covers 1131 km in 6.5 hours. What is its average speed?", 1131 / 6.5},
		{"A jacket costs 240 euros. What does it cost after a 35% discount?", 240 * 0.65},
	}
}

func main() {
	flag.Parse()
	if err := run(flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ref string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	model := local.New(ref, local.WithProgress(os.Stderr))
	defer model.Close()
	if err := model.Start(ctx); err != nil {
		return err
	}
	runner := troupe.NewRunner(&troupe.Assistant{
		Name:      "helper",
		Model:     model,
		Utilities: []*troupe.Utility{calculator.New()},
		Settings:  troupe.Settings{Temperature: new(0.0), MaxTokens: 150, Reasoning: "none"},
	})
	right, called := 0, 0
	for i, s := range sums() {
		reply, calls := ask(ctx, runner, strconv.Itoa(i), s.question)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		verdict := "WRONG"
		if states(reply, s.answer) {
			verdict = "right"
			right++
		}
		called += min(len(calls), 1)
		fmt.Printf("%s  %s\n       calls %s\n       says  %q\n", verdict, s.question, calls, reply)
	}
	fmt.Printf("%d of %d right; the calculator was called for %d\n", right, len(sums()), called)
	return nil
}

// ask returns the final reply, which is empty if the turn failed, and the calls' arguments.
func ask(ctx context.Context, runner *troupe.Runner, conversation, question string) (reply string, calls []string) {
	for event, err := range runner.Send(ctx, conversation, troupe.User(question)) {
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			return "", calls
		}
		if event.Type == troupe.EventMessage && event.Role == troupe.RoleAssistant {
			reply = event.Text
			for _, call := range event.Calls {
				calls = append(calls, string(call.Arguments))
			}
		}
	}
	return reply, calls
}

// states reports whether one of the numbers in reply is exactly answer.
func states(reply string, answer float64) bool {
	for _, text := range regexp.MustCompile(`-?\d+(,\d{3})*(\.\d+)?`).FindAllString(reply, -1) {
		if number, _ := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64); number == answer {
			return true
		}
	}
	return false
}
