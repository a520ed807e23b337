package eventjson

import (
	"regexp"
	"strings"

	"github.com/troupe/troupe"
)

// CommonTypes lists, in SQL, the types of event that the databases leave out of their index
// of events. It is part of storage format 2, so it must never change.
const CommonTypes = `('message', 'turn_start', 'turn_end', 'tool_start', 'tool_wait', 'tool_result', 'state')`

// The databases cut an event's type and agent out of its JSON, without parsing it. That
// gives the right value for a short name that has only ASCII and needs no escapes.
var plainName = regexp.MustCompile(`^[ !#-\[\]-~]{1,63}$`)

// IndexKeys returns the type and the agent to look up in a database's index of events.
// A key is empty if the index cannot select by it.
func IndexKeys(filter troupe.EventFilter) (eventType, agent string) {
	eventType = string(filter.Type)
	if !plainName.MatchString(eventType) || strings.Contains(CommonTypes, "'"+eventType+"'") {
		return "", ""
	}
	if plainName.MatchString(filter.Agent) {
		agent = strings.ToLower(filter.Agent)
	}
	return eventType, agent
}
