package sqlite

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/troupe/troupe"
)

const selectConversations = `SELECT id, uid, agent, owner, title, status, seq, size, created, updated FROM conversations`

func conversationFields(c *troupe.Conversation) []any {
	return []any{&c.ID, &c.UID, &c.Agent, &c.Owner, &c.Title, &c.Status, &c.Seq, &c.Size, (*micros)(&c.Created), (*micros)(&c.Updated)}
}

// micros scans a stored time.
type micros time.Time

func (m *micros) Scan(value any) error {
	count, ok := value.(int64)
	if !ok {
		return errDamaged
	}
	*m = micros(time.UnixMicro(count).UTC())
	return nil
}

// A head is what a write needs to know of its conversation.
type head struct {
	uid                    string
	number, seq            int64
	epoch, holder, expires int64
}

func readHead(tx *statements, id string) (head, error) {
	var h head
	err := tx.scan([]any{&h.uid, &h.number, &h.seq, &h.epoch, &h.holder, &h.expires},
		`SELECT uid, number, seq, epoch, holder, expires FROM conversations WHERE id = ?`, id)
	if errors.Is(err, sql.ErrNoRows) {
		err = refusal{troupe.ErrNotFound}
	}
	return h, err
}

// existing makes a write's apply that runs only if the conversation exists.
func existing(id string, apply func(*statements, head) error) func(*statements) error {
	return func(tx *statements) error {
		h, err := readHead(tx, id)
		if err != nil {
			return err
		}
		return apply(tx, h)
	}
}

// nextNumber is never that of a deleted conversation whose rows are left.
const nextNumber = `1 + max(coalesce((SELECT max(number) FROM conversations), 0), coalesce((SELECT max(number) FROM deleted), 0))`

// Create implements [troupe.Store].
func (s *Store) Create(ctx context.Context, c troupe.Conversation) (troupe.Conversation, error) {
	stored, err := s.Get(ctx, c.ID)
	if !errors.Is(err, troupe.ErrNotFound) {
		return stored, err
	}
	err = s.write(ctx, &write{apply: func(tx *statements) error {
		now := time.Now().UnixMicro()
		err := tx.exec(`INSERT INTO conversations (number, id, uid, agent, owner, title, status, created, updated)
			VALUES (`+nextNumber+`, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING`,
			c.ID, rand.Text(), c.Agent, c.Owner, c.Title, string(troupe.StatusIdle), now, now)
		if err != nil {
			return err
		}
		return tx.scan(conversationFields(&stored), selectConversations+` WHERE id = ?`, c.ID)
	}})
	return orZero(stored, err)
}

// orZero hides a result that was worked out in a transaction that then failed.
func orZero[T any](result T, err error) (T, error) {
	if err != nil {
		var zero T
		return zero, err
	}
	return result, nil
}

// Get implements [troupe.Store].
func (s *Store) Get(ctx context.Context, id string) (troupe.Conversation, error) {
	var c troupe.Conversation
	err := s.queryOne(ctx, conversationFields(&c), selectConversations+` WHERE id = ?`, id)
	return orZero(c, err)
}

// List implements [troupe.Store].
func (s *Store) List(ctx context.Context, query troupe.Query) ([]troupe.Conversation, error) {
	var found []troupe.Conversation
	text, args := listStatement(query)
	err := s.query(ctx, func(rows *sql.Rows) error {
		found = append(found, troupe.Conversation{})
		return rows.Scan(conversationFields(&found[len(found)-1])...)
	}, text, args...)
	return orZero(found, err)
}

func listStatement(query troupe.Query) (text string, args []any) {
	where := "TRUE"
	for _, filter := range [][2]string{{"owner", query.Owner}, {"agent", query.Agent}, {"status", string(query.Status)}} {
		if filter[1] != "" {
			where += " AND " + filter[0] + " = ?"
			args = append(args, filter[1])
		}
	}
	if query.Event.Type != "" {
		matching, keys := matchingEvents(query.Event)
		where, args = where+" AND EXISTS (SELECT 1 "+matching+")", append(args, keys...)
	}
	if after := query.After; after != nil {
		where += " AND (updated, id) < (?, ?)"
		args = append(args, after.Updated.UnixMicro(), after.ID)
	}
	return fmt.Sprintf(`%s INDEXED BY %s WHERE %s ORDER BY updated DESC, id DESC LIMIT ?`,
		selectConversations, narrowestIndex(query), where), append(args, sqlLimit(query.Limit))
}

// narrowestIndex knows what the planner cannot: few conversations are running,
// an owner has a small share, and most are idle.
func narrowestIndex(query troupe.Query) string {
	switch {
	case query.Status == troupe.StatusRunning:
		return "by_status"
	case query.Owner != "":
		return "by_owner"
	case query.Agent != "" && query.Status != troupe.StatusWaiting:
		return "by_agent"
	case query.Status != "":
		return "by_status"
	}
	return "by_updated"
}

func sqlLimit(limit int) int {
	if limit <= 0 {
		return -1
	}
	return limit
}

// OwnerSize returns the sum of the sizes of an owner's conversations.
func (s *Store) OwnerSize(ctx context.Context, owner string) (int64, error) {
	var size int64
	err := s.queryOne(ctx, []any{&size}, `SELECT coalesce(sum(size), 0) FROM conversations WHERE owner = ?`, owner)
	return orZero(size, err)
}

// Rename implements [troupe.Store].
func (s *Store) Rename(ctx context.Context, id, title string) error {
	return s.write(ctx, &write{apply: existing(id, func(tx *statements, h head) error {
		return tx.exec(`UPDATE conversations SET title = ? WHERE number = ?`, title, h.number)
	})})
}
