package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/store/postgres"
	"github.com/troupe/troupe/store/sqlite"
)

// privateFolder, in the first workspace, holds the default database.
const privateFolder = ".troupe"

// A database is a store that must be closed.
type database interface {
	troupe.Store
	Close() error
}

type memoryDatabase struct{ troupe.Store }

func (memoryDatabase) Close() error { return nil }

// chosenDatabase returns the database that the user named, or "".
func (f *flags) chosenDatabase() string { return cmp.Or(f.db, os.Getenv("TROUPE_DB")) }

func (f *flags) databasePath() string {
	return cmp.Or(f.chosenDatabase(), filepath.Join(f.folders()[0], privateFolder, "troupe.db"))
}

// databaseName is the database's path or URL as it may be printed.
func (f *flags) databaseName() string { return withoutPassword(f.databasePath()) }

// withoutPassword returns a path as it is. Of a URL that it cannot be sure to
// understand, it returns only the scheme.
func withoutPassword(database string) string {
	scheme, rest, isURL := strings.Cut(strings.TrimSpace(database), "://")
	if !isURL {
		return database
	}
	var user string
	if login, after, found := strings.Cut(rest, "@"); found {
		if strings.ContainsAny(login, "/?#") || strings.Contains(after, "@") {
			return scheme + "://"
		}
		user, _, _ = strings.Cut(login, ":")
		user, rest = user+"@", after
	}
	rest, query, _ := strings.Cut(rest, "?")
	parameters := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		name, _, hasValue := strings.Cut(parameter, "=")
		name, err := url.QueryUnescape(name)
		return !hasValue || err != nil || strings.Contains(strings.ToLower(name), "password")
	})
	return strings.TrimSuffix(scheme+"://"+user+rest+"?"+strings.Join(parameters, "&"), "?")
}

// meansServer reports whether a database was not meant as a file's path, though it
// may be no valid URL either.
func meansServer(database string) bool {
	return regexp.MustCompile(`(?i)://|^\s*postgres(ql)?:|(^|\s)(host|dbname|password)\s*=`).MatchString(database)
}

// openDatabase opens the database, and makes a file if there is none.
func (f *flags) openDatabase(ctx context.Context, options ...postgres.Option) (database, error) {
	path := f.databasePath()
	if meansServer(f.chosenDatabase()) {
		return openServer(ctx, path, options)
	}
	store, err := sqlite.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	if f.chosenDatabase() == "" {
		// Conversations are private, and a workspace is often a repository.
		_ = createFile(filepath.Join(filepath.Dir(path), ".gitignore"), []byte("*\n"))
	}
	return store, nil
}

func openServer(ctx context.Context, address string, options []postgres.Option) (database, error) {
	// The rest of an address may be a password, so it is not repeated.
	scheme := strings.ToLower(regexp.MustCompile(`^[\w+]+://`).FindString(strings.TrimSpace(address)))
	if scheme != "postgres://" && scheme != "postgresql://" {
		return nil, usagef("a %s database is not supported; give the path of a SQLite file, or a URL such as postgres://USER@HOST/DATABASE",
			cmp.Or(scheme, "connection string for a"))
	}
	store, err := postgres.Open(ctx, address, options...)
	if err != nil {
		return nil, err
	}
	return store, nil
}

// existingDatabase is for commands that only read: a missing database is an empty one.
func (f *flags) existingDatabase(ctx context.Context) (database, error) {
	if _, err := os.Stat(f.databasePath()); errors.Is(err, fs.ErrNotExist) && !meansServer(f.chosenDatabase()) {
		return memoryDatabase{troupe.NewMemoryStore()}, nil
	}
	return f.openDatabase(ctx)
}

func (f *flags) unknownConversation() error {
	return usagef("no conversation %q in %s; \"troupe history\" lists them", f.conversation, f.databaseName())
}
