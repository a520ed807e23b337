package ui_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/animation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/troupe/troupe"
)

func refund(order string) piece {
	return piece{tool: "refunds_Issue", arguments: `{"order":"` + order + `"}`}
}

// askForRefunds has another client begin a chat, and returns its id once it waits for a refund of each order.
func (s *site) askForRefunds(orders ...string) (id string) {
	s.tb.Helper()
	var reply []piece
	for _, order := range orders {
		reply = append(reply, refund(order))
	}
	s.model.will(reply...)
	id = s.asAdmin("POST", "conversations", `{}`).ID
	s.asAdmin("POST", "conversations/"+id+"/messages", `{"text":"Refund `+orders[0]+`"}`)
	s.until(func() error {
		if c, err := s.store.Get(s.tb.Context(), id); err != nil || c.Status != troupe.StatusWaiting {
			return fmt.Errorf("the chat is %s (%w)", c.Status, err)
		}
		return nil
	})
	return id
}

// decideElsewhere answers the first call that waits in a chat.
func (s *site) decideElsewhere(id, body string) {
	s.tb.Helper()
	s.asAdmin("POST", "conversations/"+id+"/calls/"+troupe.Waiting(s.log(id))[0].CallID, body)
}

// decisions returns, for each decision in a chat, whether it approves.
func (s *site) decisions(id string) (approve []bool) {
	s.tb.Helper()
	for _, event := range s.log(id) {
		if event.Type == troupe.EventDecision {
			approve = append(approve, event.Approve)
		}
	}
	return approve
}

// places returns where the cards of the inbox are on the screen, and how large.
func (s *site) places() []string {
	s.tb.Helper()
	return call[[]string](s.tab, `() => [...document.querySelectorAll("article")].map((card) => JSON.stringify(card.getBoundingClientRect()))`)
}

// stopTime makes all that follows happen faster than a person can react, however slow the machine is.
func (s *site) stopTime() (resume func()) {
	s.tb.Helper()
	set := func(rate float64) {
		_, err := chromedp.Call(s.ctx, animation.SetPlaybackRate, animation.SetPlaybackRateParams{PlaybackRate: rate})
		s.check(err)
	}
	set(0)
	return func() { set(1) }
}

func TestADoubleClickInTheInboxDecidesOneCall(t *testing.T) {
	for name, width := range map[string]int64{"desk": 1280, "phone": 375} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.do(chromedp.EmulateViewport(width, 760))
			lower, upper := s.askForRefunds("B3"), s.askForRefunds("B1", "B2")
			s.visit("#/inbox")
			s.see(".decision", "B1", "B2", "B3")
			before := s.places()

			at := s.aim("Approve", "B1")
			s.clickAt(at, 1)
			s.see(".call.good", "B1 Approved")
			s.clickAt(at, 2)
			s.clickAt(at, 1)
			equal(t, s.places(), before)

			s.model.says("One of two.")
			at = s.aim("Deny", "B2")
			s.clickAt(at, 1)
			s.clickAt(at, 2)
			s.click("Deny")
			s.see(".decided", "B1 Approved", "B2 Denied")
			s.clickAt(at, 1)
			s.see(".decision", "B3")
			equal(t, s.places(), before)
			equal(t, [][]bool{s.decisions(upper), s.decisions(lower)}, [][]bool{{true, false}, nil})
			s.inspect("inbox-decided")

			s.click("Clear decided")
			s.see("article", "B3")
		})
	}
}

func TestNewCardsGoBelowTheOthers(t *testing.T) {
	s := start(t)
	second, first := s.askForRefunds("B2"), s.askForRefunds("B1")
	s.visit("#/inbox")
	at, before := s.aim("Approve", "B1"), s.places()
	third := s.askForRefunds("NEW")
	s.see(".decision", "B1", "B2", "NEW")
	equal(t, s.places()[:2], before)

	s.model.will(refund("AGAIN"))
	s.clickAt(at, 1)
	s.see(".decision", "B2", "NEW", "AGAIN")
	s.clickAt(at, 1)
	s.see(".decided", "B1 Approved")
	equal(t, s.places()[:2], before)
	equal(t, [][]bool{s.decisions(first), s.decisions(second), s.decisions(third)}, [][]bool{{true}, nil, nil})
}

func TestACardSaysWhatBecameOfItElsewhere(t *testing.T) {
	s := start(t)
	s.expect("404")
	var ids []string
	for i := range 7 {
		ids = append(ids, s.askForRefunds(fmt.Sprint("B", i)))
	}
	s.visit("#/inbox")
	s.aim("Approve", "B0") // scrolls to the end
	before := s.places()

	for range 3 {
		s.model.says("Very well.")
	}
	s.decideElsewhere(ids[6], `{"approve":true}`)
	s.decideElsewhere(ids[5], `{"approve":false}`)
	s.asAdmin("POST", "conversations/"+ids[4]+"/cancel", "")
	s.asAdmin("POST", "conversations/"+ids[3]+"/messages", `{"text":"Never mind"}`)
	s.asAdmin("DELETE", "conversations/"+ids[2], "")
	s.asAdmin("PUT", "conversations/"+ids[1]+"/takeover", "")
	s.asAdmin("PATCH", "conversations/"+ids[0], `{"title":"Renamed"}`)
	s.see(".verdict", "Approved", "Denied", "Cancelled", "a message was sent instead", "has been deleted", "when staff took over")
	s.see("article .badge", "Taken over by staff")
	s.asAdmin("DELETE", "conversations/"+ids[1]+"/takeover", "")
	s.see("article .badge", "Handed back")
	s.see(".decision", "B0")
	equal(t, s.places()[:7], before)
}

func TestATakenOverChatShowsThatAnAnswerIsDue(t *testing.T) {
	s := start(t)
	chat := "conversations/" + s.asAdmin("POST", "conversations", `{}`).ID
	s.asAdmin("PUT", chat+"/takeover", "")
	s.asAdmin("POST", chat+"/messages", `{"text":"Is anybody there?"}`)
	s.visit("#/inbox")
	s.see("article > p", "Needs an answer Is anybody there?")
	before := s.places()
	s.asAdmin("POST", chat+"/replies", `{"text":"Yes."}`)
	s.see("article .badge", "Taken over by staff")
	equal(t, s.places(), before)
}

func TestACardThatLeavesTheFirstPageStillWaits(t *testing.T) {
	s := start(t)
	oldest := s.askForRefunds("OLD")
	s.visit("#/inbox")
	before := s.places()
	for range 26 {
		s.askForRefunds("NEW")
	}
	s.click("Show more")
	s.holds(`() => document.querySelectorAll(".decision").length === 27`)
	s.see(".decided")
	s.aim("Refund OLD", "OLD")
	s.holds(`() => (document.querySelector("main .scroller").scrollTop = 0, true)`)
	equal(t, s.places()[:1], before)
	s.asAdmin("POST", "conversations/"+oldest+"/cancel", "")
	s.see(".decided", "OLD Cancelled")
}

func TestAnAnswerThatComesTooLateSaysSo(t *testing.T) {
	s := start(t)
	s.expect("409", "503")
	id := s.askForRefunds("B1")
	s.visit("#/inbox")
	s.stale.Store(true)
	s.model.says("Sorry.")
	s.decideElsewhere(id, `{"approve":false}`)
	s.click("Approve")
	s.see(".toast", "settled meanwhile")
	s.see(".connection", "may be out of date")
	s.stale.Store(false)
	s.see(".verdict", "Denied")
	s.holds(`() => document.querySelector(".connection").textContent === ""`)
}

func TestAHeldEnterKeyDecidesOneCall(t *testing.T) {
	s := start(t)
	id := s.askForRefunds("B1", "B2", "B3")
	hold := func() {
		for range 3 {
			_, err := chromedp.Call(s.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r", WindowsVirtualKeyCode: 13, AutoRepeat: new(true)})
			s.check(err)
		}
	}
	s.visit("#/inbox")
	s.focus("Approve", "B1")
	s.press(kb.Enter)
	s.see(".verdict:focus", "Approved")
	hold()
	s.press(kb.Enter)

	s.visit("#/chat/" + id)
	s.focus("Deny", "B2")
	s.press(kb.Enter)
	s.see("dialog", "Refund B1 order B2")
	hold()
	s.write("Reason", "Too late")
	s.press(kb.Enter)
	s.see(".verdict:focus", "Denied")
	hold()
	s.press(kb.Enter)
	s.see(".decision", "B3")
	equal(t, s.decisions(id), []bool{true, false})
	s.model.says("Done.")
	s.click("Approve")
	s.answered("Done.")
	contains(t, string(s.model.last().Messages), "Too late")
}

// In a chat that is scrolled to its end, each new call comes just where the last one was.
func TestAButtonThatComesUnderThePointerInAChatWaitsAMoment(t *testing.T) {
	s := start(t)
	s.do(chromedp.EmulateViewport(1280, 400))
	id := s.askForRefunds("B1")
	s.visit("#/chat/" + id)
	at := s.aim("Approve", "B1")
	resume := s.stopTime()
	s.model.will(refund("B2"))
	s.clickAt(at, 1)
	s.see(".decision", "B2")
	s.see(".activity")
	s.holds(`(x, y) => document.elementFromPoint(x, y).closest("button")?.textContent === "Approve"`, at[0], at[1])
	s.clickAt(at, 2)
	s.clickAt(at, 1)
	s.see(".toast", "nothing was done")
	equal(t, s.decisions(id), []bool{true})

	resume()
	s.model.says("Both.")
	s.click("Approve")
	s.answered("Both.")
	s.see(".decided", "B1 Approved", "B2 Approved")
}

func TestAnApprovedCallThatMustWaitSaysSo(t *testing.T) {
	s := start(t)
	id := s.askForRefunds("N1", "N2")
	s.visit("#/inbox")
	s.clickAt(s.aim("Approve", "N2"), 1)
	s.see(".verdict", "It runs once the calls before it are decided.")
	s.click("Take over")
	s.see("dialog", "any approved call that has not started")
	equal(t, troupe.TakenOverBy(s.log(id)), "")
	s.click("Cancel the calls and take over")
	s.see(".banner", "The agent is paused")
	s.see(".verdict", "Cancelled when staff took over.", ". Cancelled when staff took over.")
}

func TestAMessageThatWouldDeclineACallIsWarnedOf(t *testing.T) {
	s := start(t)
	s.visit("#/chat/" + s.askForRefunds("B1"))
	s.see(".declines", "Sending a message declines it")
	s.model.says("It was declined.")
	s.send("yes please")
	s.answered("It was declined.")
	s.see(".declines")
	s.reload()
	s.see(".verdict", "Declined, because a message was sent instead.")
}

func TestADoubleClickRemovesOneRow(t *testing.T) {
	s := start(t)
	s.attach("drop", "one.html", "1")
	s.attach("drop", "two.html", "2")
	s.see(".staged", "one", "two")
	at := s.aim("Remove one.html", "")
	s.clickAt(at, 1)
	s.holds(`(x, y) => !!document.elementFromPoint(x, y).closest("button")`, at[0], at[1])
	s.clickAt(at, 2)
	s.see(".staged", "two")

	s.visit("#/agents/helper")
	at = s.aim("Remove orders", "")
	s.stopTime()
	s.clickAt(at, 1)
	s.see(".rows-list .check", "calculator", "refunds")
	at = call[[]float64](s.tab, `() => ((box) => [box.x + 9, box.y + 9])(document.querySelector("[title='Remove refunds']").getBoundingClientRect())`)
	s.clickAt(at, 2)
	s.clickAt(at, 1)
	s.see(".toast", "nothing was done")
	contains(t, s.file("agents/helper.md"), "[calculator, refunds]")
}
