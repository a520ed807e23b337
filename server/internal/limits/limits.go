// Package limits decides whether a caller may make a request, open a stream, begin a turn
// or store an input. Admins have no limits of their own, but count against the server's.
package limits

import (
	"cmp"
	"log/slog"
	"math"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/logs"
	"github.com/troupe/troupe/server/internal/memory"
	"github.com/troupe/troupe/server/internal/metrics"
	"github.com/troupe/troupe/server/settings"
)

// None is the value of a setting that limits nothing.
const None = math.MaxInt32

// A Limiter applies a server's settings.
type Limiter struct {
	Settings   *settings.Server
	Store      troupe.Store
	Dispatcher *troupe.Dispatcher
	Memory     *memory.Budget
	Logs       *logs.Reader
	Metrics    *metrics.Set
	Logger     *slog.Logger

	users users
}

// WithDefaults fills in the settings that are zero, and turns negative limits into [None].
func WithDefaults(s settings.Server) settings.Server {
	s.MaxBody = limit(s.MaxBody, 16<<20)
	s.MaxTurns = min(limit(s.MaxTurns, 2000), 10_000)
	s.UserTurns = limit(s.UserTurns, 8)
	s.UserStreams = limit(s.UserStreams, 32)
	s.UserRequestsPerMinute = limit(s.UserRequestsPerMinute, 600)
	s.UserTokensPerDay = limit(s.UserTokensPerDay, 2_000_000)
	s.MaxBufferMB = limit(s.MaxBufferMB, 256)
	s.UserStorageMB = limit(s.UserStorageMB, 1024)
	s.UserLogMB = limit(s.UserLogMB, 64)
	s.Lease = cmp.Or(s.Lease, 30*time.Second)
	s.Drain = cmp.Or(s.Drain, 20*time.Second)
	return s
}

// limit reads a setting whose zero is a default, and whose negative is none.
func limit(value, fallback int) int {
	switch {
	case value < 0:
		return None
	case value == 0:
		return fallback
	}
	return value
}
