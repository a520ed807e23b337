package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/troupe/troupe"
)

// maxName lets an ID, an owner and an agent fit in one entry of an index.
const maxName = 800

const conversationColumns = `id, uid, agent, owner, title, status, seq, size, created, updated`

func conversationFields(c *troupe.Conversation) []any {
	return []any{text(&c.ID), text(&c.UID), text(&c.Agent), text(&c.Owner), text(&c.Title), text(&c.Status), &c.Seq, &c.Size, &c.Created, &c.Updated}
}

func inUTC(c troupe.Conversation) troupe.Conversation {
	c.Created, c.Updated = c.Created.UTC(), c.Updated.UTC()
	return c
}

func (s *Store) conversation(ctx context.Context, statement string, args ...any) (troupe.Conversation, error) {
	var c troupe.Conversation
	if err := s.db.row(ctx, troupe.ErrNotFound, conversationFields(&c), statement, args...); err != nil {
		return troupe.Conversation{}, err
	}
	return inUTC(c), nil
}

// Create implements [troupe.Store]. The ID, Owner and Agent may have 800 bytes each.
func (s *Store) Create(ctx context.Context, c troupe.Conversation) (troupe.Conversation, error) {
	if max(len(c.ID), len(c.Owner), len(c.Agent)) > maxName {
		return troupe.Conversation{}, fmt.Errorf("%w: a conversation's ID, owner and agent may have at most %d bytes each", troupe.ErrInvalid, maxName)
	}
	for {
		stored, err := s.conversation(ctx, `INSERT INTO troupe.conversations (id, uid, agent, owner, title) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (id) DO NOTHING RETURNING `+conversationColumns,
			[]byte(c.ID), []byte(rand.Text()), []byte(c.Agent), []byte(c.Owner), []byte(c.Title))
		if errors.Is(err, troupe.ErrNotFound) {
			stored, err = s.Get(ctx, c.ID)
		}
		if !errors.Is(err, troupe.ErrNotFound) { // or else it was deleted in between
			return stored, err
		}
	}
}

// Get implements [troupe.Store].
func (s *Store) Get(ctx context.Context, id string) (troupe.Conversation, error) {
	return s.conversation(ctx, `SELECT `+conversationColumns+` FROM troupe.conversations WHERE id = $1`, []byte(id))
}

// List implements [troupe.Store].
func (s *Store) List(ctx context.Context, query troupe.Query) ([]troupe.Conversation, error) {
	var found []troupe.Conversation
	statement, args := listStatement(query)
	err := s.db.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		// Not prepared, since the best plan depends on whose conversations are asked for.
		rows, _ := conn.Query(ctx, statement, append([]any{pgx.QueryExecModeCacheDescribe}, args...)...)
		var c troupe.Conversation
		_, err := pgx.ForEachRow(rows, conversationFields(&c), func() error {
			found = append(found, inUTC(c))
			return nil
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// listStatement merges a page for each status, so that four indexes serve every query.
func listStatement(query troupe.Query) (statement string, args arguments) {
	statuses := [][]byte{[]byte(query.Status)}
	if query.Status == "" {
		statuses = [][]byte{[]byte(troupe.StatusIdle), []byte(troupe.StatusRunning), []byte(troupe.StatusWaiting)}
	}
	arg := args.add
	where := indexFor(query) + ` AND status = wanted`
	if query.Owner != "" {
		where += ` AND owner = ` + arg([]byte(query.Owner))
	}
	if query.Agent != "" {
		where += ` AND agent = ` + arg([]byte(query.Agent))
	}
	if query.Event.Type != "" {
		where += ` AND EXISTS (SELECT ` + matchingEvents(query.Event, &args) + `)`
	}
	if after := query.After; after != nil {
		where += ` AND (updated, id) < (` + arg(after.Updated) + `, ` + arg([]byte(after.ID)) + `)`
	}
	page := ` ORDER BY updated DESC, id DESC LIMIT ` + arg(sqlLimit(query.Limit))
	statement = `SELECT ` + conversationColumns + ` FROM unnest(` + arg(statuses) + `::bytea[]) AS wanted,
		LATERAL (SELECT ` + conversationColumns + ` FROM troupe.conversations WHERE ` + where + page + `) AS pages` + page
	return statement, args
}

func indexFor(query troupe.Query) string {
	switch {
	case query.Owner != "" && query.Agent != "":
		return byBoth
	case query.Owner != "":
		return byOwner
	case query.Agent != "":
		return byAgent
	}
	return byStatus
}

func sqlLimit(limit int) *int {
	if limit <= 0 {
		return nil
	}
	return &limit
}

// OwnerSize implements [troupe.OwnerSizer].
func (s *Store) OwnerSize(ctx context.Context, owner string) (int64, error) {
	var size int64
	err := s.db.row(ctx, nil, []any{&size}, `SELECT coalesce(sum(size), 0) FROM troupe.conversations WHERE `+byOwner+` AND owner = $1`, []byte(owner))
	return size, err
}

// Rename implements [troupe.Store].
func (s *Store) Rename(ctx context.Context, id, title string) error {
	return s.db.change(ctx, troupe.ErrNotFound, `UPDATE troupe.conversations SET title = $2 WHERE id = $1`, []byte(id), []byte(title))
}

// Delete implements [troupe.Store]. The bytes stay in PostgreSQL's own files until
// it vacuums and reuses them, and in its backups.
func (s *Store) Delete(ctx context.Context, id string) error {
	err := s.db.row(ctx, troupe.ErrNotFound, []any{nil}, `
		WITH gone AS (DELETE FROM troupe.conversations WHERE id = $1 RETURNING number),
		jobs AS (DELETE FROM troupe.river_job WHERE id IN (
			SELECT id FROM troupe.river_job WHERE args @> (SELECT `+jobArgs+` FROM gone) FOR UPDATE SKIP LOCKED))
		SELECT number FROM gone`, []byte(id))
	if err == nil {
		s.changed(id)
	}
	return err
}
