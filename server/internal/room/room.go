// Package room shares an amount of memory among callers. Work that does not fit waits,
// and callers take turns, so that one with much to do delays only itself.
//
//	hold, err := r.Take(ctx, "ann", share, bytes)
//	...
//	defer hold.Release()
package room

import (
	"context"
	"math"
	"slices"
	"sync"
)

// A Room is safe for concurrent use.
type Room struct {
	total, free int64

	mu      sync.Mutex
	used    int64
	callers map[string]*caller
	// line holds the callers who wait. One who is served goes to its end.
	line []*caller
}

type caller struct {
	name    string
	used    int64
	waiting []*Hold
}

// New returns a room of total bytes, in which work of up to free bytes is not counted.
func New(total, free int64) *Room {
	return &Room{total: total, free: free, callers: map[string]*caller{}}
}

// IsFree reports whether work of this size is too small to be counted.
func (r *Room) IsFree(bytes int64) bool { return bytes <= r.free }

// Waiting counts the calls of [Room.Take] that wait.
func (r *Room) Waiting() (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.line {
		n += len(c.waiting)
	}
	return n
}

// A Hold is a part of a room. A nil one holds nothing.
type Hold struct {
	room    *Room
	caller  *caller
	share   int64
	granted chan struct{}
	// own counts against the caller's share, and common against the room's total.
	own, common int64
}

// Take waits until the room is not full and the caller holds no more than its share.
// So work of any size gets in, and with a share of 0 a caller has one hold at a time.
func (r *Room) Take(ctx context.Context, name string, share, bytes int64) (*Hold, error) {
	if r.IsFree(bytes) {
		return nil, nil
	}
	r.mu.Lock()
	c := r.callers[name]
	if c == nil {
		c = &caller{name: name}
		r.callers[name] = c
	}
	// However large the work, it leaves most of the room to others.
	h := &Hold{room: r, caller: c, share: share, granted: make(chan struct{}), own: bytes, common: min(bytes, r.total/4)}
	if c.waiting = append(c.waiting, h); len(c.waiting) == 1 {
		r.line = append(r.line, c)
	}
	r.grant()
	r.mu.Unlock()
	select {
	case <-h.granted:
		return h, nil
	case <-ctx.Done():
		r.withdraw(h)
		h.Release()
		return nil, context.Cause(ctx)
	}
}

// withdraw leaves a hold alone if it has been granted meanwhile.
func (r *Room) withdraw(h *Hold) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := h.caller
	if i := slices.Index(c.waiting, h); i >= 0 {
		h.own, h.common = 0, 0
		if c.waiting = slices.Delete(c.waiting, i, i+1); len(c.waiting) == 0 {
			r.line = slices.DeleteFunc(r.line, func(other *caller) bool { return other == c })
		}
	}
}

func (r *Room) grant() {
	for i := 0; i < len(r.line) && r.used < r.total; {
		c := r.line[i]
		h := c.waiting[0]
		if c.used > h.share {
			i++
			continue
		}
		c.used, r.used = c.used+h.own, r.used+h.common
		close(h.granted)
		r.line = slices.Delete(r.line, i, i+1)
		if c.waiting = c.waiting[1:]; len(c.waiting) > 0 {
			r.line = append(r.line, c)
		}
	}
}

// Shrink gives back all but so many bytes.
func (h *Hold) Shrink(bytes int64) { h.keep(bytes, bytes) }

// Release gives everything back. It may be called again.
func (h *Hold) Release() { h.keep(0, 0) }

// MakeWay has the hold count only against its caller's share, for work that may take long.
func (h *Hold) MakeWay() { h.keep(math.MaxInt64, 0) }

func (h *Hold) keep(own, common int64) {
	if h == nil {
		return
	}
	r, c := h.room, h.caller
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.IsFree(own) {
		own, common = 0, 0
	}
	own, common = min(own, h.own), min(common, h.common)
	c.used, r.used = c.used-h.own+own, r.used-h.common+common
	h.own, h.common = own, common
	if r.grant(); c.used == 0 && len(c.waiting) == 0 && r.callers[c.name] == c {
		delete(r.callers, c.name)
	}
}
