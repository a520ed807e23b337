package troupe

import "slices"

// drafts hold the text that listeners have seen of messages that are not stored yet.
type drafts []draft

type draft struct {
	path, agent string
	text        []byte
}

func (d *drafts) follow(e *Event) {
	grows := e.Type == EventDelta && e.Text != ""
	if !grows && e.Type != EventReset && (e.Type != EventMessage || e.Text == "") {
		return
	}
	i := slices.IndexFunc(*d, func(open draft) bool { return open.path == e.Path })
	switch {
	case grows && i >= 0:
		(*d)[i].text = append((*d)[i].text, e.Text...)
	case grows && shows("", e.Path):
		*d = append(*d, draft{e.Path, e.Agent, append(make([]byte, 0, 512), e.Text...)})
	case i >= 0:
		*d = slices.Delete(*d, i, i+1)
	}
}

// stopped returns the drafts as messages, for a turn that is cancelled.
func (d drafts) stopped() []Event {
	var messages []Event
	for _, open := range d {
		if message := Say(string(open.text)); !isBlank(message.Text) {
			message.Path, message.Agent, message.Finish = open.path, open.agent, FinishStopped
			messages = append(messages, message)
		}
	}
	return messages
}
