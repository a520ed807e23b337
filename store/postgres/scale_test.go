package postgres

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/pgtest"
)

// A step is a node of a plan that was run.
type step struct {
	Rows     float64 `json:"Actual Rows"`
	Filtered float64 `json:"Rows Removed by Filter"`
	Loops    float64 `json:"Actual Loops"`
	Pages    int     `json:"Shared Hit Blocks"`
	Fetched  int     `json:"Shared Read Blocks"`
	Plans    []step
}

func (s step) mostRows() float64 {
	most := (s.Rows + s.Filtered) * s.Loops
	for _, child := range s.Plans {
		most = max(most, child.mostRows())
	}
	return most
}

func wantCheap(t *testing.T, s *Store, what, statement string, args ...any) {
	t.Helper()
	var plans []struct{ Plan step }
	check(t, s.db.row(t.Context(), nil, []any{&plans}, `EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) `+statement,
		append([]any{pgx.QueryExecModeCacheDescribe}, args...)...))
	if plan := plans[0].Plan; plan.mostRows() > 300 || plan.Pages+plan.Fetched > 300 || plan.Loops == 0 {
		t.Errorf("%s reads %v rows and %d pages", what, plan.mostRows(), plan.Pages+plan.Fetched)
	}
}

func TestWaitingConversationsSlowNothing(t *testing.T) {
	t.Parallel()
	url := pgtest.Start(t).Database(t)
	s, conn := open(t, url), connect(t, url)
	// Ann uses only sales and Bob only support, which the planner cannot know.
	execute(t, conn, `
		ALTER TABLE conversations SET (autovacuum_enabled = false);
		INSERT INTO conversations (id, uid, title, owner, agent, status, updated)
		SELECT int4send(n), '', '',
			CASE WHEN n % 999 = 0 THEN 'rare' WHEN n % 2 = 0 THEN 'ann' ELSE 'bob' END::bytea,
			CASE WHEN n % 777 = 0 THEN 'rare' WHEN n % 2 = 0 THEN 'sales' ELSE 'support' END::bytea,
			CASE WHEN n <= 10 THEN 'running' WHEN n <= 500 THEN 'idle' ELSE 'waiting' END::bytea,
			now() - interval '200000s' + n * interval '1s'
		FROM generate_series(1, 100500) AS n;
		INSERT INTO events SELECT n * 9000, 1, '{"type":"guide","agent":"intake"}' FROM generate_series(1, 10) AS n`)
	for _, statistics := range []string{"no", "fresh"} {
		for _, owner := range []string{"", "ann", "rare", "nobody"} {
			for _, agent := range []string{"", "sales", "support", "rare"} {
				for _, status := range []troupe.Status{"", troupe.StatusIdle, troupe.StatusRunning, troupe.StatusWaiting} {
					for _, after := range []*troupe.Conversation{nil, {Updated: time.Now().Add(-150000 * time.Second)}} {
						query := troupe.Query{Owner: owner, Agent: agent, Status: status, After: after, Limit: 20}
						statement, args := listStatement(query)
						wantCheap(t, s, fmt.Sprintf("with %s statistics, %+v", statistics, query), statement, args...)
					}
				}
			}
		}
		statement, args := listStatement(troupe.Query{Event: troupe.EventFilter{Type: "guide", Agent: "intake"}, Limit: 500})
		wantCheap(t, s, "with "+statistics+" statistics, listing the few that have a form", statement, args...)
		wantCheap(t, s, "with "+statistics+" statistics, the sweep", requeue)
		wantCheap(t, s, "with "+statistics+" statistics, looking for work that was passed on", passedAgents)
		execute(t, conn, `ANALYZE`)
	}
}

func TestALongLogSlowsNoRangedRead(t *testing.T) {
	t.Parallel()
	const length = 50_000
	url := pgtest.Start(t).Database(t)
	s, conn := open(t, url), connect(t, url)
	check(t, errOf(s.Create(t.Context(), troupe.Conversation{ID: "c"})))
	execute(t, conn, fmt.Sprintf(`
		ALTER TABLE events SET (autovacuum_enabled = false);
		INSERT INTO events SELECT 1, n, '{"type":"turn_end"}' FROM generate_series(1, %d) AS n;
		UPDATE conversations SET seq = %[1]d`, length))
	for _, statistics := range []string{"no", "fresh"} {
		for _, r := range []struct{ after, limit, maxBytes int }{{length - 88, 0, 0}, {0, 88, 0}, {length / 2, 88, 0}, {0, 88, 1 << 20}, {length / 2, 88, 1 << 20}} {
			statement, args := readStatement("c", int64(r.after), r.limit, r.maxBytes)
			wantCheap(t, s, fmt.Sprintf("with %s statistics, %+v", statistics, r), statement, args...)
		}
		execute(t, conn, `ANALYZE`)
	}
}

// BenchmarkAppend shows what a NOTIFY inside each write would cost.
func BenchmarkAppend(b *testing.B) {
	server := pgtest.Start(b, pgtest.Fsync())
	for _, notify := range []string{"after", "inside"} {
		b.Run("notify="+notify, func(b *testing.B) {
			url := server.Database(b)
			s := open(b, url)
			if notify == "inside" {
				execute(b, connect(b, url), `
					CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NOTIFY changes; RETURN NULL; END $$;
					CREATE TRIGGER tell AFTER INSERT ON events EXECUTE FUNCTION tell()`)
			}
			leases := make([]troupe.Lease, 64)
			for i := range leases {
				check(b, say(b.Context(), s, fmt.Sprint(i)))
				var err error
				leases[i], err = s.Claim(b.Context(), fmt.Sprint(i), time.Hour)
				check(b, err)
			}
			var done atomic.Int64
			var writers sync.WaitGroup
			b.ResetTimer()
			for _, lease := range leases {
				writers.Go(func() {
					for done.Add(1) <= int64(b.N) {
						if _, err := s.Append(b.Context(), lease, user("hello")); err != nil {
							b.Error(err)
						}
					}
				})
			}
			writers.Wait()
		})
	}
}

// BenchmarkPickUp times an input from Submit on one node to its answer, stored by another.
func BenchmarkPickUp(b *testing.B) {
	url := pgtest.Start(b, pgtest.Fsync()).Database(b)
	s, answered := open(b, url), work(b, open(b, url), 10, nil)
	for b.Loop() {
		check(b, say(b.Context(), s, "c"))
		next(b, "an answer", answered)
	}
}
