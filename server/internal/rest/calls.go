package rest

import (
	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
)

type answer struct {
	Approve *bool                 `json:"approve,omitempty"`
	Reason  string                `json:"reason,omitempty" jsonschema:"for the model, with a denial"`
	Result  *api.Scalar           `json:"result,omitempty" jsonschema:"of a tool that the client has run"`
	Error   bool                  `json:"error,omitempty" jsonschema:"the result is a failure"`
	State   map[string]api.Scalar `json:"state,omitempty" jsonschema:"to set with the result"`
}

func (h conversationAPI) answerCall(r *api.Request, in answer) (receipt, error) {
	id := r.PathValue("call")
	var input troupe.Event
	switch {
	case (in.Approve == nil) == (in.Result == nil):
		return receipt{}, api.Invalid(`give either "approve" (true or false) or "result"`)
	case in.Approve != nil && (in.State != nil || in.Error):
		return receipt{}, api.Invalid(`"state" and "error" go with "result", not with "approve"`)
	case in.Approve != nil:
		input = troupe.Deny(id, in.Reason)
		input.Approve = *in.Approve
	default:
		var err error
		if input, err = h.Conversations.WithState(r, troupe.Complete(id, troupe.Result{Text: string(*in.Result), Error: in.Error}), in.State); err != nil {
			return receipt{}, err
		}
	}
	seq, err := h.Conversations.Answer(r, input)
	return receipt{seq}, err
}
