package sqlite

import (
	"context"
	"database/sql"
	"sync"
)

// statements prepares each statement once: parsing costs more than running.
type statements struct {
	on interface {
		PrepareContext(ctx context.Context, text string) (*sql.Stmt, error)
	}
	byText sync.Map
}

func (s *statements) prepare(ctx context.Context, text string) (*sql.Stmt, error) {
	kept, found := s.byText.Load(text)
	if !found {
		statement, err := s.on.PrepareContext(ctx, text)
		if err != nil {
			return nil, err
		}
		if kept, found = s.byText.LoadOrStore(text, statement); found {
			statement.Close()
		}
	}
	return kept.(*sql.Stmt), nil
}

func (s *statements) each(ctx context.Context, scan func(*sql.Rows) error, text string, args ...any) error {
	statement, err := s.prepare(ctx, text)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// exec and scan take no context, because interrupting a statement of the writer
// would undo the other writes in its transaction.
func (s *statements) exec(text string, args ...any) error {
	statement, err := s.prepare(context.Background(), text)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

func (s *statements) scan(into []any, text string, args ...any) error {
	statement, err := s.prepare(context.Background(), text)
	if err != nil {
		return err
	}
	return statement.QueryRow(args...).Scan(into...)
}

func (s *statements) close() {
	for _, statement := range s.byText.Range {
		statement.(*sql.Stmt).Close()
	}
}
