package troupe

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
)

const (
	// checkpointGap is the least number of events that a checkpoint passes over.
	checkpointGap = 64
	// firstPage usually reaches the last checkpoint and the turn that it ends.
	firstPage = checkpointGap + 24
)

// A Checkpoint is stored in the end of a turn, so that later turns need not read older events.
// Only the runner writes and reads it: see [ReadRecent].
type Checkpoint struct {
	// From is the seq of the turn's first message.
	From int64 `json:"from"`
	// Kept are the events before From that still count, with only the fields that do.
	Kept []Event `json:"kept,omitempty"`
	// Calls is a Bloom filter of the ids of the calls before From.
	Calls callFilter `json:"calls,omitempty"`
}

// ReadRecent returns a log in a short form whose cost does not grow with the
// conversation. It has every event from the turn that seq is in, and perhaps some turns
// before. Ahead of those are the older events that still count, with gaps in their seqs:
//
//   - the state, switches, takeover, active agent, usage and revealed tools that they add up to;
//   - the start of the last turn among them, that a file was read, and what each agent has [Learned] of its model;
//   - in each scope, the last summary, and the last event of each type of an agent's own.
//
// So [StateOf], [SwitchesOf], [StatusOf], [Waiting] and [TakenOverBy] give what they give
// for the whole log. For the latest events, pass [Conversation.Seq].
func ReadRecent(ctx context.Context, store Store, id string, seq int64) ([]Event, error) {
	var log eventLog
	err := log.load(ctx, store, id, seq)
	return log.recent, err
}

// readToCheckpoint pages backwards until it has a checkpoint that was written by seq, and
// all the events from its turn on. A log without one is read whole.
func readToCheckpoint(ctx context.Context, store Store, id string, seq int64) ([]Event, *Checkpoint, error) {
	start := max(seq-firstPage, 0)
	events, err := store.Read(ctx, id, start, 0)
	for err == nil {
		if start > 0 && len(events) == 0 {
			return nil, nil, fmt.Errorf("conversation %q has no event %d: %w", id, seq, ErrNotFound)
		}
		checkpoint := lastCheckpoint(before(events, seq+1))
		switch {
		case checkpoint == nil && start > 0: // to read these again is cheaper than to copy them
			start = max(start-7*int64(len(events)), 0)
			events, err = store.Read(ctx, id, start, 0)
		case checkpoint != nil && checkpoint.From <= start:
			page, err := readRange(ctx, store, id, checkpoint.From-1, start)
			return slices.Concat(page, events), checkpoint, err
		default:
			return events, checkpoint, nil
		}
	}
	return nil, nil, err
}

// readRange returns the events after one seq, up to another.
func readRange(ctx context.Context, store Store, id string, after, last int64) ([]Event, error) {
	events, err := store.Read(ctx, id, after, int(last-after))
	if err == nil && int64(len(events)) != last-after {
		err = fmt.Errorf("conversation %q was deleted: %w", id, ErrNotFound)
	}
	return events, err
}

func lastCheckpoint(events []Event) *Checkpoint {
	for i := len(events) - 1; i >= 0; i-- {
		if e := &events[i]; e.Checkpoint != nil && e.Type == EventTurnEnd {
			return e.Checkpoint
		}
	}
	return nil
}

// checkpoint returns the one that is due at the end of the last turn, or nil.
func (l *eventLog) checkpoint() *Checkpoint {
	from := originOf(l.recent).Takes[0]
	if from-l.from < checkpointGap && !l.lacksCheckpoint {
		return nil
	}
	next := newCheckpoint(l.recent, from, l.calls)
	// Checkpoints of a large state must not outgrow the log itself.
	kept, passed := before(l.recent, l.from), after(before(l.recent, from), l.from-1)
	if !l.lacksCheckpoint && sizeOf(next.Kept) > sizeOf(passed)-sizeOf(kept) {
		return nil
	}
	l.lacksCheckpoint = false
	return next
}

// missingCheckpoint works one out for a long log that has none, as of the event seq.
func missingCheckpoint(log []Event, seq int64) *Checkpoint {
	log = before(log, seq+1)
	for len(log) > 0 && log[len(log)-1].Type != EventTurnEnd {
		log = log[:len(log)-1]
	}
	if origin := originOf(log); origin != nil && origin.Takes[0] > 2*checkpointGap {
		return newCheckpoint(log, origin.Takes[0], nil)
	}
	return nil
}

// newCheckpoint takes the filter of the calls that log no longer has.
func newCheckpoint(log []Event, from int64, calls callFilter) *Checkpoint {
	old := before(log, from)
	next := &Checkpoint{From: from, Kept: keep(old), Calls: slices.Clone(calls)}
	for i := range old {
		for _, call := range old[i].Calls {
			next.Calls.add(call.ID)
		}
	}
	return next
}

func sizeOf(events []Event) (size int) {
	for i := range events {
		size += events[i].size()
	}
	return size
}

// keep reduces events to those that a fold over the log still needs. It goes backwards,
// so the first event that it sees of each kind is the one that counts.
func keep(events []Event) []Event {
	type kind struct{ what, name, path string }
	seen := map[kind]bool{}
	first := func(k kind) bool {
		was := seen[k]
		seen[k] = true
		return !was
	}
	usage := usageByModel(events)
	var kept []Event
	for i := len(events) - 1; i >= 0; i-- {
		e := &events[i]
		opens := len(e.Takes) > 0 && !seen[kind{what: "a turn"}]
		if (e.Type == EventMessage || e.has(byRunner)) && e.State == nil && e.Switches == nil && e.Usage == nil && !e.Activates && !opens {
			continue // most are like that
		}
		k := Event{Seq: e.Seq, Type: e.Type, Path: e.Path, Message: Message{Agent: e.Agent, Name: e.Name, CallID: e.CallID}}
		inBranch, counts := strings.Contains(e.Path, "#"), false
		switch {
		case e.Type == EventSummary || !e.Type.builtIn():
			if counts = !inBranch && first(kind{string(e.Type), fmt.Sprint(e.Agent == ""), e.Path}); counts {
				k = *e
				k.State, k.Switches, k.Usage, k.Reveal, k.Checkpoint = nil, nil, nil, nil, nil
			}
		case opens: // it tells what was set in the turn before from what is older
			counts, k.Takes = first(kind{what: "a turn"}), e.Takes
		case e.Type == EventFileText:
			counts = !e.Error && first(kind{what: "a file"})
		case e.Learned != nil:
			counts, k.Time, k.Meta = first(kind{"a refusal", e.Learned.Model, e.Agent}), e.Time, Meta{Lasting: true, Learned: e.Learned}
		case e.Type == EventTakeover:
			counts = first(kind{what: "a takeover"})
		case e.Type == EventToolWait: // it may yet be approved, which ends a doubt
			counts, k.Needs = !seen[kind{"a result", e.CallID, ""}], e.Needs
		case e.Type == EventToolResult:
			first(kind{"a result", e.CallID, ""})
			if e.Outcome == OutcomeUnknown && first(kind{"a doubt", e.Name, ""}) && !ranApproved(events[i:], e.Name) {
				counts, k.Outcome = true, e.Outcome
			}
			if e.Reveal != nil && !inBranch && first(kind{"a search", "", e.Path}) {
				counts, k.Reveal = true, revealedAt(events, e.Path)
			}
		}
		if e.Activates && !inBranch && first(kind{what: "an active agent"}) {
			counts, k.Activates = true, true
		}
		for key, value := range e.State {
			// What a caller has once set, no model may set.
			byCaller := e.Type == EventState && first(kind{"a caller's variable", key, ""})
			if e.Type != EventClientResult && (first(kind{"a variable", key, ""}) || byCaller) {
				k.State, k.Untrusted = withEntry(k.State, key, value), e.Untrusted
			}
		}
		for name, on := range e.Switches {
			if first(kind{"a switch", strings.ToLower(name), ""}) {
				k.Switches = withEntry(k.Switches, name, on)
			}
		}
		if e.Usage != nil && first(kind{"a model", e.Usage.Model, ""}) {
			k.Usage = usage[e.Usage.Model]
		}
		if counts || k.State != nil || k.Switches != nil || k.Usage != nil {
			kept = append(kept, k)
		}
	}
	slices.Reverse(kept)
	return kept
}

func usageByModel(events []Event) map[string]*Usage {
	sums := map[string]*Usage{}
	for i := range events {
		if usage := events[i].Usage; usage != nil {
			sums[usage.Model] = sums[usage.Model].Plus(usage)
		}
	}
	return sums
}

func withEntry[M ~map[string]V, V bool | string | []byte](m M, key string, value V) M {
	if m == nil {
		m = M{}
	}
	m[key] = value
	return m
}

// A callFilter never forgets an id, but may report one that it was not given. That is
// harmless: the call then gets an id from the runner.
type callFilter []byte

const callFilterSize = 256

func bitsOf(id string) [3]uint16 {
	hash := fnv.New64a()
	hash.Write([]byte(id))
	sum := hash.Sum64() * 0x9e3779b97f4a7c15 // ids often differ only in their last byte
	const bits = callFilterSize * 8
	return [3]uint16{uint16(sum>>48) % bits, uint16(sum>>32) % bits, uint16(sum>>16) % bits}
}

func (f *callFilter) add(id string) {
	if len(*f) != callFilterSize {
		*f = make(callFilter, callFilterSize)
	}
	for _, bit := range bitsOf(id) {
		(*f)[bit/8] |= 1 << (bit % 8)
	}
}

func (f callFilter) mayHave(id string) bool {
	if len(f) != callFilterSize {
		return false
	}
	for _, bit := range bitsOf(id) {
		if f[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}
