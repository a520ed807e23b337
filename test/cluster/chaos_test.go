//go:build linux

package cluster

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/troupe/troupe"
)

var (
	seed   = flag.Uint64("seed", 1, "chooses the chaos test's faults and pauses")
	rounds = flag.Int("rounds", 1, "how many rounds of six faults the chaos test has")
)

const (
	chaosConversations = 200
	leastMessages      = 3
	chaosLease         = 3 * time.Second
)

type faultKind string

const (
	kill    faultKind = "SIGKILL"
	pause   faultKind = "SIGSTOP"
	restart faultKind = "database restart"
)

// A chaos is a cluster whose nodes come and go.
type chaos struct {
	*cluster
	// Each seat has the latest node that was started in it.
	seats []atomic.Pointer[node]
	// calm is set once the last fault is over.
	calm    atomic.Bool
	retries atomic.Int64

	mu     sync.Mutex
	faults []fault
}

func TestChaos(t *testing.T) {
	onEachStore(t, func(t *testing.T, kind storeKind) {
		c := &chaos{cluster: newCluster(t, kind, "logText: true, lease: "+chaosLease.String(), func(x *exchange) {
			time.Sleep(rand.N(toolTime / 2))
			// After an unknown outcome, another call would wait for a person.
			if x.called || x.doubtful {
				x.answer()
				return
			}
			x.unanswered = x.unanswered[:1]
			x.call("ledger_add")
		})}
		c.seats = make([]atomic.Pointer[node], map[storeKind]int{onSQLite: 1, onPostgres: 3}[kind])
		var work sync.WaitGroup
		for seat := range c.seats { // together, so that they race to migrate
			work.Go(func() {
				n, err := c.launch(c.db)
				if c.seats[seat].Store(n); err != nil {
					t.Error(err)
				}
			})
		}
		if work.Wait(); t.Failed() {
			return
		}
		users := make([]*user, chaosConversations)
		for i := range users {
			users[i] = &user{chaos: c, name: fmt.Sprint("m-", i), accepted: map[string]int64{}}
			work.Go(func() { users[i].err = users[i].converse(t.Context(), randomFor(1+i), randomFor(-1-i)) })
		}
		c.wreak(randomFor(0))
		work.Wait()
		c.audit(users)
	})
}

func randomFor(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}

// wreak causes the faults, and returns when all are over. It rests between rounds, since
// a turn that is interrupted five times without progress is meant to fail.
func (c *chaos) wreak(random *rand.Rand) {
	defer c.calm.Store(true)
	restartIn := random.IntN(*rounds)
	for round := range *rounds {
		if round > 0 {
			time.Sleep(2 * chaosLease)
		}
		plan := []faultKind{kill, kill, kill, kill, pause, pause}
		if c.postgres != nil && round == restartIn {
			plan = append(plan, restart)
		}
		random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
		c.follow(plan, random)
	}
}

// follow aims each fault at a call in flight. Faults in different seats may overlap.
func (c *chaos) follow(plan []faultKind, random *rand.Rand) {
	hit := make([]sync.WaitGroup, len(c.seats))
	for _, kind := range plan {
		seat, outage := random.IntN(len(c.seats)), between(random, 0, time.Second)
		hit[seat].Wait()
		time.Sleep(between(random, 500*time.Millisecond, 1500*time.Millisecond))
		n := c.seats[seat].Load()
		for limit := time.Now().Add(chaosLease); !c.mock.isCalledBy(n) && time.Now().Before(limit); {
			time.Sleep(5 * time.Millisecond)
		}
		hit[seat].Go(func() { c.cause(kind, seat, outage) })
	}
	for seat := range hit {
		hit[seat].Wait()
	}
}

func (c *chaos) cause(kind faultKind, seat int, outage time.Duration) {
	n := c.seats[seat].Load()
	f := fault{kind: kind, node: n.name, began: time.Now()}
	if n.dead.Load() {
		c.tb.Errorf("%s has died by itself", n.name)
	}
	switch kind {
	case kill:
		n.kill()
		f.ended = time.Now()
		time.Sleep(outage)
		if err := persist(func() error { // a node does not start while the database is away
			next, err := c.launch(c.db)
			if err == nil {
				c.seats[seat].Store(next)
			}
			return err
		}); err != nil {
			c.tb.Error(err)
		}
	case pause:
		n.signal(syscall.SIGSTOP)
		time.Sleep(chaosLease + 2*outage)
		n.signal(syscall.SIGCONT)
		f.ended = time.Now().Add(chaosLease) // it renews its leases behind a backlog of requests
	case restart:
		c.postgres.Stop()
		time.Sleep(outage)
		c.postgres.Resume()
		f.node, f.ended = "", time.Now().Add(chaosLease)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults = append(c.faults, f)
}

func (c *chaos) anyNode(random *rand.Rand) *node { return c.seats[random.IntN(len(c.seats))].Load() }

// isPassing reports whether a client should try again after err.
func isPassing(err error) bool {
	_, refused := errors.AsType[refusal](err)
	return isUnavailable(err) || !refused && !errors.Is(err, errWrongID)
}

// insist tries random nodes. It gives up on one long before a pause is over, so a
// paused node wakes to requests that another has since served.
func (c *chaos) insist(ctx context.Context, random *rand.Rand, try func(context.Context, *node) error) (err error) {
	return errors.Join(persist(func() error {
		ctx, cancel := context.WithTimeout(ctx, chaosLease/2)
		defer cancel()
		if err = try(ctx, c.anyNode(random)); err == nil || !isPassing(err) {
			return nil
		}
		c.retries.Add(1)
		time.Sleep(between(random, 0, 500*time.Millisecond))
		return err
	}), err)
}

func turnsBeforeDoubt(log []troupe.Event) int {
	if i := slices.IndexFunc(log, func(e troupe.Event) bool { return e.Outcome == troupe.OutcomeUnknown }); i >= 0 {
		log = log[:i]
	}
	return countOf(log, troupe.EventTurnStart)
}

func (c *chaos) audit(users []*user) {
	ledger := c.mock.entries()
	var messages, resumes, unknown, unknownRan, failures int
	for _, u := range users {
		log, err := c.seats[0].Load().events(c.tb.Context(), u.id)
		made, malformed := callsIn(log)
		err = errors.Join(u.err, err, malformed, checkAnswers(log, u.accepted))
		if diff := cmp.Diff(show(log), show(u.heard)); diff != "" {
			err = errors.Join(err, fmt.Errorf("the listener's events differ (-stored +heard):\n%s", diff))
		}
		if turns := turnsBeforeDoubt(log); len(made) != turns {
			err = errors.Join(err, fmt.Errorf("%d turns led to %d calls", turns, len(made)))
		}
		for _, call := range made {
			err = errors.Join(err, call.check(ledger[call.entry], c.faults))
			if call.result != nil && call.result.Outcome == troupe.OutcomeUnknown {
				unknown, unknownRan = unknown+1, unknownRan+len(ledger[call.entry])
			}
			delete(ledger, call.entry)
		}
		messages, resumes = messages+len(u.accepted), resumes+countOf(log, troupe.EventTurnResume)
		if err != nil {
			if failures++; failures <= 3 {
				c.tb.Errorf("conversation %s: %v\n%s", u.id, err, show(log))
			}
		}
	}
	if len(ledger) > 0 && failures == 0 {
		c.tb.Errorf("calls ran that no log has: %v", slices.Sorted(maps.Keys(ledger)))
	}
	if resumes == 0 || unknownRan == 0 || c.retries.Load() == 0 {
		c.tb.Error("the faults missed the turns, the calls or the requests, so this run shows nothing")
	}
	for seat := range c.seats {
		if err := c.seats[seat].Load().ready(c.tb.Context()); err != nil {
			c.tb.Errorf("a node has not recovered: %v", err)
		}
	}
	c.tb.Logf("seed %d: %d faults, %d messages, %d requests retried, %d turns resumed, %d outcomes unknown (%d of those ran), %d conversations wrong",
		*seed, len(c.faults), messages, c.retries.Load(), resumes, unknown, unknownRan, failures)
	for _, f := range c.faults {
		if c.tb.Failed() {
			c.tb.Log(f.kind, f.node, f.began.UTC().Format(time.StampMilli), "to", f.ended.UTC().Format(time.StampMilli))
		}
	}
}
