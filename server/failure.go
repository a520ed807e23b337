package server

import (
	"errors"
	"net/http"
	"strings"

	"github.com/troupe/troupe"
)

// failureOf returns nil for an answer that was cut off or filtered, since each protocol
// has a way to say that.
func failureOf(end *troupe.Event) error {
	switch {
	case end.Status == troupe.StatusFailed && end.Finish == "":
		return endedTurn{refuse(http.StatusBadGateway, "%s", end.Text)}
	case end.Status == troupe.StatusCancelled:
		return endedTurn{refuse(http.StatusConflict, "the turn was cancelled")}
	}
	return nil
}

// An endedTurn is the failure of a turn that will not go on.
type endedTurn struct{ error }

func (e endedTurn) Unwrap() error { return e.error }

func hasEnded(err error) bool { return errors.As(err, new(endedTurn)) }

// mayHaveStored is false only if the store has clearly refused the inputs.
func mayHaveStored(err error) bool {
	return !errors.Is(err, troupe.ErrInvalid) && !errors.Is(err, troupe.ErrNotFound) && !errors.Is(err, troupe.ErrSettled)
}

// final words the failure of a request that has acted, so that nobody sends it again. Its
// status is 400: OpenAI's and Vercel's clients repeat 408, 409, 429 and 5xx, and LangChain's
// repeat all but 400 to 409.
func (s *Server) final(r *request, err error) error {
	cause := strings.TrimSuffix(s.problemOf(r, err).Detail, ".")
	switch ended := hasEnded(err); {
	case r.conversation.ID == stateless && ended:
		return invalid("%s. A tool has run, so check its effect before you send this again.", cause)
	case r.conversation.ID == stateless:
		return invalid("The turn was interrupted after a tool had started, so check its effect before you send this again.")
	case ended:
		return invalid("%s. Tools may have run, so read the conversation %s before you send this again.", cause, r.conversation.ID)
	}
	return invalid("The reply was interrupted, but the turn goes on if it was stored. Do not send this again; read the conversation %s.", r.conversation.ID)
}
