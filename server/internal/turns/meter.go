package turns

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/tokens"
)

// A Meter is the store of one run. It counts what the run appends, for the metrics, the
// server's log and the owner's limit on tokens.
type Meter struct {
	troupe.Store
	worker       *Worker
	conversation troupe.Conversation
	began        time.Time
	// These count the bytes whose cost no model has reported.
	offered  atomic.Int64
	streamed int
	// unmeasured is the part of the history that counts only if the agent reads it.
	unmeasured atomic.Pointer[seqRange]
}

// NewMeter returns a meter for a run of a conversation in a store.
func (w *Worker) NewMeter(store troupe.Store, c troupe.Conversation) *Meter {
	return &Meter{Store: store, worker: w, conversation: c}
}

// Runner returns a runner for a turn that is not stored. Its context carries any credential.
func (m *Meter) Runner(agent troupe.Agent) *troupe.Runner {
	return m.worker.Runner(served{Agent: agent, meter: m}, m)
}

// Read implements [troupe.Store].
func (m *Meter) Read(ctx context.Context, id string, after int64, limit int) ([]troupe.Event, error) {
	events, err := m.Store.Read(ctx, id, after, limit)
	if old := m.unmeasured.Load(); old != nil {
		var size historySize
		for i := range events {
			if e := &events[i]; old.after < e.Seq && e.Seq <= old.last {
				size.add(e)
			}
		}
		m.offered.Add(size.text)
	}
	return events, err
}

// Append implements [troupe.Store].
func (m *Meter) Append(ctx context.Context, lease troupe.Lease, events ...troupe.Event) (int64, error) {
	seq, err := m.Store.Append(ctx, lease, events...)
	for i := 0; i < len(events) && err == nil; i++ {
		m.count(ctx, &events[i])
	}
	return seq, err
}

func (m *Meter) count(ctx context.Context, e *troupe.Event) {
	set, agent := m.worker.Metrics, m.conversation.Agent
	if e.Usage != nil {
		set.Tokens.WithLabelValues(agent, "input").Add(float64(max(e.Usage.Input, 0)))
		set.Tokens.WithLabelValues(agent, "output").Add(float64(max(e.Usage.Output, 0)))
		m.worker.Limits.Spend(ctx, m.conversation.Owner, e.Usage.Input+e.Usage.Output)
		m.offered.Store(0)
		m.streamed = 0
	}
	switch e.Type {
	case troupe.EventTurnStart, troupe.EventTurnResume:
		m.began = time.Now()
	case troupe.EventToolResult:
		set.Calls.WithLabelValues(agent, outcomeOf(e)).Inc()
	case troupe.EventTurnEnd:
		took := time.Since(m.began)
		set.Turns.WithLabelValues(agent, string(e.Status)).Observe(took.Seconds())
		level, attrs := slog.LevelInfo, []slog.Attr{
			slog.String("conversation", m.conversation.ID), slog.String("agent", agent),
			slog.String("status", string(e.Status)), slog.Int64("ms", took.Milliseconds()),
		}
		if e.Status == troupe.StatusFailed {
			m.offered.Store(0) // a provider's outage costs users nothing
			if level = slog.LevelWarn; m.worker.Settings.LogText {
				attrs = append(attrs, slog.String("cause", e.Text))
			}
		}
		m.worker.Logger.LogAttrs(ctx, level, "turn", attrs...)
		m.Charge()
	}
}

func outcomeOf(result *troupe.Event) string {
	switch {
	case result.Outcome != "":
		return string(result.Outcome)
	case result.Error:
		return "error"
	}
	return "ok"
}

// Hear takes each event that the run yields.
func (m *Meter) Hear(e *troupe.Event) {
	if e.Seq == 0 {
		m.streamed += len(e.Text) + len(e.Reasoning)
	}
}

// Charge estimates and counts the tokens that no model has reported, so that cancelling
// a turn or deleting its conversation is no way round the limit.
func (m *Meter) Charge() {
	m.worker.Limits.Spend(m.worker.Dispatcher.Context(), m.conversation.Owner, tokens.In(int(m.offered.Load())+m.streamed))
	m.offered.Store(0)
	m.streamed = 0
}
