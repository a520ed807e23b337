package callsyntax

import (
	"context"

	"github.com/troupe/troupe"
)

// An Ask is what a request said about tools before they became text. A model
// that can constrain its output makes a grammar from it.
type Ask struct {
	Syntax *Syntax
	Tools  []*troupe.Tool
	Choice troupe.ToolChoice
	// OpenReasoning says that the reply begins inside a <think> block.
	OpenReasoning bool
}

type askKey struct{}

// WithAsk returns the context for one call of the model that is asked.
func WithAsk(ctx context.Context, ask *Ask) context.Context {
	return context.WithValue(ctx, askKey{}, ask)
}

// AskFrom returns nil unless the request offers tools in a known syntax.
func AskFrom(ctx context.Context) *Ask {
	ask, _ := ctx.Value(askKey{}).(*Ask)
	return ask
}
