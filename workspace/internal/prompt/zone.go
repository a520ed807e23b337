package prompt

import (
	"context"
	"iter"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/zone"
)

// CheckZone stores a notice if the conversation names a time zone that does not exist.
func CheckZone(next troupe.Model) troupe.Model {
	return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		var notices []string
		if request.Turn != nil && !request.Summary {
			if name := request.Turn.State()[zone.Key]; name != "" {
				if _, err := zone.Load(name); err != nil {
					notices = append(notices, "the state variable "+zone.Key+" is ignored: "+err.Error())
				}
			}
		}
		return AfterNotices(notices, next.Generate(ctx, request))
	})
}

// AfterNotices puts notices that are stored before a model's reply.
func AfterNotices(notices []string, reply iter.Seq2[troupe.Chunk, error]) iter.Seq2[troupe.Chunk, error] {
	if len(notices) == 0 {
		return reply
	}
	return func(yield func(troupe.Chunk, error) bool) {
		for _, notice := range notices {
			if !yield(troupe.Chunk{Notice: notice, Lasting: true}, nil) {
				return
			}
		}
		reply(yield)
	}
}
