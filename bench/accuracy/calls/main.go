// Command calls gives a local model cases of the Berkeley Function Calling Leaderboard, and
// prints how many it gets right. It takes some seconds a case on a CPU.
//
//	go run -C bench ./accuracy/calls [-skip CASES] [-n CASES] [-replies FILE] [-format ID|native] CASES.jsonl [MODEL]
//
// With -replies, each reply is kept in that file, and a later run asks only the cases that it lacks.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/signal"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/bench/accuracy/internal/cases"
	"github.com/troupe/troupe/model/local"
	"github.com/troupe/troupe/toolcall"
)

const maxTokens = 300

func main() {
	chosen := cases.Flags()
	format := flag.String("format", "", "a format of calls, or native; the default is the model's")
	flag.Parse()
	if err := run(chosen, flag.Arg(0), flag.Arg(1), *format); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(chosen *cases.Run, file, ref, format string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	model, err := open(ref, format)
	if err != nil {
		return err
	}
	defer model.Close()

	total := score{}
	err = cases.Each(chosen, file, func(c testCase) (troupe.Message, error) { return ask(ctx, model, c) }, func(c testCase, message troupe.Message) {
		if !total.add(c, message) {
			fmt.Printf("wrong %s: %.100q", c.ID, message.Text)
			for _, call := range message.Calls {
				fmt.Printf(" %s%s%s", call.Name, call.Arguments, call.Problem)
			}
			fmt.Println()
		}
	})
	fmt.Print(total)
	return err
}

func open(ref, format string) (*local.Model, error) {
	options := []local.Option{local.WithProgress(os.Stderr), local.WithContextSize(4096)}
	if format == "native" {
		options = append(options, local.WithNativeTools())
	} else if format != "" {
		chosen, err := toolcall.Lookup(format)
		if err != nil {
			return nil, err
		}
		options = append(options, local.WithFormat(chosen))
	}
	return local.New(ref, options...), nil
}

func ask(ctx context.Context, model troupe.Model, c testCase) (troupe.Message, error) {
	request := &troupe.Request{Tools: c.Tools(), Settings: troupe.Settings{Temperature: new(0.0), MaxTokens: maxTokens, Reasoning: "none"}}
	for _, m := range c.Messages {
		request.Messages = append(request.Messages, troupe.Message{Role: m.Role, Text: m.Content})
	}
	answer, err := troupe.Collect(model.Generate(ctx, request))
	if err != nil {
		return troupe.Message{}, err
	}
	message := answer.Message()
	for i := range message.Calls {
		if call := &message.Calls[i]; !json.Valid(call.Arguments) {
			call.Arguments, call.Problem = json.RawMessage("{}"), "the arguments are not JSON"
		}
	}
	return message, nil
}
