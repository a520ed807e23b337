package rest

import (
	"cmp"
	"net/http"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/logs"
)

// takeOver names the admin as users may see them.
func (h conversationAPI) takeOver(r *api.Request, _ api.None) (receipt, error) {
	seq, err := h.Conversations.Accept(r, "", false, troupe.TakeOver(cmp.Or(r.Caller.Name, troupe.StaffPath)))
	return receipt{seq}, err
}

func (h conversationAPI) endTakeover(r *api.Request, _ api.None) (receipt, error) {
	log, err := h.Logs.Recent(r)
	if err != nil || troupe.TakenOverBy(log) == "" {
		return receipt{logs.LastSeq(log)}, err
	}
	seq, err := h.Conversations.Accept(r, "", false, troupe.EndTakeover())
	return receipt{seq}, err
}

func (h conversationAPI) postReply(r *api.Request) error {
	key, text, parts, err := readMessage(r)
	if err != nil {
		return err
	}
	if log, err := h.Logs.Recent(r); err != nil {
		return err
	} else if troupe.TakenOverBy(log) == "" {
		return api.Refuse(http.StatusConflict, "the agent has this conversation; take it over first")
	}
	reply := troupe.StaffReply(text, parts...)
	seq, err := h.Conversations.Accept(r, key, false, reply)
	if err = h.Conversations.CheckRepeat(r, seq, &reply, err); err == nil {
		r.Out.JSON(http.StatusAccepted, api.JSON, receipt{seq})
	}
	return err
}
