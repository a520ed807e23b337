package sqlite

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

// snapshot returns the hash of each file in a folder, but for SQLite's shared memory.
func snapshot(t *testing.T, folder string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(folder)
	check(t, err)
	hashes := map[string]string{}
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasSuffix(entry.Name(), "-shm") {
			hashes[entry.Name()] = troupe.BlobHash(readFile(t, filepath.Join(folder, entry.Name())))[:12]
		}
	}
	return hashes
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// sound returns the bytes of a database with one conversation of n messages.
func sound(t *testing.T, n int) []byte {
	path := newPath(t)
	s := open(t, path)
	check(t, say(t.Context(), s, "c", "hello"))
	events := make([]troupe.Event, n)
	for i := range events {
		events[i] = user(fmt.Sprintf("message %01000d", i))
	}
	check(t, errOf(s.Submit(t.Context(), "c", "", events...)))
	check(t, s.Close())
	return readFile(t, path)
}

// abandon leaves at path what a program would that died after running text on start.
func abandon(t *testing.T, path string, start []byte, text, companion string) {
	live := newPath(t)
	check(t, os.WriteFile(live, start, 0o600))
	tx, _ := outsider(t, live)
	check(t, tx.exec(text))
	for _, suffix := range []string{"", companion} {
		check(t, os.WriteFile(path+suffix, readFile(t, live+suffix), 0o600))
	}
}

func TestARefusedFileIsLeftUntouched(t *testing.T) {
	const damaged, foreign, newer = "restore it from a backup", "another program", "upgrade troupe"
	good := sound(t, 50)
	holding := func(data []byte, texts ...string) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			check(t, os.WriteFile(path, data, 0o644))
			for _, text := range texts {
				runSQL(t, path, text)
			}
		}
	}
	overwritten := func(at, n int) func(*testing.T, string) {
		data := bytes.Clone(good)
		copy(data[at:], bytes.Repeat([]byte{0xff}, n))
		return holding(data)
	}
	upgrade := fmt.Sprint(`PRAGMA user_version = `, currentVersion+1)
	for _, test := range []struct {
		name, want string
		make       func(t *testing.T, path string)
	}{
		{"one byte", damaged, holding([]byte("\n"))},
		{"short text", damaged, holding([]byte("model: local\n"))},
		{"long text", damaged, holding(bytes.Repeat([]byte("not a database\n"), 1000))},
		{"zeros", damaged, holding(make([]byte, 8192))},
		{"cut at a page", damaged, holding(good[:3*4096])},
		{"cut within a page", damaged, holding(good[:len(good)-1000])},
		{"bad header", damaged, overwritten(0, 16)},
		{"bad schema", damaged, overwritten(100, 3000)},
		{"bad page", damaged, overwritten(len(good)-4096, 4096)},
		{"no version", damaged, holding(good, `PRAGMA user_version = 0`)},
		{"a missing table", damaged, holding(good, `DROP TABLE events`)},
		{"foreign", foreign, holding(nil, `CREATE TABLE conversations (id)`)},
		{"foreign, by its mark", foreign, holding(nil, `PRAGMA application_id = 7`)},
		{"foreign, in WAL mode", foreign, holding(nil, `PRAGMA journal_mode = WAL; CREATE TABLE t (a); PRAGMA user_version = 1`)},
		{"foreign, with a log", foreign, func(t *testing.T, path string) {
			abandon(t, path, nil, `PRAGMA journal_mode = WAL; CREATE TABLE t (a)`, "-wal")
		}},
		{"foreign, with a journal to roll back", foreign, func(t *testing.T, path string) {
			abandon(t, path, nil, `CREATE TABLE t (a); PRAGMA cache_size = 1; BEGIN; INSERT INTO t VALUES (zeroblob(200000))`, "-journal")
		}},
		{"newer", newer, holding(good, upgrade)},
		{"newer, in its log", newer, func(t *testing.T, path string) { abandon(t, path, good, upgrade, "-wal") }},
		{"a folder", "name a file", func(t *testing.T, path string) { check(t, os.Mkdir(path, 0o700)) }},
	} {
		t.Run(test.name, func(t *testing.T) {
			path := newPath(t)
			test.make(t, path)
			before := snapshot(t, filepath.Dir(path))
			s, err := Open(t.Context(), path)
			if err == nil {
				s.Close()
			}
			wantLine(t, err, path, test.want)
			if after := snapshot(t, filepath.Dir(path)); !maps.Equal(before, after) {
				t.Errorf("the folder held %v, and now holds %v", before, after)
			}
		})
	}
}

func TestOurOwnJournalIsRolledBack(t *testing.T) {
	path := newPath(t)
	abandon(t, path, sound(t, 0), `PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1;
		BEGIN; DELETE FROM events; INSERT INTO blobs VALUES (1, '', zeroblob(200000))`, "-journal")
	wantLog(t, open(t, path), "c", "hello")
}

func TestABackupOfALiveStoreOpens(t *testing.T) {
	path, backup := newPath(t), newPath(t)
	check(t, say(t.Context(), open(t, path), "c", "hello"))
	tx, _ := outsider(t, path)
	check(t, tx.exec(`VACUUM INTO ?`, backup))
	restored := open(t, backup)
	check(t, say(t.Context(), restored, "c", "again"))
	wantLog(t, restored, "c", "hello again")
}

func TestDamageInALargeFileIsReportedWhenMet(t *testing.T) {
	good := sound(t, smallFile/1000)
	message := bytes.Index(good, fmt.Appendf(nil, `"message %01000d`, 1000))
	for name, at := range map[string]int{"a page": message / 4096 * 4096, "an event": message} {
		t.Run(name, func(t *testing.T) {
			path, data := newPath(t), bytes.Clone(good)
			copy(data[at:], "\xff\xff\xff\xff")
			check(t, os.WriteFile(path, data, 0o600))
			s := open(t, path)
			wantLine(t, errOf(s.Read(t.Context(), "c", 0, 0)), path, "restore it from a backup")
			check(t, say(t.Context(), s, "other", "hello"))
		})
	}
}

func TestMissingOrChangedRowsAreNeverPassedOff(t *testing.T) {
	for name, damage := range map[string]string{
		"a gap":          `DELETE FROM events WHERE seq = 2`,
		"a missing tail": `DELETE FROM events WHERE seq = 3`,
		"no events":      `DELETE FROM events`,
	} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			check(t, os.WriteFile(path, sound(t, 2), 0o600))
			runSQL(t, path, damage)
			wantLine(t, errOf(open(t, path).Read(t.Context(), "c", 0, 0)), path, "damaged")
		})
	}
	t.Run("a changed blob", func(t *testing.T) {
		path := newPath(t)
		s := open(t, path)
		check(t, say(t.Context(), s, "c", "hello"))
		hash, err := s.PutBlob(t.Context(), "c", []byte("a file"))
		check(t, err)
		runSQL(t, path, `UPDATE blobs SET data = x'00'`)
		wantLine(t, errOf(s.Blob(t.Context(), "c", hash)), path, "damaged")
	})
}

func TestAnUpgradeByANewerTroupeStopsWrites(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	check(t, say(t.Context(), s, "c", "hello"))
	runSQL(t, path, fmt.Sprint(`PRAGMA user_version = `, currentVersion+1))
	wantLine(t, say(t.Context(), s, "c", "again"), path, "upgrade troupe")
	wantLog(t, s, "c", "hello")
}

func TestPathsAreTakenLiterally(t *testing.T) {
	t.Chdir(t.TempDir())
	names := []string{"troupe.db", "new/folders/troupe.db", "with space.db", "100%25#1&a=b.db", "客服.db"}
	if runtime.GOOS != "windows" {
		names = append(names, "what?mode=memory", ":memory:", "file:a.db", `back\slash`)
	}
	for _, name := range names {
		s := open(t, name)
		check(t, say(t.Context(), s, "c", name))
		check(t, s.Close())
		if !bytes.Contains(readFile(t, name), []byte(`"type":"message"`)) {
			t.Errorf("the message is not in %s", name)
		}
	}
}

func TestABadPathSaysWhy(t *testing.T) {
	file := newPath(t)
	check(t, os.WriteFile(file, nil, 0o600))
	for path, want := range map[string]string{
		filepath.Join(file, "troupe.db"):        "its folder",
		newPath(t) + string(filepath.Separator): "name a file",
	} {
		wantLine(t, errOf(Open(t.Context(), path)), path, want)
	}
	if _, err := Open(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "name a file") {
		t.Errorf("an empty path gave %v", err)
	}
}

func TestNewFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	folder := filepath.Join(t.TempDir(), ".troupe")
	s := open(t, filepath.Join(folder, "troupe.db"))
	check(t, say(t.Context(), s, "c", "hello"))
	check(t, errOf(s.Claim(t.Context(), "c", lockTimeout)))
	check(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}
