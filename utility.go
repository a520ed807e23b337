package troupe

import "context"

// A Utility is one ability of an agent: some tools, and the prompt that teaches
// them. It is switched on and off as a whole. Do not change a utility while an
// agent uses it: change a copy.
type Utility struct {
	// Name is what agents and conversations switch, in any letter case.
	Name        string
	Description string
	// Access tells people, a line each, what the utility would run and where it would
	// connect, such as "runs grep -c {{text}}". It holds no secrets.
	Access []string
	// Prompt joins the instruction while the utility is on.
	Prompt Prompt
	Tools  []*Tool
	// Discover, if set, gives more tools. It is called before each model call, so
	// it should cache. If it fails, listeners are told and the turn goes on.
	Discover func(ctx context.Context) ([]*Tool, error)
	// When, if set, keeps the utility off while it returns false.
	When func(State) bool
	// Opens, if set, reports the files that the utility's tools read for the model.
	// A [Request] has those without their Data, for ModelMiddleware to replace.
	Opens func(Part) bool

	// ModelMiddleware and ToolMiddleware wrap all of the agent's model calls and
	// tool calls while the utility is on, inside the agent's own.
	ModelMiddleware []ModelMiddleware
	ToolMiddleware  []ToolMiddleware
}

// A Prompt writes a part of the instruction, before each model call. While it
// returns the same text, providers can reuse their cache.
type Prompt func(ctx context.Context, turn *Turn) (string, error)

// Text returns a prompt that never changes.
func Text(text string) Prompt {
	return func(context.Context, *Turn) (string, error) { return text, nil }
}
