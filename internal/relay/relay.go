// Package relay passes one stream on inside another.
//
//	if !relay.All(turn.Delegate(ctx, member), yield) {
//		return
//	}
package relay

import "iter"

// All yields each value of a stream, and reports whether the caller should go on:
// the stream ran to its end, with no error, and yield wants more.
func All[T any](stream iter.Seq2[T, error], yield func(T, error) bool) bool {
	for value, err := range stream {
		if !yield(value, err) || err != nil {
			return false
		}
	}
	return true
}
