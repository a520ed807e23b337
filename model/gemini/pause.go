package gemini

import (
	"context"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/answer"
	"github.com/troupe/troupe/model/internal/wire"
)

// maxPauses is how often a reply is continued. A response holds 65,536 tokens,
// or half of that if it is not streamed, and a reply can have 1,048,576.
const maxPauses = 32

// readAll asks for a reply, and again with its token whenever the server pauses it.
func (m *Model) readAll(ctx context.Context, n *wire.Negotiation[dialect], r *reply) (spent *troupe.Usage, err error) {
	for pauses := 0; ; pauses++ {
		if err := n.Exchange(ctx, m.client, r); err != nil {
			return nil, err
		}
		if usage := r.usage; usage != (troupe.Usage{}) {
			usage.Model = m.name
			spent = spent.Plus(&usage)
		}
		if !r.paused {
			return spent, nil
		}
		if r.token == "" || pauses == maxPauses {
			r.out.Lose(answer.Unfinished)
			return spent, nil
		}
		r.sent.continuation = r.token
		r.usage, r.prompt, r.toolPrompt, r.finish, r.paused, r.token = troupe.Usage{}, 0, 0, "", false, ""
	}
}
