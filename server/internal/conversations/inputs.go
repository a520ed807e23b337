package conversations

import (
	"errors"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/logs"
)

// Accept stores inputs in the request's conversation. forward says that the turn which
// they call for may use the caller's credential.
func (s *Service) Accept(r *api.Request, key string, forward bool, inputs ...troupe.Input) (int64, error) {
	done, err := s.Limits.AdmitInputs(r, inputs)
	if err != nil {
		return 0, err
	}
	defer done()
	// Not only when it is created, because a crash may come between the two writes.
	if r.Conversation.Seq == 0 && r.Owns() {
		inputs = append([]troupe.Input{troupe.SetState(r.Caller.Identity())}, inputs...)
	}
	if len(inputs) == 0 {
		return r.Conversation.Seq, nil
	}
	if answersACall(inputs) { // the runner may have to search the whole log for the call
		hold, err := s.Memory.TakeForLog(r, logs.MostInMemory(r.Conversation))
		if err != nil {
			return 0, err
		}
		defer hold.Release()
	}
	var credential string
	if forward {
		credential = r.Credential()
	}
	seq, err := s.Turns.Submit(troupe.WithSender(r.Context(), r.Caller.Sender()), r.Conversation.ID, key, credential, inputs...)
	r.Acted = r.Acted || mayHaveStored(err)
	return seq, err
}

func answersACall(inputs []troupe.Input) bool {
	return slices.ContainsFunc(inputs, func(input troupe.Input) bool {
		event, _ := input.(troupe.Event)
		return event.CallID != ""
	})
}

// mayHaveStored is false only if the store has clearly refused the inputs.
func mayHaveStored(err error) bool {
	return !errors.Is(err, troupe.ErrInvalid) && !errors.Is(err, troupe.ErrNotFound) && !errors.Is(err, troupe.ErrSettled)
}

// Send admits and stores inputs that end in a message. To repeat a key is no error.
func (s *Service) Send(r *api.Request, key string, message troupe.Event, before ...troupe.Input) (int64, error) {
	if err := s.Agents.CheckTakesMessages(r); err != nil {
		return 0, err
	}
	var seq int64
	done, err := s.Limits.Admit(r)
	if err == nil {
		defer done()
		seq, err = s.Accept(r, key, true, append(before, message)...)
	}
	if err == nil {
		s.Limits.Remember(r, key, seq)
	} else if first := s.Limits.Recall(r, key); first > 0 && !r.Acted {
		// The message itself may have reached a limit, and a refusal would have it sent anew.
		seq, err, r.Acted = first, troupe.ErrDuplicate, true
	}
	return seq, s.CheckRepeat(r, seq, &message, err)
}

// SendOrJoin is [Service.Send] for callers who wait for the answer, and who repeat a request when its
// connection breaks. The same message as the one that is being answered is such a repeat.
func (s *Service) SendOrJoin(r *api.Request, key string, message troupe.Event, before ...troupe.Input) (int64, error) {
	if key == "" && r.Conversation.Status == troupe.StatusRunning {
		log, err := s.Logs.Recent(r)
		if err != nil {
			return 0, err
		}
		if last := LastWaking(log); last != nil && troupe.StatusOf(log) == troupe.StatusRunning && last.By == r.Caller.Sender() {
			if same, err := s.isStoredAt(r, last.Seq, &message); same || err != nil {
				r.Acted = r.Acted || same
				return last.Seq, err
			}
		}
	}
	return s.Send(r, key, message, before...)
}

// LastWaking returns the latest input that gave the runner work, or nil.
func LastWaking(log []troupe.Event) *troupe.Event {
	for i := len(log) - 1; i >= 0; i-- {
		if log[i].Wakes() {
			return &log[i]
		}
	}
	return nil
}

// CheckRepeat turns a key that was used for the same message into a success.
func (s *Service) CheckRepeat(r *api.Request, seq int64, message *troupe.Event, err error) error {
	if !errors.Is(err, troupe.ErrDuplicate) {
		return err
	}
	same, err := s.isStoredAt(r, seq, message)
	if err == nil && !same {
		return errKeyReused
	}
	return err
}

func (s *Service) isStoredAt(r *api.Request, seq int64, message *troupe.Event) (bool, error) {
	stored, err := s.Store.Read(r.Context(), r.Conversation.ID, seq-1, 1)
	return err == nil && len(stored) > 0 && sameMessage(&stored[0], message), err
}

func sameMessage(stored, given *troupe.Event) bool {
	return stored.Role == given.Role && stored.Text == strings.ToValidUTF8(given.Text, "\uFFFD") && slices.EqualFunc(stored.Parts, given.Parts, samePart)
}

func samePart(stored, given troupe.Part) bool {
	return stored.URL == given.URL && (given.Data == nil || stored.Blob == troupe.BlobHash(given.Data))
}
