package troupe

import (
	"cmp"
	"strings"
)

// The first release stored these types without the marks in [Meta], which they imply.
const unmarkedRoute, unmarkedSpeaker, unmarkedGuide EventType = "route", "speaker", "guide"

// ActiveAgent names the agent that was last given the conversation, outside any branch,
// or returns "". Routers and groups say so with [Meta.Activates], and so may any agent in
// an event of its own type.
func ActiveAgent(log []Event) string {
	for i := len(log) - 1; i >= 0; i-- {
		e := &log[i]
		if (e.Activates || e.Type == unmarkedRoute || e.Type == unmarkedSpeaker) && !strings.Contains(e.Path, "#") {
			return cmp.Or(e.Name, e.Agent)
		}
	}
	return ""
}

// IsPublic reports whether a server's users may see the event's Data: see [Meta.Public].
func (e *Event) IsPublic() bool { return e.Public || e.Type == unmarkedGuide }
