package server

import (
	"context"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/logpage"
	"github.com/troupe/troupe/server/internal/room"
)

const (
	maxEventPage = 1000
	// A page ends with the event that takes it to pageBytes or, if a client has asked for
	// just that page, to maxPageBytes.
	pageBytes, maxPageBytes = 256 << 10, 4 << 20
	// These are the runtime's limits on a message's text and on a file.
	largestEvent, largestFile = 4 << 20, 32 << 20
)

// A pager reads a conversation for a response, a page or a file at a time. It holds room
// for the last of them, so that clients who read slowly cannot fill the memory.
type pager struct {
	server  *Server
	request *request
	bytes   int
	hold    *room.Hold
	// passed is the conversation's size when the pager last read to its end.
	passed int64
}

func (s *Server) newPager(r *request, bytes int) *pager {
	return &pager{server: s, request: r, bytes: bytes}
}

// Watch is the store's.
func (p *pager) Watch(ctx context.Context) (<-chan struct{}, error) {
	return p.server.store.Watch(ctx, p.request.conversation.ID)
}

// Page returns at most limit events after a seq, and whether more are stored.
func (p *pager) Page(ctx context.Context, after int64, limit int) (events []troupe.Event, more bool, err error) {
	p.release()
	c, err := p.server.store.Get(ctx, p.request.conversation.ID)
	if err != nil {
		return nil, false, err
	}
	if after < c.Seq {
		if err = p.reserve(min(c.Size-p.passed, int64(p.bytes)+largestEvent)); err != nil {
			return nil, false, err
		}
		// What has come since has not been given room.
		events, err = logpage.Read(ctx, p.server.store, c.ID, after, int(min(int64(limit), c.Seq-after)), p.bytes)
		p.hold.Shrink(logpage.Sum(events))
	}
	if more = after+int64(len(events)) < c.Seq; !more {
		p.passed = c.Size
	}
	return events, more, err
}

// each passes on the events that the conversation had when the request came.
func (p *pager) each(do func(*troupe.Event) error) error {
	for after, last := int64(0), p.request.conversation.Seq; after < last; {
		page, _, err := p.Page(p.request.Context(), after, int(min(maxEventPage, last-after)))
		if err == nil && len(page) == 0 {
			err = troupe.ErrNotFound // it was deleted, and made again
		}
		for i := 0; i < len(page) && err == nil; i++ {
			err = do(p.request.view.Of(&page[i]))
		}
		if err != nil {
			return err
		}
		after += int64(len(page))
	}
	return nil
}

// file returns a blob, which is at most size bytes long.
func (p *pager) file(blob string, size int64) ([]byte, error) {
	p.release()
	if err := p.reserve(min(size, largestFile)); err != nil {
		return nil, err
	}
	data, err := p.server.store.Blob(p.request.Context(), p.request.conversation.ID, blob)
	p.hold.Shrink(int64(len(data)))
	return data, err
}

func (p *pager) reserve(bytes int64) (err error) {
	p.hold, err = p.server.take(p.request, p.server.rooms.replies, copies*bytes)
	return err
}

func (p *pager) release() {
	p.hold.Release()
	p.hold = nil
}
