package conversation

import (
	"context"
	"slices"

	"github.com/troupe/troupe"
)

// readEarlier finds out where the conversation stands. Its cost does not grow with the log.
func (s *session) readEarlier(ctx context.Context) (err error) {
	if s.earlier, err = s.recentLog(ctx); err != nil {
		return err
	}
	for i := range s.earlier {
		s.display.rememberCalls(&s.earlier[i])
	}
	s.agentOpens, err = s.mustBegin(ctx)
	return err
}

func (s *session) recentLog(ctx context.Context) ([]troupe.Event, error) {
	if !s.stored {
		return nil, nil
	}
	return readRecent(ctx, s.store, s.id)
}

func readRecent(ctx context.Context, store troupe.Store, id string) ([]troupe.Event, error) {
	conversation, err := store.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	return troupe.ReadRecent(ctx, store, id, conversation.Seq)
}

// mustBegin reports whether the agent speaks first and has never answered. If the recent
// log has no answer, it looks from the start, where the opening message would be.
func (s *session) mustBegin(ctx context.Context) (bool, error) {
	const page = 64
	isAnswer := func(e troupe.Event) bool { return e.IsAnswer() }
	if !s.agent.Describe().SpeaksFirst || troupe.StatusOf(s.earlier) != troupe.StatusIdle || slices.ContainsFunc(s.earlier, isAnswer) {
		return false, nil
	}
	for after := int64(0); after < s.lastSeq(); after += page {
		if events, err := s.store.Read(ctx, s.id, after, page); err != nil || slices.ContainsFunc(events, isAnswer) {
			return false, err
		}
	}
	return true, nil
}

// lastSeq is that of the conversation when the session was opened.
func (s *session) lastSeq() int64 {
	if len(s.earlier) == 0 {
		return 0
	}
	return s.earlier[len(s.earlier)-1].Seq
}
