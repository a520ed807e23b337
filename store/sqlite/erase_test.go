package sqlite

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/store/internal/logcache"
)

// onDisk returns the bytes of a database and its log, if it has one.
func onDisk(path string) []byte {
	file, _ := os.ReadFile(path)
	log, _ := os.ReadFile(path + "-wal")
	return append(file, log...)
}

// churn fills a store with conversations whose every part is marked with their
// number. Their rows move between pages as neighbours come and go.
func churn(t *testing.T, s *Store, conversations int) {
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
	check(t, s.writer.exec(`PRAGMA synchronous = OFF`))
	for _, n := range random.Perm(conversations) {
		check(t, errOf(s.Create(ctx, troupe.Conversation{ID: marked("id", n), Owner: marked("owner", n), Title: marked("title", n)})))
		check(t, errOf(s.PutBlob(ctx, marked("id", n), bytes.Repeat([]byte(marked("blob", n)), 1+random.IntN(600)))))
	}
	for i := range 15 * conversations {
		n := random.IntN(conversations)
		text := strings.Repeat(marked("text", n), 1+random.IntN(1<<random.IntN(8)))
		check(t, errOf(s.Submit(ctx, marked("id", n), marked("key", n)+fmt.Sprint(i), user(text))))
	}
}

func marked(part string, n int) string { return fmt.Sprintf("<%s #%03d>", part, n) }

// wantOnDisk checks that the files have traces of exactly the conversations from first up to end.
func wantOnDisk(t *testing.T, path string, first, end int) {
	t.Helper()
	data := onDisk(path)
	for n := range end {
		if found := bytes.Contains(data, fmt.Appendf(nil, "#%03d>", n)); found != (n >= first) {
			t.Errorf("with %d conversations deleted, is number %d on the disk? %t", first, n, found)
		}
	}
}

func TestDeleteLeavesNoTraceInASmallFile(t *testing.T) {
	const conversations = 60
	path := newPath(t)
	s := open(t, path)
	churn(t, s, conversations)
	for n := range conversations {
		check(t, s.Delete(t.Context(), marked("id", n)))
		wantOnDisk(t, path, n+1, conversations)
	}
}

func TestALargeFileIsOverwrittenAndThenCompacted(t *testing.T) {
	const conversations = 100
	ctx, path := t.Context(), newPath(t)
	s := open(t, path)
	check(t, say(ctx, s, "ballast", strings.Repeat("x", smallFile)))
	churn(t, s, conversations)
	check(t, s.Delete(ctx, marked("id", 0)))
	wantOnDisk(t, path, 1, conversations)

	for n := 1; n < conversations-10; n++ {
		check(t, s.Delete(ctx, marked("id", n)))
	}
	before, other := len(onDisk(path)), open(t, path)
	check(t, say(ctx, other, "c", "before"))
	check(t, s.Compact(ctx))
	wantOnDisk(t, path, conversations-10, conversations)
	if after := len(onDisk(path)); after >= before {
		t.Errorf("Compact took the file from %d bytes to %d", before, after)
	}
	check(t, say(ctx, other, "c", "after"))
	wantLog(t, s, "c", "before after")
	wantIntact(t, s)
}

func TestALongReaderOnlyDelaysTheErasing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := newPath(t)
		s := open(t, path)
		check(t, say(t.Context(), s, "c", marked("text", 0)))
		backup, _ := outsider(t, path)
		check(t, backup.exec(`BEGIN; SELECT count(*) FROM events`))
		check(t, s.Delete(t.Context(), "c"))
		check(t, say(t.Context(), s, "other", "hello"))
		check(t, backup.exec(`COMMIT`))
		time.Sleep(2 * scrubInterval)
		wantOnDisk(t, path, 1, 1)
	})
}

func TestAReadNeverGivesAKeptLogOfAnotherConversation(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	s, other := open(t, path), open(t, path)
	want := func(texts ...string) {
		t.Helper()
		log, err := s.Read(ctx, "c", 0, 0)
		if err != nil || !slices.EqualFunc(log, texts, func(e troupe.Event, text string) bool { return e.Text == text }) {
			t.Fatalf("got %v and %v, want %q", log, err, texts)
		}
	}
	check(t, say(ctx, s, "c", "one"))
	want("one")
	check(t, say(ctx, other, "c", "two"))
	want("one", "two")
	check(t, other.Delete(ctx, "c"))
	check(t, say(ctx, other, "c", "new"))
	want("new")

	check(t, s.Delete(ctx, "c"))
	check(t, errOf(s.logs.Read("c", 0, 0, func(kept int64, _ int) (logcache.Page, error) {
		if kept > 0 {
			t.Errorf("%d events of a deleted conversation are still in memory", kept)
		}
		return logcache.Page{}, nil
	})))
}
