package sqlite

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/store/storetest"
)

func TestMain(m *testing.M) {
	if path := os.Getenv(childVariable); path != "" {
		serveAsChild(path)
		return
	}
	goleak.VerifyTestMain(m)
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "troupe.db") }

func open(t testing.TB, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), path)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func user(text string) troupe.Event {
	return troupe.Event{Type: troupe.EventMessage, Message: troupe.User(text)}
}

// say adds a message to a conversation, which it creates if need be.
func say(ctx context.Context, s troupe.Store, id, text string) error {
	if _, err := s.Create(ctx, troupe.Conversation{ID: id}); err != nil {
		return err
	}
	return errOf(s.Submit(ctx, id, "", user(text)))
}

func texts(t testing.TB, s *Store, id string) (texts []string) {
	t.Helper()
	events, err := s.Read(t.Context(), id, 0, 0)
	check(t, err)
	for _, event := range events {
		texts = append(texts, event.Text)
	}
	return texts
}

func wantLog(t testing.TB, s *Store, id, want string) {
	t.Helper()
	if got := strings.Join(texts(t, s, id), " "); got != want {
		t.Errorf("the log of %s is %q, want %q", id, got, want)
	}
}

// wantLine checks that err is one line that starts with the path and holds want.
func wantLine(t testing.TB, err error, path, want string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), path+": ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got the error %q, want one line about %s with %q", err, path, want)
	}
}

// outsider connects to the file as another program would.
func outsider(t testing.TB, path string) (tx *statements, disconnect func()) {
	t.Helper()
	pool, err := openPool(path, "_pragma=busy_timeout(10000)")
	check(t, err)
	pool.SetMaxOpenConns(1)
	tx = &statements{on: pool}
	disconnect = func() {
		tx.close()
		pool.Close()
	}
	t.Cleanup(disconnect)
	return tx, disconnect
}

func runSQL(t testing.TB, path, text string) {
	t.Helper()
	tx, disconnect := outsider(t, path)
	defer disconnect()
	check(t, tx.exec(text))
}

func wantIntact(t testing.TB, s *Store) {
	t.Helper()
	var verdict string
	check(t, s.queryOne(t.Context(), []any{&verdict}, `PRAGMA integrity_check`))
	if verdict != "ok" {
		t.Errorf("the integrity check says %s", verdict)
	}
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) troupe.Store { return open(t, newPath(t)) })
}

// split sends inputs, claims and watches to one store, and the rest to another.
type split struct {
	troupe.Store
	inputs, watching troupe.Store
}

func (s split) Submit(ctx context.Context, id, key string, events ...troupe.Event) (int64, error) {
	return s.inputs.Submit(ctx, id, key, events...)
}

func (s split) Claim(ctx context.Context, id string, ttl time.Duration) (troupe.Lease, error) {
	return s.inputs.Claim(ctx, id, ttl)
}

func (s split) Watch(ctx context.Context, id string) (<-chan struct{}, error) {
	return s.watching.Watch(ctx, id)
}

func TestConformanceAcrossStores(t *testing.T) {
	storetest.Run(t, func(t *testing.T) troupe.Store {
		path := newPath(t)
		return split{open(t, path), open(t, path), open(t, path)}
	})
}

func TestEverythingSurvivesReopening(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	s := open(t, path)
	check(t, errOf(s.Create(ctx, troupe.Conversation{ID: "c", Agent: "helper", Owner: "ann", Title: "Orders"})))
	check(t, errOf(s.Submit(ctx, "c", "key", user("hello"))))
	hash, err := s.PutBlob(ctx, "c", []byte("a file"))
	check(t, err)
	old, err := s.Claim(ctx, "c", time.Hour)
	check(t, err)
	want, err := s.Get(ctx, "c")
	check(t, err)
	check(t, s.Close())
	if files := snapshot(t, filepath.Dir(path)); len(files) != 2 {
		t.Errorf("Close left %v, want only the database and its reserve", files)
	}

	s = open(t, path)
	if got, err := s.Get(ctx, "c"); err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	if seq, err := s.Submit(ctx, "c", "key", user("again")); seq != 1 || !errors.Is(err, troupe.ErrDuplicate) {
		t.Errorf("a known key gave %d, %v", seq, err)
	}
	wantLog(t, s, "c", "hello")
	check(t, errOf(s.Blob(ctx, "c", hash)))
	if lease, err := s.Claim(ctx, "c", time.Hour); err != nil || lease.Epoch <= old.Epoch {
		t.Errorf("after a closed store's %+v came %+v, %v", old, lease, err)
	}
}

func TestWritesAreFullySynced(t *testing.T) {
	path := newPath(t)
	for range 2 { // new, then reopened
		s := open(t, path)
		for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2", "fullfsync": "1"} {
			var got string
			if check(t, s.writer.pragma("PRAGMA "+pragma, &got)); got != want {
				t.Errorf("%s is %s, want %s", pragma, got, want)
			}
		}
		check(t, s.Close())
	}
}

func TestAClosedStoreSaysSo(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	s := open(t, path)
	check(t, say(ctx, s, "c", "hello"))
	signals, err := s.Watch(ctx, "c")
	check(t, err)
	check(t, s.Close())
	if len(signals) == 0 {
		t.Error("Close did not wake a watcher")
	}
	for _, err := range []error{errOf(s.Get(ctx, "c")), errOf(s.List(ctx, troupe.Query{})), s.Delete(ctx, "c"), errOf(s.Watch(ctx, "c"))} {
		wantLine(t, err, path, "closed")
	}
}

func TestAnEventThatCouldNotBeReadBackIsRefused(t *testing.T) {
	s := open(t, newPath(t))
	check(t, say(t.Context(), s, "c", "hello"))
	deep := json.RawMessage(strings.Repeat("[", 9999) + strings.Repeat("]", 9999))
	for name, event := range map[string]troupe.Event{
		"deep arguments":           {Message: troupe.Message{Calls: []troupe.Call{{Arguments: deep}}}},
		"broken arguments":         {Message: troupe.Message{Calls: []troupe.Call{{Arguments: json.RawMessage("{")}}}},
		"a name that folds to seq": {Type: "custom", Data: json.RawMessage(`{"ſeq":"text"}`)},
	} {
		if _, err := s.Submit(t.Context(), "c", "", event); err == nil {
			t.Errorf("an event with %s was stored", name)
		}
	}
	wantLog(t, s, "c", "hello")
}

// In a bubble the clock stands still, so all of the times are equal.
func TestEqualTimesAreListedByFallingID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, newPath(t))
		for _, id := range []string{"b", "Z", "c", "a"} {
			check(t, say(t.Context(), s, id, "hello"))
		}
		query := troupe.Query{Limit: 1}
		for _, want := range []string{"c", "b", "a", "Z"} {
			page, err := s.List(t.Context(), query)
			if err != nil || len(page) != 1 || page[0].ID != want {
				t.Fatalf("got the page %+v, %v; want %s", page, err, want)
			}
			query.After = &page[0]
		}
	})
}
