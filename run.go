package troupe

import "time"

type run struct {
	store        Store
	conversation Conversation
	started      time.Time
	log          []Event
}

func (r *run) snapshot() []Event { return r.log }
