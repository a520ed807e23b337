// Local measures troupe on a real local model: its pace against llama-server's
// own, and how much of each prompt is evaluated again. It downloads what is missing.
//
//	go run ./local [-rounds N] [MODEL]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/local"
	"github.com/troupe/troupe/tool/calculator"
)

const contextSize = 4096

// recorder stands in for llama-server, to count its starts and learn the model's file.
const recorder = "#!/bin/sh\nprintf '%s\\n' \"$@\" >>\"$0.log\"\nexec \"$0.real\" \"$@\"\n"

func main() {
	log.SetFlags(0)
	rounds := flag.Int("rounds", 7, "how often to measure the pace")
	flag.Parse()
	name := "HuggingFaceTB/SmolLM2-135M-Instruct"
	if flag.NArg() > 0 {
		name = flag.Arg(0)
	}
	if err := run(context.Background(), name, max(*rounds, 1)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, name string, rounds int) error {
	program, err := local.FindServer(ctx, os.Stderr)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "troupe-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	standIn := filepath.Join(dir, "llama-server")
	if err := os.WriteFile(standIn, []byte(recorder), 0o700); err != nil {
		return err
	}
	if err := os.Symlink(program, standIn+".real"); err != nil {
		return err
	}
	model := local.New(name, local.WithServer(standIn), local.WithContextSize(contextSize), local.WithProgress(os.Stderr))
	defer model.Close()

	if err := printReuse(ctx, model); err != nil {
		return err
	}
	arguments, err := os.ReadFile(standIn + ".log")
	if err != nil {
		return err
	}
	launches := strings.Split(string(arguments), "--model\n")[1:]
	fmt.Printf("Models loaded for %d conversations: %d\n\n", conversations, len(launches))

	file, _, _ := strings.Cut(launches[0], "\n")
	plain, err := startPlain(ctx, program, file, filepath.Join(dir, "plain.sock"))
	if err != nil {
		return err
	}
	defer plain.close()
	return printPace(ctx, model, plain, rounds)
}

func assistant(model troupe.Model, maxTokens int, withTools bool) *troupe.Assistant {
	a := &troupe.Assistant{
		Model: model, Instruction: troupe.Text("You are a helpful assistant."), MaxSteps: 3,
		Settings: troupe.Settings{MaxTokens: maxTokens, Temperature: new(0.0)},
	}
	if withTools {
		a.Utilities = []*troupe.Utility{calculator.New()}
	}
	return a
}

// send runs a turn, and returns the usage of each of its replies.
func send(ctx context.Context, runner *troupe.Runner, id, text string) (replies []troupe.Usage, err error) {
	for event, err := range runner.Send(ctx, id, troupe.User(text)) {
		if err != nil {
			return nil, err
		}
		if event.Usage != nil {
			replies = append(replies, *event.Usage)
		}
	}
	if len(replies) == 0 {
		return nil, fmt.Errorf("the reply to %q has no usage", text)
	}
	return replies, nil
}
