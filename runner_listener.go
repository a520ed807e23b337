package troupe

import (
	"context"
	"errors"
	"slices"
)

// A listener is the loop around one Send or Resume.
type listener struct {
	yield func(Event, error) bool
	stop  context.CancelFunc
	// heard is the seq of the last stored event that it got.
	heard int64
	// goal is the seq of the last input that it wants dealt with.
	goal int64
	// served is set once a turn has reached the goal, and gone once the loop was left.
	served, gone bool
	// speaking is set while the caller's code runs, whose panics are not an agent's.
	speaking bool
	// end is the last turn's end that it got. failure is the cause of the end
	// with the seq failed, which the log has only as text.
	end     *Event
	failure error
	failed  int64
}

func (l *listener) wants(s turnState) bool { return s.due > 0 && s.due <= l.goal }

// missedAnEnd reports whether a turn has ended unheard. The listener must hear
// that with the lease free, and may then want no more.
func (l *listener) missedAnEnd(log []Event) bool {
	return slices.ContainsFunc(after(log, l.heard), func(e Event) bool { return e.Type == EventTurnEnd })
}

func (l *listener) send(event Event, err error) {
	if l.gone {
		return
	}
	l.speaking = true
	more := l.yield(event, err)
	l.speaking = false
	if !more {
		l.gone = true
		l.stop()
	}
}

func (l *listener) fail(err error) { l.send(Event{}, err) }

// deliver passes on the stored events that are new, up to the end of the turn that
// reaches the goal.
func (l *listener) deliver(log []Event) {
	news := after(log, l.heard)
	for i := 0; i < len(news) && !l.served; i++ {
		event := &news[i]
		if l.heard = event.Seq; event.Type == EventTurnEnd {
			l.end = event
			l.served = l.goal != everything && !l.wants(turnStateOf(before(log, event.Seq+1)))
		}
		l.send(*event, nil)
	}
}

// conclude says how things stand, where the events so far have not.
func (l *listener) conclude(ctx context.Context, log []Event) {
	switch {
	case l.end == nil:
		if s := turnStateOf(log); s.waits() {
			l.send(*s.end, nil)
		}
	case l.end.Seq == l.failed:
		l.fail(l.failure)
	case l.end.Status == StatusFailed:
		l.fail(errors.New(l.end.Text))
	case l.end.Status == StatusCancelled && ctx.Err() != nil:
		l.fail(context.Cause(ctx))
	}
}
