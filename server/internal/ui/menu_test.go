package ui_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/troupe/troupe"
)

func TestButtonsSendTheirReplyOnce(t *testing.T) {
	s := start(t)
	s.save("agents/shop/agent.json", `{"disabled": false}`)
	s.save("agents/shop/templates/.welcome.liquid", `[{"rich_type": "button_template", "text": "Size?", "buttons": [
		{"title": "Small", "payload": "the small one"}, {"title": "<b>Large</b>"},
		{"title": "Map", "url": "http://127.0.0.1/map"}, {"title": "Trap", "url": "javascript:void(0)"}]}]`)
	s.visit("#/new/shop")
	s.click("Start the conversation")
	s.see(".offer button", "Small", "<b>Large</b>")
	s.see(".offer a[href]", "Map")
	s.see(".offer span", "Trap: javascript:void(0)")

	s.reload()
	s.model.says(`{"rich_type": "multi-select_template", "text": "On top?", "options": [{"title": "Ham"}, {"title": "Egg"}, {"title": "Kale"}],
		"elements": [{"title": "Today", "subtitle": "Two toppings cost the same as one, whichever of them you choose.", "url": "http://127.0.0.1/offer"}]}`)
	s.focus("Small", "")
	s.press(kb.Enter)
	s.press(kb.Enter)
	s.see(`.offer [aria-disabled="true"]`, "Small", "<b>Large</b>", "Send choices")
	s.model.says("Fine.")
	s.click("Kale")
	s.click("Egg")
	s.click("Ham")
	s.click("Egg")
	s.inspect("buttons")
	s.click("Send choices")
	s.answered("Size?", "On top?", "Fine.")

	s.reload()
	s.see(`.offer [aria-pressed="true"]`, "Small", "Ham", "Kale")
	s.see(".offer button:not([aria-disabled])")
	s.holds(`() => (document.querySelector(".offer button").click(), true)`)
	s.model.says("Bye.")
	s.send("Thanks")
	s.answered("Size?", "On top?", "Fine.", "Bye.")
	equal(t, s.userMessages(), []string{"the small one", "Ham, Kale", "Thanks"})
}

func TestThePageSendsItsTimeZone(t *testing.T) {
	s := start(t)
	s.expect("400")
	for zone, want := range map[string]string{"Asia/Tokyo": "Asia/Tokyo", "Etc/Unknown": ""} {
		s.visit("#/new/helper")
		s.holds(`(timeZone) => (Intl.DateTimeFormat.prototype.resolvedOptions = () => ({ timeZone }), true)`, zone)
		s.model.says("Hi.")
		s.send("Hello")
		s.answered("Hi.")
		equal(t, troupe.StateOf(s.log(s.conversation()))["user_time_zone"], want)
		s.see(".note")
	}
}

func TestAFunctionsButtonsAreShownOnce(t *testing.T) {
	s := start(t)
	s.save("agents/shop/agent.json", `{"disabled": false}`)
	s.save("agents/shop/functions/sizes.json", `{"name": "sizes", "description": "Lists the sizes.", "output": `+
		quote(`{"rich_type": "quick_reply", "text": "Size?", "quick_replies": [{"title": "Small"}]}`)+`}`)
	s.visit("#/new/shop")
	s.model.calls("sizes", `{}`)
	s.model.says("Choose.")
	s.send("Sizes?")
	s.see(".offer button", "Small")
	s.see(".call .files")
}
