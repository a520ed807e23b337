// Command intake leads ten scripted patients through the patient intake on a local
// model, and prints how many fields were right. It takes minutes on a CPU. From the
// repository's root:
//
//	go run -C bench ./accuracy/intake [-tuning] [-parallel N] [MODEL]
//
// The patients are model-written and model-labelled. Tune prompts only with -tuning,
// which takes others.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/model/local"
	"github.com/troupe/troupe/workspace"
)

var (
	//go:embed users.jsonl
	measuredUsers string
	//go:embed tuning.jsonl
	tuningUsers string
)

func main() {
	dir := flag.String("w", "../examples/patient-intake", "the workspace")
	tuning := flag.Bool("tuning", false, "take the patients for tuning")
	parallel := flag.Int("parallel", 5, "how many replies are written at once")
	flag.Parse()
	lines := measuredUsers
	if *tuning {
		lines = tuningUsers
	}
	if err := run(*dir, flag.Arg(0), lines, *parallel); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(dir, ref, lines string, parallel int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	users, err := readUsers(lines)
	if err != nil {
		return err
	}
	example, err := loadGuide(ctx, dir)
	if err != nil {
		return err
	}
	model := local.New(ref, local.WithProgress(os.Stderr), local.WithContextSize(3072), local.WithParallel(parallel))
	defer model.Close()

	var (
		all   sync.WaitGroup
		mu    sync.Mutex
		total score
	)
	for worker := range parallel {
		all.Go(func() {
			for i := worker; i < len(users) && ctx.Err() == nil; i += parallel {
				got := interview(ctx, *example, model, users[i])
				mu.Lock()
				fmt.Printf("%sform: %s\nwrong: %v\n\n", got.transcript, got.Artifact, total.add(example.Artifact, users[i], got))
				mu.Unlock()
			}
		})
	}
	all.Wait()
	fmt.Println(total)
	return ctx.Err()
}

// loadGuide returns the workspace's guide itself, whose model and budget are to be replaced.
func loadGuide(ctx context.Context, dir string) (found *guide.Guide, err error) {
	catch := func(agent troupe.Agent) troupe.Agent {
		if g, ok := agent.(*guide.Guide); ok {
			found = g
		}
		return agent
	}
	ws, err := workspace.Load(ctx, workspace.Options{Dirs: []string{dir}, Model: "local", Middleware: []troupe.Middleware{catch}})
	if err != nil {
		return nil, err
	}
	if found == nil {
		err = fmt.Errorf("%s has no guide that loads", dir)
	}
	return found, errors.Join(err, ws.Close())
}
