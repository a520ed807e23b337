//go:build linux

package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/pgtest"
	"github.com/troupe/troupe/test/internal/binary"
)

// BenchmarkLoad runs once, and prints its tables. The mock and the clients are in this
// process, and both stores wait for the disk.
func BenchmarkLoad(b *testing.B) {
	binary.Path(b)
	for _, part := range []struct {
		name, title string
		measure     func(*testing.B, storeKind) figures
	}{
		{"streams", fmt.Sprintf("%d conversations streaming at once, %d tokens a second each", streams, time.Second/tokenPause), measureStreams},
		{"latency", fmt.Sprintf("Latency added to the model's, %d conversations at once", latencyClients), measureLatency},
		{"turns", fmt.Sprintf("An instant model, %d conversations at once", busyClients), measureTurns},
		{"waiting", fmt.Sprintf("%d waiting conversations", crowd), measureWaiting},
	} {
		b.Run(part.name, func(b *testing.B) {
			results := table{{""}}
			for _, kind := range stores {
				b.Run(string(kind), func(b *testing.B) {
					results.addColumn(string(kind), part.measure(b, kind))
					b.ReportMetric(0, "ns/op")
				})
			}
			results.print(fmt.Sprintf("%s (%d cores)", part.title, runtime.NumCPU()))
		})
	}
}

// figures are rows of a label and a value.
type figures [][2]string

type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (t *table) addColumn(heading string, rows figures) {
	(*t)[0] = append((*t)[0], heading)
	for i, row := range rows {
		if i+1 == len(*t) {
			t.add(row[0])
		}
		(*t)[i+1] = append((*t)[i+1], row[1])
	}
}

func (t table) print(title string) {
	fmt.Printf("\n%s:\n\n", title)
	for i, row := range t {
		fmt.Println("|", strings.Join(row, " | "), "|")
		if i == 0 {
			fmt.Println(strings.Repeat("|---", len(row)) + "|")
		}
	}
	fmt.Println()
}

// together runs do n times at once, and fails b if any fails.
func together(b *testing.B, n int, do func(i int) error) {
	b.Helper()
	failures := make([]error, n)
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { failures[i] = do(i) })
	}
	all.Wait()
	if failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil }); len(failures) > 0 {
		b.Fatalf("%d of %d clients failed, such as:\n%v", len(failures), n, errors.Join(failures[:min(len(failures), 5)]...))
	}
}

// A client is a conversation with an open stream.
type client struct {
	node   *node
	id     string
	stream iter.Seq2[troupe.Event, error]
}

func connect(ctx context.Context, n *node, key string) (c client, err error) {
	c.node = n
	if c.id, err = n.create(ctx, key); err == nil {
		c.stream, err = n.listen(ctx, c.id, 0)
	}
	return c, err
}

// A timing is the time from a start to a reply's first token, and to its end.
type timing struct{ first, end time.Duration }

// turn sends a message and hears the answer, which must have come whole as deltas.
func (c client) turn(ctx context.Context, name string, onFirstDelta func()) (took timing, _ error) {
	began, sent := time.Now(), make(chan error, 1)
	go func() {
		_, err := c.node.send(ctx, c.id, name)
		sent <- err
	}()
	heard, err := hearTurn(c.stream, sync.OnceFunc(func() {
		took.first = time.Since(began)
		onFirstDelta()
	}))
	took.end = time.Since(began)
	if err == nil && (heard.draft != heard.answer || !strings.HasSuffix(heard.answer, " "+name)) {
		err = fmt.Errorf("%s got the deltas %q and the answer %q", name, heard.draft, heard.answer)
	}
	return took, errors.Join(<-sent, err)
}

const (
	streams    = 1000
	tokenPause = 100 * time.Millisecond
	holdTime   = 10 * time.Second
)

// measureStreams sends all the messages in one burst. No reply ends until every client
// has been getting deltas for holdTime.
func measureStreams(b *testing.B, kind storeKind) figures {
	ctx := deadlineFor(b)
	holding, release := context.WithCancel(ctx)
	defer release()
	n := newCluster(b, kind, "", func(x *exchange) {
		for ; holding.Err() == nil && x.ctx.Err() == nil; time.Sleep(tokenPause) {
			x.say("token ")
		}
		x.answer()
	}, pgtest.Fsync()).start()

	var streaming atomic.Int64
	var rampUp time.Duration
	began := time.Now()
	together(b, streams, func(i int) error {
		name := fmt.Sprint("m-", i)
		c, err := connect(ctx, n, name)
		if err == nil {
			_, err = c.turn(ctx, name, func() {
				if streaming.Add(1) == streams {
					rampUp = time.Since(began)
					time.AfterFunc(holdTime, release)
				}
			})
		}
		if err != nil {
			release()
		}
		return err
	})
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", n.command.Process.Pid))
	must(b, err)
	peakKiB, err := numberAfter(status, "VmHWM:")
	must(b, err)
	peak := peakKiB * 1024 / 1e6
	if trouble := n.log.String(); trouble != "" || peak >= 300 {
		b.Errorf("the server took %.0f MB, and logged:\n%s", peak, trouble)
	}
	return figures{
		{"Answered in full, with no error", fmt.Sprint(streaming.Load())},
		{"From one burst until all stream", fmt.Sprintf("%.1f s", rampUp.Seconds())},
		{"Server's peak memory (RSS)", fmt.Sprintf("%.0f MB", peak)},
	}
}

const (
	latencyClients, busyClients = 10, 64
	replyTokens                 = 20
	turnsPerConversation        = 5
	measuringTime               = 12 * time.Second
)

// converse has clients take one turn after another, and returns their timings by message.
func converse(b *testing.B, n *node, clients int) map[string]timing {
	var mu sync.Mutex
	timings := map[string]timing{}
	until := time.Now().Add(measuringTime)
	hold := func(key string) error {
		ctx, cancel := context.WithTimeout(b.Context(), patience)
		defer cancel()
		c, err := connect(ctx, n, key)
		for i := 0; i < turnsPerConversation && err == nil && time.Now().Before(until); i++ {
			name := fmt.Sprint(key, "-", i)
			var took timing
			took, err = c.turn(ctx, name, func() {})
			mu.Lock()
			timings[name] = took
			mu.Unlock()
		}
		return err
	}
	together(b, clients, func(client int) (err error) {
		for i := 0; err == nil && time.Now().Before(until); i++ {
			err = hold(fmt.Sprint("m-", client, "-", i))
		}
		return err
	})
	return timings
}

// measureLatency takes from each turn the time that the mock spent on it.
func measureLatency(b *testing.B, kind storeKind) figures {
	var mu sync.Mutex
	models := map[string]timing{}
	n := newCluster(b, kind, "", func(x *exchange) {
		began := time.Now()
		time.Sleep(50*time.Millisecond + rand.N(100*time.Millisecond))
		first := time.Since(began)
		for range replyTokens {
			x.say("token ")
			time.Sleep(5 * time.Millisecond)
		}
		x.answer()
		mu.Lock()
		defer mu.Unlock()
		models[x.unanswered[0]] = timing{first, time.Since(began)}
	}, pgtest.Fsync()).start()

	timings := converse(b, n, latencyClients)
	mu.Lock()
	defer mu.Unlock()
	var firsts, ends []time.Duration
	for name, took := range timings {
		firsts, ends = append(firsts, took.first-models[name].first), append(ends, took.end-models[name].end)
	}
	return figures{
		{"Message sent to first delta, p50", milliseconds(percentile(firsts, 50))},
		{"Message sent to first delta, p99", milliseconds(percentile(firsts, 99))},
		{"Message sent to `turn_end`, p50", milliseconds(percentile(ends, 50))},
		{"Message sent to `turn_end`, p99", milliseconds(percentile(ends, 99))},
		{"Turns measured", fmt.Sprint(len(timings))},
	}
}

func measureTurns(b *testing.B, kind storeKind) figures {
	n := newCluster(b, kind, "", func(x *exchange) {
		for range replyTokens {
			x.say("token ")
		}
		x.answer()
	}, pgtest.Fsync()).start()
	began := time.Now()
	turns := float64(len(converse(b, n, busyClients)))
	took := time.Since(began)
	cpu, err := n.metric(b.Context(), "process_cpu_seconds_total")
	must(b, err)
	return figures{
		{"Turns a second", fmt.Sprintf("%.0f", turns/took.Seconds())},
		{"Server's CPU time for a turn", fmt.Sprintf("%.1f ms", 1000*cpu/turns)},
	}
}

func percentile[T cmp.Ordered](values []T, p int) T {
	return slices.Sorted(slices.Values(values))[len(values)*p/100]
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", 1000*d.Seconds()) }
