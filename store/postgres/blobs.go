package postgres

import (
	"context"

	"github.com/troupe/troupe"
)

// PutBlob implements [troupe.Store].
func (s *Store) PutBlob(ctx context.Context, id string, data []byte) (string, error) {
	hash := troupe.BlobHash(data)
	err := s.db.row(ctx, troupe.ErrNotFound, []any{nil}, `
		WITH head AS (SELECT number FROM troupe.conversations WHERE id = $1 FOR KEY SHARE),
		put AS (INSERT INTO troupe.blobs SELECT number, $2, coalesce($3::bytea, '') FROM head ON CONFLICT DO NOTHING)
		SELECT number FROM head`, []byte(id), []byte(hash), data)
	if err != nil {
		return "", err
	}
	return hash, nil
}

// Blob implements [troupe.Store].
func (s *Store) Blob(ctx context.Context, id, hash string) ([]byte, error) {
	var data []byte
	err := s.db.row(ctx, troupe.ErrNotFound, []any{&data},
		`SELECT data FROM troupe.conversations JOIN troupe.blobs ON conversation = number WHERE id = $1 AND hash = $2`, []byte(id), []byte(hash))
	if err != nil {
		return nil, err
	}
	return data, nil
}
