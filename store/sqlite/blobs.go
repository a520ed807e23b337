package sqlite

import (
	"context"

	"github.com/troupe/troupe"
)

// PutBlob implements [troupe.Store].
func (s *Store) PutBlob(ctx context.Context, id string, data []byte) (string, error) {
	hash := troupe.BlobHash(data)
	return orZero(hash, s.write(ctx, &write{size: len(data), apply: existing(id, func(tx *statements, h head) error {
		err := tx.exec(`INSERT INTO blobs VALUES (?, ?, coalesce(?, x'')) ON CONFLICT DO NOTHING`, h.number, hash, data)
		if err != nil {
			return err
		}
		return tx.exec(`UPDATE conversations SET size = size + ? WHERE number = ? AND changes() > 0`, len(data), h.number)
	})}))
}

// Blob implements [troupe.Store].
func (s *Store) Blob(ctx context.Context, id, hash string) ([]byte, error) {
	var data []byte
	err := s.queryOne(ctx, []any{&data},
		`SELECT data FROM conversations JOIN blobs ON conversation = number WHERE id = ? AND hash = ?`, id, hash)
	if err == nil && troupe.BlobHash(data) != hash {
		err = s.explain(errDamaged)
	}
	return orZero(data, err)
}
