package sqlite

import (
	"context"
	"time"

	"github.com/troupe/troupe"
)

// leased makes a write's apply that runs only while the lease holds.
func leased(lease troupe.Lease, apply func(*statements, head) error) func(*statements) error {
	return func(tx *statements) error {
		h, err := readHead(tx, lease.ID)
		switch {
		case err != nil && !isRefusal(err):
			return err
		case err != nil, h.uid != lease.UID, h.epoch != lease.Epoch, h.holder == 0:
			return refusal{troupe.ErrLeaseLost}
		}
		return apply(tx, h)
	}
}

// Claim implements [troupe.Store]. A lease is free as soon as the Store that
// claimed it is closed, or its process has ended.
func (s *Store) Claim(ctx context.Context, id string, ttl time.Duration) (troupe.Lease, error) {
	var lease troupe.Lease
	err := s.write(ctx, &write{apply: existing(id, func(tx *statements, h head) error {
		now := time.Now()
		if h.holder != 0 && now.UnixMicro() < h.expires && s.presence.isAlive(h.holder) {
			return refusal{troupe.ErrBusy}
		}
		if err := s.presence.announce(); err != nil {
			return err
		}
		lease = troupe.Lease{ID: id, UID: h.uid, Epoch: h.epoch + 1}
		return tx.exec(`UPDATE conversations SET epoch = ?, holder = ?, expires = ? WHERE number = ?`,
			lease.Epoch, s.presence.self, now.Add(ttl).UnixMicro(), h.number)
	})})
	return orZero(lease, err)
}

// Renew implements [troupe.Store].
func (s *Store) Renew(ctx context.Context, lease troupe.Lease, ttl time.Duration) error {
	return s.write(ctx, &write{apply: leased(lease, func(tx *statements, h head) error {
		return tx.exec(`UPDATE conversations SET expires = ? WHERE number = ?`, time.Now().Add(ttl).UnixMicro(), h.number)
	})})
}

// Release implements [troupe.Store].
func (s *Store) Release(ctx context.Context, lease troupe.Lease, status troupe.Status, seen int64) error {
	return s.write(ctx, &write{signals: &lease.ID, apply: leased(lease, func(tx *statements, h head) error {
		return tx.exec(`UPDATE conversations SET holder = 0, expires = 0, status = iif(wake_seq > ?, status, ?) WHERE number = ?`,
			seen, string(status), h.number)
	})})
}
