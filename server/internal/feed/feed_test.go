package feed

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
)

// StoredLog gives pages of a few events.
type StoredLog struct {
	Store troupe.Store
	ID    string
}

func (l StoredLog) Page(ctx context.Context, after int64, limit int) ([]troupe.Event, bool, error) {
	limit = min(limit, 3)
	events, err := l.Store.Read(ctx, l.ID, after, limit+1)
	return events[:min(len(events), limit)], len(events) > limit, err
}

func (l StoredLog) Watch(ctx context.Context) (<-chan struct{}, error) {
	return l.Store.Watch(ctx, l.ID)
}

// writer gives several long answers, with pauses, false starts and bursts.
func writer(random *rand.Rand) troupe.Agent {
	return troupe.NewAgent(troupe.Profile{Name: "writer"}, func(context.Context, *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(yield func(troupe.Event, error) bool) {
			for message := range 4 {
				yield(troupe.Event{Type: troupe.EventDelta, Message: troupe.Message{Text: "false start"}}, nil)
				yield(troupe.Event{Type: troupe.EventReset}, nil)
				var whole strings.Builder
				for i := range 1 + random.IntN(600) {
					piece := fmt.Sprintf("%d.%d%s ", message, i, strings.Repeat("é\x01", random.IntN(200)))
					whole.WriteString(piece)
					yield(troupe.Event{Type: troupe.EventDelta, Message: troupe.Message{Text: piece}}, nil)
					yield(troupe.Event{Type: troupe.EventNotice}, nil) // so that deltas cannot be joined
					if random.IntN(50) == 0 {
						time.Sleep(time.Millisecond)
					}
				}
				time.Sleep(time.Second)
				yield(troupe.Say(whole.String()), nil)
			}
		}
	})
}

// connect carries messages in order, but later than the store does.
func connect(ctx context.Context, t *testing.T, all *sync.WaitGroup, to **Hub) func([]byte) {
	queue := make(chan []byte, 1<<16)
	all.Go(func() {
		for {
			select {
			case message := <-queue:
				time.Sleep(time.Microsecond)
				(*to).Hear(message)
			case <-ctx.Done():
				return
			}
		}
	})
	return func(message []byte) {
		if len(message) > 4000 {
			t.Errorf("a broadcast has %d bytes", len(message))
		}
		queue <- message
	}
}

// Whenever a listener joins, on whichever node, and however slowly it reads, it gets each
// stored event once, and what it has of a draft is the start of the message to come.
func TestListenersSeeATrueStory(t *testing.T) {
	for seed := range uint64(6) {
		synctest.Test(t, func(t *testing.T) {
			var links, listeners sync.WaitGroup
			ctx, cancel := context.WithCancel(t.Context())
			defer links.Wait()
			defer cancel()
			var near, far *Hub
			near, far = New(connect(ctx, t, &links, &far)), New(connect(ctx, t, &links, &near))
			runner := troupe.NewRunner(writer(rand.New(rand.NewPCG(seed, 0))))
			_, _ = runner.Submit(ctx, "c", "", troupe.User("Go"))
			c, _ := runner.Store().Get(ctx, "c")

			for i, hub := range []*Hub{near, near, near, near, far, far} {
				random := rand.New(rand.NewPCG(seed, uint64(i)))
				listeners.Go(func() {
					time.Sleep(time.Duration(random.IntN(2000)) * time.Millisecond)
					listen(t, hub.Follow(ctx, StoredLog{runner.Store(), c.ID}, c, 0), time.Duration(i%2)*time.Millisecond)
				})
			}
			run := near.Begin("c")
			for event := range runner.Resume(ctx, "c") {
				run.Publish(&event)
			}
			run.End()
			listeners.Wait()
			agenttest.Equal(t, len(near.topics)+len(far.topics), 0)
		})
	}
}

func listen(t *testing.T, events iter.Seq2[*troupe.Event, error], slowness time.Duration) {
	var seq int64
	var draft strings.Builder
	whole := 0
	for event, err := range events {
		if err != nil {
			t.Error(err)
			return
		} else if event == nil {
			continue
		}
		if time.Sleep(slowness); event.Seq > 0 {
			seq++
			agenttest.Equal(t, event.Seq, seq)
		}
		switch {
		case event.Type == troupe.EventDelta:
			draft.WriteString(event.Text)
		case event.Type == troupe.EventReset:
			draft.Reset()
		case event.IsAnswer():
			if !strings.HasPrefix(event.Text, draft.String()) {
				t.Errorf("the draft %.40q is not the start of %.40q", draft.String(), event.Text)
			} else if draft.Len() == len(event.Text) {
				whole++
			}
			draft.Reset()
		case event.Type == troupe.EventTurnEnd:
			if draft.Len() > 0 || whole == 0 {
				t.Errorf("%d bytes of a draft are left, and %d messages were streamed whole", draft.Len(), whole)
			}
			return
		}
	}
}

// A stored event reaches a listener whatever its type, and a stalled one's inbox holds few.
func TestAStalledListenerReadsLargeEventsFromTheStore(t *testing.T) {
	hub, store := New(nil), troupe.NewMemoryStore()
	c, _ := store.Create(t.Context(), troupe.Conversation{ID: "c"})
	var heard []int64
	for event, err := range hub.Follow(t.Context(), StoredLog{store, c.ID}, c, 0) {
		switch {
		case err != nil:
			t.Fatal(err)
		case event != nil:
			heard = append(heard, event.Seq)
		case len(heard) == 0:
			run := hub.Begin(c.ID)
			for _, size := range []int{1, 1 << 20, 1 << 20, 1} {
				notice := troupe.Event{Type: troupe.EventNotice, Meta: troupe.Meta{Lasting: true}}
				notice.Text = strings.Repeat("x", size)
				notice.Seq, _ = store.Submit(t.Context(), c.ID, "", notice)
				run.Publish(&notice)
				run.Publish(&troupe.Event{Type: troupe.EventNotice})
			}
			run.End()
			agenttest.Equal(t, len(hub.topics[c.ID].inboxes[0].items), 5)
		default:
			agenttest.Equal(t, heard, []int64{1, 0, 2, 0, 3, 0, 4, 0})
			return
		}
	}
}
