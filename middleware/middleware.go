// Package middleware has the wrappers for agents, models and tools that most
// programs need. Retries are [troupe.Retry].
//
//	log := middleware.Log{Logger: slog.Default()}
//	agent := middleware.Print(os.Stdout)(&troupe.Assistant{
//		Model:           middleware.Fallback(hosted, local),
//		ModelMiddleware: []troupe.ModelMiddleware{log.Model, middleware.RateLimit(60, time.Minute), middleware.TokenBudget(200_000)},
//		ToolMiddleware:  []troupe.ToolMiddleware{log.Tool},
//	})
//
// All of them are safe for concurrent use, and do nothing in a preview.
package middleware

import (
	"context"
	"iter"

	"github.com/troupe/troupe"
)

// around returns next with generate in its place, for all but dry runs.
func around(next troupe.Model, generate func(context.Context, *troupe.Request, func(troupe.Chunk, error) bool)) troupe.Model {
	return &wrapped{next, generate}
}

type wrapped struct {
	next     troupe.Model
	generate func(context.Context, *troupe.Request, func(troupe.Chunk, error) bool)
}

func (w *wrapped) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	if request.DryRun {
		return w.next.Generate(ctx, request)
	}
	return func(yield func(troupe.Chunk, error) bool) { w.generate(ctx, request, yield) }
}

func (w *wrapped) Unwrap() troupe.Model { return w.next }

// An agent is another with run in its place, for all but dry runs. Its profile
// follows the other's, which a workspace may reload.
type agent struct {
	troupe.Agent
	run func(context.Context, *troupe.Turn, func(troupe.Event, error) bool)
}

func (a *agent) Run(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
	if turn.DryRun() {
		return a.Agent.Run(ctx, turn)
	}
	return func(yield func(troupe.Event, error) bool) { a.run(ctx, turn, yield) }
}
