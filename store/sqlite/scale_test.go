package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/troupe/troupe"
)

// A listing that walks an index in order costs the same however many conversations there are.
func TestNoListingSortsOrScansTheTable(t *testing.T) {
	s := open(t, newPath(t))
	for _, query := range []troupe.Query{
		{}, {Owner: "ann"}, {Agent: "helper"}, {Status: troupe.StatusWaiting}, {Status: troupe.StatusRunning, Owner: "ann"},
		{Owner: "ann", Agent: "helper", Status: troupe.StatusIdle}, {Agent: "helper", Status: troupe.StatusWaiting},
		{Event: troupe.EventFilter{Type: "guide", Agent: "intake"}},
	} {
		for _, query.After = range []*troupe.Conversation{nil, {ID: "c"}} {
			text, args := listStatement(query)
			var plan string
			check(t, s.query(t.Context(), func(rows *sql.Rows) error {
				var step string
				err := rows.Scan(new(int), new(int), new(int), &step)
				plan += step
				return err
			}, `EXPLAIN QUERY PLAN `+text, args...))
			if strings.Contains(plan, "TEMP B-TREE") ||
				query != (troupe.Query{}) && !strings.Contains(plan, "SEARCH") ||
				query.Event.Type != "" && !strings.Contains(plan, "by_type (conversation=? AND <expr>=? AND <expr>=?)") ||
				query.After != nil && !strings.Contains(plan, "(updated,id)<") {
				t.Errorf("the plan for %+v is %s", query, plan)
			}
		}
	}
}

// BenchmarkWaiting opens and lists stores that are full of waiting conversations.
func BenchmarkWaiting(b *testing.B) {
	for _, count := range []int{100, 100_000} {
		path := newPath(b)
		check(b, open(b, path).Close())
		runSQL(b, path, fmt.Sprintf(`
			WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < %d)
			INSERT INTO conversations (id, uid, agent, owner, title, status, created, updated, seq)
			SELECT 'c' || i, hex(randomblob(13)), 'helper', 'user' || (i %% 2), 'A refund', 'waiting', i, i, 1 FROM n;
			INSERT INTO events SELECT number, 1, '{"type":"turn_end","status":"waiting"}' FROM conversations`, count))
		b.Run(fmt.Sprint("start/", count), func(b *testing.B) {
			for b.Loop() {
				s, err := Open(b.Context(), path)
				check(b, err)
				check(b, errOf(s.List(b.Context(), troupe.Query{Status: troupe.StatusRunning})))
				check(b, s.Close())
			}
		})
		b.Run(fmt.Sprint("page/", count), func(b *testing.B) {
			s := open(b, path)
			query := troupe.Query{Status: troupe.StatusWaiting, Limit: 50, After: &troupe.Conversation{Updated: time.UnixMicro(int64(count * 3 / 4))}}
			for b.Loop() {
				if page, err := s.List(b.Context(), query); len(page) != 50 {
					b.Fatal(len(page), err)
				}
			}
		})
	}
}

// BenchmarkTurns has 100 conversations make the store's calls of a turn, around a
// model that takes 50 ms, and compares their pace with that in memory.
func BenchmarkTurns(b *testing.B) {
	for _, tools := range []int{0, 1, 5} {
		b.Run(fmt.Sprint("tools=", tools), func(b *testing.B) {
			s, memory := open(b, newPath(b)), troupe.NewMemoryStore()
			var onDisk, inMemory time.Duration
			for b.Loop() {
				onDisk += converse(b, s, tools)
				inMemory += converse(b, memory, tools)
			}
			b.ReportMetric(float64(b.N*talkers*turnsEach)/onDisk.Seconds(), "turns/s")
			b.ReportMetric(100*inMemory.Seconds()/onDisk.Seconds(), "%-of-memory")
		})
	}
}

const talkers, turnsEach = 100, 20

func converse(b *testing.B, s troupe.Store, tools int) time.Duration {
	var conversations sync.WaitGroup
	start := time.Now()
	for i := range talkers {
		conversations.Go(func() {
			for range turnsEach {
				if err := turn(b, s, fmt.Sprint("c", i), tools); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	conversations.Wait()
	return time.Since(start)
}

func turn(b *testing.B, s troupe.Store, id string, tools int) error {
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	event := user(strings.Repeat("word ", 40))
	event.Time = time.Now()
	c, err := s.Create(ctx, troupe.Conversation{ID: id, Agent: "helper"})
	if err != nil {
		return err
	}
	if _, err = s.Submit(ctx, id, "", event); err != nil {
		return err
	}
	lease, err := s.Claim(ctx, id, time.Minute)
	if err != nil {
		return err
	}
	if _, err = s.Watch(ctx, id); err != nil {
		return err
	}
	if _, err = s.Read(ctx, id, c.Seq, 0); err != nil {
		return err
	}
	var seq int64
	for range tools + 1 {
		if _, err = s.Append(ctx, lease, event); err != nil { // the turn's start, or a result
			return err
		}
		time.Sleep(50 * time.Millisecond)
		if seq, err = s.Append(ctx, lease, event, event); err != nil { // a call and its start, or the answer and the end
			return err
		}
	}
	return s.Release(ctx, lease, troupe.StatusIdle, seq)
}
