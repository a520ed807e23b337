package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/troupe/troupe/store/internal/eventjson"
)

const schema = "troupe"

// migrations[n] takes a database from version n to n+1. Add to the end; never edit.
// Text is bytea, which holds NUL and sorts byte by byte.
var migrations = [...]string{`
CREATE TABLE format (version integer NOT NULL, river integer NOT NULL);
INSERT INTO format VALUES (0, 0);

CREATE TABLE conversations (
	number   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	id       bytea NOT NULL UNIQUE,
	uid      bytea NOT NULL,
	agent    bytea NOT NULL,
	owner    bytea NOT NULL,
	title    bytea NOT NULL,
	status   bytea NOT NULL DEFAULT 'idle' CHECK (status IN ('idle', 'running', 'waiting')),
	created  timestamptz NOT NULL DEFAULT now(),
	updated  timestamptz NOT NULL DEFAULT now(),
	seq      bigint NOT NULL DEFAULT 0,
	wake_seq bigint NOT NULL DEFAULT 0, -- of the last submitted input that wakes
	due      timestamptz NOT NULL DEFAULT now(), -- when any process may take that input up
	epoch    bigint NOT NULL DEFAULT 0,
	expires  timestamptz -- null while nobody holds the lease
) WITH (fillfactor = 80);
-- Each predicate is always true. A query names one to choose its index, since the
-- planner would guess wrongly how owners, agents and statuses go together.
CREATE INDEX by_status ON conversations (status, updated, id)               WHERE number <> -1;
CREATE INDEX by_owner  ON conversations (owner, status, updated, id)        WHERE number <> -2;
CREATE INDEX by_agent  ON conversations (agent, status, updated, id)        WHERE number <> -3;
CREATE INDEX by_both   ON conversations (owner, agent, status, updated, id) WHERE number <> -4;

CREATE TABLE events (
	conversation bigint REFERENCES conversations ON DELETE CASCADE,
	seq          bigint,
	json         bytea NOT NULL, -- all but the seq
	PRIMARY KEY (conversation, seq)
);

CREATE TABLE keys (
	conversation bigint REFERENCES conversations ON DELETE CASCADE,
	key_hash     bytea,
	seq          bigint NOT NULL,
	PRIMARY KEY (conversation, key_hash)
);

CREATE TABLE blobs (
	conversation bigint REFERENCES conversations ON DELETE CASCADE,
	hash         bytea,
	data         bytea NOT NULL,
	PRIMARY KEY (conversation, hash)
);

CREATE TABLE tallies (
	day      timestamptz, -- when it begins
	key_hash bytea,
	count    bigint NOT NULL,
	PRIMARY KEY (day, key_hash)
);
`, `
ALTER TABLE conversations
	ADD size   bigint NOT NULL DEFAULT 0, -- of its events and blobs
	ADD passed boolean NOT NULL DEFAULT false; -- its work was passed on by a process that lacks its agent
CREATE INDEX passed_on ON conversations (agent, due) WHERE passed AND status = 'running';

-- The conversations up to this number have yet to be given their sizes and their rows in event_index.
ALTER TABLE format ADD unmeasured bigint NOT NULL DEFAULT 0;
UPDATE format SET unmeasured = (SELECT coalesce(max(number), 0) FROM conversations);

-- The events whose types are not among the most common.
CREATE TABLE event_index (
	conversation bigint REFERENCES conversations ON DELETE CASCADE,
	seq          bigint,
	type         text COLLATE "C" NOT NULL,
	agent        text COLLATE "C" NOT NULL, -- in lower case
	PRIMARY KEY (conversation, seq)
);
CREATE INDEX by_type ON event_index (type, agent, conversation);
-- PostgreSQL cannot parse JSON that has a NUL. An event's type and agent come before any nested object.
CREATE FUNCTION text_after(mark bytea, event bytea) RETURNS text LANGUAGE sql IMMUTABLE
	RETURN split_part(encode(substr(event, position(mark IN event) + length(mark), 64), 'escape'), '"', 1);
CREATE FUNCTION type_of(event bytea) RETURNS text LANGUAGE sql IMMUTABLE
	RETURN text_after('"type":"', substr(event, 1, 128));
CREATE FUNCTION agent_of(event bytea) RETURNS text LANGUAGE sql IMMUTABLE
	RETURN lower(text_after(',"agent":"', event) COLLATE "C");

-- Triggers also count and index what an earlier release writes while it is being replaced.
CREATE FUNCTION count_events() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	WITH indexed AS (INSERT INTO troupe.event_index
		SELECT conversation, seq, troupe.type_of(json), troupe.agent_of(json) FROM added
		WHERE troupe.type_of(json) NOT IN ` + eventjson.CommonTypes + `)
	UPDATE troupe.conversations SET size = size + bytes
	FROM (SELECT conversation, sum(octet_length(json)) AS bytes FROM added GROUP BY conversation) AS grown
	WHERE number = conversation;
	RETURN NULL;
END $$;
CREATE FUNCTION count_blob() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	UPDATE troupe.conversations SET size = size + octet_length(NEW.data) WHERE number = NEW.conversation;
	RETURN NULL;
END $$;
CREATE TRIGGER count_events AFTER INSERT ON events REFERENCING NEW TABLE AS added EXECUTE FUNCTION count_events();
CREATE TRIGGER count_blob AFTER INSERT ON blobs FOR EACH ROW EXECUTE FUNCTION count_blob();

-- What the processes have told each other in the last few seconds.
CREATE UNLOGGED TABLE signals (
	xid    xid8 PRIMARY KEY DEFAULT pg_current_xact_id(),
	sent   timestamptz NOT NULL DEFAULT now(),
	sender text NOT NULL,
	items  bytea[] NOT NULL
);
ALTER TABLE signals ALTER items SET STORAGE EXTERNAL; -- too short-lived to be worth compressing
-- The secret name of the channel on which they say that there are new signals.
ALTER TABLE format ADD channel text NOT NULL DEFAULT gen_random_uuid();
`}

// The predicates that choose an index of conversations.
const (
	byStatus = `number <> -1`
	byOwner  = `number <> -2`
	byAgent  = `number <> -3`
	byBoth   = `number <> -4`
)

// riverVersion is the last of River's migrations that this version needs.
const riverVersion = 8

// A format is how many of our migrations and of River's a database has had.
type format struct{ version, river int }

var currentFormat = format{len(migrations), riverVersion}

// Only a transaction that has locked the table format migrates, and one that stalls
// loses it. Any role could take an advisory lock, and keep troupe from starting.
const (
	migrationSetup = `SET statement_timeout = 0; SET lock_timeout = '10min';`
	// IF NOT EXISTS would need the right to create a schema even if it does.
	takeLock = `DO $$ BEGIN
		IF to_regnamespace('` + schema + `') IS NULL THEN CREATE SCHEMA ` + schema + `; END IF;
		IF to_regclass('` + schema + `.format') IS NOT NULL THEN LOCK ` + schema + `.format IN EXCLUSIVE MODE; END IF;
	END $$`
)

// readFormat refuses a database that is not ours to write.
func readFormat(ctx context.Context, conn *pgx.Conn) (f format, err error) {
	var exists bool
	err = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'format')`, schema).Scan(&exists)
	if err != nil || !exists {
		return f, err
	}
	err = conn.QueryRow(ctx, `SELECT version, river FROM `+schema+`.format`).Scan(&f.version, &f.river)
	switch {
	case errors.Is(err, pgx.ErrNoRows), f.version < 0:
		err = errDamaged
	case f.version > currentFormat.version, f.river > currentFormat.river:
		err = fmt.Errorf("a newer troupe wrote this database (format %d.%d; this one reads up to %d.%d); upgrade troupe, or name another database",
			f.version, f.river, currentFormat.version, currentFormat.river)
	}
	return f, err
}

func (d *database) upgrade(ctx context.Context) error {
	var found format
	err := d.pool.call(ctx, func(ctx context.Context, conn *pgx.Conn) (err error) {
		found, err = readFormat(ctx, conn)
		return err
	})
	for raced := false; err == nil && found != currentFormat; {
		err = pgx.BeginTxFunc(ctx, d.pool, pgx.TxOptions{BeginQuery: begin(migrationSetup) + takeLock}, func(tx pgx.Tx) (err error) {
			found, err = d.migrate(ctx, tx)
			return err
		})
		// A new database has nothing to lock, so all but the first to fill it find the names taken.
		if !raced && hasCode(err, uniqueViolation, duplicateSchema, duplicateTable, duplicateObject) {
			raced, err = true, nil
		}
	}
	return err
}

// migrate takes a database one step on, since some of River's migrations need the one
// before to be committed. It returns the format as it found it.
func (d *database) migrate(ctx context.Context, tx pgx.Tx) (format, error) {
	found, err := readFormat(ctx, tx.Conn()) // another process may have been first
	if err != nil || found == currentFormat {
		return found, err
	}
	if found.version < currentFormat.version {
		_, err := tx.Exec(ctx, strings.Join(migrations[found.version:], "")+fmt.Sprint(`UPDATE format SET version = `, currentFormat.version))
		return found, err
	}
	migrator, err := rivermigrate.New(riverpgxv5.New(d.pool.Pool), &rivermigrate.Config{Schema: schema, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return found, err
	}
	done, err := migrator.MigrateTx(ctx, tx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{MaxSteps: 1}) //nolint:staticcheck // one step is safe
	if err == nil && len(done.Versions) == 0 {
		_, err = tx.Exec(ctx, `UPDATE format SET river = $1`, currentFormat.river)
	}
	return found, err
}

// backfillSome takes up to 100 conversations, or fewer if they are long. It locks
// their rows first, so that its sums miss no write.
const backfillSome = `DO $$ DECLARE
	top bigint := (SELECT unmeasured FROM troupe.format FOR UPDATE);
	bottom bigint := (SELECT coalesce(min(number), 0) FROM (
		SELECT number, sum(seq) OVER (ORDER BY number DESC) - seq AS earlier FROM troupe.conversations
		WHERE number <= top ORDER BY number DESC LIMIT 100) AS next WHERE earlier < 50000);
BEGIN
	PERFORM FROM troupe.conversations WHERE number BETWEEN bottom AND top FOR NO KEY UPDATE;
	UPDATE troupe.conversations SET size =
		(SELECT coalesce(sum(octet_length(json)), 0) FROM troupe.events WHERE conversation = number) +
		(SELECT coalesce(sum(octet_length(data)), 0) FROM troupe.blobs WHERE conversation = number)
	WHERE number BETWEEN bottom AND top;
	INSERT INTO troupe.event_index SELECT conversation, seq, troupe.type_of(json), troupe.agent_of(json) FROM troupe.events
	WHERE conversation BETWEEN bottom AND top AND troupe.type_of(json) NOT IN ` + eventjson.CommonTypes + ` ON CONFLICT DO NOTHING;
	UPDATE troupe.format SET unmeasured = (SELECT coalesce(max(number), 0) FROM troupe.conversations WHERE number < bottom);
END $$`

// backfill gives the conversations of format 1 their sizes, and indexes their events. It takes a few
// at a time, because a migration would hold up every running process until it had read all events.
func (d *database) backfill(ctx context.Context) error {
	for {
		err := d.pool.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
			err := conn.QueryRow(ctx, `SELECT FROM troupe.format WHERE unmeasured > 0`).Scan()
			if err == nil {
				_, err = conn.Exec(ctx, backfillSome)
			}
			return err
		})
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
