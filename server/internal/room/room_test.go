package room

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe/internal/agenttest"
)

func TestCallersTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := New(4, 0)
		var first *Hold
		for _, name := range strings.Fields("w x y z") {
			first, _ = r.Take(t.Context(), name, 0, 100)
		}
		var served []string
		var all sync.WaitGroup
		for _, name := range strings.Fields("ann ann ann bob cy bob") {
			all.Go(func() {
				hold, _ := r.Take(t.Context(), name, 100, 1)
				served = append(served, name)
				hold.Release()
			})
			synctest.Wait()
		}
		agenttest.Equal(t, len(served), 0)
		first.MakeWay()
		all.Wait()
		agenttest.Equal(t, strings.Join(served, " "), "ann bob cy ann bob ann")
	})
}

// However holds are taken, abandoned and shrunk, a caller passes its share by one hold at
// most, everyone is served, and nothing is left.
func TestSharesHold(t *testing.T) {
	const share, largest = 30, 50
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			r := New(100, 5)
			var mu sync.Mutex
			held := map[string]int64{}
			add := func(name string, bytes int64) {
				mu.Lock()
				defer mu.Unlock()
				if held[name] += bytes; held[name] > share+largest {
					t.Errorf("%s holds %d", name, held[name])
				}
			}
			var all sync.WaitGroup
			for i := range uint64(100) {
				all.Go(func() {
					random := rand.New(rand.NewPCG(seed, i))
					name, bytes := string(rune('a'+random.IntN(5))), 1+random.Int64N(largest)
					ctx, cancel := context.WithTimeout(t.Context(), []time.Duration{0, 5 * time.Second, time.Hour}[random.IntN(3)])
					defer cancel()
					began := time.Now()
					hold, err := r.Take(ctx, name, share, bytes)
					if err != nil && time.Since(began) == time.Hour {
						t.Errorf("%s was never served", name)
					} else if hold != nil {
						add(name, bytes)
						time.Sleep(time.Second)
						add(name, -bytes)
						hold.Shrink(bytes / 2)
						time.Sleep(time.Second)
					}
					hold.Release()
					hold.Release()
				})
			}
			all.Wait()
			agenttest.Equal(t, r.used+int64(len(r.callers)+len(r.line)), int64(0))
		})
	}
}
