// Command routing gives a router the requests of CLINC150, and prints how many reach the
// right agent, and how soon. A request that is no agent's is right if it reaches none.
//
//	go run -C bench ./accuracy/routing [-skip CASES] [-n CASES] [-replies FILE] [-cut BYTES] [-embeddings NAME] AGENTS.jsonl CASES.jsonl [MODEL]
//
// The router is that of a workspace with default settings. Each request opens a
// conversation, which is left once the router has handed over or answered.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/bench/accuracy/internal/cases"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/workspace"
)

type agent struct {
	Name, Description string
	Examples          []string
}

var cut = flag.Int("cut", 0, "to save time, take so many bytes of text for an answer, though a call might follow")

func main() {
	chosen := cases.Flags()
	embeddings := flag.String("embeddings", "", "the embedder, as in troupe.yaml; the default is the workspace's")
	flag.Parse()
	if err := run(chosen, flag.Arg(0), flag.Arg(1), cmp.Or(flag.Arg(2), "local"), *embeddings); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(chosen *cases.Run, agentsFile, casesFile, model, embeddings string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	agents, err := cases.Read[agent](agentsFile)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "routing-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := writeWorkspace(dir, agents, embeddings); err != nil {
		return err
	}
	ws, err := workspace.Load(ctx, workspace.Options{Dirs: []string{dir}, Model: model, Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer ws.Close()
	if problems := ws.Problems(); len(problems) > 0 {
		return problems[0]
	}
	desk, err := ws.Agent("desk")
	if err != nil {
		return err
	}
	runner, total := troupe.NewRunner(desk), &score{}
	err = cases.Each(chosen, casesFile, func(c testCase) (decision, error) { return decide(ctx, runner, c.Says) }, func(c testCase, d decision) {
		if !total.add(c, d) {
			fmt.Printf("wrong %q: %s by %s, not %s\n", c.Says, cmp.Or(d.Agent, "none"), d.By, cmp.Or(c.Agent, "none"))
		}
	})
	fmt.Print(total)
	return err
}

func writeWorkspace(dir string, agents []agent, embeddings string) error {
	errs := []error{os.Mkdir(filepath.Join(dir, "agents"), 0o700)}
	write := func(name, format string, args ...any) {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, format, args...), 0o600))
	}
	var names []string
	for _, a := range agents {
		examples, _ := json.Marshal(a.Examples)
		write("agents/"+a.Name+".md", "---\ndescription: %q\nexamples: %s\n---\nHelp the user.\n", a.Description, examples)
		names = append(names, a.Name)
	}
	list, _ := json.Marshal(names)
	write("agents/desk.md", "---\ntype: router\nagents: %s\n---\nYou are the front desk.\n", list)
	if embeddings != "" {
		write("troupe.yaml", "embeddings: %q\n", embeddings)
	}
	return errors.Join(errs...)
}

func decide(ctx context.Context, runner *troupe.Runner, says string) (decision, error) {
	began, written := time.Now(), 0
	for event, err := range runner.Send(ctx, rand.Text(), troupe.User(says)) {
		switch {
		case err != nil:
			return decision{}, err
		case event.Type == route.EventRoute:
			var move struct {
				By string `json:"chosen_by"`
			}
			err := json.Unmarshal(event.Data, &move)
			return decision{event.Name, move.By, time.Since(began)}, err
		case event.Type == troupe.EventNotice:
			fmt.Fprintln(os.Stderr, event.Text)
		case event.Type == troupe.EventDelta && *cut > 0:
			if written += len(event.Text); written >= *cut {
				return decision{"", "model", time.Since(began)}, nil
			}
		}
	}
	return decision{"", "model", time.Since(began)}, ctx.Err()
}
