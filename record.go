package troupe

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/jsonx"
)

// snapshot is for other goroutines. The run's own may read r.log, as it alone writes it.
func (r *run) snapshot() []Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.log)
}

func (r *run) setLog(log []Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = log
}

// sharesLog reports whether reading the whole log costs nothing.
func (r *run) sharesLog() bool {
	_, ok := r.store.(*memoryStore)
	return ok
}

// refresh reads what the run has not seen.
func (r *run) refresh() error {
	known := r.log
	if r.sharesLog() {
		known = nil
	}
	news, err := r.store.Read(r.writes, r.conversation.ID, int64(len(known)), 0)
	if err != nil {
		return err
	}
	if len(known) > 0 {
		news = append(known, news...)
	}
	r.setLog(news)
	return nil
}

// admit checks an agent's event and stores it.
func (r *run) admit(e Event) error {
	if e.Type == EventMessage && e.Role == "" {
		e.Role = RoleAssistant
	}
	if e.Type == "" || e.isInput() || e.Type == EventTurnStart || e.Type == EventTurnResume || e.Type == EventTurnEnd {
		return fmt.Errorf("the agent %q yielded a %q event, which only a caller or the runner can write", e.Agent, e.Type)
	}
	if len(e.Data) > 0 {
		if e.Type.builtIn() {
			return fmt.Errorf("the agent %q yielded a %q event with Data, which only a type of its own can have", e.Agent, e.Type)
		}
		if _, err := appendData(nil, e.Data); err != nil {
			return fmt.Errorf("the agent %q yielded a %q event with bad Data: %w", e.Agent, e.Type, err)
		}
	}
	if e.Type == EventMessage && len(e.Calls) > 0 {
		e.Calls = identify(r.log, e.Calls)
	}
	return r.record(e)
}

// identify gives each call an id that is legal and new, and arguments that are JSON.
func identify(log []Event, calls []Call) []Call {
	calls = slices.Clone(calls)
	for i := range calls {
		call := &calls[i]
		for n := len(log) + 1; !isIdentifier(call.ID, 40) || hasCall(calls[:i], call.ID) || logHasCall(log, call.ID); n++ {
			call.ID = "call_" + strconv.Itoa(n) + "_" + strconv.Itoa(i+1)
		}
		if len(call.Arguments) == 0 {
			call.Arguments = json.RawMessage("{}")
		} else if !json.Valid(call.Arguments) {
			call.Arguments = jsonx.AppendString(nil, string(call.Arguments))
		}
	}
	return calls
}

func hasCall(calls []Call, id string) bool {
	return slices.ContainsFunc(calls, func(c Call) bool { return c.ID == id })
}

func logHasCall(log []Event, id string) bool {
	for i := range log {
		if hasCall(log[i].Calls, id) {
			return true
		}
	}
	return false
}

// record stores events in one commit, and catches up with inputs that came first.
// A failure stops the run.
func (r *run) record(events ...Event) (err error) {
	if r.fault != nil {
		return r.fault
	}
	defer func() {
		if err != nil {
			err = storeFault{err}
			r.fault = err
			r.stop(err)
		}
	}()
	for i := range events {
		if err := prepare(r.writes, r.store, r.held.ID, &events[i]); err != nil {
			return err
		}
		if err := r.renewFor(&events[i]); err != nil {
			return err
		}
	}
	known := len(r.log)
	last, err := r.store.Append(r.writes, r.held, events...)
	if err != nil {
		return err
	}
	if last == int64(known+len(events)) && !r.sharesLog() {
		r.imagine(events...)
		return nil
	}
	if err := r.refresh(); err != nil {
		return err
	}
	r.heedCancel(r.log[known:])
	return nil
}

// renewFor keeps a tool from starting under a lease that has lapsed in a pause or an
// outage. Another run could take that at once, and the call's outcome would be unknown.
func (r *run) renewFor(e *Event) error {
	if e.Type != EventToolStart || time.Since(r.leased) < r.lease/3 {
		return nil
	}
	r.leased = time.Now()
	return r.store.Renew(r.writes, r.held, r.lease)
}

// imagine adds events to the run's copy of the log.
func (r *run) imagine(events ...Event) {
	log := append(r.log, events...) //nolint:gocritic // setLog assigns it
	for i := len(r.log); i < len(log); i++ {
		log[i].Seq = int64(i + 1)
	}
	r.setLog(log)
}

// prepare makes an event what it will be when it is read back: it has a time,
// its text is UTF-8, its maps are its own, and its files are in the store.
func prepare(ctx context.Context, store Store, id string, e *Event) error {
	e.Time = time.Now().UTC()
	e.Text, e.Reasoning = validText(e.Text), validText(e.Reasoning)
	e.State, e.Switches, e.Reveal = validState(e.State), maps.Clone(e.Switches), slices.Clone(e.Reveal)
	e.Parts = slices.Clone(e.Parts)
	for i := range e.Parts {
		part := &e.Parts[i]
		part.Text, part.Name = validText(part.Text), validText(part.Name)
		if part.Data == nil {
			continue
		}
		if err := storeFile(ctx, store, id, part); err != nil {
			return err
		}
	}
	return nil
}

func validState(state State) State {
	if len(state) == 0 {
		return nil
	}
	valid := make(State, len(state))
	for key, value := range state {
		valid[validText(key)] = validText(value)
	}
	return valid
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
