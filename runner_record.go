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

// refresh reads what the run has not seen.
func (r *run) refresh() error {
	if r.log.from == 0 {
		return r.log.load(r.writes, r.store, r.conversation.ID, r.listener.heard)
	}
	news, err := r.store.Read(r.writes, r.conversation.ID, lastSeq(r.log.recent), 0)
	r.log.add(news...)
	return err
}

// checkAndRecord checks an agent's event and stores it.
func (r *run) checkAndRecord(e Event) error {
	if e.Type == EventMessage && e.Role == "" {
		e.Role = RoleAssistant
	}
	if e.Type == "" || e.has(byCaller|byRunner) {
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
		e.Calls = r.log.identify(e.Calls)
	}
	return r.record(e)
}

// identify gives each call an id that is legal and new, and arguments that are JSON.
func (l *eventLog) identify(calls []Call) []Call {
	calls = slices.Clone(calls)
	for i := range calls {
		call, seq := &calls[i], lastSeq(l.recent)+1
		isNew := func() bool { return !hasCall(calls[:i], call.ID) && !logHasCall(l.recent, call.ID) }
		if !isIdentifier(call.ID, 40) || isReserved(call.ID, seq) || l.calls.mayHave(call.ID) {
			call.ID = ""
		}
		for n := seq; call.ID == "" || !isNew(); n++ {
			call.ID = "call_" + strconv.FormatInt(n, 10) + "_" + strconv.Itoa(i+1)
		}
		if len(call.Arguments) == 0 {
			call.Arguments = json.RawMessage("{}")
		} else if !json.Valid(call.Arguments) {
			call.Arguments = jsonx.AppendString(nil, string(call.Arguments))
		}
	}
	return calls
}

// isReserved reports whether the runner may yet give an id to a call after the seq.
func isReserved(id string, seq int64) bool {
	rest, ok := strings.CutPrefix(id, "call_")
	number, _, both := strings.Cut(rest, "_")
	if !ok || !both {
		return false
	}
	n, err := strconv.ParseInt(number, 10, 64)
	return err == nil && n > seq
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
	known := lastSeq(r.log.recent)
	last, err := r.store.Append(r.writes, r.held, events...)
	if err != nil {
		return err
	}
	if last == known+int64(len(events)) {
		r.log.add(events...)
		return nil
	}
	if err := r.refresh(); err != nil {
		return err
	}
	r.stopIfCancelled(after(r.log.recent, known))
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

// prepare makes an event what it will be when it is read back: it has a time,
// its text is UTF-8, its maps are its own, and its files are in the store.
func prepare(ctx context.Context, store Store, id string, e *Event) error {
	e.Time = time.Now().UTC()
	e.Text, e.Reasoning = validText(e.Text), validText(e.Reasoning)
	e.State, e.Switches, e.Reveal = validState(e.State), maps.Clone(e.Switches), slices.Clone(e.Reveal)
	e.Parts = slices.Clone(e.Parts)
	for i := range e.Parts {
		part := &e.Parts[i]
		if part.Menu != nil {
			*part = part.Menu.Part()
		}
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
