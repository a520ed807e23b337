package postgres

import (
	"context"
	"time"

	"github.com/troupe/troupe"
)

const (
	leaseHolds  = `id = $1 AND uid = $3 AND epoch = $4 AND expires IS NOT NULL`
	leaseIsFree = `(expires IS NULL OR expires <= clock_timestamp())`
)

// leaseArgs are those of a statement with leaseHolds, whose own are $2 and from $5 on.
func leaseArgs(lease troupe.Lease, second any, more ...any) []any {
	return append([]any{[]byte(lease.ID), second, []byte(lease.UID), lease.Epoch}, more...)
}

// Claim implements [troupe.Store]. A dead process's lease lasts until it lapses.
func (s *Store) Claim(ctx context.Context, id string, ttl time.Duration) (troupe.Lease, error) {
	lease := troupe.Lease{ID: id}
	err := s.db.row(ctx, troupe.ErrNotFound, []any{text(&lease.UID), &lease.Epoch}, `
		WITH claimed AS (
			UPDATE troupe.conversations SET epoch = epoch + 1, expires = clock_timestamp() + $2::interval
			WHERE id = $1 AND `+leaseIsFree+` RETURNING epoch)
		SELECT uid, coalesce((SELECT epoch FROM claimed), 0) FROM troupe.conversations WHERE id = $1`, []byte(id), ttl)
	switch {
	case err != nil:
		return troupe.Lease{}, err
	case lease.Epoch == 0:
		return troupe.Lease{}, troupe.ErrBusy
	}
	return lease, nil
}

// Renew implements [troupe.Store].
func (s *Store) Renew(ctx context.Context, lease troupe.Lease, ttl time.Duration) error {
	return s.db.change(ctx, troupe.ErrLeaseLost,
		`UPDATE troupe.conversations SET expires = clock_timestamp() + $2::interval WHERE `+leaseHolds, leaseArgs(lease, ttl)...)
}

// Release implements [troupe.Store].
func (s *Store) Release(ctx context.Context, lease troupe.Lease, status troupe.Status, seen int64) error {
	err := s.db.change(ctx, troupe.ErrLeaseLost,
		`UPDATE troupe.conversations SET expires = NULL, status = CASE WHEN wake_seq > $5 THEN status ELSE $2 END WHERE `+leaseHolds,
		leaseArgs(lease, []byte(status), seen)...)
	if err == nil {
		s.changed(lease.ID)
	}
	return err
}
