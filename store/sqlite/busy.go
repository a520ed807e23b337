package sqlite

import (
	"context"
	"errors"
	"fmt"
	"time"

	codes "modernc.org/sqlite/lib"
)

const (
	// lockTimeout turns a process that was stopped in mid-write into an error, not a hang.
	lockTimeout   = 30 * time.Second
	retryInterval = time.Millisecond
	// After eagerPeriod, the lock's holder is more likely stuck than busy.
	eagerPeriod       = 2 * time.Second
	slowRetryInterval = 20 * time.Millisecond
)

func lockDeadline() time.Time { return time.Now().Add(lockTimeout) }

// whileBusy repeats try while another connection is in its way, until deadline.
// SQLite's own waiting backs off too far to win a lock from a busy process.
func whileBusy(ctx context.Context, deadline time.Time, try func() error) error {
	for start := time.Now(); ; {
		err := try()
		if code := resultCode(err); code != codes.SQLITE_BUSY && code != codes.SQLITE_PROTOCOL && !errors.Is(err, errLocked) {
			return err
		}
		interval := retryInterval
		switch {
		case !time.Now().Before(deadline):
			return errLocked
		case time.Since(start) >= eagerPeriod:
			interval = slowRetryInterval
		}
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", errLocked, ctx.Err())
		}
	}
}
