package troupe_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

func TestTakeoverPausesTheAgent(t *testing.T) {
	r := newRig(t, say("Hello."), say("Anything else?"))
	r.ask("Hi")
	r.send(troupe.TakeOver("ann"))
	r.ask("My parcel is lost")
	equal(t, troupe.StatusOf(r.log()), troupe.StatusWaiting)
	equal(t, troupe.TakenOverBy(r.log()), "ann")

	r.send(troupe.StaffReply("I have sent another."))
	r.send(troupe.EndTakeover())
	equal(t, troupe.StatusOf(r.log()), troupe.StatusIdle)
	equal(t, troupe.TakenOverBy(r.log()), "")
	equal(t, len(r.model.Requests()), 1)

	r.ask("Thanks")
	var texts []string
	for _, message := range r.model.Requests()[1].Messages {
		texts = append(texts, message.Text)
	}
	equal(t, texts, []string{"Hi", "Hello.", "My parcel is lost", "staff: I have sent another.", "Thanks"})
}

func TestAgentAnswersWhatStaffLeftOpen(t *testing.T) {
	r := newRig(t, say("It ships today."))
	r.send(troupe.TakeOver("ann"))
	r.ask("Where is it?")
	events := r.send(troupe.EndTakeover())
	equal(t, events[len(events)-2].Text, "It ships today.")
}

func TestTakeoverEndsAWaitForStaff(t *testing.T) {
	r := newRig(t, call("refund", `{}`))
	r.tool("refund").Approval = troupe.NeedStaff
	r.ask("Refund me")
	id := r.waiting(0)
	r.submit(troupe.TakeOver("ann"))
	if _, err := r.try(troupe.Approve(id)); !errors.Is(err, troupe.ErrSettled) {
		t.Errorf("a late approval gave %v", err)
	}
	r.resume()
	equal(t, len(troupe.Waiting(r.log())), 0)
	equal(t, troupe.StatusOf(r.log()), troupe.StatusWaiting)
	equal(t, len(r.ran), 0)
}

func TestTakeoverStopsARunningTurn(t *testing.T) {
	reply := say("Let me")
	reply.Hang = true
	r := newRig(t, reply)
	var ends []troupe.Status
	for event := range r.runner().Send(t.Context(), id, troupe.User("Hi")) {
		if event.Text == "me" {
			r.submit(troupe.TakeOver("ann"))
		}
	}
	r.resume()
	for _, event := range r.log() {
		if event.Type == troupe.EventTurnEnd {
			ends = append(ends, event.Status)
		}
	}
	equal(t, ends, []troupe.Status{troupe.StatusCancelled, troupe.StatusWaiting})
}

func TestCallerStoresAnEventOfItsOwn(t *testing.T) {
	r := newRig(t)
	r.send(troupe.Event{Type: "rating", Data: []byte(`{"stars":5}`)})
	equal(t, string(r.log()[0].Data), `{"stars":5}`)
	equal(t, troupe.StatusOf(r.log()), troupe.StatusIdle)

	for _, refused := range []troupe.Event{
		{Type: "route", Message: troupe.Message{Agent: "desk"}},
		{Type: "route", Path: "desk"},
		{Type: "rating", Data: []byte(`{"seq":5}`)},
	} {
		if _, err := r.try(refused); !errors.Is(err, troupe.ErrInvalid) {
			t.Errorf("%+v gave %v", refused, err)
		}
	}
	_, err := r.try(troupe.User(strings.Repeat("a", 5<<20)))
	equal(t, errors.Is(err, troupe.ErrInvalid) && errors.Is(err, troupe.ErrTooLarge), true)
}
