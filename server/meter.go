package server

import (
	"cmp"
	"context"
	"iter"
	"log/slog"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/tokens"
)

// A meter is the store of one run. It counts what the run appends, which no other node does.
type meter struct {
	troupe.Store
	server       *Server
	conversation troupe.Conversation
	began        time.Time
	// These count the bytes whose cost no model has reported.
	offered, streamed int
}

func (s *Server) newMeter(store troupe.Store, c troupe.Conversation) *meter {
	return &meter{Store: store, server: s, conversation: c}
}

func (m *meter) Append(ctx context.Context, lease troupe.Lease, events ...troupe.Event) (int64, error) {
	seq, err := m.Store.Append(ctx, lease, events...)
	for i := 0; i < len(events) && err == nil; i++ {
		m.count(ctx, &events[i])
	}
	return seq, err
}

func (m *meter) count(ctx context.Context, e *troupe.Event) {
	metrics, agent := m.server.metrics, m.conversation.Agent
	if e.Usage != nil {
		metrics.tokens.WithLabelValues(agent, "input").Add(float64(max(e.Usage.Input, 0)))
		metrics.tokens.WithLabelValues(agent, "output").Add(float64(max(e.Usage.Output, 0)))
		m.server.spend(ctx, m.conversation.Owner, e.Usage.Input+e.Usage.Output)
		m.offered, m.streamed = 0, 0
	}
	switch e.Type {
	case troupe.EventTurnStart, troupe.EventTurnResume:
		m.began = time.Now()
	case troupe.EventToolResult:
		metrics.calls.WithLabelValues(agent, outcomeOf(e)).Inc()
	case troupe.EventTurnEnd:
		took := time.Since(m.began)
		metrics.turns.WithLabelValues(agent, string(e.Status)).Observe(took.Seconds())
		level, attrs := slog.LevelInfo, []slog.Attr{
			slog.String("conversation", m.conversation.ID), slog.String("agent", agent),
			slog.String("status", string(e.Status)), slog.Int64("ms", took.Milliseconds()),
		}
		if e.Status == troupe.StatusFailed {
			m.offered = 0 // a provider's outage costs users nothing
			if level = slog.LevelWarn; m.server.settings.LogText {
				attrs = append(attrs, slog.String("cause", e.Text))
			}
		}
		m.server.logger.LogAttrs(ctx, level, "turn", attrs...)
		m.settle()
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

// hear takes each event that the run yields.
func (m *meter) hear(e *troupe.Event) {
	if e.Seq == 0 {
		m.streamed += len(e.Text) + len(e.Reasoning)
	}
}

// run has a user's large turn wait until their others leave room for it.
func (m *meter) run(ctx context.Context, agent troupe.Agent, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
	return func(yield func(troupe.Event, error) bool) {
		s, owner := m.server, m.conversation.Owner
		text, otherFiles := historySize(turn.Log())
		if owner != "" {
			hold, err := s.rooms.turns.Take(ctx, owner, s.userShare(), copies*int64(min(text+otherFiles, largestFile)))
			if err != nil {
				yield(troupe.Event{}, err)
				return
			}
			defer hold.Release()
		}
		m.offered += text
		agent.Run(ctx, turn)(yield)
	}
}

// historySize measures what an agent is about to show its model. Text files count as text.
func historySize(log []troupe.Event) (text, otherFiles int) {
	var summarised int64
	for i := len(log) - 1; i >= 0 && log[i].Seq >= summarised; i-- {
		e := &log[i]
		if e.Type == troupe.EventSummary {
			summarised = max(summarised, e.Before)
		}
		text += len(e.Text)
		for _, part := range e.Parts {
			if text += len(part.Text); strings.HasPrefix(part.MediaType, "text/") {
				text += part.Size
			} else {
				otherFiles += cmp.Or(part.ScaledSize, part.Size)
			}
		}
	}
	return text, otherFiles
}

// settle charges for what no model has reported, so that cancelling a turn or
// deleting its conversation is no way round the limit.
func (m *meter) settle() {
	m.server.spend(m.server.life, m.conversation.Owner, tokens.In(m.offered+m.streamed))
	m.offered, m.streamed = 0, 0
}
