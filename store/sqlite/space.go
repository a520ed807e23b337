package sqlite

import (
	"context"
	"fmt"
)

// Writable returns an error if a write fails.
func (s *Store) Writable(ctx context.Context) error {
	return s.write(ctx, &write{apply: func(tx *statements) error {
		return tx.exec(fmt.Sprint(`PRAGMA application_id = `, applicationID))
	}})
}
