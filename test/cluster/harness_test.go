//go:build linux

package cluster

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/pgtest"
	"github.com/troupe/troupe/test/internal/binary"
)

// patience bounds a wait for something that must happen. Only a failure lasts that long.
const patience = 90 * time.Second

var pooled = flag.Bool("pooled", false, "reach PostgreSQL through PgBouncer, in transaction mode")

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "5") // a default, since these tests mostly wait for leases
	binary.Main(m)
}

type storeKind string

const (
	onSQLite   storeKind = "SQLite"
	onPostgres storeKind = "PostgreSQL"
)

var stores = []storeKind{onPostgres, onSQLite}

func onEachStore(t *testing.T, test func(*testing.T, storeKind)) {
	t.Parallel()
	for _, kind := range stores {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

// A cluster is a workspace, a database and a mock, for any number of nodes.
type cluster struct {
	tb        testing.TB
	workspace string
	db        string
	postgres  *pgtest.Server // nil on SQLite
	mock      *mock
	launched  atomic.Int64
}

const (
	configFile = `
model: mock/model
agent: clerk
providers:
  mock: {baseUrl: "${MOCK}/v1", apiKey: ""}
utilities:
  ledger: {baseAddress: "${MOCK}"}
  vault: {baseAddress: "${MOCK}", approval: true}
server: {%s}
`
	ledgerAPI = `
openapi: 3.0.3
info: {title: Ledger, version: "1"}
paths:
  /entries:
    post:
      operationId: add
      summary: Add an entry.
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [entry], properties: {entry: {type: string}}}
      responses: {"200": {description: Added.}}
`
)

// newCluster takes the section "server" of troupe.yaml as settings.
func newCluster(tb testing.TB, kind storeKind, settings string, model func(*exchange), options ...pgtest.Option) *cluster {
	c := &cluster{tb: tb, workspace: tb.TempDir(), mock: newMock(tb, model)}
	if kind == onPostgres {
		c.postgres = pgtest.Start(tb, options...)
	}
	c.db = c.newDatabase()
	for name, text := range map[string]string{
		"troupe.yaml":               fmt.Sprintf(configFile, settings),
		"agents/clerk.md":           "---\nutilities: [ledger, vault]\n---\nYou keep the books.\n",
		"tools/openapi/ledger.yaml": ledgerAPI,
		"tools/openapi/vault.yaml":  ledgerAPI,
	} {
		path := filepath.Join(c.workspace, name)
		must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
		must(tb, os.WriteFile(path, []byte(text), 0o600))
	}
	return c
}

func (c *cluster) newDatabase() string {
	switch {
	case c.postgres != nil && *pooled:
		return c.postgres.Pooler(c.tb, c.postgres.Database(c.tb), "pool_mode = transaction", "server_login_retry = 0.2")
	case c.postgres != nil:
		return c.postgres.Database(c.tb)
	}
	return filepath.Join(c.tb.TempDir(), "troupe.db")
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// eventually waits until try returns nil.
func eventually(tb testing.TB, try func() error) {
	tb.Helper()
	must(tb, persist(try))
}

func persist(try func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		if err := try(); err == nil {
			return nil
		} else if time.Now().After(deadline) {
			return fmt.Errorf("still, after %v: %w", patience, err)
		}
	}
}

func receive[T any](tb testing.TB, from <-chan T, what string) (value T) {
	tb.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		tb.Fatalf("waited %v for %s", patience, what)
	}
	return value
}

// deadlineFor returns a context for a stream, which would otherwise wait for ever.
func deadlineFor(tb testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(tb.Context(), patience)
	tb.Cleanup(cancel)
	return ctx
}
