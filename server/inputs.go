package server

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/catalog"
)

var errKeyReused = refuse(http.StatusUnprocessableEntity, "this Idempotency-Key was used for something else; use a new key for each new request")

type receipt struct {
	Seq int64 `json:"seq" jsonschema:"of the stored input; events after it are its consequences"`
}

// accept stores inputs in the request's conversation. forward says that the turn which
// they call for may use the caller's credential.
func (s *Server) accept(r *request, key string, forward bool, inputs ...troupe.Input) (int64, error) {
	done, err := s.admitInputs(r, inputs)
	if err != nil {
		return 0, err
	}
	defer done()
	// Not only when it is created, because a crash may come between the two writes.
	if r.conversation.Seq == 0 && r.owns() {
		inputs = append([]troupe.Input{troupe.SetState(r.caller.Identity())}, inputs...)
	}
	if len(inputs) == 0 {
		return r.conversation.Seq, nil
	}
	if answersACall(inputs) { // the runner checks those against the whole log
		hold, err := s.takeForLog(r, mostInMemory(r.conversation))
		if err != nil {
			return 0, err
		}
		defer hold.Release()
	}
	var credential string
	if forward {
		credential = s.credential(r)
	}
	seq, err := s.submit(troupe.WithSender(r.Context(), r.caller.Sender()), r.conversation.ID, key, credential, inputs...)
	r.acted = r.acted || mayHaveStored(err)
	return seq, err
}

func answersACall(inputs []troupe.Input) bool {
	return slices.ContainsFunc(inputs, func(input troupe.Input) bool {
		event, _ := input.(troupe.Event)
		return event.CallID != ""
	})
}

// send admits and stores inputs that end in a message. To repeat a key is no error.
func (s *Server) send(r *request, key string, message troupe.Event, before ...troupe.Input) (int64, error) {
	if err := s.checkStillOpen(r); err != nil {
		return 0, err
	}
	if _, refusal := s.agentFor(r, r.conversation.Agent, http.StatusConflict); refusal != nil {
		// An agent that is unknown here may be another process's.
		if _, err := s.catalog.agent(r.conversation.Agent); !errors.Is(err, catalog.ErrUnknownAgent) {
			return 0, refusal
		}
	}
	var seq int64
	done, err := s.admit(r)
	if err == nil {
		defer done()
		seq, err = s.accept(r, key, true, append(before, message)...)
	}
	if err == nil {
		s.users.remember(r, key, seq)
	} else if first := s.users.recall(r, key); first > 0 && !r.acted {
		// The message itself may have reached a limit, and a refusal would have it sent anew.
		seq, err, r.acted = first, troupe.ErrDuplicate, true
	}
	return seq, s.checkRepeat(r, seq, &message, err)
}

// checkRepeat turns a key that was used for the same message into a success.
func (s *Server) checkRepeat(r *request, seq int64, message *troupe.Event, err error) error {
	if !errors.Is(err, troupe.ErrDuplicate) {
		return err
	}
	first, err := s.store.Read(r.Context(), r.conversation.ID, seq-1, 1)
	if err == nil && (len(first) == 0 || !sameMessage(&first[0], message)) {
		return errKeyReused
	}
	return err
}

func sameMessage(stored, given *troupe.Event) bool {
	return stored.Role == given.Role && stored.Text == strings.ToValidUTF8(given.Text, "\uFFFD") && slices.EqualFunc(stored.Parts, given.Parts, samePart)
}

func samePart(stored, given troupe.Part) bool {
	return stored.URL == given.URL && (given.Data == nil || stored.Blob == troupe.BlobHash(given.Data))
}

func (s *Server) postMessage(r *request) error {
	key, text, parts, err := readMessage(r)
	if err != nil {
		return err
	}
	seq, err := s.send(r, key, troupe.Event{Type: troupe.EventMessage, Message: troupe.User(text, parts...)})
	if err == nil {
		r.out.json(http.StatusAccepted, jsonType, receipt{seq})
	}
	return err
}

type answer struct {
	Approve *bool             `json:"approve,omitempty"`
	Reason  string            `json:"reason,omitempty" jsonschema:"for the model, with a denial"`
	Result  *scalar           `json:"result,omitempty" jsonschema:"of a tool that the client has run"`
	Error   bool              `json:"error,omitempty" jsonschema:"the result is a failure"`
	State   map[string]scalar `json:"state,omitempty" jsonschema:"to set with the result"`
}

func (s *Server) answerCall(r *request, in answer) (receipt, error) {
	id := r.PathValue("call")
	var input troupe.Event
	switch {
	case (in.Approve == nil) == (in.Result == nil):
		return receipt{}, invalid(`give either "approve" (true or false) or "result"`)
	case in.Approve != nil && (in.State != nil || in.Error):
		return receipt{}, invalid(`"state" and "error" go with "result", not with "approve"`)
	case in.Approve != nil:
		input = troupe.Deny(id, in.Reason)
		input.Approve = *in.Approve
	default:
		var err error
		if input, err = s.withState(r, troupe.Complete(id, troupe.Result{Text: string(*in.Result), Error: in.Error}), in.State); err != nil {
			return receipt{}, err
		}
	}
	seq, err := s.settle(r, input)
	return receipt{seq}, err
}

// settle stores decisions and results, if the caller may give them. If they only
// repeat earlier ones, it returns the seq that those had.
func (s *Server) settle(r *request, answers ...troupe.Event) (int64, error) {
	log, err := s.log(r)
	if err != nil {
		return 0, err
	}
	inputs := make([]troupe.Input, len(answers))
	earlier, waiting, wakes := make([]int64, len(answers)), troupe.Waiting(log), false
	for i, answer := range answers {
		if earlier[i], err = mayAnswer(r, log, answer.CallID); err != nil {
			return 0, err
		}
		inputs[i] = answer
		wakes = wakes || slices.ContainsFunc(waiting, func(wait troupe.Event) bool { return wait.CallID == answer.CallID })
	}
	if !wakes { // it is a repeat or a conflict, whatever the limits
		seq, err := s.accept(r, "", true, inputs...)
		return cmp.Or(slices.Max(earlier), seq), err
	}
	if err := s.checkStillOpen(r); err != nil {
		return 0, err
	}
	done, err := s.admit(r)
	if err != nil {
		return 0, err
	}
	defer done()
	return s.accept(r, "", true, inputs...)
}

// mayAnswer refuses a call that has not waited yet, since nobody can tell whom it will wait for.
// earlier is the seq of the first answer to its wait, or 0.
func mayAnswer(r *request, log []troupe.Event, id string) (earlier int64, err error) {
	for _, e := range slices.Backward(log) {
		switch {
		case e.Type == troupe.EventMessage && slices.ContainsFunc(e.Calls, func(call troupe.Call) bool { return call.ID == id }):
			return 0, refuse(http.StatusConflict, "the call %q does not wait for an answer", id)
		case e.CallID != id:
		case e.Type == troupe.EventDecision || e.Type == troupe.EventClientResult:
			earlier = e.Seq
		case e.Type != troupe.EventToolWait:
		case e.Needs == troupe.NeedStaff && !r.caller.Admin:
			return 0, forbidden("only staff may decide on this call")
		case e.Needs == troupe.NeedStaff && r.owns():
			return 0, forbidden("this is your own conversation, so another admin must decide")
		default:
			return earlier, nil
		}
	}
	return 0, refuse(http.StatusNotFound, "there is no call %.80q", id)
}

func (s *Server) cancelTurn(r *request, _ none) (receipt, error) {
	log, err := s.log(r)
	switch {
	case err != nil:
		return receipt{}, err
	case troupe.TakenOverBy(log) != "":
		return receipt{}, refuse(http.StatusConflict, "staff have taken this conversation over, so no turn is running")
	case troupe.StatusOf(log) == troupe.StatusIdle:
		return receipt{int64(len(log))}, nil
	}
	seq, err := s.accept(r, "", false, troupe.Cancel())
	return receipt{seq}, err
}

// takeOver names the admin as users may see them.
func (s *Server) takeOver(r *request, _ none) (receipt, error) {
	seq, err := s.accept(r, "", false, troupe.TakeOver(cmp.Or(r.caller.Name, troupe.StaffPath)))
	return receipt{seq}, err
}

func (s *Server) endTakeover(r *request, _ none) (receipt, error) {
	log, err := s.log(r)
	if err != nil || troupe.TakenOverBy(log) == "" {
		return receipt{int64(len(log))}, err
	}
	seq, err := s.accept(r, "", false, troupe.EndTakeover())
	return receipt{seq}, err
}

func (s *Server) postReply(r *request) error {
	key, text, parts, err := readMessage(r)
	if err != nil {
		return err
	}
	if log, err := s.log(r); err != nil {
		return err
	} else if troupe.TakenOverBy(log) == "" {
		return refuse(http.StatusConflict, "the agent has this conversation; take it over first")
	}
	reply := troupe.StaffReply(text, parts...)
	seq, err := s.accept(r, key, false, reply)
	if err = s.checkRepeat(r, seq, &reply, err); err == nil {
		r.out.json(http.StatusAccepted, jsonType, receipt{seq})
	}
	return err
}
