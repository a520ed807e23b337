// Package database opens the store that --db names: a SQLite file or a PostgreSQL server.
package database

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/folder"
	"github.com/troupe/troupe/store/postgres"
	"github.com/troupe/troupe/store/sqlite"
)

// A Store is an open database. The caller closes it.
type Store interface {
	troupe.Store
	Close() error
}

// Missing is an empty store that stands in for a file that does not exist yet.
type Missing struct{ troupe.Store }

// Close does nothing.
func (Missing) Close() error { return nil }

// A Location says where a database is.
type Location struct {
	// Address is a file's path or a server's URL. It may hold a password.
	Address string
	// chosen says that the user gave the address.
	chosen bool
}

// Locate returns the database of the flag, or else of $TROUPE_DB, or else the workspace's own.
func Locate(flag, workspace string) Location {
	chosen := cmp.Or(flag, os.Getenv("TROUPE_DB"))
	return Location{cmp.Or(chosen, filepath.Join(workspace, folder.Private, "troupe.db")), chosen != ""}
}

// String returns the address without its password.
func (l Location) String() string { return WithoutPassword(l.Address) }

// IsServer reports whether the address was meant for a server, even if it is not a valid URL.
func (l Location) IsServer() bool {
	return l.chosen && regexp.MustCompile(`(?i)://|^\s*postgres(ql)?:|(^|\s)(host|dbname|password)\s*=`).MatchString(l.Address)
}

// NoConversation returns the error for an id that the database does not have.
func (l Location) NoConversation(id string) error {
	return console.Usagef("no conversation %q in %s; \"troupe history\" lists them", id, l)
}

// Open opens the database, and makes a file if there is none.
func (l Location) Open(ctx context.Context, options ...postgres.Option) (Store, error) {
	if l.IsServer() {
		return openServer(ctx, l.Address, options)
	}
	store, err := sqlite.Open(ctx, l.Address)
	if err != nil {
		return nil, err
	}
	if !l.chosen {
		// Conversations are private, and a workspace is often a repository.
		_ = folder.HideFromGit(filepath.Dir(l.Address))
	}
	return store, nil
}

func openServer(ctx context.Context, address string, options []postgres.Option) (Store, error) {
	// The rest of an address may be a password, so it is not repeated.
	scheme := strings.ToLower(regexp.MustCompile(`^[\w+]+://`).FindString(strings.TrimSpace(address)))
	if scheme != "postgres://" && scheme != "postgresql://" {
		return nil, console.Usagef("a %s database is not supported; give the path of a SQLite file, or a URL such as postgres://USER@HOST/DATABASE",
			cmp.Or(scheme, "connection string for a"))
	}
	store, err := postgres.Open(ctx, address, options...)
	if err != nil {
		return nil, err
	}
	return store, nil
}

// OpenExisting is for commands that only read: a missing database is an empty one.
func (l Location) OpenExisting(ctx context.Context) (Store, error) {
	if _, err := os.Stat(l.Address); errors.Is(err, fs.ErrNotExist) && !l.IsServer() {
		return Missing{troupe.NewMemoryStore()}, nil
	}
	return l.Open(ctx)
}
