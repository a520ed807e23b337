//go:build linux

package cluster

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sys/unix"
)

// An outage breaks a cluster's store under a node, and mends it.
type outage struct {
	begin func(*node)
	end   func(*node)
}

func TestAFailingStoreGives503AndTheServerRecovers(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name    string
		kind    storeKind
		prepare func(*testing.T, *cluster) outage
	}{
		{"a lost PostgreSQL", onPostgres, lostDatabase},
		{"a full disk under PostgreSQL", onPostgres, fullTablespace},
		{"a full disk under SQLite", onSQLite, fullFolder},
		{"a limit on the size of SQLite's files", onSQLite, fileSizeLimit},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			gate := newGate((*exchange).answer)
			c := newCluster(t, test.kind, "lease: 3s", gate.model)
			outage := test.prepare(t, c)
			n := c.start()
			questions := []question{ask(t, n, "m-before")}
			receive(t, gate.reached, "the model call")
			for i := range 3 {
				id, err := n.create(t.Context(), fmt.Sprint("idle-", i))
				must(t, err)
				questions = append(questions, question{id, map[string]int64{}})
			}

			outage.begin(n)
			if err := n.ready(t.Context()); !isUnavailable(err) {
				t.Errorf("readiness gives %v, want 503", err)
			}
			refused := sendUntilRefused(t, n, questions)
			gate.open()
			refused = append(refused, sendUntilRefused(t, n, questions)...)
			if _, err := n.fetch(t.Context(), "GET /healthz", "", 200); err != nil {
				t.Errorf("the node does not say that it is up: %v", err)
			}
			outage.end(n)

			// Recovery comes before any new message, and shows that nothing refused was stored.
			for _, q := range questions {
				wantAnswered(t, n, q.id, q.accepted)
			}
			for _, repeat := range refused {
				eventually(t, repeat)
			}
			must(t, n.ready(t.Context()))
			// What was accepted must be in the store, and not just in the node.
			n.kill()
			n = c.start()
			for _, q := range questions {
				wantAnswered(t, n, q.id, q.accepted)
			}
		})
	}
}

// sendUntilRefused uses up the room that a full store has left in its files. It returns
// a way to repeat each message that was refused.
func sendUntilRefused(t *testing.T, n *node, questions []question) (refused []func() error) {
	t.Helper()
	for sent := 0; len(refused) < len(questions); sent++ {
		if sent == 1000 {
			t.Fatal("the outage refuses nothing")
		}
		q, text := questions[sent%len(questions)], "m-"+rand.Text()
		for range 40 { // random, so that it is not compressed
			text += " " + rand.Text()
		}
		send := func() error {
			seq, err := n.send(t.Context(), q.id, text)
			if err == nil {
				q.accepted[nameOf(text)] = seq
			}
			return err
		}
		if err := send(); isUnavailable(err) {
			refused = append(refused, send)
		} else if err != nil {
			t.Fatalf("got %v, want 202, or 503 with Retry-After", err)
		}
	}
	return refused
}

func lostDatabase(t *testing.T, c *cluster) outage {
	return outage{
		begin: func(n *node) {
			c.postgres.Stop()
			_, err := n.create(t.Context(), "during")
			if address, _ := url.Parse(c.db); !isUnavailable(err) || strings.Contains(err.Error(), address.Port()) {
				t.Errorf("creating gives %v, want a 503 that does not name the database", err)
			}
		},
		end: func(*node) { c.postgres.Resume() },
	}
}

func fileSizeLimit(t *testing.T, _ *cluster) outage {
	var before unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &before))
	limitTo := func(size uint64) func(*node) {
		return func(n *node) {
			must(t, unix.Prlimit(n.command.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: before.Max}, nil))
		}
	}
	return outage{begin: limitTo(1<<20 + 1), end: limitTo(before.Cur)} // the limit cuts a write short
}

func fullFolder(t *testing.T, c *cluster) outage {
	dir := t.TempDir()
	c.db = filepath.Join(dir, "troupe.db")
	return smallDisk(t, dir)
}

func fullTablespace(t *testing.T, c *cluster) outage {
	dir, err := os.MkdirTemp("", "troupe-disk-") //nolint:usetesting // PostgreSQL's user cannot enter t.TempDir
	must(t, err)
	t.Cleanup(func() { os.Remove(dir) })
	disk := smallDisk(t, dir)

	conn, err := pgx.Connect(t.Context(), c.db)
	must(t, err)
	defer conn.Close(t.Context())
	var data string
	var owner unix.Stat_t
	must(t, conn.QueryRow(t.Context(), `SHOW data_directory`).Scan(&data))
	must(t, unix.Stat(data, &owner))
	must(t, os.Chown(dir, int(owner.Uid), int(owner.Gid)))
	_, err = conn.Exec(t.Context(), `CREATE TABLESPACE small LOCATION '`+dir+`'`)
	must(t, err)
	_, err = conn.Exec(t.Context(), `ALTER ROLE CURRENT_USER SET default_tablespace = small`)
	must(t, err)
	return disk
}

// smallDisk mounts a file system of the test's own at dir, which the outage fills.
func smallDisk(t *testing.T, dir string) outage {
	const size = 16 << 20
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("mode=700,size=", size)); err != nil {
		t.Skipf("mounting a small disk takes root: %v", err)
	}
	t.Cleanup(func() { must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	filler := filepath.Join(dir, "filler")
	return outage{
		begin: func(*node) {
			if err := os.WriteFile(filler, make([]byte, size), 0o600); !errors.Is(err, syscall.ENOSPC) {
				t.Fatalf("the disk did not fill up: %v", err)
			}
		},
		end: func(*node) { must(t, os.Remove(filler)) },
	}
}
