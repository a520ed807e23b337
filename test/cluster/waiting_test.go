//go:build linux

package cluster

import (
	"database/sql"
	"fmt"
	"net/http"
	"syscall"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"; the store links in "sqlite"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/pgtest"
)

const (
	crowd = 100_000
	// onePage is the fewest conversations whose listing is as long as the crowd's.
	onePage = 51
)

// measureWaiting takes turns between the databases that it compares, and gives medians.
func measureWaiting(b *testing.B, kind storeKind) figures {
	c := newCluster(b, kind, "", callThenAnswer("vault_add"), pgtest.Fsync())
	none, few, many := c.waitingDatabase(0), c.waitingDatabase(onePage), c.waitingDatabase(crowd)

	var startUps [2][]time.Duration
	for range 9 {
		for i, db := range []string{none, many} {
			began := time.Now()
			n := c.startOn(db)
			must(b, n.ready(b.Context()))
			startUps[i] = append(startUps[i], time.Since(began))
			n.stop()
		}
	}
	empty, short, crowded := c.startOn(none), c.startOn(few), c.startOn(many)
	var goroutines [2][]float64
	for range 30 { // for long enough to see sweeps
		time.Sleep(100 * time.Millisecond)
		for i, n := range []*node{empty, crowded} {
			count, err := n.metric(b.Context(), "go_goroutines")
			must(b, err)
			goroutines[i] = append(goroutines[i], count)
		}
	}
	rows := figures{
		{"Goroutines, against none", fmt.Sprintf("%.0f and %.0f", percentile(goroutines[1], 50), percentile(goroutines[0], 50))},
		{"Start-up, against none", ratio(startUps)},
	}
	for _, route := range []string{"GET " + conversations, "GET /api/waiting"} {
		var listings [2][]time.Duration
		for range 100 {
			for i, n := range []*node{short, crowded} {
				began := time.Now()
				body, err := n.fetch(b.Context(), route, "", http.StatusOK)
				listings[i] = append(listings[i], time.Since(began))
				page, err := decode[struct{ Conversations []troupe.Conversation }](body, err)
				if err != nil || len(page.Conversations) != onePage-1 || page.Conversations[0].Status != troupe.StatusWaiting {
					b.Fatalf("%s gave %.300s, %v", route, body, err)
				}
			}
		}
		rows = append(rows, [2]string{"`" + route + "`, against one full page", ratio(listings)})
	}
	approveLast(b, crowded)
	return rows
}

func ratio(times [2][]time.Duration) string {
	without, with := percentile(times[0], 50), percentile(times[1], 50)
	return fmt.Sprintf("%.2f× (%s)", float64(with)/float64(without), milliseconds(with))
}

// approveLast shows that the copies are real, by taking the last one to its answer.
func approveLast(b *testing.B, n *node) {
	id := fmt.Sprint("copy-", crowd)
	log, err := n.events(b.Context(), id)
	must(b, err)
	_, err = n.fetch(b.Context(), "POST "+conversations+"/"+id+"/calls/"+troupe.Waiting(log)[0].CallID, `{"approve": true}`, http.StatusAccepted)
	must(b, err)
	if log, err = n.settled(b.Context(), id); err != nil || log[len(log)-1].Status != troupe.StatusDone {
		b.Fatalf("%v\n%s", err, show(log))
	}
}

// The statements that copy a database's only conversation until there are %d.
var copyStatements = map[storeKind]string{
	onSQLite: `
		WITH RECURSIVE copies (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < %d)
		INSERT INTO conversations (id, uid, agent, owner, title, status, created, updated, seq, wake_seq)
			SELECT 'copy-' || n, uid || n, agent, owner, title, status, created - n, updated - n, seq, wake_seq FROM conversations, copies;
		INSERT INTO events SELECT number, events.seq, json FROM conversations CROSS JOIN events WHERE number > 1 AND conversation = 1`,
	onPostgres: `
		SET search_path = troupe;
		SET session_replication_role = replica; -- skips the check of foreign keys
		INSERT INTO conversations (id, uid, agent, owner, title, status, created, updated, seq, wake_seq)
			SELECT ('copy-' || n)::bytea, uid || n::text::bytea, agent, owner, title, status,
				created - n * interval '1ms', updated - n * interval '1ms', seq, wake_seq FROM conversations, generate_series(2, %d) AS n;
		INSERT INTO events SELECT number, events.seq, json FROM conversations, events WHERE number > 1 AND conversation = 1`,
}

// waitingDatabase has a server bring one conversation to wait for an approval, and copies
// that in SQL, which is minutes quicker than to hold them all.
func (c *cluster) waitingDatabase(count int) string {
	address := c.newDatabase()
	n := c.startOn(address)
	if count == 0 {
		n.stop()
		return address
	}
	_, err := n.settled(c.tb.Context(), ask(c.tb, n, "m-first").id)
	must(c.tb, err)
	n.stop()

	kind, driver := onSQLite, "sqlite"
	if c.postgres != nil {
		kind, driver = onPostgres, "pgx"
	}
	db, err := sql.Open(driver, address)
	must(c.tb, err)
	defer db.Close()
	_, err = db.ExecContext(c.tb.Context(), fmt.Sprintf(copyStatements[kind], count))
	must(c.tb, err)
	return address
}

func (n *node) stop() {
	n.signal(syscall.SIGTERM)
	<-n.exited
}
