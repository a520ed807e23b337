package postgres

import (
	"context"
	"sync"
	"time"
)

// Stores signal each other through the table signals, since any role can hear a
// NOTIFY, or forge one. A row holds items, whose first byte is one of these.
const (
	broadcastItem = 'b' // and the message
	changeItem    = 'c' // and a topic
	jobsItem      = 'j'
	passedItem    = 'p'
)

const (
	// maxUnsent bounds the bytes of broadcasts, and of changes, that wait for a slow database.
	maxUnsent = 4 << 20
	// sendPause lets signals gather under load. The first after a lull goes at once.
	sendPause = 2 * time.Millisecond
)

// The NOTIFY has no payload, and only those who can read the schema know its channel.
const sendSignals = `WITH sent AS (INSERT INTO troupe.signals (sender, items) VALUES ($1, $2)) SELECT FROM troupe.format, pg_notify(channel, '')`

// An outbox sends signals after their writes, and many in one statement.
// A NOTIFY inside a write would hold a server-wide lock while its commit waits
// for the disk, so that no two commits could share a sync.
type outbox struct {
	sender       string
	pool         *pool
	filled, sent chan struct{}

	mu     sync.Mutex
	unsent batch
}

type batch struct {
	changes, broadcasts items
	jobs, passed        bool
}

type items struct {
	list [][]byte
	size int
}

// add drops an item for which there is no room.
func (i *items) add(kind byte, content []byte) {
	const overhead = 32
	if size := i.size + overhead + len(content); size <= maxUnsent {
		i.list, i.size = append(i.list, append([]byte{kind}, content...)), size
	}
}

func newOutbox(sender string, pool *pool) *outbox {
	return &outbox{sender: sender, pool: pool, filled: make(chan struct{}, 1), sent: make(chan struct{}, 1)}
}

func (o *outbox) put(add func(*batch)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	add(&o.unsent)
	nudge(o.filled)
}

func (o *outbox) announceChange(t topic) { o.put(func(b *batch) { b.changes.add(changeItem, t[:]) }) }

func (o *outbox) announceJobs() { o.put(func(b *batch) { b.jobs = true }) }

func (o *outbox) announcePassed() { o.put(func(b *batch) { b.passed = true }) }

// serve sends until life ends, and then what is left.
func (o *outbox) serve(life context.Context) {
	sends, cancel := context.WithCancel(context.WithoutCancel(life))
	defer cancel()
	context.AfterFunc(life, func() {
		if rest(sends, closeGrace) {
			o.pool.cut()
		}
	})
	for alive := true; alive; {
		select {
		case <-o.filled:
		case <-life.Done():
			alive = false
		}
		o.send(sends)
		rest(life, sendPause)
	}
}

func (o *outbox) send(ctx context.Context) {
	o.mu.Lock()
	b := o.unsent
	o.unsent = batch{}
	o.mu.Unlock()

	all := b.broadcasts.list // first, as deltas come before the message that they make up
	all = append(all, b.changes.list...)
	if b.jobs {
		all = append(all, []byte{jobsItem})
	}
	if b.passed {
		all = append(all, []byte{passedItem})
	}
	if len(all) > 0 {
		_ = o.pool.exec(ctx, sendSignals, o.sender, all) // polls find the changes and jobs that go unannounced
		nudge(o.sent)
	}
}
