package troupe

import (
	"cmp"
	"context"
	"reflect"
)

// StoreExtras are the optional abilities of a [Store]. A field is nil if the store lacks
// that ability. Use [ExtrasOf] to find them.
type StoreExtras struct {
	OwnerSizer   OwnerSizer
	PageReader   PageReader
	EventFinder  EventFinder
	WriteChecker WriteChecker
	Compactor    Compactor
	WorkSharer   WorkSharer
	Broadcaster  Broadcaster
}

// An OwnerSizer counts what each owner stores. The server's limit on storage needs one.
type OwnerSizer interface {
	// OwnerSize returns the sum of [Conversation.Size] over an owner's conversations.
	OwnerSize(ctx context.Context, owner string) (int64, error)
}

// A PageReader reads a log in pages of a bounded size.
type PageReader interface {
	// ReadPage is like [Store.Read], but ends with the event that takes it to maxBytes or
	// beyond, and does not load the rest. If maxBytes is 0, only limit applies.
	ReadPage(ctx context.Context, id string, after int64, limit, maxBytes int) ([]Event, error)
}

// An EventFinder has an index of events, which its List also uses for [Query.Event].
type EventFinder interface {
	// FindEvents returns, in order, the seqs of a conversation's events that the filter
	// selects. It may return others too, where its index cannot tell them apart.
	FindEvents(ctx context.Context, id string, filter EventFilter) ([]int64, error)
}

// A WriteChecker tells the server whether it is ready for requests.
type WriteChecker interface {
	// Writable returns an error while the disk is full or the database is read-only.
	Writable(ctx context.Context) error
}

// A Compactor can remove the last traces of deleted conversations from its files.
type Compactor interface {
	// Compact does so. Writes may have to wait until it returns.
	Compact(ctx context.Context) error
}

// A WorkSharer divides pending work among processes, so a [Dispatcher] need not look for it.
type WorkSharer interface {
	// WorkFor calls run for conversations that have pending work and whose agent this
	// process has, at most limit at once. If run fails, it is called again later, here or
	// in another process. Calls for one conversation may overlap. When ctx ends, WorkFor
	// waits for the calls that are running, and returns nil.
	WorkFor(ctx context.Context, limit int, has func(agent string) bool, run func(ctx context.Context, id string) error) error
	// Pass offers a conversation's pending work at once to the processes that have its agent.
	Pass(ctx context.Context, id string) error
}

// A Broadcaster carries short messages between the processes that share a store.
type Broadcaster interface {
	// Broadcast sends a message to the other processes without waiting. It may be lost.
	Broadcast(message []byte)
	// Listen calls hear with each message from another process, until ctx ends.
	Listen(ctx context.Context, hear func(message []byte))
}

// ExtrasOf finds a store's optional abilities. A store that wraps another keeps that
// one's abilities if it has the method
//
//	Unwrap() troupe.Store
//
// or was made by [Wrap]. The outermost store that has an ability provides it. So a wrapper
// that changes ids, owners, or events' types or agents must implement the abilities that take them.
//
// A wrapper may change events, for example to encrypt them. The PageReader therefore asks an
// inner store only how many events fit a page, and gets them from the wrapper's Read.
func ExtrasOf(store Store) StoreExtras {
	var own, inner StoreExtras
	switch s := store.(type) {
	case *wrappedStore:
		own, inner = ExtrasOf(s.Store), ExtrasOf(s.inner)
	case interface{ Unwrap() Store }:
		own, inner = ownExtras(store), ExtrasOf(s.Unwrap())
	default:
		return ownExtras(store)
	}
	if own.PageReader == nil && inner.PageReader != nil {
		own.PageReader = wrapperPages{store, inner.PageReader}
	}
	own.OwnerSizer = cmp.Or(own.OwnerSizer, inner.OwnerSizer)
	own.EventFinder = cmp.Or(own.EventFinder, inner.EventFinder)
	own.WriteChecker = cmp.Or(own.WriteChecker, inner.WriteChecker)
	own.Compactor = cmp.Or(own.Compactor, inner.Compactor)
	own.WorkSharer = cmp.Or(own.WorkSharer, inner.WorkSharer)
	own.Broadcaster = cmp.Or(own.Broadcaster, inner.Broadcaster)
	return own
}

func ownExtras(store Store) (extras StoreExtras) {
	extras.OwnerSizer, _ = store.(OwnerSizer)
	extras.PageReader, _ = store.(PageReader)
	extras.EventFinder, _ = store.(EventFinder)
	extras.WriteChecker, _ = store.(WriteChecker)
	extras.Compactor, _ = store.(Compactor)
	extras.WorkSharer, _ = store.(WorkSharer)
	extras.Broadcaster, _ = store.(Broadcaster)
	if extras.PageReader != nil && embedsPageReader(reflect.TypeOf(store)) {
		extras.PageReader = wrapperPages{store, extras.PageReader}
	}
	return extras
}

// embedsPageReader reports whether a type may have its ReadPage from a field, as a struct
// that embeds *sqlite.Store does. That method would not call the struct's own Read.
func embedsPageReader(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	pages := reflect.TypeFor[PageReader]()
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if f := t.Field(i); f.Anonymous && (f.Type.Implements(pages) || reflect.PointerTo(f.Type).Implements(pages)) {
			return true
		}
	}
	return false
}

// wrapperPages reads pages through a wrapper, with the lengths that an inner store gives them.
type wrapperPages struct {
	wrapper Store
	inner   PageReader
}

func (p wrapperPages) ReadPage(ctx context.Context, id string, after int64, limit, maxBytes int) ([]Event, error) {
	page, err := p.inner.ReadPage(ctx, id, after, limit, maxBytes)
	if err != nil || len(page) == 0 {
		return nil, err
	}
	return p.wrapper.Read(ctx, id, after, len(page))
}

// A wrappedStore is the store that a middleware made, with the extras of the store that it was given.
type wrappedStore struct {
	Store
	inner Store
}
