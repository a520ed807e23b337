package local

import (
	"bytes"
	"iter"

	"github.com/troupe/troupe"
)

// A reply is stuck once its last loopSpan bytes repeat a piece of at most loopPiece bytes.
const (
	loopSpan  = 2048
	loopPiece = 256
)

// endLoops ends a reply that is stuck, as if it had met its limit. A small model
// would go on until the window is full. Whoever sets MaxTokens has chosen a limit already.
func endLoops(request *troupe.Request, reply iter.Seq2[troupe.Chunk, error]) iter.Seq2[troupe.Chunk, error] {
	if request.MaxTokens > 0 {
		return reply
	}
	return func(yield func(troupe.Chunk, error) bool) {
		var tail []byte
		for chunk, err := range reply {
			if !yield(chunk, err) {
				return
			}
			if tail = append(append(tail, chunk.Reasoning...), chunk.Text...); chunk.Call != nil {
				tail = append(tail, chunk.Call.Arguments...)
			}
			if tail = tail[max(0, len(tail)-loopSpan):]; chunk.Finish == "" && len(tail) == loopSpan && repeats(tail) {
				yield(troupe.Chunk{Finish: troupe.FinishLength, Notice: "the model kept repeating itself, so its reply was cut off; set maxTokens to allow that"}, nil)
				return
			}
		}
	}
}

func repeats(text []byte) bool {
	for piece := 1; piece <= loopPiece; piece++ {
		if bytes.HasPrefix(text, text[piece:]) {
			return true
		}
	}
	return false
}
