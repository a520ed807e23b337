package postgres

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

var (
	errClosed  = errors.New("the store is closed")
	errSilent  = errors.New("the database did not answer in time; check that it is running, reachable and not overloaded")
	errDamaged = errors.New("the database is damaged; restore it from a backup")
)

// A failure is an error as one line, which names the database and the remedy.
type failure struct {
	line  string
	cause error
}

func (f failure) Error() string { return f.line }
func (f failure) Unwrap() error { return f.cause }

func (d *database) explain(err error) error {
	if err == nil {
		return nil
	}
	line := d.name + ": " + strings.Join(strings.Fields(gist(err).Error()), " ")
	if remedy := remedyFor(err); remedy != "" {
		line += "; " + remedy
	}
	return failure{line, err}
}

// gist leaves out the driver's account of each attempt to connect.
func gist(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal
	}
	if broken, ok := errors.AsType[*net.OpError](err); ok {
		return broken
	}
	return err
}

func remedyFor(err error) string {
	const unreachable = "check that PostgreSQL is running there, and the URL's host, port and sslmode"
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if !refused {
		if errors.As(err, new(*pgconn.ConnectError)) || errors.As(err, new(*net.OpError)) || errors.Is(err, io.ErrUnexpectedEOF) {
			return unreachable
		}
		return ""
	}
	switch refusal.Code {
	case "28000", "28P01":
		return "check the user and the password, and the server's pg_hba.conf"
	case "3D000":
		return "create it with createdb, or name another"
	case "42501":
		return `let the user own the database, or a schema in it named "troupe"`
	case duplicateTable:
		return `another program uses the schema "troupe"; name another database`
	case "25006":
		return "name the primary server, not a standby"
	case "08P01":
		return "if this is a pooler, check that it can reach the database, and that its pool_mode is transaction or session"
	case "53100":
		return "free some space on its disk"
	case "53300":
		return "raise the server's max_connections, or lower pool_max_conns in the URL"
	case "57014":
		return "check that the database is not overloaded, and that nobody holds a lock for long"
	case "57P01", "57P02", "57P03":
		return "try again when it has restarted"
	}
	return ""
}

// inTime tells the store's own timeouts from the caller's, which alone are context errors.
func inTime(err error) error {
	if errors.Is(err, context.DeadlineExceeded) || pgconn.Timeout(err) {
		return errSilent
	}
	return err
}

// Some of PostgreSQL's error codes.
const (
	uniqueViolation   = "23505"
	duplicateSchema   = "42P06"
	duplicateTable    = "42P07"
	duplicateObject   = "42710"
	overTempFileLimit = "53400"
)

func hasCode(err error, codes ...string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, refusal.Code)
}
