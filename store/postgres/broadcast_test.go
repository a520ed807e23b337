package postgres

import (
	"bytes"
	"fmt"
	"sync"
	"testing"

	"github.com/troupe/troupe"
)

func TestNotifications(t *testing.T) {
	together(t, map[string]scenario{
		"other stores hear broadcasts in order": testBroadcast,
		"a stuck listener holds nobody up":      testStuckListener,
		"a thousand watchers are notified":      testManyWatchers,
	})
}

// listen returns once s is listening, which it does until the test ends.
func listen(t *testing.T, s *Store, hear func([]byte)) {
	var listening sync.WaitGroup
	t.Cleanup(listening.Wait)
	listening.Go(func() { s.Listen(t.Context(), hear) })
	eventually(t, "Listen to begin", func() bool {
		for range s.hearers.Range {
			return true
		}
		return false
	})
}

func testBroadcast(t *testing.T, url string) {
	sender, other := open(t, url), open(t, url)
	largest := bytes.Repeat([]byte{0, 0xff}, maxBroadcast/2)
	messages := [][]byte{{}, []byte("same"), []byte("same"), largest, largest, largest}
	for i := range 5000 {
		messages = append(messages, fmt.Append(nil, i))
	}
	own, heard := make(chan []byte, len(messages)+1), make(chan []byte, len(messages)+1)
	listen(t, sender, func(message []byte) { own <- message })
	listen(t, other, func(message []byte) { heard <- message })
	sender.Broadcast(make([]byte, maxBroadcast+1))
	for _, message := range messages {
		reused := bytes.Clone(message)
		sender.Broadcast(reused)
		clear(reused)
	}
	for i, want := range messages {
		if got := next(t, "a message", heard); !bytes.Equal(got, want) {
			t.Fatalf("message %d is %.20q, want %.20q", i, got, want)
		}
	}
	other.Broadcast([]byte("reply"))
	if got := next(t, "the reply", own); string(got) != "reply" {
		t.Errorf("the sender heard %.20q", got)
	}
}

func testStuckListener(t *testing.T, url string) {
	sender, other := open(t, url), open(t, url)
	listen(t, other, func([]byte) { <-t.Context().Done() })
	heard := make(chan struct{}, 1)
	go other.Listen(t.Context(), func(message []byte) {
		if len(message) == 0 {
			nudge(heard)
		}
	})
	for range 3 {
		for range maxUnheard / 2 {
			sender.Broadcast([]byte("filler"))
		}
		eventually(t, "the second listener", func() bool {
			sender.Broadcast(nil)
			return len(heard) > 0
		})
		<-heard
	}
}

// The watchers join without Watch and for IDs that the poll cannot find, so only signals reach them.
func testManyWatchers(t *testing.T, url string) {
	writer, watching := open(t, url), open(t, url)
	watchers := make([]chan struct{}, 1000)
	for i := range watchers {
		id := fmt.Sprint(i)
		check(t, errOf(writer.Create(t.Context(), troupe.Conversation{ID: id})))
		watchers[i] = make(chan struct{}, 1)
		joined, _ := watching.watchers.join(id, watchers[i])
		watching.watchers.mu.Lock()
		joined.id, joined.mark = "missing", ""
		watching.watchers.mu.Unlock()
	}
	for i := range watchers {
		select {
		case <-watchers[i]:
		default:
		}
		check(t, errOf(writer.Submit(t.Context(), fmt.Sprint(i), "", user("hello"))))
	}
	writer.Close() // which must send what is left
	for _, signals := range watchers {
		next(t, "a signal", signals)
	}
}

func TestUnsentItemsAreBounded(t *testing.T) {
	var unsent items
	for range 2 * maxUnsent / maxBroadcast {
		unsent.add(broadcastItem, make([]byte, maxBroadcast))
	}
	if size := len(unsent.list) * maxBroadcast; size > maxUnsent || size < maxUnsent/2 {
		t.Errorf("%d bytes wait, want nearly %d", size, maxUnsent)
	}
}
