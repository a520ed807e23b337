package troupe

import (
	"cmp"
	"context"
	"errors"

	"github.com/troupe/troupe/internal/toolname"
)

// AgentTool offers an agent as a tool, named after it. The agent sees only the
// request, and the caller only its answer. Its events are stored in a branch, so
// it can wait for an approval, and after a crash it goes on where it was.
func AgentTool(agent Agent) *Tool {
	type input struct {
		Request string `json:"request" jsonschema:"what to ask for, with all that the agent needs to know"`
	}
	profile := agent.Describe()
	name := legalName(cmp.Or(profile.Name, "agent"))
	tool := Func(name, toolname.Describe(name, profile.Name, "", profile.Description), func(ctx context.Context, in input) (Result, error) {
		call := InvocationFrom(ctx)
		if call == nil || call.emit == nil {
			return Result{}, errors.New("an agent's tool runs only as itself; copy the Tool, not just its Run")
		}
		branch := call.Turn.Branch(call.ID, User(in.Request))
		if err := relay(branch.Delegate(ctx, agent), call.emit); err != nil {
			return Result{}, err
		}
		answer, ok := branch.Answer()
		if !ok {
			return Result{Text: "The agent finished without an answer."}, nil
		}
		return Result{Text: answer.Text + answer.Finish.remark(), Parts: answer.Parts}, nil
	})
	tool.nested, tool.Idempotent, tool.Contained, tool.Timeout = true, true, true, -1
	return tool
}

// legalName leaves a name that is legal as it is, since stored calls may have it.
func legalName(name string) string {
	if isIdentifier(name, 64) {
		return name
	}
	return toolname.Make("", name)
}
