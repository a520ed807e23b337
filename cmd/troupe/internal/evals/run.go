package evals

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/eval"
	"github.com/troupe/troupe/workspace"
)

// A candidate is the workspace on one model, with a trial for each case.
type candidate struct {
	model     string
	workspace *workspace.Workspace
	trials    []*trial
}

// A trial is a case on one model.
type trial struct {
	*eval.Case
	agent troupe.Agent
	// broken says why there is no agent.
	broken error
	// results are those of the runs that have finished.
	results []eval.Result
}

// loadCandidates also returns what it has loaded when it fails, so that the caller can close it.
func (e *evaluation) loadCandidates(ctx context.Context) (all []candidate, _ error) {
	models := e.models
	if len(models) == 0 {
		models = []string{""}
	}
	for _, model := range models {
		options := e.app.WorkspaceOptions()
		if options.Model = model; e.record || e.replay {
			options.WrapModel = eval.Recordable
		}
		ws, err := e.app.LoadWith(ctx, options)
		if err != nil {
			return all, err
		}
		if e.replay {
			model = "replay"
		}
		all = append(all, candidate{model: cmp.Or(model, modelsIn(ws)), workspace: ws})
	}
	return all, nil
}

func modelsIn(ws *workspace.Workspace) string {
	var models []string
	for _, agent := range ws.Agents() {
		if agent.Model != "" && !slices.Contains(models, agent.Model) {
			models = append(models, agent.Model)
		}
	}
	return cmp.Or(strings.Join(models, "+"), "none")
}

// runOptions gives every candidate the same judge and user, so that they can be compared.
func (e *evaluation) runOptions(ws *workspace.Workspace) (options eval.Options, err error) {
	if options.Judge, err = ws.Model(e.judge); err != nil {
		return options, console.Usagef("--judge: %w", err)
	}
	if options.User, err = ws.Model(cmp.Or(e.user, e.judge)); err != nil {
		return options, console.Usagef("--user: %w", err)
	}
	if e.record {
		options.Mode = eval.Record
	} else if e.replay {
		options.Mode = eval.Replay
	}
	return options, nil
}

func (e *evaluation) addTrials(c *candidate, cases []*eval.Case) error {
	for _, one := range cases {
		t := &trial{Case: one}
		if t.agent, t.broken = c.workspace.Agent(cmp.Or(one.Agent, e.app.AgentName)); t.broken != nil && one.Agent == "" {
			_, err := e.app.NamedAgent(c.workspace)
			return err
		}
		c.trials = append(c.trials, t)
	}
	return nil
}

// runAll reports whether every run has finished. It takes one model at a time, so
// that their times are fair, and local ones need not share the memory.
func (e *evaluation) runAll(ctx context.Context, candidates []candidate, options eval.Options) bool {
	var mu sync.Mutex
	done, total := 0, len(candidates)*len(candidates[0].trials)*e.repeat
	slots := make(chan struct{}, e.parallel)
	for i, c := range candidates {
		var running sync.WaitGroup
		for n := 0; n < len(c.trials)*e.repeat && ctx.Err() == nil; n++ {
			t := c.trials[n%len(c.trials)]
			slots <- struct{}{}
			running.Go(func() {
				defer func() { <-slots }()
				result := e.runOnce(ctx, t, options)
				if result.Err != nil && ctx.Err() != nil {
					return
				}
				mu.Lock()
				defer mu.Unlock()
				done++
				t.results = append(t.results, result)
				e.Note(term.Dim, "[%d/%d] %s  %s  %s  %s", done, total, statusOf(result), t.Name, c.model, seconds(result.Elapsed.Seconds()))
			})
		}
		if running.Wait(); i > 0 { // the first has the judge
			c.workspace.Close()
		}
	}
	return done == total
}

func (e *evaluation) runOnce(ctx context.Context, t *trial, options eval.Options) eval.Result {
	if err := cmp.Or(t.broken, ctx.Err()); err != nil {
		return eval.Result{Err: err}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, e.timeout, fmt.Errorf("the run took over %v; --timeout allows more", e.timeout))
	defer cancel()
	result := t.Run(ctx, t.agent, options)
	if result.Passed() { // the log is shown only for a failure
		result.Log = nil
	}
	return result
}
