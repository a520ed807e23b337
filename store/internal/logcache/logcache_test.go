package logcache

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/troupe/troupe"
)

// A database has one conversation, and notes where each read began.
type database struct {
	uid     string
	texts   []string
	size    int
	afters  []int64
	decoded int
	during  func()
}

func (d *database) read(after int64, limit int) (Page, error) {
	if d.afters = append(d.afters, after); d.during != nil {
		d.during()
	}
	if d.uid == "" {
		return Page{}, troupe.ErrNotFound
	}
	page := Page{UID: d.uid}
	for _, text := range d.slice(after, limit) {
		page.Events, page.Sizes = append(page.Events, troupe.Say(text)), append(page.Sizes, d.size)
	}
	d.decoded += len(page.Events)
	return page, nil
}

func (d *database) slice(after int64, limit int) []string {
	texts := d.texts[min(after, int64(len(d.texts))):]
	if limit > 0 {
		texts = texts[:min(limit, len(texts))]
	}
	return texts
}

func (d *database) grow(events int) {
	for range events {
		d.texts = append(d.texts, fmt.Sprint(d.uid, len(d.texts)))
	}
}

func (d *database) checkRange(t rapid.TB, c *Cache, after int64, limit int) {
	t.Helper()
	log, err := c.Read("c", after, limit, d.read)
	if want := d.slice(after, limit); err != nil || cap(log) > len(log) || !slices.EqualFunc(log, want, func(e troupe.Event, text string) bool { return e.Text == text }) {
		t.Fatalf("after %d with the limit %d: got %d events and %v, want %q", after, limit, len(log), err, want)
	}
}

func newCache(t *testing.T) *Cache {
	c := &Cache{}
	t.Cleanup(c.Close)
	return c
}

func (d *database) check(t *testing.T, c *Cache, id string, afters ...int64) []troupe.Event {
	t.Helper()
	d.afters = nil
	log, err := c.Read(id, 0, 0, d.read)
	if err != nil || !slices.EqualFunc(log, d.texts, func(e troupe.Event, text string) bool { return e.Text == text }) {
		t.Fatalf("got %v and %v, want %q", log, err, d.texts)
	}
	if !slices.Equal(d.afters, afters) {
		t.Fatalf("read after %v, want %v", d.afters, afters)
	}
	return log
}

func wantEmpty(t *testing.T, c *Cache) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.recent)+len(c.old)+c.size > 0 {
		t.Errorf("it keeps %v and %v, of size %d", c.recent, c.old, c.size)
	}
}

func TestOnlyNewEventsAreReadAndCallersMayAppend(t *testing.T) {
	c, d := newCache(t), &database{uid: "u"}
	for i := range 20 {
		d.texts = append(d.texts, fmt.Sprint(i))
		log := d.check(t, c, "c", int64(i))
		if cap(log) > len(log) {
			t.Fatal("an append would write into the cache")
		}
	}
}

func TestAConversationThatAnotherProcessReplacedOrDeleted(t *testing.T) {
	c, d := newCache(t), &database{uid: "u", texts: []string{"old", "old"}}
	d.check(t, c, "c", 0)
	d.uid, d.texts = "v", []string{"a", "b", "c"}
	d.check(t, c, "c", 2, 0)
	d.uid = ""
	if _, err := c.Read("c", 0, 0, d.read); !errors.Is(err, troupe.ErrNotFound) {
		t.Error(err)
	}
	wantEmpty(t, c)
}

func TestADeletionLeavesNothingEvenDuringARead(t *testing.T) {
	c, d := newCache(t), &database{uid: "u", texts: []string{"secret"}}
	d.check(t, c, "c", 0)
	c.Forget("c")
	wantEmpty(t, c)
	d.during = func() { c.Forget("c") }
	d.check(t, c, "c", 0)
	wantEmpty(t, c)
}

func TestAnIdleConversationLeavesWithinAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, d := newCache(t), &database{uid: "u", texts: []string{"a"}}
		d.check(t, c, "c", 0)
		for range 5 {
			time.Sleep(maxAge - time.Second)
			d.check(t, c, "c", 1)
		}
		time.Sleep(time.Minute)
		wantEmpty(t, c)
	})
}

func TestTheSizeIsBounded(t *testing.T) {
	c, d := newCache(t), &database{uid: "u", texts: []string{"a"}, size: maxSize / 10}
	for i := range 100 {
		if d.check(t, c, fmt.Sprint(i), 0); len(c.recent)+len(c.old) >= 20 {
			t.Fatalf("it keeps %d and %d logs", len(c.recent), len(c.old))
		}
	}
	d.check(t, c, "99", 1)
	d.size = maxSize
	d.check(t, c, "large", 0)
	d.check(t, c, "large", 0)
}

func TestAnyRangeIsWhatTheDatabaseHas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, d := &Cache{}, &database{uid: "u"}
		defer c.Close()
		read := func(t *rapid.T) {
			d.checkRange(t, c, int64(rapid.IntRange(0, len(d.texts)+2).Draw(t, "after")), rapid.SampledFrom([]int{0, 0, 1, 7, 300}).Draw(t, "limit"))
		}
		t.Repeat(map[string]func(*rapid.T){
			"read":    read,
			"grow":    func(t *rapid.T) { d.grow(rapid.IntRange(1, 300).Draw(t, "events")) },
			"replace": func(*rapid.T) { d.uid, d.texts = d.uid+"'", nil },
			"overlap": func(t *rapid.T) {
				d.during = func() { d.during = nil; read(t) }
				read(t)
			},
		})
	})
}

func TestTurnsDecodeEachEventOnceAndKeepOnlyWhatTheyRead(t *testing.T) {
	const tail, window = 88, 200
	c, d := newCache(t), &database{uid: "u"}
	d.grow(window)
	for range 2000 {
		d.grow(4)
		end := int64(len(d.texts))
		d.checkRange(t, c, end-tail, 0)
		d.checkRange(t, c, end-window, window-tail/2)
		if kept := len(c.find("c").Events); kept > window+2*trimEvery {
			t.Fatalf("it keeps %d of %d events", kept, end)
		}
	}
	if d.decoded > len(d.texts) {
		t.Errorf("%d events were decoded %d times", len(d.texts), d.decoded)
	}
}
