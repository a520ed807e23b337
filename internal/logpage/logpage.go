// Package logpage reads a conversation's log in pages that are bounded by bytes.
//
//	events, err := logpage.Read(ctx, store, id, after, 1000, 1<<20)
package logpage

import (
	"context"

	"github.com/troupe/troupe"
)

// PerEvent is about what a decoded event takes in memory, besides its content.
const PerEvent = 512

// Read returns at most limit events after a seq, and ends with the one that takes it to
// maxBytes. The caller must not change them.
func Read(ctx context.Context, store troupe.Store, id string, after int64, limit, maxBytes int) ([]troupe.Event, error) {
	if paged := troupe.ExtrasOf(store).PageReader; paged != nil {
		return paged.ReadPage(ctx, id, after, limit, maxBytes)
	}
	events, err := store.Read(ctx, id, after, limit)
	for i := range events {
		if maxBytes -= int(Size(&events[i])) - PerEvent; maxBytes <= 0 {
			return events[: i+1 : i+1], err
		}
	}
	return events, err
}

// Size estimates the bytes that an event takes in memory, without its files.
func Size(e *troupe.Event) int64 {
	size := PerEvent + len(e.Text) + len(e.Reasoning) + len(e.Data)
	for _, part := range e.Parts {
		size += len(part.Text) + len(part.Name) + len(part.URL) + len(part.Blob)
	}
	for _, call := range e.Calls {
		size += len(call.Arguments)
	}
	for key, value := range e.State {
		size += len(key) + len(value)
	}
	if e.Checkpoint != nil {
		size += int(Sum(e.Checkpoint.Kept))
	}
	if e.Native != nil {
		size += len(e.Native.Data)
	}
	if e.Output != nil {
		size += len(e.Output.JSON())
	}
	return int64(size)
}

// Sum adds up [Size].
func Sum(events []troupe.Event) (size int64) {
	for i := range events {
		size += Size(&events[i])
	}
	return size
}
