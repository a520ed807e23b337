// Command decisions gives a local model 60 requests and five tools, and prints
// the share of valid calls and of right decisions. It takes minutes on a CPU.
//
//	go run -C bench ./accuracy/decisions [-format ID|native] [-tuning] [PATH.gguf | OWNER/REPO[:QUANT]]
//
// With -format native the tools go to llama-server's own API and the model's own
// template, which is the baseline. The requests are model-written and
// model-labelled. Tune prompts only with -tuning, which asks others.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/local"
	"github.com/troupe/troupe/toolcall"
)

const maxTokens = 60

func main() {
	format := flag.String("format", "", "a format of calls, or native; the default is the model's")
	tuning := flag.Bool("tuning", false, "ask the requests for tuning")
	parallel := flag.Int("parallel", 1, "how many replies are written at once")
	flag.Parse()
	if err := run(flag.Arg(0), *format, *tuning, *parallel); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ref, format string, tuning bool, parallel int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	tools, requests, err := load(tuning)
	if err != nil {
		return err
	}
	options := []local.Option{local.WithProgress(os.Stderr), local.WithContextSize(2048), local.WithParallel(parallel)}
	if format == "native" {
		options = append(options, local.WithNativeTools())
	} else if format != "" {
		chosen, err := toolcall.Lookup(format)
		if err != nil {
			return err
		}
		options = append(options, local.WithFormat(chosen))
	}
	model := local.New(ref, options...)
	defer model.Close()

	replies, errs := make([]troupe.Message, len(requests)), make([]error, len(requests))
	var all sync.WaitGroup
	for worker := range parallel {
		all.Go(func() {
			for i := worker; i < len(requests); i += parallel {
				replies[i], errs[i] = ask(ctx, model, tools, requests[i].Text)
			}
		})
	}
	all.Wait()
	var total score
	for i, r := range requests {
		if errs[i] != nil {
			return fmt.Errorf("%q: %w", r.Text, errs[i])
		}
		fmt.Printf("%-9s %q\n          %q", total.add(tools, r, replies[i]), r.Text, replies[i].Text)
		for _, call := range replies[i].Calls {
			fmt.Printf(" %s%s%s", call.Name, call.Arguments, call.Problem)
		}
		fmt.Println()
	}
	fmt.Println(total)
	return nil
}

func ask(ctx context.Context, model troupe.Model, tools []*troupe.Tool, text string) (troupe.Message, error) {
	reply, err := troupe.Collect(model.Generate(ctx, &troupe.Request{
		Instruction: []troupe.Section{{Text: "You are a helpful assistant."}},
		Messages:    []troupe.Message{troupe.User(text)},
		Tools:       tools,
		Settings:    troupe.Settings{Temperature: new(0.0), MaxTokens: maxTokens, Reasoning: "none"},
	}))
	if err != nil {
		return troupe.Message{}, err
	}
	return reply.Message(), nil
}
