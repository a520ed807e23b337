package convention

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/menutext"
	"github.com/troupe/troupe/route"
)

// Conversation writes the last messages of the user and of the agents, one to a line.
// Further lines of a message are indented, so that none passes for another speaker's.
func Conversation(history []troupe.Message, most int) string {
	var lines []string
	for _, m := range history {
		line := strings.ReplaceAll(menutext.Of(&m), "\n", "\n  ") + "\r\n"
		switch {
		case m.Role == troupe.RoleTool, len(m.Calls) > 0:
		case m.Role == troupe.RoleAssistant:
			lines = append(lines, m.Agent+": "+line)
		case m.Agent == "":
			lines = append(lines, "user: "+line)
		default: // another agent's answer, which starts with its name
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(len(lines)-most, 0):], "")
}

// Hint returns a state variable that guides a router. One that a function has set
// holds for the user's next message, and no longer.
func Hint(log []troupe.Event, key string) string {
	turns := 0
	for i := len(log) - 1; i >= 0; i-- {
		e := &log[i]
		if len(e.Takes) > 0 {
			turns++
		}
		if value, set := e.State[key]; set && e.Type != troupe.EventClientResult {
			if turns > 1 && e.Type != troupe.EventState {
				return ""
			}
			return value
		}
	}
	return ""
}

// Routed reports whether a router has given the conversation to an agent, and the
// fields for whose lack that agent stands in for another.
func Routed(turn *troupe.Turn) (routed bool, missing []string) {
	log := turn.Recent()
	for i := len(log) - 1; i >= 0 && turn.Path() != "" && !strings.Contains(turn.Path(), "#"); i-- {
		if e := &log[i]; e.Type == route.EventRoute && strings.HasPrefix(turn.Path(), e.Path) && e.Path != turn.Path() {
			var move struct{ Missing []string }
			_ = json.Unmarshal(e.Data, &move) // with none, nothing is missing
			return e.Name != "", move.Missing
		}
	}
	return false, nil
}

// Opens reports whether nobody has spoken before this turn.
func Opens(turn *troupe.Turn) bool {
	turns := 0
	for _, e := range turn.Recent() {
		if len(e.Takes) > 0 {
			turns++
		}
		if turns > 1 || e.Type == troupe.EventMessage && e.Seq <= turn.Since() {
			return false
		}
	}
	return true
}

// CallIn returns a stored call, and the agent that made it.
func CallIn(log []troupe.Event, id string) (call troupe.Call, agent string) {
	for i := len(log) - 1; i >= 0; i-- {
		for _, call := range log[i].Calls {
			if call.ID == id && log[i].Type == troupe.EventMessage {
				return call, log[i].Agent
			}
		}
	}
	return call, ""
}

// KeepLast returns a request with its samples, and with at most so many of the
// conversation's messages, from one of the user's on. Calls and results do not count.
func KeepLast(request *troupe.Request, most int) *troupe.Request {
	messages := request.Messages
	end := len(messages)
	if end > 0 && messages[end-1].Ephemeral {
		end--
	}
	samples := max(end-len(request.Turn.History()), 0)
	start, count := -1, 0
	for i := end - 1; i >= samples; i-- {
		m := &messages[i]
		if m.Role == troupe.RoleTool || len(m.Calls) > 0 {
			continue
		}
		if count++; count > most && start >= 0 {
			short := *request
			short.Messages = slices.Concat(messages[:samples], messages[start:])
			return &short
		}
		if m.Role == troupe.RoleUser && m.Agent == "" {
			start = i
		}
	}
	return request
}
