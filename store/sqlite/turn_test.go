//go:build unix

package sqlite

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkLongLog measures the CPU time of an assistant's turn after many earlier ones.
func BenchmarkLongLog(b *testing.B) {
	for _, window := range []int{0, 2000} {
		for _, earlier := range []int{1, 50, 1000} {
			b.Run(fmt.Sprintf("window=%d/after=%d", window, earlier), func(b *testing.B) {
				agent := &troupe.Assistant{Model: modeltest.Func(func(*troupe.Request) modeltest.Reply { return modeltest.Say("Noted.") })}
				agent.Settings.ContextWindow = window
				runner := troupe.NewRunner(agent, troupe.WithStore(open(b, newPath(b))))
				turn := func() {
					for _, err := range runner.Send(b.Context(), "c", troupe.User(strings.Repeat("word ", 20))) {
						check(b, err)
					}
				}
				for range earlier {
					turn()
				}
				b.ReportAllocs()
				start := cpuTime(b)
				for b.Loop() {
					turn()
				}
				b.ReportMetric(float64((cpuTime(b)-start).Microseconds())/float64(b.N), "cpu-µs/op")
			})
		}
	}
}
