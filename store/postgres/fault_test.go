package postgres

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/pgtest"
)

type syncBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (s *syncBuffer) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.b.Write(p)
}

func (s *syncBuffer) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.b.String()
}

func TestEverythingRecoversFromAnOutage(t *testing.T) {
	t.Parallel()
	ctx, server := t.Context(), pgtest.Start(t)
	address, log := server.Database(t), new(syncBuffer)
	s := open(t, address, WithLogger(slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))))
	answered := work(t, s, 1, nil)
	check(t, say(ctx, s, "before"))
	next(t, "an answer", answered)
	check(t, errOf(s.Create(ctx, troupe.Conversation{ID: "quiet"})))
	signals, err := s.Watch(ctx, "quiet")
	check(t, err)

	server.Stop()
	eventually(t, "Work to notice", func() bool { return strings.Contains(log.String(), "waiting for the database") })
	wantError(t, say(ctx, s, "during"), "check that PostgreSQL is running")
	wantError(t, errOf(Open(ctx, address)), "check that PostgreSQL is running")
	server.Resume()
	next(t, "a signal after reconnecting", signals)
	check(t, say(ctx, s, "after"))
	next(t, "an answer", answered)

	// This one leaves no time for an idle connection to be tested before its use.
	server.Restart()
	check(t, say(ctx, s, "restarted"))
	next(t, "an answer", answered)
	check(t, errOf(s.Create(ctx, troupe.Conversation{ID: "jobless"})))
	execute(t, connect(t, address), `UPDATE conversations SET status = 'running' WHERE id = 'jobless'`)
	if id := next(t, "the sweep", answered); id != "jobless" {
		t.Errorf("Work ran %q", id)
	}

	u, err := url.Parse(address)
	check(t, err)
	if password, _ := u.User.Password(); strings.Contains(log.String(), password) || !strings.Contains(log.String(), "lost the database") {
		t.Errorf("the log has the password, or lacks the outage:\n%s", log)
	}
}

func TestFaults(t *testing.T) {
	together(t, map[string]scenario{
		"a database that hangs gives errors":           testHang,
		"a node paused in a transaction is thrown out": testPausedInTransaction,
		"a node paused before its commit is too":       testPausedBeforeCommit,
		"a write that nobody announced is heard":       testUnannounced,
		"a read-only database is not writable":         testReadOnly,
		"a damaged log is reported":                    testDamaged,
	})
}

// A relay carries connections to a database, and stands still while it is locked.
type relay struct{ sync.RWMutex }

func (r *relay) carry(to, from net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 4096); ; {
		n, err := from.Read(buffer)
		r.RLock()
		_, _ = to.Write(buffer[:n])
		r.RUnlock()
		if err != nil {
			return
		}
	}
}

func (r *relay) start(t *testing.T, address string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	var carriers sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
		carriers.Wait()
	})
	return edited(t, address, func(u *url.URL) {
		database := u.Host
		u.Host = listener.Addr().String()
		carriers.Go(func() {
			for {
				near, err := listener.Accept()
				if err != nil {
					return
				}
				far, err := net.Dial("tcp", database)
				if err != nil {
					near.Close()
					continue
				}
				carriers.Go(func() { r.carry(near, far) })
				carriers.Go(func() { r.carry(far, near) })
			}
		})
	})
}

func testHang(t *testing.T, url string) {
	var network relay
	url = network.start(t, url)
	s, closing := open(t, url), open(t, url)
	answered := work(t, s, 1, nil)
	check(t, errOf(s.Create(t.Context(), troupe.Conversation{ID: "c"})))

	network.Lock()
	errs := make(chan error, 10)
	go func() { errs <- errOf(Open(t.Context(), url)) }()
	for range cap(errs) - 1 { // more than there are connections
		go func() { errs <- errOf(s.Submit(t.Context(), "c", "key", user("hello"))) }()
	}
	check(t, closing.Close())
	for range cap(errs) {
		if err := <-errs; !errors.Is(err, errSilent) {
			t.Errorf("got %v, want %v", err, errSilent)
		}
	}
	network.Unlock()

	eventually(t, "a repeated Submit to go through", func() bool {
		seq, _ := s.Submit(t.Context(), "c", "key", user("hello"))
		return seq == 1
	})
	next(t, "an answer", answered)
}

// wantWritable returns when a write to c gets through, and checks that the paused one did not.
func wantWritable(t *testing.T, s *Store) {
	eventually(t, "the lock to be freed", func() bool { return errOf(s.Submit(t.Context(), "c", "", user("hello"))) == nil })
	if c, err := s.Get(t.Context(), "c"); err != nil || c.Title != "" {
		t.Errorf("got %+v, %v; want no title", c, err)
	}
}

const pausedWrite = `UPDATE conversations SET title = 'paused'`

func testPausedInTransaction(t *testing.T, url string) {
	paused := open(t, url)
	check(t, say(t.Context(), paused, "c"))
	other := open(t, url)
	_ = paused.db.call(t.Context(), func(ctx context.Context, conn *pgx.Conn) error {
		if !paused.db.pooled {
			execute(t, conn, `BEGIN`)
		}
		execute(t, conn, pausedWrite)
		wantWritable(t, other)
		return conn.Ping(ctx)
	})
}

func testPausedBeforeCommit(t *testing.T, url string) {
	paused, other := open(t, url), open(t, url)
	check(t, errOf(paused.Create(t.Context(), troupe.Conversation{ID: "c"})))
	conn, err := paused.db.pool.Acquire(t.Context())
	check(t, err)
	raw, err := conn.Hijack().PgConn().Hijack()
	check(t, err)
	defer raw.Conn.Close()
	for _, message := range []pgproto3.FrontendMessage{&pgproto3.Parse{Query: pausedWrite}, &pgproto3.Bind{}, &pgproto3.Execute{}} {
		raw.Frontend.Send(message)
	}
	check(t, raw.Frontend.Flush()) // with no Sync
	work(t, other, 1, nil)
	check(t, raw.Conn.SetDeadline(time.Now().Add(patience)))
	check(t, errOf(io.Copy(io.Discard, raw.Conn)))
	wantWritable(t, other)
}

func testUnannounced(t *testing.T, url string) {
	s, conn := open(t, url), connect(t, url)
	check(t, say(t.Context(), s, "c"))
	signals, err := s.Watch(t.Context(), "c")
	check(t, err)
	for _, write := range []string{`UPDATE conversations SET seq = 2`, `UPDATE conversations SET epoch = 1`, `DELETE FROM conversations`} {
		execute(t, conn, write)
		next(t, "a signal after "+write, signals)
	}
}

func testReadOnly(t *testing.T, url string) {
	check(t, open(t, url).Writable(t.Context()))
	wantError(t, open(t, url+"&default_transaction_read_only=on").Writable(t.Context()), "name the primary server")
}

func testDamaged(t *testing.T, url string) {
	s, conn := open(t, url), connect(t, url)
	check(t, errors.Join(say(t.Context(), s, "c"), say(t.Context(), s, "c"), say(t.Context(), s, "c")))
	for _, damage := range []string{`UPDATE events SET json = '{' WHERE seq = 1`, `DELETE FROM events WHERE seq = 1`} {
		execute(t, conn, damage)
		for _, limit := range []int{0, 1} {
			wantError(t, errOf(s.Read(t.Context(), "c", 0, limit)), `conversation "c"`, "restore it from a backup")
		}
	}
}
