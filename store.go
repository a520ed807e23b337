package troupe

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"strings"
	"time"
)

// A Store keeps conversations. Its methods are safe for concurrent use, and what
// they report as written is durable. Those that name a conversation return
// [ErrNotFound] if there is none. Package storetest checks an implementation.
//
// A store may have optional abilities too, which the server's limits rely on: see [ExtrasOf].
type Store interface {
	// Create adds an idle conversation with c's ID, Agent, Owner and Title and a
	// new random UID, and returns it. If the ID is taken, it changes nothing and
	// returns that conversation.
	Create(ctx context.Context, c Conversation) (Conversation, error)
	// Get returns a conversation.
	Get(ctx context.Context, id string) (Conversation, error)
	// List returns the conversations that match, most recently updated first
	// (and by falling ID where the times are equal).
	List(ctx context.Context, query Query) ([]Conversation, error)
	// Rename sets a conversation's title.
	Rename(ctx context.Context, id, title string) error
	// Delete removes a conversation with its events, keys and blobs. Its lease is lost.
	Delete(ctx context.Context, id string) error

	// Submit adds a caller's inputs, all or none, and returns the last one's seq.
	// If one of them [Event.Wakes], the conversation becomes running. If key is
	// not empty and the conversation has seen it, nothing is added, and Submit
	// returns the seq that it returned then, with [ErrDuplicate].
	Submit(ctx context.Context, id, key string, events ...Event) (int64, error)
	// Append adds a run's events, all or none, and returns the last one's seq.
	// It returns [ErrLeaseLost] if the lease was released, or claimed since.
	// Like Submit, it numbers its own copies and leaves the rest of them alone.
	Append(ctx context.Context, lease Lease, events ...Event) (int64, error)
	// Read returns the events after a seq, in order: at most limit, or all if that
	// is 0. The caller must not change them, but may append to the slice.
	Read(ctx context.Context, id string, after int64, limit int) ([]Event, error)
	// Watch signals, until ctx ends, soon after any process has added events to
	// the conversation, released it or deleted it. Signals merge, may be
	// spurious, and never hold up a writer. The channel is never closed.
	Watch(ctx context.Context, id string) (<-chan struct{}, error)

	// Claim takes the conversation's lease for ttl. It returns [ErrBusy] while
	// another holds it, unless that one has lapsed or its process is known to be dead.
	Claim(ctx context.Context, id string, ttl time.Duration) (Lease, error)
	// Renew makes a lease last for ttl from now, or returns [ErrLeaseLost].
	Renew(ctx context.Context, lease Lease, ttl time.Duration) error
	// Release gives a lease up, or returns [ErrLeaseLost]. It sets the status,
	// unless an input that wakes was submitted after the seq seen.
	Release(ctx context.Context, lease Lease, status Status, seen int64) error

	// PutBlob keeps a file for a conversation, once, and returns its [BlobHash].
	PutBlob(ctx context.Context, id string, data []byte) (string, error)
	// Blob returns a file that was put for this conversation, or [ErrNotFound].
	// The caller must not change it.
	Blob(ctx context.Context, id, hash string) ([]byte, error)

	// Tally adds n, which may be negative, to a key's count for the UTC day of a time, and returns the new
	// count. If n is 0 it only reads. Only the latest day that was written, for any
	// key, is kept. Counts have nothing to do with conversations.
	Tally(ctx context.Context, key string, day time.Time, n int64) (int64, error)
}

// A Conversation describes a log.
type Conversation struct {
	ID string `json:"id"`
	// UID tells this conversation from any other that has or had the same ID.
	UID string `json:"uid"`
	// Agent names the entry agent.
	Agent  string `json:"agent"`
	Owner  string `json:"owner,omitempty"`
	Title  string `json:"title,omitempty"`
	Status Status `json:"status"`
	// Seq is that of the last event.
	Seq int64 `json:"seq"`
	// Size is the bytes of its events and blobs, or 0 if the store does not count them.
	Size    int64     `json:"size"`
	Created time.Time `json:"created"`
	// Updated is when the last event was added, or else Created.
	Updated time.Time `json:"updated"`
}

// A Query selects conversations. A zero field selects all.
type Query struct {
	Owner  string
	Agent  string
	Status Status
	// Event selects the conversations that have such an event. It is only a hint: a store may
	// return others too, or ignore it. A wrapper that changes events' types or agents must clear it.
	Event EventFilter
	// After continues a listing from the last conversation of the page before.
	// Only its ID and Updated count.
	After *Conversation
	// Limit is the most that a page holds.
	Limit int
}

// An EventFilter selects the events of one type. troupe's databases have an index for the
// types that agents and callers define themselves.
type EventFilter struct {
	// Type is empty in a filter that selects all events.
	Type EventType
	// Agent, unless it is empty, is the event's [Message.Agent], in any case.
	Agent string
}

// Selects reports whether an event passes the filter.
func (f EventFilter) Selects(e *Event) bool {
	return f.Type == "" || f.Type == e.Type && (f.Agent == "" || strings.EqualFold(f.Agent, e.Agent))
}

// ListAll yields all the conversations that a query selects. Its Limit is only the size of a page.
func ListAll(ctx context.Context, store Store, query Query) iter.Seq2[Conversation, error] {
	if query.Limit <= 0 {
		query.Limit = 500
	}
	return func(yield func(Conversation, error) bool) {
		for query := query; ; {
			page, err := store.List(ctx, query)
			if err != nil {
				yield(Conversation{}, err)
				return
			}
			for _, c := range page {
				if !yield(c, nil) {
					return
				}
			}
			if len(page) < query.Limit {
				return
			}
			query.After = &page[len(page)-1]
		}
	}
}

// A Lease is the right to append to a conversation.
type Lease struct {
	// ID and UID are the conversation's.
	ID, UID string
	// Epoch rises with every claim.
	Epoch int64
}

// BlobHash returns the name under which a store keeps data: its SHA-256, in hex.
func BlobHash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
