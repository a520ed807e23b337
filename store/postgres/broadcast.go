package postgres

import (
	"context"
	"sync"
)

const (
	maxBroadcast = 4000
	// maxUnheard bounds the messages that wait for one slow call of Listen.
	maxUnheard = 8192
)

// Broadcast sends a copy of message to the other stores on the database that
// [Store.Listen], without waiting. One store's messages arrive in order, or not at
// all: they are dropped if they have over 4,000 bytes, if megabytes are waiting, or
// if the database is away. They stay in the database for a few seconds.
func (s *Store) Broadcast(message []byte) {
	if len(message) <= maxBroadcast {
		s.outbox.put(func(b *batch) { b.broadcasts.add(broadcastItem, message) })
	}
}

// Listen calls hear with each message that other stores broadcast, one at a time,
// until ctx ends or the store is closed. hear may keep the message.
func (s *Store) Listen(ctx context.Context, hear func(message []byte)) {
	messages := make(chan []byte, maxUnheard)
	defer s.hearers.join(messages)()
	for {
		select {
		case message := <-messages:
			hear(message)
		case <-ctx.Done():
			return
		case <-s.life.Done():
			return
		}
	}
}

// hearers is a set of channels, none of which can hold up a sender.
type hearers[T any] struct{ sync.Map }

func (h *hearers[T]) join(hearer chan T) (leave func()) {
	h.Store(hearer, nil)
	return func() { h.Delete(hearer) }
}

func (h *hearers[T]) pass(value T) {
	for hearer := range h.Range {
		select {
		case hearer.(chan T) <- value:
		default:
		}
	}
}
