package ui_test

import (
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/troupe/troupe"
)

func TestAReplyThatIsNotWholeSaysWhy(t *testing.T) {
	s := start(t)
	s.model.will(piece{text: "First, take the"}, piece{finish: "length"})
	s.send("How do I fit it?")
	s.answered("First, take the")
	s.model.will(piece{text: "To pick a lock"}, piece{finish: "content_filter"})
	s.send("And a lock?")
	s.answered("First, take the", "To pick a lock")
	s.model.will(piece{finish: "content_filter"})
	s.send("Go on")
	for range 2 {
		s.see(".note", "cut off", "refused this reply", "refused this reply", "No answer")
		s.reload()
	}
	s.answered("First, take the", "To pick a lock")
	s.inspect("not-whole")
}

func TestAStoredNoticeShowsAtOnceAndAfterAReload(t *testing.T) {
	s, tokenOf := startWithUsers(t)
	s.signIn(tokenOf(jwt.MapClaims{"sub": "ada"}))
	s.model.says("Hello.")
	s.send("Hello")
	s.answered("Hello.")
	for _, lost := range []struct{ path, file string }{{"", "<b>a.png"}, {"helper/#call_1/critic", "b.png"}} {
		s.storeEvents(s.conversation(), troupe.Event{
			Type: troupe.EventNotice, Path: lost.path,
			Message: troupe.Message{Text: "the model did not get " + lost.file}, Meta: troupe.Meta{Lasting: true},
		})
	}
	for range 2 {
		s.see(".note-info", "The model did not get <b>a.png", "The model did not get b.png")
		s.see(".activity")
		s.reload()
	}
}

func TestTheChatSaysWhoDidWhat(t *testing.T) {
	s, tokenOf := startWithUsers(t, "language")
	ada, bo := tokenOf(jwt.MapClaims{"sub": "ada", "name": "Ada"}), tokenOf(jwt.MapClaims{"sub": "bo", "staff": true})
	s.signIn(ada)
	s.model.will(refund("B1"), refund("B2"), refund("B3"))
	s.send("Refund them")
	id := s.conversation()
	s.clickAt(s.aim("Approve", "B1"), 1)
	s.see(".verdict", "Approved by you.")

	s.signIn(bo)
	s.visit("#/chat/" + id)
	s.clickAt(s.aim("Deny", "B2"), 1)
	s.click("Deny")
	s.see(".verdict", "Approved by ada.", "Denied by you.")
	s.asAdmin("POST", "conversations/"+id+"/cancel", "")
	s.see(".note", "Stopped")
	s.asAdmin("PATCH", "conversations/"+id, `{"state":{"fraud_score":"9","language":"de"}}`)
	s.model.says("Noted.")
	s.send("I wrote this")
	s.answered("Noted.")
	const server = "by an admin"
	s.see(".verdict", "by ada", "by you", "Cancelled "+server)
	s.see(".note", "Stopped "+server, "fraud_score set, language set "+server)
	s.see(".byline", "Sent by you")
	s.inspect("who-admin")

	s.signIn(ada)
	s.visit("#/chat/" + id)
	s.see(".verdict", "Approved by you.", "Denied by staff.", "Cancelled by staff.")
	s.see(".note", "Stopped by staff.", "language set by staff")
	s.see(".byline", "Sent by staff")
	s.holds(`() => !document.body.textContent.includes("fraud")`)
	s.inspect("who-user")
}

func TestACardShowsTheArgumentsThatWillRun(t *testing.T) {
	s, tokenOf := startWithUsers(t)
	s.save("tools/custom/refunds/manifest.json", `{"functions": [{"name": "Issue", "description": "Refund an order.", "approval": true,
		"parameters": [{"name": "order"}, {"name": "customer_id"}, {"name": "account"}], "command": "echo {{order}} {{customer_id}} {{account}}"}]}`)
	s.save("troupe.yaml", s.file("troupe.yaml")+"utilities:\n  refunds: {bind: {customer_id: user_id, account: payout}}\n")
	s.signIn(tokenOf(jwt.MapClaims{"sub": "ada"}))
	s.model.says("Hello.")
	s.send("Hello")
	s.answered("Hello.")
	id := s.conversation()
	s.asAdmin("PATCH", "conversations/"+id, `{"state":{"payout":"DE89"}}`)
	s.model.calls("refunds_Issue", `{"order":"B1","customer_id":"eve"}`)
	s.send("Refund it")
	shows := func(account string) {
		t.Helper()
		for _, route := range []string{"#/chat/" + id, "#/inbox"} {
			s.visit(route)
			s.see(".decision dd:has(.badge)", account+" set from payout", "ada set from user_id")
			s.holds(`() => !/\beve\b/.test(document.querySelector("main").innerText)`)
		}
	}
	shows("(hidden)")

	s.signIn(token)
	s.asAdmin("PATCH", "conversations/"+id, `{"state":{"payout":"changed"}}`)
	shows("DE89")
	s.inspect("bound")
	s.model.says("Done.")
	s.click("Approve")
	s.see(".call.good", "DE89")
	s.visit("#/chat/" + id)
	s.answered("Hello.", "Done.")
	s.click("refunds_Issue")
	s.see(".call .verbatim", "B1 ada DE89")
}

func TestACardSaysWhyAPersonIsAsked(t *testing.T) {
	s := start(t)
	s.save("tools/custom/refunds/manifest.json", `{"functions": [{"name": "Issue", "description": "Refund an order.", "parameters": [{"name": "order"}], "command": "sleep 600"}]}`)
	s.model.will(refund("B1"))
	s.send("Refund it")
	s.see(".call.running", "refunds_Issue")
	s.click("Stop")
	s.see(".verdict", "It may or may not have taken effect.")
	s.model.will(refund("B1"))
	s.send("Try again")
	s.see(".decision .notice", "An earlier call of this tool")
	s.inspect("in-doubt")
	s.visit("#/inbox")
	s.see(".decision .notice", "An earlier call of this tool")
}

// Inside a branch a user gets a call's arguments only when the turn ends, which another call can delay.
func TestAUserIsNotAskedBeforeTheArgumentsAreShown(t *testing.T) {
	s, tokenOf := startWithUsers(t)
	s.signIn(tokenOf(jwt.MapClaims{"sub": "ada"}))
	s.model.says("Hello.")
	s.send("Hello")
	s.answered("Hello.")
	id, inner := s.conversation(), troupe.Call{ID: "inner", Name: "refunds_Issue", Arguments: []byte(`{"order":"B7"}`)}
	asks := func(path string, call troupe.Call) troupe.Event {
		return troupe.Event{Type: troupe.EventMessage, Path: path, Message: troupe.Message{Role: troupe.RoleAssistant, Calls: []troupe.Call{call}}}
	}
	const branch = "helper/#outer/researcher"
	s.storeEvents(id, asks("", troupe.Call{ID: "outer", Name: "researcher", Arguments: []byte(`{}`)}), asks(branch, inner),
		troupe.Event{Type: troupe.EventToolWait, Path: branch, Message: troupe.Message{CallID: inner.ID}, Needs: troupe.NeedApproval})
	s.reload()
	s.see(".call", "researcher")
	s.see(".decision")
	s.storeEvents(id, troupe.Event{Type: troupe.EventTurnEnd, Status: troupe.StatusWaiting, Message: troupe.Message{Calls: []troupe.Call{inner}}})
	s.reload()
	s.see(".decision", "order B7")
}

func TestAnIncompleteFormDoesNotLookFinished(t *testing.T) {
	s := start(t)
	s.click("booking")
	s.model.calls("take_turn", `{"message":"Your name?","agenda":[{"title":"Name","resource":5}]}`)
	s.click("Start the conversation")
	s.see(".answer .badge", "Required", "Required")
	s.model.calls("take_turn", `{"message":"Goodbye.","artifact":{"name":"Ada"},"end":true}`)
	s.model.calls("take_turn", `{"message":"","end":true}`)
	s.send("Ada. Goodbye")
	s.see(".answer .badge", "Missing")
	s.see(".guide .figure", "Incomplete")
	s.see(".banner", "lacks required answers")
}
