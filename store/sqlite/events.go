package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/store/internal/eventjson"
	"github.com/troupe/troupe/store/internal/logcache"
)

// Submit implements [troupe.Store].
func (s *Store) Submit(ctx context.Context, id, key string, events ...troupe.Event) (int64, error) {
	texts, err := eventjson.Encode(events)
	if err != nil {
		return 0, err
	}
	var lastWaking int64
	for i := range events {
		if events[i].Wakes() {
			lastWaking = int64(i) + 1
		}
	}
	var seq int64
	err = s.write(ctx, &write{signals: &id, size: totalSize(texts), apply: existing(id, func(tx *statements, h head) error {
		seq = h.seq + int64(len(texts))
		if key != "" {
			if err := useKey(tx, h, key, &seq); err != nil {
				return err
			}
		}
		if lastWaking > 0 {
			err := tx.exec(`UPDATE conversations SET status = ?, wake_seq = ? WHERE number = ?`,
				string(troupe.StatusRunning), h.seq+lastWaking, h.number)
			if err != nil {
				return err
			}
		}
		return addEvents(tx, h, texts)
	})})
	if errors.Is(err, troupe.ErrDuplicate) {
		return seq, err
	}
	return orZero(seq, err)
}

// useKey records seq under a new key, or refuses a known one and sets seq to its.
func useKey(tx *statements, h head, key string, seq *int64) error {
	err := tx.scan([]any{seq}, `SELECT seq FROM keys WHERE conversation = ? AND key = ?`, h.number, key)
	switch {
	case err == nil:
		return refusal{troupe.ErrDuplicate}
	case errors.Is(err, sql.ErrNoRows):
		return tx.exec(`INSERT INTO keys VALUES (?, ?, ?)`, h.number, key, *seq)
	}
	return err
}

// Append implements [troupe.Store].
func (s *Store) Append(ctx context.Context, lease troupe.Lease, events ...troupe.Event) (int64, error) {
	texts, err := eventjson.Encode(events)
	if err != nil {
		return 0, err
	}
	var seq int64
	err = s.write(ctx, &write{signals: &lease.ID, size: totalSize(texts), apply: leased(lease, func(tx *statements, h head) error {
		seq = h.seq + int64(len(texts))
		return addEvents(tx, h, texts)
	})})
	return orZero(seq, err)
}

func totalSize(texts [][]byte) (size int) {
	for _, text := range texts {
		size += len(text)
	}
	return size
}

func addEvents(tx *statements, h head, texts [][]byte) error {
	if len(texts) == 0 {
		return nil
	}
	for _, text := range texts {
		h.seq++
		if err := tx.exec(`INSERT INTO events VALUES (?, ?, ?)`, h.number, h.seq, string(text)); err != nil {
			return err
		}
	}
	return tx.exec(`UPDATE conversations SET seq = ?, size = size + ?, updated = ? WHERE number = ?`,
		h.seq, totalSize(texts), time.Now().UnixMicro(), h.number)
}

// The outer join yields a row of nulls for a conversation that has no such
// events, and no row for one that does not exist.
const selectEvents = `SELECT uid, conversations.seq, events.seq, json FROM conversations
	LEFT JOIN events ON conversation = number AND events.seq > ?
	WHERE id = ? ORDER BY events.seq LIMIT ?`

var errPageFull = errors.New("the page is full")

// Read implements [troupe.Store].
func (s *Store) Read(ctx context.Context, id string, after int64, limit int) ([]troupe.Event, error) {
	return s.logs.Read(id, after, limit, func(after int64, limit int) (logcache.Page, error) { return s.read(ctx, id, after, limit, 0) })
}

// ReadPage implements [troupe.PageReader].
func (s *Store) ReadPage(ctx context.Context, id string, after int64, limit, maxBytes int) ([]troupe.Event, error) {
	page, err := s.read(ctx, id, max(after, 0), limit, maxBytes)
	return page.Events, err
}

func (s *Store) read(ctx context.Context, id string, after int64, limit, maxBytes int) (page logcache.Page, err error) {
	var (
		last  = int64(-1)
		size  int
		texts [][]byte
		seq   sql.NullInt64
		text  []byte
	)
	err = s.query(ctx, func(rows *sql.Rows) error {
		if err := rows.Scan(&page.UID, &last, &seq, &text); err != nil || !seq.Valid {
			return err
		}
		if texts = append(texts, text); seq.Int64 != after+int64(len(texts)) {
			return errDamaged
		}
		page.Sizes = append(page.Sizes, len(text))
		if size += len(text); maxBytes > 0 && size >= maxBytes {
			return errPageFull
		}
		return nil
	}, selectEvents, after, id, sqlLimit(limit))
	switch {
	case errors.Is(err, errPageFull):
	case err != nil:
		return page, err
	case last < 0:
		return page, troupe.ErrNotFound
	case int64(len(texts)) < last-after && (limit <= 0 || len(texts) < limit):
		return page, s.explain(errDamaged)
	}
	// Decoding is the slow part, and needs no connection.
	if page.Events, err = eventjson.Decode(id, after, texts); err != nil {
		return page, s.explain(fmt.Errorf("%w: %w", err, errDamaged))
	}
	return page, nil
}
