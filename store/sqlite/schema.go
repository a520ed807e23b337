package sqlite

import (
	"context"
	"fmt"
)

// applicationID marks a file as troupe's: "trup" in ASCII.
const applicationID = 0x74727570

// migrations[n] takes a file from version n to n+1. Add to the end; never edit.
// Times are microseconds since 1970.
var migrations = [...]string{`
CREATE TABLE conversations (
	number   INTEGER PRIMARY KEY,
	id       TEXT NOT NULL UNIQUE,
	uid      TEXT NOT NULL,
	agent    TEXT NOT NULL,
	owner    TEXT NOT NULL,
	title    TEXT NOT NULL,
	status   TEXT NOT NULL,
	created  INTEGER NOT NULL,
	updated  INTEGER NOT NULL,
	seq      INTEGER NOT NULL DEFAULT 0,
	wake_seq INTEGER NOT NULL DEFAULT 0, -- of the last submitted input that wakes
	epoch    INTEGER NOT NULL DEFAULT 0,
	holder   INTEGER NOT NULL DEFAULT 0, -- names the lease holder's lock file, or is 0
	expires  INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX by_updated ON conversations (updated, id);
CREATE INDEX by_owner   ON conversations (owner, updated, id);
CREATE INDEX by_status  ON conversations (status, updated, id);
CREATE INDEX by_agent   ON conversations (agent, updated, id);

CREATE TABLE events (
	conversation INTEGER NOT NULL,
	seq          INTEGER NOT NULL,
	json         TEXT NOT NULL, -- all but the seq
	PRIMARY KEY (conversation, seq)
) STRICT;

CREATE TABLE keys (
	conversation INTEGER NOT NULL,
	key          TEXT NOT NULL,
	seq          INTEGER NOT NULL,
	PRIMARY KEY (conversation, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE blobs (
	conversation INTEGER NOT NULL,
	hash         TEXT NOT NULL,
	data         BLOB NOT NULL,
	PRIMARY KEY (conversation, hash)
) STRICT;

CREATE TABLE tallies (
	day   INTEGER NOT NULL, -- when it begins
	key   TEXT NOT NULL,
	count INTEGER NOT NULL,
	PRIMARY KEY (day, key)
) STRICT, WITHOUT ROWID;
`, `
ALTER TABLE conversations ADD COLUMN size INTEGER NOT NULL DEFAULT 0;
UPDATE conversations SET size =
	(SELECT coalesce(sum(octet_length(json)), 0) FROM events WHERE conversation = number) +
	(SELECT coalesce(sum(octet_length(data)), 0) FROM blobs WHERE conversation = number);

-- Conversations that were deleted on a full disk, and whose rows are still to be removed.
CREATE TABLE deleted (number INTEGER PRIMARY KEY) STRICT;

CREATE INDEX by_type ON events (conversation, ` + eventType + `, ` + eventAgent + `, seq) WHERE ` + isIndexed + `;
`}

const (
	currentVersion = len(migrations)
	// currentObjects counts the tables and indexes that the migrations leave.
	currentObjects = 14
)

// readVersion returns 0 for an empty database, and refuses one that is not ours to write.
func readVersion(s *statements) (int, error) {
	var application, version, objects int
	err := s.scan([]any{&application, &version, &objects},
		`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`)
	switch {
	case err != nil:
		return 0, err
	case application == 0 && version == 0 && objects == 0:
		return 0, nil
	case application != applicationID:
		return 0, errForeign
	case version == currentVersion && objects < currentObjects:
		return 0, errDamaged
	}
	return version, checkVersion(version)
}

func checkVersion(version int) error {
	switch {
	case version < 1:
		return errDamaged
	case version > currentVersion:
		return fmt.Errorf("a newer troupe wrote this database (format %d; this one reads up to %d); upgrade troupe, or name another file",
			version, currentVersion)
	}
	return nil
}

// migrate reads the version again under the write lock, since another process
// may have got there first.
func (w *writer) migrate(ctx context.Context, steps []string) error {
	return w.transact(ctx, lockDeadline(), nil, func() error {
		version, err := readVersion(&w.statements)
		if err != nil {
			return err
		}
		for _, step := range steps[version:] {
			if err := w.exec(step); err != nil {
				return err
			}
		}
		return w.exec(fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d`, applicationID, len(steps)))
	})
}
