package server

import (
	"context"
	"math"
	"time"

	"github.com/troupe/troupe/server/internal/room"
)

const (
	// copies is how often data is in memory while it is decoded or stored.
	copies = 3
	// smallInput is the size of a body or an input that never waits and is never one too
	// many, so that cancelling and deciding always work.
	smallInput = 32 << 10
	// smallWork is the memory that a read or a turn may take without waiting.
	smallWork = 1 << 20
	// roomTimeout is how long a request waits for memory.
	roomTimeout = 2 * time.Minute
)

// rooms bound the memory of large work. Whoever holds a part of one waits only for those
// further down, so nobody waits in a circle.
type rooms struct {
	// bodies holds requests' bytes, and values the JSON values that they are decoded into.
	bodies, values *room.Room
	// inputs has one large input of a conversation checked and stored at a time.
	inputs *room.Room
	// logs holds logs while a request reads them.
	logs *room.Room
	// replies holds events and files while they are sent.
	replies *room.Room
	// turns holds what users' turns send to their models.
	turns *room.Room
}

func newRooms(total int64) rooms {
	return rooms{
		bodies: room.New(total, copies*smallInput), values: room.New(total, smallWork), inputs: room.New(math.MaxInt64, smallInput),
		logs: room.New(total, smallWork), replies: room.New(total, smallWork), turns: room.New(math.MaxInt64, smallWork),
	}
}

func (rs rooms) waiting() (n int) {
	for _, r := range []*room.Room{rs.bodies, rs.values, rs.inputs, rs.logs, rs.replies, rs.turns} {
		n += r.Waiting()
	}
	return n
}

func (s *Server) userShare() int64 { return int64(s.settings.MaxBufferMB) << 20 / 8 }

// take waits for a part of the caller's share. The server's token may stand for many people,
// so an admin's share is larger.
func (s *Server) take(r *request, in *room.Room, bytes int64) (*room.Hold, error) {
	share := s.userShare()
	if r.caller.Admin {
		share *= 2
	}
	return s.takeAs(r, in, r.caller.ID, share, bytes)
}

func (s *Server) takeAs(r *request, in *room.Room, name string, share, bytes int64) (*room.Hold, error) {
	if in.IsFree(bytes) {
		return nil, nil
	}
	ctx, stop := s.whileAlive(r.Context())
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, roomTimeout, tooMany(5,
		"this request waited %v behind other large ones, which share %d MiB (maxBufferMB); send or fetch fewer at once", roomTimeout, s.settings.MaxBufferMB))
	defer cancel()
	return in.Take(ctx, name, share, bytes)
}

// takeForLog is for a user's request that loads a log of this size whole. It must not wait
// for the client before it releases the hold.
func (s *Server) takeForLog(r *request, bytes int64) (*room.Hold, error) {
	if r.caller.Admin {
		return nil, nil
	}
	return s.take(r, s.rooms.logs, copies*bytes)
}

// linger notes that the request will last as long as a turn, which others must not wait for.
// A user's body is still in memory, and so stays in their share.
func (r *request) linger() {
	for _, hold := range r.holds {
		if hold.MakeWay(); r.caller.Admin {
			hold.Release()
		}
	}
}

func (r *request) release() {
	for _, hold := range r.holds {
		hold.Release()
	}
}
