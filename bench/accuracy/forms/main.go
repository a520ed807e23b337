// Command forms gives a guide the openings of Schema-Guided Dialogue, and prints how many
// stated fields it gets right, and how many others it fills.
//
//	go run -C bench ./accuracy/forms [-skip CASES] [-n CASES] [-replies FILE] [-steps single] [-v] CASES.jsonl [MODEL]
//
// The user says each line of a case in a turn of its own, whatever the guide asks.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/bench/accuracy/internal/cases"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/model/local"
)

var (
	steps   = flag.String("steps", "", "single or separate; the default is the guide's")
	verbose = flag.Bool("v", false, "print every conversation")
)

func main() {
	chosen := cases.Flags()
	flag.Parse()
	if err := run(chosen, flag.Arg(0), flag.Arg(1)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(chosen *cases.Run, file, ref string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	model := local.New(ref, local.WithProgress(os.Stderr))
	defer model.Close()

	var total score
	err := cases.Each(chosen, file, func(c testCase) (outcome, error) { return converse(ctx, model, c) }, func(c testCase, o outcome) {
		if faults := total.add(c, o); len(faults) > 0 || *verbose {
			fmt.Printf("%s: %q\n\tuser: %q\n\tguide: %q\n", c.ID, faults, c.Says, o.Messages)
		}
	})
	fmt.Print(total)
	return err
}

func converse(ctx context.Context, model troupe.Model, c testCase) (o outcome, err error) {
	artifact, err := troupe.ParseSchema(fmt.Appendf(nil, `{"type":"object","properties":%s}`, c.Fields))
	if err != nil {
		return o, err
	}
	assistant := &troupe.Assistant{Model: model, Instruction: troupe.Text(c.Task), Settings: troupe.Settings{Temperature: new(0.0)}}
	runner := troupe.NewRunner(&guide.Guide{Assistant: assistant, Artifact: artifact, Steps: guide.Steps(*steps)})
	id, began := rand.Text(), time.Now()
	var progress guide.Progress
	for i := 0; i < len(c.Says) && !progress.Ended; i++ {
		for event, err := range runner.Send(ctx, id, troupe.User(c.Says[i])) {
			if err != nil {
				return o, err
			}
			if p, ok := guide.ProgressOf(event); ok {
				progress, o.Messages = p, append(o.Messages, event.Text)
			}
		}
	}
	o.Time, o.Ended = time.Since(began), progress.Ended
	return o, json.Unmarshal(progress.Artifact, &o.Form)
}
