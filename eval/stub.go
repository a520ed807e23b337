package eval

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/troupe/troupe"
)

const defaultReason = "the user declined"

// enter gives a scope its own copy of the stubs, which it uses up.
func (r *run) enter(scope int, s step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.stubs = maps.Clone(s.stubs)
	r.scopes[scope] = s
}

// stub returns a tool's next result. The last one repeats.
func (r *run) stub(tool string) (troupe.Result, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, scope := range r.scopes {
		if results := scope.stubs[fold(tool)]; len(results) > 0 {
			scope.stubs[fold(tool)] = results[min(1, len(results)-1):]
			return results[0], true
		}
	}
	return troupe.Result{}, false
}

func (r *run) stubTools(next troupe.ToolFunc) troupe.ToolFunc {
	return func(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
		if result, ok := r.stub(call.Name); ok {
			return result, nil
		}
		if r.tape != nil {
			return r.tape.Call(ctx, call, next)
		}
		return next(ctx, call)
	}
}

// answers settles every call that waits.
func (r *run) answers() (inputs []troupe.Input) {
	for _, wait := range troupe.Waiting(r.Log) {
		inputs = append(inputs, r.answer(wait.Calls[0], wait.Needs))
	}
	return inputs
}

func (r *run) answer(c troupe.Call, needs troupe.Need) troupe.Event {
	describes := func(p pattern) bool { return p.describes(c) }
	for _, scope := range r.scopes {
		if i := slices.IndexFunc(scope.deny, describes); i >= 0 {
			return troupe.Deny(c.ID, cmp.Or(scope.deny[i].reason, defaultReason))
		}
		if needs != troupe.NeedResult && slices.ContainsFunc(scope.approve, describes) {
			return troupe.Approve(c.ID)
		}
	}
	if needs != troupe.NeedResult {
		return troupe.Deny(c.ID, defaultReason)
	}
	if result, ok := r.stub(c.Name); ok {
		return troupe.Complete(c.ID, result)
	}
	return troupe.Deny(c.ID, "the case has no stub for this tool, which a client runs")
}
