package troupe

import "cmp"

// StaffPath is the Path of a [StaffReply]. Agents see it as another's answer.
const StaffPath = "staff"

// TakeOver gives the conversation to a person. It cancels the turn that runs or waits,
// and until [EndTakeover] every turn ends as waiting, without running the agent.
func TakeOver(person string) Event {
	return Event{Type: EventTakeover, Message: Message{Name: cmp.Or(person, StaffPath)}}
}

// EndTakeover gives the conversation back. The agent speaks at once only if the
// user's last message has no answer.
func EndTakeover() Event { return Event{Type: EventTakeover} }

// StaffReply is a person's answer to the user, in place of the agent's.
func StaffReply(text string, parts ...Part) Event {
	reply := Say(text, parts...)
	reply.Path, reply.Agent = StaffPath, StaffPath
	return reply
}

// TakenOverBy returns the person who has the conversation, or "".
func TakenOverBy(log []Event) string {
	for i := len(log) - 1; i >= 0; i-- {
		if log[i].Type == EventTakeover {
			return log[i].Name
		}
	}
	return ""
}

func (e *Event) isStaffReply() bool { return e.Type == EventMessage && e.Path == StaffPath }

func (e *Event) cancels() bool {
	return e.Type == EventCancel || e.Type == EventTakeover && e.Name != ""
}

// leftNothingToSay reports whether a turn took only the end of a takeover, and
// the user has an answer.
func (r *run) leftNothingToSay(origin *Event) bool {
	for _, seq := range origin.Takes {
		if eventAt(r.log.recent, seq).Type != EventTakeover {
			return false
		}
	}
	for _, from := range []int64{r.log.from, 1} {
		for e := range r.spanAfter(from - 1).before(origin.Seq).backward() {
			if e.Type == EventMessage && e.Role == RoleUser {
				// One that no turn has taken yet gets a turn of its own.
				return e.Seq > origin.Takes[len(origin.Takes)-1]
			} else if e.IsAnswer() && e.Finish != FinishStopped && shows("", e.Path) {
				return true
			}
		}
	}
	return true
}
