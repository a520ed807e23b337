package postgres

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/pgtest"
	"github.com/troupe/troupe/store/storetest"
)

// patience is how long "soon" may take on a busy machine.
const patience = time.Minute

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func open(tb testing.TB, url string, options ...Option) *Store {
	tb.Helper()
	s, err := Open(tb.Context(), url, options...)
	check(tb, err)
	tb.Cleanup(func() { s.Close() })
	return s
}

// connect opens a session of the test's own.
func connect(tb testing.TB, url string) *pgx.Conn {
	tb.Helper()
	url, _, _ = strings.Cut(url, "&pool_max_conns")
	conn, err := pgx.Connect(tb.Context(), url+"&search_path="+schema)
	check(tb, err)
	tb.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func execute(tb testing.TB, conn *pgx.Conn, statement string) {
	tb.Helper()
	check(tb, errOf(conn.Exec(tb.Context(), statement)))
}

func count(tb testing.TB, conn *pgx.Conn, from string) (n int) {
	tb.Helper()
	check(tb, conn.QueryRow(tb.Context(), `SELECT count(*) FROM `+from).Scan(&n))
	return n
}

func user(text string) troupe.Event {
	return troupe.Event{Type: troupe.EventMessage, Message: troupe.User(text)}
}

func say(ctx context.Context, s *Store, id string) error {
	if _, err := s.Create(ctx, troupe.Conversation{ID: id}); err != nil {
		return err
	}
	return errOf(s.Submit(ctx, id, "", user("hello")))
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", patience, what)
		}
	}
}

func next[T any](tb testing.TB, what string, from <-chan T) (value T) {
	tb.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		tb.Fatalf("waited %v for %s", patience, what)
	}
	return value
}

// A scenario has a database of its own.
type scenario func(t *testing.T, url string)

// together runs scenarios on one server, all at once, since they mostly wait.
func together(t *testing.T, scenarios map[string]scenario) {
	t.Parallel()
	server := pgtest.Start(t)
	var running sync.WaitGroup
	for name, scenario := range scenarios {
		url := server.Database(t) + "&pool_max_conns=3"
		running.Go(func() { t.Run(name, func(t *testing.T) { scenario(t, url) }) })
	}
	running.Wait()
}

// spread writes inputs through one store, and watches through another.
type spread struct {
	*Store
	inputs, watching *Store
}

func (s spread) Watch(ctx context.Context, id string) (<-chan struct{}, error) {
	return s.watching.Watch(ctx, id)
}

func (s spread) Submit(ctx context.Context, id, key string, events ...troupe.Event) (int64, error) {
	return s.inputs.Submit(ctx, id, key, events...)
}

func TestConformance(t *testing.T) {
	t.Parallel()
	url := pgtest.Start(t).Database(t)
	a, b, c, conn := open(t, url), open(t, url), open(t, url), connect(t, url)
	for name, store := range map[string]troupe.Store{"one store": a, "across stores": spread{a, b, c}} {
		t.Run(name, func(t *testing.T) {
			storetest.Run(t, func(t *testing.T) troupe.Store {
				execute(t, conn, `DELETE FROM conversations; DELETE FROM tallies`)
				return store
			})
		})
	}
}

func TestStore(t *testing.T) {
	together(t, map[string]scenario{
		"many may open a new database at once":    testOpenTogether,
		"a migration that was cut short goes on":  testOpenUnfinished,
		"the first release goes on writing":       testOpenBesideFirstRelease,
		"a stalled migration holds nobody up":     testOpenStalled,
		"a newer database is refused":             testOpenNewer,
		"a user needs only a schema":              testOpenUnprivileged,
		"errors give the remedy, and no password": testOpenErrors,
		"Delete leaves no row":                    testDeleteRows,
		"long names are refused":                  testLongNames,
		"a closed store says so":                  testClosed,
	})
}

func testOpenTogether(t *testing.T, url string) {
	errs := make([]error, 6)
	var nodes sync.WaitGroup
	for i := range errs {
		nodes.Go(func() {
			var s *Store
			if s, errs[i] = Open(t.Context(), url); errs[i] == nil {
				errs[i] = errors.Join(say(t.Context(), s, "c"), s.Close())
			}
		})
	}
	nodes.Wait()
	check(t, errors.Join(errs...))
	conn := connect(t, url)
	if n := count(t, conn, `events`); n != len(errs) {
		t.Errorf("%d stores left %d events", len(errs), n)
	}
	if n := count(t, conn, `river_migration`); n != riverVersion {
		t.Errorf("River has %d migrations, and riverVersion is %d", n, riverVersion)
	}
}

func testOpenUnfinished(t *testing.T, url string) {
	execute(t, connect(t, url), `CREATE SCHEMA troupe;`+migrations[0]+`UPDATE format SET version = 1`)
	check(t, say(t.Context(), open(t, url), "c"))
}

func testOpenBesideFirstRelease(t *testing.T, url string) {
	conn := connect(t, url)
	execute(t, conn, `CREATE SCHEMA troupe;`+migrations[0]+`UPDATE format SET version = 1;
		INSERT INTO conversations (id, uid, agent, owner, title) SELECT n::text::bytea, '', '', '', '' FROM generate_series(1, 250) AS n`)
	// The first release adds events with this statement, and knows nothing of an index.
	addForm := func(id int) {
		_, err := conn.Exec(t.Context(), `WITH head AS (UPDATE troupe.conversations SET `+countEvents+` WHERE id = $1 RETURNING number, seq) `+insertEvents,
			[]byte(fmt.Sprint(id)), [][]byte{[]byte(`{"type":"guide","agent":"Intake","text":"\u0000"}`), []byte(`{"type":"turn_end"}`)})
		check(t, err)
	}
	for _, id := range []int{1, 150, 151, 250} {
		addForm(id)
	}
	s, forms := open(t, url), troupe.EventFilter{Type: "guide", Agent: "intake"}
	addForm(1)
	addForm(2)
	execute(t, conn, `DELETE FROM conversations WHERE id = '250'`)
	listed, err := s.List(t.Context(), troupe.Query{Event: forms})
	check(t, err)
	seqs, err := s.FindEvents(t.Context(), "1", forms)
	if rows := count(t, conn, `event_index`); err != nil || len(listed) != 4 || fmt.Sprint(seqs) != "[1 3]" || rows != 5 {
		t.Errorf("the index has %d rows for %d conversations, and gives %v and %v for the first", rows, len(listed), seqs, err)
	}
}

func testOpenStalled(t *testing.T, url string) {
	execute(t, connect(t, url), begin(migrationSetup)+takeLock)
	check(t, say(t.Context(), open(t, url), "c"))
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got the error %v, want one line with %q", err, part)
		}
	}
}

func testOpenNewer(t *testing.T, url string) {
	open(t, url).Close()
	conn := connect(t, url)
	for _, newer := range []format{{len(migrations) + 1, riverVersion}, {len(migrations), riverVersion + 1}} {
		execute(t, conn, fmt.Sprintf(`UPDATE format SET version = %d, river = %d`, newer.version, newer.river))
		wantError(t, errOf(Open(t.Context(), url)), "a newer troupe", "upgrade troupe")
	}
}

func edited(t *testing.T, address string, edit func(*url.URL)) string {
	t.Helper()
	u, err := url.Parse(address)
	check(t, err)
	edit(u)
	return u.String()
}

func testOpenUnprivileged(t *testing.T, address string) {
	conn := connect(t, address)
	execute(t, conn, `CREATE ROLE guest LOGIN PASSWORD 'p@ss/word'`)
	address = edited(t, address, func(u *url.URL) { u.User = url.UserPassword("guest", "p@ss/word") })
	wantError(t, errOf(Open(t.Context(), address)), "let the user own")
	execute(t, conn, `CREATE SCHEMA troupe AUTHORIZATION guest`)
	s := open(t, strings.Replace(address, "postgres://", " PostgreSQL://", 1))
	calls := work(t, s, 1, nil)
	check(t, say(t.Context(), s, "c"))
	next(t, "a call", calls)
}

func testOpenErrors(t *testing.T, address string) {
	u, err := url.Parse(address)
	check(t, err)
	password, _ := u.User.Password()
	login, place := "postgres://tester:", "@"+u.Host+u.Path+"?"+u.RawQuery
	for address, remedy := range map[string]string{
		login + "SECRET" + place:                         "check the user and the password",
		login + password + "@" + u.Host + "/missing":     "createdb",
		address + "&sslmode=require":                     "sslmode",
		address + "&connect_timeout=SECRET":              "check its parameters",
		login + "a@SECRET" + place:                       "percent-encode",
		login + "1/SECRET" + place:                       "percent-encode",
		login + "1?SECRET" + place:                       "percent-encode",
		login + "1#SECRET" + place:                       "percent-encode",
		login + "%SECRET" + place:                        "percent-encode",
		"host=" + u.Hostname() + " password=" + password: "write postgres://",
		"": "write postgres://",
	} {
		err := errOf(Open(t.Context(), address))
		wantError(t, err, remedy)
		if line := fmt.Sprint(err); strings.Contains(line, "SECRET") || strings.Contains(line, password) {
			t.Errorf("the password is in %q", line)
		}
	}
}

func testDeleteRows(t *testing.T, url string) {
	s, conn := open(t, url), connect(t, url)
	for _, id := range []string{"gone", "kept"} {
		check(t, errOf(s.Create(t.Context(), troupe.Conversation{ID: id})))
		check(t, errOf(s.Submit(t.Context(), id, "key", user("hello"))))
		check(t, errOf(s.PutBlob(t.Context(), id, []byte("a file"))))
	}
	check(t, s.Delete(t.Context(), "gone"))
	for _, table := range []string{"conversations", "events", "keys", "blobs", "river_job"} {
		if n := count(t, conn, table); n != 1 {
			t.Errorf("%s has %d rows, want the other conversation's one", table, n)
		}
	}
}

func testLongNames(t *testing.T, url string) {
	var incompressible string
	for len(incompressible) < 3*maxName {
		incompressible += string(hashOf(incompressible))
	}
	s := open(t, url)
	c := troupe.Conversation{ID: incompressible[:maxName], Owner: incompressible[maxName:][:maxName], Agent: incompressible[2*maxName:][:maxName]}
	check(t, errOf(s.Create(t.Context(), c)))
	c.Owner += "x"
	wantError(t, errOf(s.Create(t.Context(), c)), "at most 800 bytes")
}

func testClosed(t *testing.T, url string) {
	s := open(t, url)
	check(t, say(t.Context(), s, "c"))
	signals, err := s.Watch(t.Context(), "c")
	check(t, err)
	check(t, errors.Join(s.Close(), s.Close()))
	next(t, "a signal", signals)
	s.Broadcast([]byte("too late"))
	s.Listen(t.Context(), nil)
	wantError(t, errOf(s.Get(t.Context(), "c")), "the store is closed")
	wantError(t, s.Work(t.Context(), 1, func(context.Context, string) error { return nil }), "the store is closed")
}

// Users' databases have had these applied. To change the schema, add a migration and its hash.
func TestMigrationsAreNeverEdited(t *testing.T) {
	var hashes []string
	for _, migration := range migrations {
		hashes = append(hashes, troupe.BlobHash([]byte(migration))[:12])
	}
	if got, want := strings.Join(hashes, " "), "440a970f0b54 01139449de11"; got != want {
		t.Errorf("the hashes are %s, want %s", got, want)
	}
}
