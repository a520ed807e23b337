package convention

import (
	"iter"

	"github.com/troupe/troupe"
)

// Rewrite holds back a reply's calls, and its text if holdText is set, and passes
// them on at its end as change leaves them.
func Rewrite(stream iter.Seq2[troupe.Chunk, error], holdText bool, change func(*troupe.Message)) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		var held troupe.Reply
		for chunk, err := range stream {
			kept := troupe.Chunk{Call: chunk.Call, Reset: chunk.Reset}
			if chunk.Call = nil; holdText {
				kept.Text, chunk.Text = chunk.Text, ""
			}
			if err == nil {
				err = held.Add(kept)
			}
			if !yield(chunk, err) || err != nil {
				return
			}
		}
		message := held.Message()
		written := message.Text
		change(&message)
		last := troupe.Chunk{Text: message.Text}
		if message.Text != written {
			last.Native = &troupe.Native{} // the provider's own record is of another reply
		}
		if !yield(last, nil) {
			return
		}
		for i, call := range message.Calls {
			if !yield(troupe.Chunk{Call: &troupe.CallChunk{Index: i, ID: call.ID, Name: call.Name, Problem: call.Problem, Arguments: string(call.Arguments)}}, nil) {
				return
			}
		}
	}
}

// Say is a reply that needs no model.
func Say(text string) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) { yield(troupe.Chunk{Text: text}, nil) }
}
