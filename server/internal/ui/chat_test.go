package ui_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/troupe/troupe/internal/agenttest"
)

var equal, contains = agenttest.Equal, agenttest.Contains

func TestAnUntickedUtilityLeavesTheNextRequest(t *testing.T) {
	s := start(t)
	s.click("3 utilities")
	s.click("orders")
	s.press(kb.Escape)
	s.model.says("One.")
	s.send("Hello")
	s.answered("One.")
	equal(t, []bool{s.model.last().offers("calculator"), s.model.last().offers("orders_Find")}, []bool{true, false})

	s.click("2 utilities")
	s.click("calculator")
	s.see(".note", "orders switched off", "calculator switched off")
	s.press(kb.Escape)
	s.model.says("Two.")
	s.send("Again")
	s.answered("One.", "Two.")
	equal(t, []bool{s.model.last().offers("calculator"), s.model.last().offers("refunds_Issue")}, []bool{false, true})
	s.see(".top-bar .pill", "1 utility")
}

func TestACallIsApprovedOrDenied(t *testing.T) {
	s := start(t)
	s.model.calls("refunds_Issue", `{"order":"B1001"}`)
	s.send("Refund it")
	s.see(".decision", "order B1001")
	s.model.says("Done.")
	s.click("Approve")
	s.answered("Done.")
	s.click("refunds_Issue")
	s.see(".call .verbatim", "Refunded B1001")

	s.model.calls("refunds_Issue", `{"order":"B1002"}`)
	s.send("And the other")
	s.see(".decision", "B1002")
	s.visit("#/inbox")
	s.model.says("Sorry.")
	s.click("Deny")
	s.write("Reason", "It is too late")
	s.press(kb.Enter)
	s.see(".empty", "Nothing is waiting")
	s.click("Refund it")
	s.answered("Done.", "Sorry.")
	s.see(".call .state", "s", "Denied")
	contains(t, string(s.model.last().Messages), "It is too late")
}

func TestWhatIsApprovedIsShownExactly(t *testing.T) {
	s := start(t)
	s.save("tools/custom/refunds/manifest.json", `{"functions": [{"name": "Issue", "description": "Refund.", "command": "true", "approval": true,
		"parameters": [{"name": "id", "type": "integer", "description": "Id."}, {"name": "to", "description": "Whom."}]}]}`)
	s.model.calls("refunds_Issue", `{"id":9007199254740993,"to":"ada\u202eneb"}`)
	s.send("Refund it")
	s.see(".decision dd", "9007199254740993", `ada\u{202e}neb`)
}

func TestAReloadInMidStreamLosesAndRepeatsNothing(t *testing.T) {
	s := start(t)
	hold := make(chan struct{})
	s.model.will(piece{reasoning: "Let me think."}, piece{text: "First **half"}, piece{hold: hold}, piece{text: "**, second half."})
	s.send("Go")
	s.see(".draft .markdown", "First **half")
	s.write("Message", "not sent yet")

	s.reload()
	s.holds(`() => document.querySelector(".draft .markdown")?.textContent === "First **half"`)
	s.seeValue("Message", "not sent yet")
	close(hold)
	s.answered("First half, second half.")
	s.see(".bubble", "Go")
	s.see(".reasoning p")
	s.click("Reasoning")
	s.see(".reasoning p", "Let me think.")
	equal(t, len(s.model.asked()), 1)
}

func TestALostConnectionLosesAndRepeatsNothing(t *testing.T) {
	s := start(t)
	s.expect("net::ERR_", "503", "504")
	hold := make(chan struct{})
	s.model.will(piece{text: "One, "}, piece{hold: hold}, piece{text: "two."})
	s.send("Count")
	s.see(".draft", "One,")

	s.down.Store(true)
	s.http.CloseClientConnections()
	s.see(".connection:not(:empty)", "Reconnecting")
	close(hold)
	s.model.says("Three.")
	s.send("Go on")
	s.see(".pending", "Will be sent")
	s.inspect("offline")
	s.down.Store(false)
	s.answered("One, two.", "Three.")
	s.see(".connection:not(:empty)")

	s.loseReceipts.Store(true)
	s.model.says("Four.")
	s.send("Once")
	s.answered("One, two.", "Three.", "Four.")
	s.reload()
	s.loseReceipts.Store(false)
	s.holds(`() => !Object.keys(sessionStorage).some((key) => key.endsWith("outbox"))`)
	s.see(".bubble", "Count", "Go on", "Once")
	equal(t, s.userMessages(), []string{"Count", "Go on", "Once"})
}

func TestAMessageWaitsForAnAgentThatIsMissing(t *testing.T) {
	s := start(t)
	s.model.says("Hi.")
	s.visit("#/new/researcher")
	s.send("Hello")
	s.answered("Hi.")
	definition := s.file("agents/researcher.md")
	s.remove("agents/researcher.md")
	s.send("Are you there?")
	s.see(".activity", "Waiting for researcher")
	s.model.says("I am now.")
	s.save("agents/researcher.md", definition)
	s.answered("Hi.", "I am now.")
}

func TestARefusedMessageIsKept(t *testing.T) {
	s := start(t)
	s.expect("429")
	s.model.says("Hi.")
	s.send("Hello")
	s.answered("Hi.")
	s.refuse.Store(true)
	s.send("Are you there?")
	s.see(".pending .failure", "Not sent")
	s.click("Edit")
	s.seeValue("Message", "Are you there?")
	s.see(".pending")
}

func TestAHiddenTabHoldsNoStream(t *testing.T) {
	s := start(t)
	s.model.says("One.")
	s.send("Hello")
	s.answered("One.")
	streams := func(want int32) {
		s.until(func() error {
			if got := s.streams.Load(); got != want {
				return fmt.Errorf("%d streams are open, want %d", got, want)
			}
			return nil
		})
	}
	streams(1)
	show := s.hide()
	streams(0)
	s.model.says("Two.")
	s.asAdmin("POST", "conversations/"+s.conversation()+"/messages", `{"text":"Meanwhile"}`)
	show()
	s.answered("One.", "Two.")
	s.visit("#/agents")
	streams(0)
}

func TestStopEndsATurn(t *testing.T) {
	s := start(t)
	s.model.will(piece{text: "On and on"}, piece{hold: make(chan struct{})})
	s.send("Talk")
	s.see(".draft", "On and on")
	s.click("Stop")
	for range 2 {
		s.answered("On and on")
		s.see(".note", "Stopped by an admin before the reply was complete.")
		s.reload()
	}

	s.model.will(piece{hold: make(chan struct{})})
	s.send("Think")
	s.click("Stop")
	s.see(".note", "before the reply", "Stopped by an admin.")
	s.answered("On and on")
}

func TestARunningCallShowsItsIndication(t *testing.T) {
	s := start(t)
	s.save("tools/custom/orders/manifest.json", `{"functions": [{"name": "Find", "description": "Find.", "indication": "Searching the shelves",
		"command": "until [ -e go ]; do sleep 0.05; done; echo found"}]}`)
	s.model.calls("orders_Find", `{}`)
	s.model.says("Here.")
	s.send("Look")
	s.see(".call.running", "Searching the shelves")
	s.save("tools/custom/orders/go", "")
	s.answered("Here.")
	s.see(".call.good", "orders_Find")
}

func TestFilesAreAttachedByDropAndByPaste(t *testing.T) {
	s := start(t)
	s.attach("drop", "photo.png", "")
	s.see(".staged", "")
	s.attach("paste", "notes.html", "<p>Notes</p>")
	s.see(".staged", "", "notes.html")
	s.reload()
	s.see(".staged", "", "notes.html")
	s.model.says("Seen.")
	s.send("Look")
	s.answered("Seen.")
	s.holds(`() => document.querySelector(".user img[src^='api/']").naturalWidth === 120`)
	s.holds(`async () => await (await fetch(document.querySelector(".user a.file").href)).text() === "<p>Notes</p>"`)
}

func TestAGuideRunsToItsEnd(t *testing.T) {
	s := start(t)
	s.click("booking")
	s.model.calls("take_turn", `{"message":"Your name?","agenda":[{"title":"Name","resource":1},{"title":"Day","resource":4}]}`)
	s.click("Start the conversation")
	s.answered("Your name?")
	s.see(".guide .figure", "4 turns left")
	s.see(".timeline .now, .timeline .next", "Name", "Day")

	s.model.calls("take_turn", `{"message":"Which day?","artifact":{"name":"Ada"}}`)
	s.send("Ada")
	s.see(".answer.filled", "Name Ada")
	s.see(".timeline .past", "Name")

	s.model.calls("take_turn", `{"message":"Booked.","artifact":{"day":"2031-05-08"},"end":true}`)
	s.model.calls("take_turn", `{"message":"","artifact":{"bicycle":"tourer"}}`)
	s.send("8 May 2031, for my tourer")
	s.answered("Your name?", "Which day?", "Booked.")
	s.see(".answer.filled", "Ada", "tourer", "2031-05-08")
	s.see(".banner", "finished")
	s.see(".call, .composer")
	s.see(".chats a", "Ada booking")
	s.inspect("finished")

	s.click("All forms")
	s.see("tbody tr", "Finished Ada tourer 2031-05-08")
	contains(t, call[string](s.tab, `async () => (await fetch(document.querySelector("a[download]").href)).text()`), "Ada,tourer,,2031-05-08")
}

func TestHandOversAndSpeakersShow(t *testing.T) {
	s := start(t)
	s.visit("#/new/desk")
	s.model.calls("route_to_agent", `{"next_action_agent":"repairs","next_action_reason":"brakes"}`)
	s.model.says("Clean them.")
	s.send("They squeal")
	s.answered("Clean them.")
	s.see(".note", "Handed to repairs · brakes · chosen by the model")
	s.see(".call")
	s.see("h1 a[href='#/agents/repairs']", "repairs")

	s.click("Inspector")
	s.see(".span", "model desk 412 in, 38 out", "tool route_to_agent", "model repairs 412 in, 38 out")
	s.see(".turn > .hint", "900 tokens")
	s.click("See the next prompt")
	s.see("dialog .prompt", "You are the shop's mechanic.")

	s.visit("#/new/review")
	s.model.says("A fact.")
	s.model.says("An opinion.")
	s.send("Discuss")
	s.answered("A fact.", "An opinion.")
	s.see(".speaker", "researcher", "repairs")

	s.visit("#/new/panel")
	s.model.says("Yes.")
	s.model.says("Yes.")
	s.send("Vote")
	s.answered("Yes.", "Yes.")
	s.see(".call.good", "in parallel", "in parallel")
}

func TestABranchIsInsideItsCall(t *testing.T) {
	s := start(t)
	s.model.calls("researcher", `{"request":"Sort it out"}`)
	s.model.calls("refunds_Issue", `{"order":"B1001"}`)
	s.send("Help")
	s.see(".call .call .decision", "B1001")
	s.model.says("It is refunded.")
	s.model.says("All sorted.")
	s.click("Approve")
	s.answered("It is refunded.", "All sorted.")
	s.see(".call .markdown", "It is refunded.")
	s.click("Inspector")
	s.see(".span .kind", "model", "tool", "↳ model", "↳ wait", "tool", "↳ tool", "↳ model", "model")
	s.inspect("branch")
	s.reload()
	s.answered("All sorted.")
}

func TestStaffTakeOverAndHandBack(t *testing.T) {
	s := start(t)
	s.model.calls("refunds_Issue", `{"order":"B1001"}`)
	s.send("Refund it")
	s.see(".decision", "B1001")
	s.visit("#/inbox")
	s.click("Take over")
	s.click("Cancel the calls and take over")
	s.see(".banner", "The agent is paused")
	s.send("I will see to it myself.")
	s.answered("I will see to it myself.")
	s.see(".speaker", "helper", "Staff")
	s.inspect("takeover")
	s.click("Hand back")
	s.see(".banner")
	s.model.says("Anything else?")
	s.send("Thanks")
	s.answered("I will see to it myself.", "Anything else?")
	equal(t, s.userMessages(), []string{"Refund it", "Thanks"})
}

func TestChatsAreFoundRenamedAndDeleted(t *testing.T) {
	s := start(t)
	s.expect("404") // the open chat may look once more
	for i := range 51 {
		s.asAdmin("POST", "conversations", fmt.Sprintf(`{"title":"Chat %d."}`, i))
	}
	s.reload()
	s.click("Show more")
	s.see(".chats li", strings.Fields(strings.Repeat("Chat ", 51))...)
	s.write("Search chats by title", "chat 7.")
	s.see(".chats li", "Chat 7.")
	s.click("Chat 7.")
	s.click("More")
	s.click("Rename")
	s.write("Title", "Chat 7. Brakes")
	s.press(kb.Enter)
	s.see(".chats li, .top-bar .hint", "Brakes", "Brakes")
	s.click("Delete Chat 7. Brakes")
	s.click("Delete")
	s.see(".chats .scroller", "No title has these words")
	s.see(".start h2", "helper")
}
