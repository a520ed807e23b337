package api

import (
	"errors"
	"net/http"
	"strings"

	"github.com/troupe/troupe"
)

// FailureOf returns the error for the end of a turn that failed or was cancelled. It returns nil
// for an answer that was cut off or filtered, since each protocol has its own way to say that.
func FailureOf(end *troupe.Event) error {
	switch {
	case end.Status == troupe.StatusFailed && end.Finish == "":
		return endedTurn{Refuse(http.StatusBadGateway, "%s", end.Text)}
	case end.Status == troupe.StatusCancelled:
		return endedTurn{Refuse(http.StatusConflict, "the turn was cancelled")}
	}
	return nil
}

// An endedTurn is the failure of a turn that will not go on.
type endedTurn struct{ error }

func (e endedTurn) Unwrap() error { return e.error }

// HasEnded reports whether an error came from [FailureOf].
func HasEnded(err error) bool { return errors.As(err, new(endedTurn)) }

// Final words the failure of a request that has acted, so that nobody sends it again. Its
// status is 400: OpenAI's and Vercel's clients repeat 408, 409, 429 and 5xx, and LangChain's
// repeat all but 400 to 409.
func (r *Request) Final(err error) error {
	cause := strings.TrimSuffix(r.ProblemOf(err).Detail, ".")
	switch ended := HasEnded(err); {
	case r.Conversation.ID == StatelessID && ended:
		return Invalid("%s. A tool has run, so check its effect before you send this again.", cause)
	case r.Conversation.ID == StatelessID:
		return Invalid("The turn was interrupted after a tool had started, so check its effect before you send this again.")
	case ended:
		return Invalid("%s. Tools may have run, so read the conversation %s before you send this again.", cause, r.Conversation.ID)
	}
	return Invalid("The reply was interrupted, but the turn goes on if it was stored. Do not send this again; read the conversation %s.", r.Conversation.ID)
}
