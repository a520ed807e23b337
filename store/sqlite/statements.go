package sqlite

import (
	"cmp"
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

func (s *statements) prepare(text string) (*sql.Stmt, error) {
	kept, found := s.byText.Load(text)
	if !found {
		statement, err := s.on.PrepareContext(context.Background(), text)
		if err != nil {
			return nil, err
		}
		if kept, found = s.byText.LoadOrStore(text, statement); found {
			statement.Close()
		}
	}
	return kept.(*sql.Stmt), nil
}

// each heeds ctx between rows. Handing it on would cost two goroutines a query.
func (s *statements) each(ctx context.Context, scan func(*sql.Rows) error, text string, args ...any) error {
	statement, err := s.prepare(text)
	if err != nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := cmp.Or(ctx.Err(), scan(rows)); err != nil {
			return err
		}
	}
	return rows.Err()
}

// exec and scan take no context, because interrupting a statement of the writer
// would undo the other writes in its transaction.
func (s *statements) exec(text string, args ...any) error {
	statement, err := s.prepare(text)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

func (s *statements) scan(into []any, text string, args ...any) error {
	statement, err := s.prepare(text)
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
