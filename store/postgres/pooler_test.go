package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/pgtest"
	"github.com/troupe/troupe/store/storetest"
)

const transactionMode = "pool_mode = transaction"

func TestConformanceBehindAPooler(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	direct := server.Database(t)
	pooled := server.Pooler(t, direct, transactionMode)
	across, conn := spread{open(t, pooled), open(t, direct), open(t, pooled)}, connect(t, direct)
	storetest.Run(t, func(t *testing.T) troupe.Store {
		execute(t, conn, `DELETE FROM conversations; DELETE FROM tallies`)
		return across
	})
}

func TestBehindAPooler(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	var running sync.WaitGroup
	for name, scenario := range map[string]scenario{
		"other stores hear broadcasts in order":        testBroadcast,
		"a node paused in a transaction is thrown out": testPausedInTransaction,
		"so is one that is paused in River's":          testPausedInRiver,
		"work waits for a process that has its agent":  testPassing,
	} {
		url := server.Pooler(t, server.Database(t), transactionMode)
		running.Go(func() { t.Run(name, func(t *testing.T) { scenario(t, url) }) })
	}
	running.Wait()
}

func testPausedInRiver(t *testing.T, url string) {
	paused := open(t, url)
	check(t, say(t.Context(), paused, "c"))
	tx, err := riverDriver{Driver: riverpgxv5.New(paused.db.pool.Pool), pooled: true}.GetExecutor().Begin(t.Context())
	check(t, err)
	defer func() { _ = tx.Rollback(context.Background()) }()
	check(t, tx.Exec(t.Context(), pausedWrite))
	wantWritable(t, open(t, url))
}

// openNodes opens stores at the same moment, has them answer many inputs, and hear each other.
func openNodes(t *testing.T, url string, n int) []*Store {
	stores, errs := make([]*Store, n), make([]error, 120)
	var group sync.WaitGroup
	for i := range stores {
		group.Go(func() {
			if stores[i], errs[i] = Open(t.Context(), url); errs[i] == nil {
				t.Cleanup(func() { stores[i].Close() })
			}
		})
	}
	group.Wait()
	check(t, errors.Join(errs...))
	heard := make(chan []byte, 1)
	listen(t, stores[0], func(message []byte) { heard <- message })
	for _, s := range stores {
		work(t, s, 10, nil)
	}
	for i := range errs {
		group.Go(func() { errs[i] = say(t.Context(), stores[i%n], fmt.Sprint(i)) })
	}
	group.Wait()
	check(t, errors.Join(errs...))
	eventually(t, "all answers", func() bool {
		idle, _ := stores[0].List(t.Context(), troupe.Query{Status: troupe.StatusIdle})
		return len(idle) == len(errs)
	})
	stores[1].Broadcast([]byte("a delta"))
	next(t, "a broadcast", heard)
	check(t, stores[0].Writable(t.Context()))
	return stores
}

func TestPgBouncersDefaultPoolIsEnough(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	t.Run("for more nodes than it has places in transaction mode", func(t *testing.T) {
		for _, s := range openNodes(t, server.Pooler(t, server.Database(t), transactionMode), 4) {
			if s.db.scarce {
				t.Error("a store took the pooler to be in session mode")
			}
		}
	})
	t.Run("for three in session mode, and a fourth is told why not", func(t *testing.T) {
		url := server.Pooler(t, server.Database(t))
		openNodes(t, url, 3)
		wantError(t, errOf(Open(t.Context(), url)), "no room for the 6 connections", "pool_mode")
	})
	t.Run("but statement mode is refused", func(t *testing.T) {
		wantError(t, errOf(Open(t.Context(), server.Pooler(t, server.Database(t), "pool_mode = statement"))), "pool_mode is transaction")
	})
}

// PL/pgSQL adds its settings to the list when it is first used.
const sessionState = `SELECT concat_ws(E'\n',
	(SELECT string_agg(name || '=' || setting, E'\n' ORDER BY name) FROM pg_settings WHERE name !~ '^plpgsql'),
	(SELECT string_agg(name, ' ') FROM pg_prepared_statements),
	(SELECT string_agg(channel, ' ') FROM pg_listening_channels() AS channel),
	(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'))`

func TestAPoolersSessionIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	url := server.Pooler(t, server.Database(t), transactionMode, "default_pool_size = 1")
	neighbour, err := pgx.Connect(t.Context(), url+"&default_query_exec_mode=exec")
	check(t, err)
	defer neighbour.Close(context.Background())
	// What it leaves behind must not mislead troupe either.
	execute(t, neighbour, `CREATE TABLE orders (); CREATE TEMPORARY TABLE events (); SET default_transaction_isolation = serializable`)
	var before, after string
	check(t, neighbour.QueryRow(t.Context(), sessionState).Scan(&before))
	openNodes(t, url, 2)
	check(t, neighbour.QueryRow(t.Context(), sessionState).Scan(&after))
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("the session has changed:\n%s", diff)
	}
	execute(t, neighbour, `SELECT FROM orders`)
}

func TestAPoolerThatComesLaterGetsNoSettings(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	config, err := parseURL(server.Pooler(t, server.Database(t), transactionMode))
	check(t, err)
	unaware, err := newPool(config, false, 1, "")
	check(t, err)
	defer unaware.close()
	wantError(t, unaware.exec(t.Context(), `SELECT`), "restart troupe")
}
