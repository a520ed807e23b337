package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/troupe/troupe"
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

// openDatabase opens the database, and makes it if there is none.
func (f *flags) openDatabase(ctx context.Context) (database, error) {
	path := f.databasePath()
	// The rest of an address may be a password, so it is not repeated.
	if scheme, _, isAddress := strings.Cut(path, "://"); isAddress {
		return nil, usagef("a %s:// database is not supported; give the path of a SQLite file", scheme)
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

// existingDatabase is for commands that only read: a missing database is an empty one.
func (f *flags) existingDatabase(ctx context.Context) (database, error) {
	path := f.databasePath()
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && !strings.Contains(path, "://") {
		return memoryDatabase{troupe.NewMemoryStore()}, nil
	}
	return f.openDatabase(ctx)
}

func (f *flags) unknownConversation() error {
	return usagef("no conversation %q in %s; \"troupe history\" lists them", f.conversation, f.databasePath())
}
