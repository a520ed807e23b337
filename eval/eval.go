// Package eval holds conversations with an agent, and checks what it did.
//
//	cases, err := eval.Load("evals")
//	...
//	for _, c := range cases {
//		if result := c.Run(ctx, agent, eval.Options{Judge: judge}); !result.Passed() {
//			t.Errorf("%s: %v %v", c.Name, result.Failures, result.Err)
//		}
//	}
//
// Cases are YAML files, which docs/evals.md describes. Tools really run, unless a
// case stubs them or is replayed; a call that needs approval is declined, unless the case approves it.
package eval

import (
	"fmt"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/eval/internal/tape"
)

// A Case is a conversation and its checks. [Load] makes one. It is safe for concurrent use.
type Case struct {
	Name string
	// Agent names the agent that the case is for. It is empty for the default one.
	Agent string
	File  string
	Line  int

	// whole holds what counts for all of the conversation.
	whole     step
	turns     []step
	simulated *simulation
	mentions  []mention
}

// Options say how to run a case.
type Options struct {
	// Judge decides on rubrics, and User plays a simulated user. A replay needs neither.
	Judge, User troupe.Model
	Mode        Mode
}

// A Mode says where the models' replies come from.
type Mode int

// To record or replay, each of the agent's models must be wrapped in [Recordable].
// A case's recording is recordings/FILE/CASE.json, in the folder of its file.
const (
	// Live asks the models.
	Live Mode = iota
	// Record also writes their replies and the results of tools that change things,
	// unless the run ends in an error.
	Record
	// Replay asks no model, and runs only tools that are ReadOnly or Contained. A request
	// or another call that was not recorded is an error.
	Replay
)

// Recordable returns a model whose calls [Record] and [Replay] can reach. Outside
// of those it only passes them on. It hides the model's context window, so that a
// replay does not depend on it. It is a [troupe.ModelMiddleware].
func Recordable(model troupe.Model) troupe.Model { return tape.Model(model) }

// A Result is what came of one run.
type Result struct {
	// Failures are the checks that did not hold.
	Failures []Failure
	// Err says why there is no verdict: a model or the judge failed, the context
	// ended, or the run differs from its recording.
	Err error
	// Log is the conversation.
	Log []troupe.Event
	// Usage and Elapsed are the agent's, without the judge's and the simulated user's.
	Usage   troupe.Usage
	Elapsed time.Duration
}

// Passed reports whether the run came to its end, and every check held.
func (r Result) Passed() bool { return r.Err == nil && len(r.Failures) == 0 }

// A Failure is a check that did not hold.
type Failure struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Message says what was wanted, and what happened.
	Message string `json:"message"`
}

// String returns "FILE:LINE: MESSAGE".
func (f Failure) String() string { return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message) }
