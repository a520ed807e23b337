package ui_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestAFileTooLargeToKeepOutlivesAVisitToAnotherPage(t *testing.T) {
	s := start(t)
	s.holds(dropAndEnter, 6<<20, false)
	s.see(".staged", "large.bin")
	s.visit("#/inbox")
	s.visit("#/")
	s.see(".staged", "large.bin")
	s.click("Remove large.bin") // or the browser would ask before it closes
}

// dropAndEnter drops a file of some size on the composer, and may press Enter before it is read.
const dropAndEnter = `(size, enter) => {
	const box = document.querySelector(".composer textarea"), dataTransfer = new DataTransfer();
	dataTransfer.items.add(new File(["x".repeat(size)], "large.bin"));
	box.dispatchEvent(new DragEvent("drop", {bubbles: true, cancelable: true, dataTransfer}));
	if (enter) box.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}));
	return true;
}`

func TestAMessageWaitsForItsFilesToBeRead(t *testing.T) {
	s := start(t)
	s.model.says("Seen.")
	s.write("Message", "Look")
	s.holds(dropAndEnter, 100, true)
	s.answered("Seen.")
	s.see(".user", "large.bin")
}

func TestWhatIsAddedToAFirstMessageGoesToItsChat(t *testing.T) {
	s := start(t)
	s.expect("503")
	s.down.Store(true)
	s.write("Message", "First")
	s.press(kb.Enter)
	s.see(".toast", "Still trying")
	s.write("Message", "First and more")
	s.attach("drop", "photo.png", "")
	s.see(".staged", "")
	s.model.says("Hi.")
	s.down.Store(false)
	s.answered("Hi.")
	equal(t, s.userMessages(), []string{"First"})
	s.seeValue("Message", "and more")
	s.see(".staged", "")
	s.visit("#/")
	s.seeValue("Message", "")
	s.see(".staged")
}

func TestAUtilityStaysOffOverAReload(t *testing.T) {
	s := start(t)
	s.click("3 utilities")
	s.click("orders")
	s.reload()
	s.model.says("Hi.")
	s.send("Hello")
	s.answered("Hi.")
	equal(t, s.model.last().offers("orders_Find"), false)
	s.visit("#/")
	s.see(".top-bar .pill", "3 utilities")
}

func TestAFormKeepsItsText(t *testing.T) {
	s := start(t)
	s.visit("#/agents")
	s.click("New agent")
	s.write("Instruction", "You plan trips.")
	s.clickAt([]float64{5, 5}, 1)
	s.write("Name", "planner")
	s.press(kb.Escape)
	s.click("New agent")
	s.seeValue("Instruction", "You plan trips.")
	s.click("Create")
	s.see("h1", "planner")
	s.visit("#/agents")
	s.click("New agent")
	s.seeValue("Name", "")
}

func TestARoutersSwitchesCoverItsAgents(t *testing.T) {
	s := start(t)
	s.visit("#/new/desk")
	s.model.says("Hello.")
	s.click("2 utilities")
	s.seeValue("calculator", "true")
	s.press(kb.Escape)
	s.send("Hello")
	s.answered("Hello.")
	s.click("2 utilities")
	s.click("calculator")
	s.see(".note", "calculator switched off")
	s.seeValue("calculator", "false")
	s.press(kb.Escape)
	s.model.calls("route_to_agent", `{"next_action_agent":"repairs","next_action_reason":"brakes"}`)
	s.model.says("Clean them.")
	s.send("They squeal")
	s.answered("Hello.", "Clean them.")
	equal(t, s.model.last().offers("calculator"), false)
}
