package troupe

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
)

// A Reply gathers the chunks of a model's stream. Its zero value is empty.
type Reply struct {
	Finish Finish
	Usage  *Usage

	text, reasoning []byte
	calls           []Call
	parts           []Part
	native          *Native
	size            int
	// explained says that a notice came with the Finish.
	explained bool
}

// Collect reads a stream to its end.
func Collect(stream iter.Seq2[Chunk, error]) (*Reply, error) {
	reply := &Reply{}
	for chunk, err := range stream {
		if err == nil {
			err = reply.Add(chunk)
		}
		if err != nil {
			return nil, err
		}
	}
	return reply, nil
}

// Add takes the next chunk. It fails if the reply grows past 16 MiB or 128 calls.
func (r *Reply) Add(chunk Chunk) error {
	if chunk.Reset {
		*r = Reply{}
	}
	r.text = append(r.text, chunk.Text...)
	r.reasoning = append(r.reasoning, chunk.Reasoning...)
	r.size += len(chunk.Text) + len(chunk.Reasoning)
	r.native = cmp.Or(chunk.Native, r.native)
	r.Usage = cmp.Or(chunk.Usage, r.Usage)
	r.Finish = cmp.Or(chunk.Finish, r.Finish)
	r.explained = r.explained || chunk.Finish != "" && chunk.Notice != ""
	if part := chunk.Part; part != nil {
		r.parts = append(r.parts, *part)
		r.size += len(part.Data) + len(part.URL) + len(part.Text)
	}
	if piece := chunk.Call; piece != nil {
		if piece.Index < 0 || piece.Index >= maxReplyCalls {
			return fmt.Errorf("the model's reply has more than %d calls", maxReplyCalls)
		}
		for len(r.calls) <= piece.Index {
			r.calls = append(r.calls, Call{})
		}
		call := &r.calls[piece.Index]
		call.ID = cmp.Or(call.ID, piece.ID)
		call.Name = cmp.Or(call.Name, piece.Name)
		call.Problem = cmp.Or(call.Problem, piece.Problem)
		call.Arguments = append(call.Arguments, piece.Arguments...)
		r.size += len(piece.Arguments)
	}
	if r.size > maxReplySize {
		return fmt.Errorf("the model's reply is over %d MiB; set maxTokens to limit it", maxReplySize>>20)
	}
	return nil
}

// Message returns the reply so far. Its calls are not yet checked.
func (r *Reply) Message() Message {
	calls := slices.DeleteFunc(slices.Clone(r.calls), func(c Call) bool {
		return c.ID == "" && c.Name == "" && c.Problem == "" && len(c.Arguments) == 0
	})
	return Message{Role: RoleAssistant, Text: string(r.text), Parts: r.parts, Reasoning: string(r.reasoning), Calls: calls, Native: r.native}
}
