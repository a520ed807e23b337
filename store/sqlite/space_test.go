package sqlite

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/disktest"
)

// shapes are ways for a conversation to grow by one step.
var shapes = map[string]func(t *testing.T, s *Store, id string, step int) error{
	"small messages": func(t *testing.T, s *Store, id string, step int) error {
		events := make([]troupe.Event, 100)
		for i := range events {
			events[i] = user(strings.Repeat("<"+id+">", 40))
		}
		return errOf(s.Submit(t.Context(), id, fmt.Sprint("<", id, ">", step), events...))
	},
	"large messages": func(t *testing.T, s *Store, id string, _ int) error {
		return errOf(s.Submit(t.Context(), id, "", user(strings.Repeat("<"+id+">", 50_000))))
	},
	"files larger than the reserve": func(t *testing.T, s *Store, id string, step int) error {
		return errOf(s.PutBlob(t.Context(), id, bytes.Repeat([]byte("<"+id+">"), 500_000+step)))
	},
}

func wantFull(t *testing.T, s *Store) {
	t.Helper()
	wantLine(t, s.Writable(t.Context()), s.name, "delete conversations")
}

func wantErased(t *testing.T, s *Store, id string) {
	t.Helper()
	if _, err := s.Get(t.Context(), id); !errors.Is(err, troupe.ErrNotFound) {
		t.Errorf("Get of a deleted conversation gave %v", err)
	}
	if bytes.Contains(onDisk(s.name), []byte("<"+id+">")) {
		t.Errorf("the text of %s is still on the disk", id)
	}
	wantIntact(t, s)
}

func TestDeletingFreesAFullDisk(t *testing.T) {
	for shape, grow := range shapes {
		for _, filler := range []string{"the store", "another program", "another program before a restart"} {
			t.Run(shape+" and "+filler, func(t *testing.T) {
				disktest.Run(t, 24, func(dir string) {
					ctx, s := t.Context(), open(t, filepath.Join(dir, "troupe.db"))
					check(t, errors.Join(say(ctx, s, "kept", "hello"), say(ctx, s, "gone", "hello"), s.Writable(ctx)))
					for step := 0; ; step++ {
						if err := grow(t, s, "gone", step); err != nil {
							wantLine(t, err, s.name, "free some space")
							break
						}
						if c, _ := s.Get(ctx, "gone"); filler != "the store" && c.Size > 8<<20 {
							break
						}
					}
					switch filler {
					case "another program":
						disktest.Fill(t, dir)
					case "another program before a restart":
						check(t, s.Close())
						disktest.Fill(t, dir)
						s = open(t, s.name)
						disktest.Fill(t, dir)
					}
					wantFull(t, s)

					check(t, s.Delete(ctx, "gone"))
					wantErased(t, s, "gone")
					check(t, errors.Join(s.Writable(ctx), say(ctx, s, "next", "hello"), grow(t, s, "next", 0)))
					wantLog(t, s, "kept", "hello")
				})
			})
		}
	}
}

func TestADiskThatStaysFullAllowsAnyNumberOfDeletions(t *testing.T) {
	disktest.Run(t, 12, func(dir string) {
		ctx, s := t.Context(), open(t, filepath.Join(dir, "troupe.db"))
		for n := range 100 {
			check(t, say(ctx, s, fmt.Sprint(n), strings.Repeat(fmt.Sprint("<", n, ">"), 1000)))
		}
		for n := range 100 {
			disktest.Fill(t, dir)
			_ = say(ctx, s, "other", "hello") // which must not use what deleting needs
			disktest.Fill(t, dir)
			check(t, s.Delete(ctx, fmt.Sprint(n)))
		}
		wantErased(t, s, "99")
	})
}

func TestAFullDiskIsWritableOnceItHasRoom(t *testing.T) {
	disktest.Run(t, 4, func(dir string) {
		ctx, s := t.Context(), open(t, filepath.Join(dir, "troupe.db"))
		check(t, say(ctx, s, "c", "hello"))
		free := disktest.Fill(t, dir)
		wantFull(t, s)
		wantLine(t, say(ctx, s, "c", strings.Repeat("x", 300_000)), s.name, "free some space")
		wantFull(t, s)
		free()
		check(t, errors.Join(s.Writable(ctx), say(ctx, s, "c", "again")))
		wantLog(t, s, "c", "hello again")
	})
}

// The rows are left as by a crash, or a backup that is in the way of the purge.
func TestBuriedRowsGoToNobodyAndArePurgedAtTheNextOpen(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	s := open(t, path)
	check(t, say(ctx, s, "gone", "<gone>"))
	check(t, s.write(ctx, &write{apply: existing("gone", s.writer.bury)}))
	check(t, say(ctx, s, "next", "hello"))
	wantLog(t, s, "next", "hello")
	check(t, s.Close())
	synctest.Test(t, func(t *testing.T) {
		s := open(t, path)
		synctest.Wait()
		wantErased(t, s, "gone")
		wantLog(t, s, "next", "hello")
	})
}

func TestAReserveThatCannotBeWrittenIsReplaced(t *testing.T) {
	path := newPath(t)
	check(t, os.Mkdir(path+"-reserve", 0o500)) // since root can write to any file
	check(t, say(t.Context(), open(t, path), "c", "hello"))
	if size := sizeOf(path + "-reserve"); size < forDeleting {
		t.Errorf("the reserve has %d bytes", size)
	}
}

func TestDeletionsDuringABackupWaitOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, path := t.Context(), newPath(t)
		s := open(t, path)
		for n := range 5 {
			check(t, say(ctx, s, fmt.Sprint(n), "hello"))
		}
		backup, _ := outsider(t, path)
		check(t, backup.exec(`BEGIN; SELECT count(*) FROM events`))
		start := time.Now()
		for n := range 5 {
			check(t, s.Delete(ctx, fmt.Sprint(n)))
		}
		if waited := time.Since(start); waited >= 2*scrubTimeout {
			t.Errorf("the writer waited for %v", waited)
		}
	})
}

func TestAnEarlierReleasesFileAllowsDeletingOnAFullDisk(t *testing.T) {
	disktest.Run(t, 24, func(dir string) {
		ctx, path := t.Context(), filepath.Join(dir, "troupe.db")
		check(t, os.WriteFile(path, readFile(t, "../testdata/format1.db"), 0o600))
		s := open(t, path)
		check(t, say(ctx, s, "gone", "hello"))
		for step := range 3 {
			check(t, shapes["files larger than the reserve"](t, s, "gone", step))
		}
		free := disktest.Fill(t, dir)
		check(t, s.Delete(ctx, "gone"))
		free()
		check(t, s.Compact(ctx))
		wantErased(t, s, "gone")
		var mode int
		if check(t, s.writer.pragma(`PRAGMA auto_vacuum`, &mode)); mode == 0 {
			t.Error("the compacted file still cannot shrink")
		}
	})
}
