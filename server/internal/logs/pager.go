package logs

import (
	"context"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/logpage"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/memory"
	"github.com/troupe/troupe/server/internal/room"
)

const (
	// MaxEventPage is the most events in a page.
	MaxEventPage = 1000
	// PageBytes is the size at which a page ends, after the event that reaches it.
	PageBytes = 256 << 10
	// MaxPageBytes takes the place of PageBytes if a client has asked for just one page.
	MaxPageBytes = 4 << 20
	// LargestFile is the runtime's limit on a file.
	LargestFile = troupe.MaxFileSize
	// largestEvent is the runtime's limit on a message's text.
	largestEvent = 4 << 20
)

// A Pager reads a conversation for a response, a page or a file at a time. It holds room
// for the last of them, so that clients who read slowly cannot fill the memory.
type Pager struct {
	reader  *Reader
	request *api.Request
	bytes   int
	hold    *room.Hold
	// passed is the conversation's size when the pager last read to its end.
	passed int64
}

// NewPager returns a pager whose pages end at about this many bytes. It must be released.
func (l *Reader) NewPager(r *api.Request, bytes int) *Pager {
	return &Pager{reader: l, request: r, bytes: bytes}
}

// Watch is the store's.
func (p *Pager) Watch(ctx context.Context) (<-chan struct{}, error) {
	return p.reader.Store.Watch(ctx, p.request.Conversation.ID)
}

// Page returns at most limit events after a seq, and whether more are stored.
func (p *Pager) Page(ctx context.Context, after int64, limit int) (events []troupe.Event, more bool, err error) {
	p.Release()
	c, err := p.reader.Store.Get(ctx, p.request.Conversation.ID)
	if err != nil {
		return nil, false, err
	}
	if after < c.Seq {
		if err = p.reserve(min(c.Size-p.passed, int64(p.bytes)+largestEvent)); err != nil {
			return nil, false, err
		}
		// What has come since has not been given room.
		events, err = logpage.Read(ctx, p.reader.Store, c.ID, after, int(min(int64(limit), c.Seq-after)), p.bytes)
		p.hold.Shrink(logpage.Sum(events))
	}
	if more = after+int64(len(events)) < c.Seq; !more {
		p.passed = c.Size
	}
	return events, more, err
}

// Each passes on the events that the conversation had when the request came.
func (p *Pager) Each(do func(*troupe.Event) error) error {
	for after, last := int64(0), p.request.Conversation.Seq; after < last; {
		page, _, err := p.Page(p.request.Context(), after, int(min(MaxEventPage, last-after)))
		if err == nil && len(page) == 0 {
			err = troupe.ErrNotFound // it was deleted, and made again
		}
		for i := 0; i < len(page) && err == nil; i++ {
			err = do(p.request.View.Of(&page[i]))
		}
		if err != nil {
			return err
		}
		after += int64(len(page))
	}
	return nil
}

// File returns a blob, which is at most size bytes long.
func (p *Pager) File(blob string, size int64) ([]byte, error) {
	p.Release()
	if err := p.reserve(min(size, LargestFile)); err != nil {
		return nil, err
	}
	data, err := p.reader.Store.Blob(p.request.Context(), p.request.Conversation.ID, blob)
	p.hold.Shrink(int64(len(data)))
	return data, err
}

func (p *Pager) reserve(bytes int64) (err error) {
	p.hold, err = p.reader.Memory.Take(p.request, p.reader.Memory.Replies, memory.Copies*bytes)
	return err
}

// Release gives back the memory of the last page or file.
func (p *Pager) Release() {
	p.hold.Release()
	p.hold = nil
}
