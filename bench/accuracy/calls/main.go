// Command calls gives a local model cases of the Berkeley Function Calling Leaderboard, and
// prints how many it gets right. It takes some seconds a case on a CPU.
//
//	go run -C bench ./accuracy/calls [-n CASES] [-replies FILE] [-format ID|native] CASES.jsonl [MODEL]
//
// With -replies, each reply is kept in that file, and a later run asks only the cases that it lacks.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/local"
	"github.com/troupe/troupe/toolcall"
)

const maxTokens = 300

type reply struct {
	ID      string
	Message troupe.Message
}

func main() {
	count := flag.Int("n", 0, "ask only the first so many cases")
	replies := flag.String("replies", os.DevNull, "a file that keeps the replies of one model, to resume from")
	format := flag.String("format", "", "a format of calls, or native; the default is the model's")
	flag.Parse()
	if err := run(flag.Arg(0), flag.Arg(1), *format, *replies, *count); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(casesFile, ref, format, repliesFile string, count int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	cases, err := readLines[testCase](casesFile)
	if err != nil {
		return err
	}
	if count > 0 {
		cases = cases[:min(count, len(cases))]
	}
	kept, err := os.OpenFile(repliesFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer kept.Close()
	earlier, err := readLines[reply](repliesFile)
	if err != nil {
		return err
	}
	known := map[string]troupe.Message{}
	for _, r := range earlier {
		known[r.ID] = r.Message
	}
	model, err := open(ref, format)
	if err != nil {
		return err
	}
	defer model.Close()

	total := score{}
	for _, c := range cases {
		message, found := known[c.ID]
		if !found {
			if message, err = ask(ctx, model, c); err != nil {
				return fmt.Errorf("%s: %w", c.ID, err)
			}
			if err := json.NewEncoder(kept).Encode(reply{c.ID, message}); err != nil {
				return err
			}
		}
		if !total.add(c, message) {
			fmt.Printf("wrong %s: %.100q", c.ID, message.Text)
			for _, call := range message.Calls {
				fmt.Printf(" %s%s%s", call.Name, call.Arguments, call.Problem)
			}
			fmt.Println()
		}
	}
	fmt.Print(total)
	return nil
}

func readLines[T any](name string) (values []T, err error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); ; {
		var value T
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: entry %d: %w", name, len(values)+1, err)
		}
		values = append(values, value)
	}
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
