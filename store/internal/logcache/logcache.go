// Package logcache keeps the decoded ends of busy conversations' logs, so that a turn
// decodes only the events that are new. Every read still asks the database, because
// another process may have changed or deleted the conversation.
package logcache

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/troupe/troupe"
)

const (
	// The cache has two generations, each with these limits. So a conversation that
	// another process has deleted is gone from memory within a minute.
	maxSize = 32 << 20
	maxAge  = 30 * time.Second
	// trimEvery is the number of new events after which a suffix drops the ones that nobody has read since.
	trimEvery = 256
)

// A Page is a run of a conversation's events.
type Page struct {
	UID    string
	Events []troupe.Event
	// Sizes has the length of each event's JSON.
	Sizes []int
}

// A ReadFunc reads from the database, as [troupe.Store.Read] does.
type ReadFunc func(after int64, limit int) (Page, error)

// A suffix is the end of a log, as it was at the last read. It is never changed, but the
// suffix that replaces it may append to its slices.
type suffix struct {
	Page
	after int64 // the seq before its first event
	size  int   // the sum of its Sizes
	// wanted is the lowest seq that a read began after, since the suffix ended at the seq trimmed.
	wanted, trimmed int64
}

func newSuffix(page Page, after int64) *suffix {
	s := &suffix{Page: page, after: after, size: sum(page.Sizes), wanted: after}
	s.trimmed = s.end()
	return s
}

func (s *suffix) end() int64 { return s.after + int64(len(s.Events)) }

func (s *suffix) weight() int {
	return s.size + (cap(s.Events)+1)*int(unsafe.Sizeof(troupe.Event{}))
}

// touches reports whether a range overlaps the suffix or borders on it.
func (s *suffix) touches(after int64, limit int) bool {
	return after <= s.end() && (limit <= 0 || int64(limit) >= s.after-after)
}

func sum(sizes []int) (total int) {
	for _, size := range sizes {
		total += size
	}
	return total
}

// A Cache is safe for concurrent use. Its zero value is empty.
type Cache struct {
	mu          sync.Mutex
	recent, old map[string]*suffix
	size        int // of recent
	aging       *time.Timer
	// forgotten counts deletions, so that a read which overlaps one keeps nothing.
	forgotten int
}

// Read returns the events after a seq, as [troupe.Store.Read] does. It calls read for
// those that it lacks. A conversation enters the cache with a read that has no limit.
func (c *Cache) Read(id string, after int64, limit int, read ReadFunc) ([]troupe.Event, error) {
	after = max(after, 0)
	c.mu.Lock()
	known, forgotten := c.find(id), c.forgotten
	c.mu.Unlock()
	if known != nil && known.touches(after, limit) {
		older, newer, err := readAround(known, after, limit, read)
		if err == nil {
			return c.extend(id, known, after, limit, older, newer), nil
		}
		if !errors.Is(err, errReplaced) && !errors.Is(err, troupe.ErrNotFound) {
			return nil, err
		}
		c.mu.Lock()
		c.remove(id)
		c.mu.Unlock()
		known = nil
	}
	page, err := read(after, limit)
	if err == nil && known == nil && limit <= 0 && len(page.Events) > 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		if forgotten == c.forgotten && c.find(id) == nil {
			c.put(id, newSuffix(page, after))
		}
	}
	return slices.Clip(page.Events), err
}

var errReplaced = errors.New("another conversation has the id now")

// readAround reads the parts of a range that lie before and after a suffix.
func readAround(known *suffix, after int64, limit int, read ReadFunc) (older, newer Page, err error) {
	checked := func(after int64, limit int) (Page, error) {
		page, err := read(after, limit)
		if err == nil && page.UID != known.UID {
			err = errReplaced
		}
		return page, err
	}
	if after < known.after {
		if older, err = checked(after, int(known.after-after)); err != nil {
			return older, newer, err
		}
	}
	switch have := int(known.end() - after); {
	case limit <= 0:
		newer, err = checked(known.end(), 0)
	case limit > have:
		newer, err = checked(known.end(), limit-have)
	case after >= known.after:
		_, err = checked(math.MaxInt64, 1) // this reads no event, but finds a deletion
	}
	return older, newer, err
}

// extend replaces a suffix with one that has the older and newer events too, and returns a range of that.
func (c *Cache) extend(id string, known *suffix, after int64, limit int, older, newer Page) []troupe.Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	next, current := *known, c.find(id) == known
	if len(older.Events) > 0 || !current && len(newer.Events) > 0 { // only one reader may append in place
		next.Events, next.Sizes = slices.Concat(older.Events, next.Events), slices.Concat(older.Sizes, next.Sizes)
	}
	next.Events, next.Sizes = append(next.Events, newer.Events...), append(next.Sizes, newer.Sizes...)
	next.size += sum(older.Sizes) + sum(newer.Sizes)
	next.after, next.wanted = min(next.after, after), min(next.wanted, after)

	events := next.Events[after-next.after:]
	if limit > 0 && limit < len(events) {
		events = events[:limit]
	}
	if current {
		next.trim()
		c.put(id, &next)
	}
	return slices.Clip(events)
}

// trim drops the events that recent turns have not read.
func (s *suffix) trim() {
	if s.end()-s.trimmed < trimEvery {
		return
	}
	// Copying a long suffix to drop a few events would cost more than it saves.
	if unread := int(s.wanted - s.after); unread > len(s.Events)/4 {
		s.size -= sum(s.Sizes[:unread])
		s.Events, s.Sizes, s.after = slices.Clone(s.Events[unread:]), slices.Clone(s.Sizes[unread:]), s.wanted
	}
	s.wanted, s.trimmed = s.end(), s.end()
}

func (c *Cache) find(id string) *suffix { return cmp.Or(c.recent[id], c.old[id]) }

func (c *Cache) remove(id string) {
	if s := c.recent[id]; s != nil {
		c.size -= s.weight()
	}
	delete(c.recent, id)
	delete(c.old, id)
}

func (c *Cache) put(id string, s *suffix) {
	if c.remove(id); s.weight() > maxSize {
		return
	}
	if c.recent == nil || c.size+s.weight() > maxSize {
		c.old, c.recent, c.size = c.recent, map[string]*suffix{}, 0
	}
	c.recent[id] = s
	if c.size += s.weight(); c.aging == nil {
		c.aging = time.AfterFunc(maxAge, c.age)
	}
}

func (c *Cache) age() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.old, c.recent, c.size, c.aging = c.recent, map[string]*suffix{}, 0, nil
	if len(c.old) > 0 {
		c.aging = time.AfterFunc(maxAge, c.age)
	}
}

// Forget drops a conversation. Call it after deleting one.
func (c *Cache) Forget(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(id)
	c.forgotten++
}

// Close drops all conversations.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.aging != nil {
		c.aging.Stop()
	}
	c.old, c.recent, c.size, c.aging = nil, nil, 0, nil
	c.forgotten++
}
