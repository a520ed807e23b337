package database

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	databaseTimeout = 5 * time.Second
	notYetMade      = "will be set up by the first turn"
)

// Examine says whether turns could be stored, and changes nothing.
// It opens only a database that is set up, since opening another would set it up.
func (l Location) Examine(ctx context.Context) (state string, err error) {
	examine := examineFile
	if l.IsServer() {
		examine = examineServer
	}
	switch setUp, err := examine(ctx, l.Address); {
	case err != nil:
		return "", fmt.Errorf("%s: %w", l, err)
	case !setUp:
		return notYetMade, nil
	}
	store, err := Location{Address: l.Address, chosen: true}.Open(ctx) // chosen, so that no .gitignore is written
	if err != nil {
		return "", err
	}
	return "can be read and written", store.Close()
}

func examineFile(_ context.Context, path string) (setUp bool, err error) {
	const remedy = "; mend that, or name another file with --db"
	info, err := os.Stat(path)
	switch {
	case err == nil && !info.Mode().IsRegular(), os.IsPathSeparator(path[len(path)-1]):
		return false, errors.New("it is not a file" + remedy)
	case err == nil:
		setUp, err = info.Size() > 0, checkWritable(path)
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	}
	if err == nil {
		err = checkWritable(nearestFolder(path))
	}
	if err != nil {
		return false, fmt.Errorf("it cannot be written (%w)%s", err, remedy)
	}
	return setUp, nil
}

// nearestFolder returns the first one above path that exists.
func nearestFolder(path string) string {
	for {
		above := filepath.Dir(path)
		if _, err := os.Stat(above); err == nil || above == path {
			return above
		}
		path = above
	}
}

func examineServer(ctx context.Context, address string) (setUp bool, err error) {
	// The parser's error may quote a password, and so may a host that it has misread.
	scheme, rest, _ := strings.Cut(strings.TrimSpace(address), "://")
	config, err := pgxpool.ParseConfig(strings.ToLower(scheme) + "://" + rest)
	if err != nil || !strings.HasPrefix(strings.ToLower(scheme), "postgres") || strings.HasSuffix(WithoutPassword(address), "://") && rest != "" {
		return false, errors.New("it is no valid URL; write postgres://USER@HOST/DATABASE, or the path of a SQLite file")
	}
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return false, fmt.Errorf("%w; check the URL, and that the server is running", err)
	}
	defer conn.Close(ctx)
	const query = `SELECT format IS NOT NULL, current_setting('transaction_read_only') = 'off' AND coalesce(
			has_table_privilege(format, 'UPDATE'),
			has_schema_privilege(to_regnamespace('troupe')::oid, 'CREATE'),
			has_database_privilege(current_database(), 'CREATE'))
		FROM CAST(to_regclass('troupe.format') AS oid) AS format`
	var writable bool
	// A prepared statement would stay behind in a session that a pooler has lent.
	if err := conn.QueryRow(ctx, query, pgx.QueryExecModeExec).Scan(&setUp, &writable); err != nil {
		return false, fmt.Errorf("%w; check the user's rights on the schema troupe", err)
	}
	if !writable {
		return false, errors.New("this user cannot write to it; name the primary server, and grant CREATE on the database")
	}
	return setUp, nil
}
