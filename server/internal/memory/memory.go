// Package memory bounds the memory that large requests, responses and turns take. Each
// caller has a share, and their large work waits until there is room for it.
package memory

import (
	"context"
	"math"
	"time"

	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/room"
	"github.com/troupe/troupe/server/settings"
)

const (
	// Copies is how many copies of some data are in memory while it is decoded or stored.
	Copies = 3
	// SmallInput is the size up to which a body or an input never waits and is never
	// refused, so that cancelling and deciding always work.
	SmallInput = 32 << 10
	// SmallWork is the memory that a read or a turn may take without waiting.
	SmallWork = 1 << 20
	// roomTimeout is how long a request waits for memory.
	roomTimeout = 2 * time.Minute
)

// A Budget has a room for each sort of large work. Whoever holds a part of one room waits
// only for rooms that are further down this list, so nobody waits in a circle.
type Budget struct {
	// bodies holds requests' bytes, and values the JSON values that they are decoded into.
	bodies, values *room.Room
	// Inputs lets one large input of a conversation be checked and stored at a time.
	Inputs *room.Room
	// Logs holds logs while a request reads them.
	Logs *room.Room
	// Replies holds events and files while they are sent.
	Replies *room.Room
	// Turns holds what users' turns send to their models.
	Turns *room.Room

	settings *settings.Server
}

// New returns a budget of the size that MaxBufferMB gives.
func New(s *settings.Server) *Budget {
	total := int64(s.MaxBufferMB) << 20
	return &Budget{
		bodies: room.New(total, Copies*SmallInput), values: room.New(total, SmallWork), Inputs: room.New(math.MaxInt64, SmallInput),
		Logs: room.New(total, SmallWork), Replies: room.New(total, SmallWork), Turns: room.New(math.MaxInt64, SmallWork),
		settings: s,
	}
}

// Waiting counts the requests and turns that wait for memory.
func (b *Budget) Waiting() (n int) {
	for _, r := range []*room.Room{b.bodies, b.values, b.Inputs, b.Logs, b.Replies, b.Turns} {
		n += r.Waiting()
	}
	return n
}

// UserShare is how much of a room one user may hold.
func (b *Budget) UserShare() int64 { return int64(b.settings.MaxBufferMB) << 20 / 8 }

// Take waits for a part of the caller's share. The server's token may stand for many people,
// so an admin's share is larger.
func (b *Budget) Take(r *api.Request, in *room.Room, bytes int64) (*room.Hold, error) {
	share := b.UserShare()
	if r.Caller.Admin {
		share *= 2
	}
	return b.TakeAs(r, in, r.Caller.ID, share, bytes)
}

// TakeAs waits for a part of the share that has this name.
func (b *Budget) TakeAs(r *api.Request, in *room.Room, name string, share, bytes int64) (*room.Hold, error) {
	if in.IsFree(bytes) {
		return nil, nil
	}
	ctx, stop := r.WhileAlive(r.Context())
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, roomTimeout, api.TooMany(5,
		"this request waited %v behind other large ones, which share %d MiB (maxBufferMB); send or fetch fewer at once", roomTimeout, b.settings.MaxBufferMB))
	defer cancel()
	return in.Take(ctx, name, share, bytes)
}

// TakeForLog is for a user's request that may load this much of a log at once. The request
// must release the hold before it waits for the client.
func (b *Budget) TakeForLog(r *api.Request, bytes int64) (*room.Hold, error) {
	if r.Caller.Admin {
		return nil, nil
	}
	return b.Take(r, b.Logs, Copies*bytes)
}
