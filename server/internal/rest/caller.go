package rest

import (
	"github.com/troupe/troupe/server/internal/access"
	"github.com/troupe/troupe/server/internal/api"
)

type callerInfo struct {
	access.Caller
	Sees access.View `json:"sees"`
	// MayEdit says that the caller can change the workspace's agents.
	MayEdit bool `json:"may_edit"`
	MaxBody int  `json:"max_body"`
}

func (h agentAPI) getCaller(r *api.Request, _ api.None) (callerInfo, error) {
	return callerInfo{r.Caller, r.View, r.Caller.Admin && h.checkEditable() == nil, h.Settings.MaxBody}, nil
}
