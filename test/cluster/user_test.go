//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe/troupe"
)

// A user holds one conversation through the chaos, and listens to it all along.
type user struct {
	*chaos
	name, id string
	accepted map[string]int64
	heard    []troupe.Event
	// answered is the seq of the last message whose turn the listener has heard end.
	answered atomic.Int64
	err      error
}

func (u *user) converse(ctx context.Context, random, listenersRandom *rand.Rand) error {
	time.Sleep(between(random, 0, 3*time.Second))
	err := u.insist(ctx, random, func(ctx context.Context, n *node) (err error) {
		u.id, err = n.create(ctx, u.name)
		return err
	})
	if err != nil {
		return err
	}
	listening, stop := context.WithCancel(ctx)
	var listener sync.WaitGroup
	var deaf error
	listener.Go(func() { deaf = u.hop(listening, listenersRandom) })
	err = u.talk(ctx, random)
	stop()
	listener.Wait()
	return errors.Join(err, deaf)
}

// talk mostly waits for an answer, so that no new message does the work of recovery.
func (u *user) talk(ctx context.Context, random *rand.Rand) error {
	for last := false; !last; {
		name := fmt.Sprint(u.name, "-", len(u.accepted))
		for range 1 + random.IntN(5)/4 { // sometimes as if the response was lost
			var seq int64
			err := u.insist(ctx, random, func(ctx context.Context, n *node) (err error) {
				seq, err = n.send(ctx, u.id, name)
				return err
			})
			if first, repeat := u.accepted[name]; err == nil && repeat && seq != first {
				err = fmt.Errorf("it was accepted at %d and again at %d", first, seq)
			}
			if err != nil {
				return fmt.Errorf("sending %s: %w", name, err)
			}
			u.accepted[name] = seq
		}
		if random.IntN(4) == 0 {
			time.Sleep(between(random, 0, toolTime))
			continue
		}
		if err := persist(func() error {
			if u.answered.Load() < u.accepted[name] {
				return errors.New("the listener has heard no answer to " + name)
			}
			return nil
		}); err != nil {
			return err
		}
		if think := between(random, 0, 6*time.Second); !u.calm.Load() {
			time.Sleep(think)
		}
		last = u.calm.Load() && len(u.accepted) >= leastMessages
	}
	return nil
}

// hop listens to one node after another, until ctx ends.
func (u *user) hop(ctx context.Context, random *rand.Rand) error {
	for ctx.Err() == nil {
		stay, leave := context.WithTimeout(ctx, between(random, 200*time.Millisecond, 6*time.Second))
		err := u.hear(stay, u.anyNode(random))
		if leave(); !isPassing(err) {
			return fmt.Errorf("listening: %w", err)
		}
		time.Sleep(between(random, 0, 300*time.Millisecond))
	}
	return nil
}

func (u *user) hear(ctx context.Context, n *node) error {
	var after int64
	if len(u.heard) > 0 {
		after = u.heard[len(u.heard)-1].Seq
	}
	stream, err := n.listen(ctx, u.id, after)
	if err != nil {
		return err
	}
	for event, err := range stream {
		if err != nil {
			return err
		}
		if event.Seq > 0 {
			u.heard = append(u.heard, event)
		}
		if event.Type == troupe.EventTurnEnd {
			u.answered.Store(lastTaken(u.heard))
		}
	}
	return nil
}

func lastTaken(log []troupe.Event) int64 {
	for _, e := range slices.Backward(log) {
		if len(e.Takes) > 0 {
			return slices.Max(e.Takes)
		}
	}
	return 0
}
