// Package node puts together the parts of one server that all its protocols share, and
// runs those that work in the background.
package node

import (
	"context"
	"log/slog"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/conversations"
	"github.com/troupe/troupe/server/internal/feed"
	"github.com/troupe/troupe/server/internal/limits"
	"github.com/troupe/troupe/server/internal/logs"
	"github.com/troupe/troupe/server/internal/memory"
	"github.com/troupe/troupe/server/internal/metrics"
	"github.com/troupe/troupe/server/internal/retention"
	"github.com/troupe/troupe/server/internal/roster"
	"github.com/troupe/troupe/server/internal/turns"
	"github.com/troupe/troupe/server/settings"
)

// A Node is one server, without its protocols.
type Node struct {
	Settings *settings.Server
	Store    troupe.Store
	Logger   *slog.Logger

	Agents        *roster.Roster
	Conversations *conversations.Service
	Dispatcher    *troupe.Dispatcher
	Limits        *limits.Limiter
	Logs          *logs.Reader
	Memory        *memory.Budget
	Metrics       *metrics.Set
	Retention     *retention.Janitor
	Turns         *turns.Worker

	hub *feed.Hub
}

// New connects to nothing and starts nothing.
func New(agents *roster.Roster, store troupe.Store, given settings.Server, logger *slog.Logger) *Node {
	s := new(limits.WithDefaults(given))
	n := &Node{Settings: s, Store: store, Logger: logger, Agents: agents, Memory: memory.New(s), hub: feed.New(nil)}
	if others := troupe.ExtrasOf(store).Broadcaster; others != nil {
		n.hub = feed.New(others.Broadcast)
	}
	d := &troupe.Dispatcher{Store: store, Limit: s.MaxTurns, Drain: s.Drain, Logger: logger}
	n.Dispatcher, n.Metrics = d, metrics.New(d.Running, n.Memory.Waiting)
	n.Logs = &logs.Reader{Store: store, Memory: n.Memory, Hub: n.hub}
	n.Limits = &limits.Limiter{Settings: s, Store: store, Dispatcher: d, Memory: n.Memory, Logs: n.Logs, Metrics: n.Metrics, Logger: logger}
	n.Turns = &turns.Worker{
		Settings: s, Store: store, Dispatcher: d, Agents: agents, Hub: n.hub,
		Limits: n.Limits, Memory: n.Memory, Metrics: n.Metrics, Logger: logger,
	}
	d.Run, d.Has, d.Hold = n.Turns.Resume, n.Turns.HasAgent, n.Turns.Hold
	n.Conversations = &conversations.Service{Settings: s, Store: store, Agents: agents, Memory: n.Memory, Logs: n.Logs, Limits: n.Limits, Turns: n.Turns}
	n.Retention = &retention.Janitor{Store: store, MaxAge: s.Retention, Dispatcher: d, Logger: logger}
	return n
}

// Run does pending work and applies retention until ctx ends. Then it drains, and ends all streams.
func (n *Node) Run(ctx context.Context) error {
	life := n.Dispatcher.Context()
	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(func() { n.Retention.Run(ctx) })
	if others := troupe.ExtrasOf(n.Store).Broadcaster; others != nil {
		background.Go(func() { others.Listen(life, n.hub.Hear) })
	}
	err := n.Dispatcher.Work(ctx)
	stop()
	n.hub.Close()
	background.Wait()
	return err
}
