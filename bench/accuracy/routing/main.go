// Command routing gives the support desk 30 requests, and prints the share that
// reached the right agent. It takes minutes on a CPU. From the repository's root:
//
//	go run -C bench ./accuracy/routing [-tuning] [-m PROVIDER/MODEL]
//
// Each request opens a conversation, which is left at its first move, so only the
// router's model calls are paid for. The requests are model-written and
// model-labelled. Tune prompts only with -tuning, which asks others.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"iter"
	"os"
	"os/signal"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/workspace"
)

// Each line holds the right agent, a tab, and a request.
var (
	//go:embed requests.tsv
	requests string
	//go:embed tuning.tsv
	tuningRequests string
)

func main() {
	dir := flag.String("w", "../examples/support-desk", "the workspace")
	model := flag.String("m", "local", "the model")
	tuning := flag.Bool("tuning", false, "ask the requests for tuning")
	flag.Parse()
	lines := requests
	if *tuning {
		lines = tuningRequests
	}
	if err := run(*dir, *model, lines); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(dir, model, lines string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ws, err := workspace.Load(ctx, workspace.Options{Dirs: []string{dir}, Model: model, Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer ws.Close()
	desk, err := ws.Agent("")
	if err != nil {
		return err
	}
	return score(ctx, os.Stdout, desk, lines)
}

func score(ctx context.Context, out io.Writer, desk troupe.Agent, lines string) error {
	runner := troupe.NewRunner(desk)
	right, total := 0, 0
	for line := range strings.Lines(lines) {
		want, text, _ := strings.Cut(strings.TrimSpace(line), "\t")
		total++
		got, said := chosen(runner.Send(ctx, fmt.Sprint("request-", total), troupe.User(text)))
		if ctx.Err() != nil {
			return ctx.Err()
		}
		verdict := "wrong"
		if got == want {
			verdict, right = "right", right+1
		}
		fmt.Fprintf(out, "%s %-8s %q\n     %s\n", verdict, want, text, said)
	}
	fmt.Fprintf(out, "%d of %d reached the right agent\n", right, total)
	return nil
}

// chosen returns the agent that the router wants, even if a redirect runs before
// it, and what the router's model wrote.
func chosen(events iter.Seq2[troupe.Event, error]) (agent, said string) {
	for event, err := range events {
		switch {
		case err != nil:
			return "", said + " " + err.Error()
		case event.Type == troupe.EventMessage && event.Role == troupe.RoleAssistant:
			said += " " + event.Text
			for _, call := range event.Calls {
				said += call.Name + string(call.Arguments)
			}
		case event.Type == route.EventRoute:
			var move struct{ Stack, Missing []string }
			if json.Unmarshal(event.Data, &move) == nil && len(move.Missing) > 0 {
				return move.Stack[len(move.Stack)-2], said
			}
			return event.Name, said
		}
	}
	return "", said
}
