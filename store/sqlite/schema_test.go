package sqlite

import (
	"testing"

	"github.com/troupe/troupe"
)

// Users' files have had these applied. To change the schema, add a migration and its hash.
func TestMigrationsAreNeverEdited(t *testing.T) {
	for i, want := range [len(migrations)]string{"b19760a4844d", "0774fc4f9c39"} {
		if got := troupe.BlobHash([]byte(migrations[i]))[:12]; got != want {
			t.Errorf("migration %d has the hash %s, want %s", i+1, got, want)
		}
	}
}

func TestTheObjectsAreCounted(t *testing.T) {
	var objects int
	if check(t, open(t, newPath(t)).writer.pragma(`SELECT count(*) FROM sqlite_schema`, &objects)); objects != currentObjects {
		t.Errorf("a new file has %d tables and indexes, and currentObjects is %d", objects, currentObjects)
	}
}

func TestAnUpgradeIsAllOrNone(t *testing.T) {
	s := open(t, newPath(t))
	check(t, say(t.Context(), s, "c", "hello"))
	const addColumn = `ALTER TABLE conversations ADD COLUMN pinned INTEGER`
	wantVersion := func(want int) {
		t.Helper()
		var version int
		if check(t, s.writer.pragma(`PRAGMA user_version`, &version)); version != want {
			t.Errorf("the version is %d, want %d", version, want)
		}
		wantLog(t, s, "c", "hello")
	}
	if s.writer.migrate(t.Context(), append(migrations[:], addColumn, `DROP TABLE missing`)) == nil {
		t.Error("a broken migration succeeded")
	}
	wantVersion(currentVersion)
	check(t, s.writer.migrate(t.Context(), append(migrations[:], addColumn)))
	wantVersion(currentVersion + 1)
}
