package evals

import (
	"fmt"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/eval"
	"github.com/troupe/troupe/workspace"
)

// maxFailures is how many different failures a case shows. --json shows them all.
const maxFailures = 10

// A verdict is that of a run, or of all of a case's runs.
type verdict string

const (
	verdictPassed verdict = "passed"
	verdictFailed verdict = "failed"
	verdictError  verdict = "error"
	// verdictSkipped is a case of which no run had finished at Ctrl-C.
	verdictSkipped verdict = "skipped"
)

type evalReport struct {
	Passed      bool                `json:"passed"`
	Interrupted bool                `json:"interrupted"`
	Models      []modelReport       `json:"models"`
	Problems    []workspace.Problem `json:"problems"`
}

type cost struct {
	Input   int     `json:"input_tokens"`
	Output  int     `json:"output_tokens"`
	Seconds float64 `json:"seconds"`
}

func (c *cost) add(more cost) {
	*c = cost{c.Input + more.Input, c.Output + more.Output, c.Seconds + more.Seconds}
}

type modelReport struct {
	Model string `json:"model"`
	cost
	Cases []caseReport `json:"cases"`
}

type caseReport struct {
	Name   string  `json:"name"`
	File   string  `json:"file"`
	Line   int     `json:"line"`
	Status verdict `json:"status"`
	Passes int     `json:"passes"`
	cost
	Runs []runReport `json:"runs"`
}

type runReport struct {
	Status verdict `json:"status"`
	cost
	Failures []eval.Failure `json:"failures,omitempty"`
	Error    string         `json:"error,omitempty"`
	Events   []troupe.Event `json:"events,omitempty"`
}

func statusOf(result eval.Result) verdict {
	switch {
	case result.Err != nil:
		return verdictError
	case !result.Passed():
		return verdictFailed
	}
	return verdictPassed
}

func (r *evalReport) sum(candidates []candidate, threshold float64) {
	r.Passed, r.Problems = !r.Interrupted && len(r.Problems) == 0, append([]workspace.Problem{}, r.Problems...)
	for _, c := range candidates {
		model := modelReport{Model: c.model, Cases: []caseReport{}}
		for _, t := range c.trials {
			one := t.sum(threshold)
			model.add(one.cost)
			model.Cases, r.Passed = append(model.Cases, one), r.Passed && one.Status == verdictPassed
		}
		r.Models = append(r.Models, model)
	}
}

func (t *trial) sum(threshold float64) caseReport {
	c := caseReport{Name: t.Name, File: t.File, Line: t.Line, Status: verdictPassed, Runs: []runReport{}}
	for _, result := range t.results {
		run := runReport{
			Status: statusOf(result), cost: cost{result.Usage.Input, result.Usage.Output, result.Elapsed.Seconds()},
			Failures: result.Failures, Events: result.Log,
		}
		if result.Err != nil { // no threshold excuses a run without a verdict
			run.Error, c.Status = result.Err.Error(), verdictError
		} else if result.Passed() {
			c.Passes++
		}
		c.add(run.cost)
		c.Runs = append(c.Runs, run)
	}
	if len(c.Runs) == 0 {
		c.Status = verdictSkipped
	} else if c.Status != verdictError && float64(c.Passes)/float64(len(c.Runs)) < threshold {
		c.Status = verdictFailed
	}
	return c
}

// failureLines lists the runs' failures and errors, each once.
func (c caseReport) failureLines() []string {
	var lines []string
	counts := map[string]int{}
	count := func(line string) {
		if counts[line]++; counts[line] == 1 {
			lines = append(lines, line)
		}
	}
	for _, run := range c.Runs {
		for _, failure := range run.Failures {
			count(failure.String())
		}
		if run.Error != "" {
			count(fmt.Sprintf("%s:%d: %s", c.File, c.Line, run.Error))
		}
	}
	for i, line := range lines {
		if counts[line] > 1 {
			lines[i] += fmt.Sprintf(" (%d times)", counts[line])
		}
	}
	if more := len(lines) - maxFailures; more > 0 {
		lines = append(lines[:maxFailures], fmt.Sprintf("and %d more, which --json lists", more))
	}
	return lines
}

// notices lists what the runs left out or guessed, each once. A case may pass in spite of that.
func (c caseReport) notices() (texts []string) {
	for _, run := range c.Runs {
		for _, event := range run.Events {
			if event.Type == troupe.EventNotice && !slices.Contains(texts, event.Text) {
				texts = append(texts, event.Text)
			}
		}
	}
	return texts
}

func (m modelReport) count(status verdict) int {
	return len(slices.DeleteFunc(slices.Clone(m.Cases), func(c caseReport) bool { return c.Status != status }))
}
