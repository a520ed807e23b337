package ui_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// inspect checks the page at both widths. With TROUPE_SCREENSHOTS set to a folder, it saves pictures there.
func (s *site) inspect(name string) {
	s.tb.Helper()
	for _, size := range []struct {
		name          string
		width, height int64
	}{{"phone", 375, 760}, {"desk", 1280, 800}} {
		s.do(chromedp.EmulateViewport(size.width, size.height))
		if faults := call[[]string](s.tab, probe+".faults"); len(faults) > 0 {
			s.tb.Errorf("%s, %s: unnamed or too wide: %q", name, size.name, faults)
		}
		folder := os.Getenv("TROUPE_SCREENSHOTS")
		if folder == "" {
			continue
		}
		for _, theme := range []string{"dark", "light"} {
			s.prefer(theme)
			s.holds(`() => document.getAnimations().every((a) => a.effect.getTiming().iterations === Infinity)`)
			picture, err := chromedp.Run(s.ctx, chromedp.CaptureScreenshot())
			s.check(err)
			s.check(os.WriteFile(filepath.Join(folder, name+"-"+size.name+"-"+theme+".png"), picture, 0o644))
		}
	}
}

func (s *site) prefer(theme string) {
	s.tb.Helper()
	_, err := chromedp.Call(s.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
	})
	s.check(err)
}

func TestEveryPageFitsAndNamesItsControls(t *testing.T) {
	s := start(t)
	s.inspect("start")
	s.visit("#/inbox")
	s.inspect("inbox-empty")

	s.visit("#/")
	s.model.will(piece{reasoning: "They want the cost of three parts."}, piece{tool: "calculator", arguments: `{"expressions":["24 + 2*18.5"]}`})
	s.model.says("A new chain and two tyres come to **£61**.\n\n| Part | Each | Total |\n|---|--:|--:|\n| Chain | £24.00 | £24.00 |\n| Tyre × 2 | £18.50 | £37.00 |\n\n" +
		"- [x] In stock\n- [ ] Fitted\n\n```sh\ntroupe run \"Book it in for Friday, and tell me when the shop opens\"\n```")
	s.send("What would a chain and two tyres cost?")
	s.answered("£61")
	s.inspect("chat")
	s.click("calculator")
	s.click("Inspector")
	s.inspect("inspector")
	s.click("3 utilities")
	s.inspect("switches")
	s.press(kb.Escape)

	s.visit("#/new/desk")
	s.model.calls("route_to_agent", `{"next_action_agent":"repairs","next_action_reason":"a noise from the brakes"}`)
	s.model.says("Clean the rims with alcohol first.")
	s.attach("drop", "brake.png", "")
	s.see(".staged", "")
	s.send("My brakes squeal")
	s.answered("Clean the rims")
	s.send("And if that does not help?")
	s.see(".note-alert", "No answer")
	s.inspect("router")

	s.visit("#/new/booking")
	s.model.calls("take_turn", `{"message":"Hello! Who is the booking for, and what do you ride?","agenda":[{"title":"You and your bicycle","resource":1},{"title":"What needs doing","resource":2},{"title":"Choose a day","resource":1},{"title":"Confirm","resource":1}]}`)
	s.click("Start the conversation")
	s.answered("Hello!")
	s.model.calls("orders_Find", `{"order":"B1001"}`)
	s.model.calls("take_turn", `{"artifact":{"name":"Ada Okafor","bicycle":"Green tourer","work_needed":["Fit a new saddle"]},"message":"Thanks, Ada. That saddle came on **3 March**, so it is still under warranty. We can fit a new one, or refund it as well."}`)
	s.send("Ada Okafor, a green tourer. The saddle from order B1001 has split, so fit a new saddle.")
	s.answered("Hello!", "Thanks, Ada")
	s.model.calls("refunds_Issue", `{"order":"B1001","reason":"The saddle split within its warranty"}`)
	s.send("A refund, please.")
	s.see(".call .state", "ms", "Needs approval")
	s.see(".sidebar .count", "1")
	s.inspect("guide")
	s.click("Close the panel")
	s.inspect("approval")
	s.click("More")
	s.inspect("menu")
	s.press(kb.Escape)

	s.save("tools/custom/weather/manifest.json", "{\n  \"functions\": [\n}")
	for _, page := range [][2]string{{"inbox", "inbox"}, {"agents", "agents"}, {"agent", "agents/helper"}, {"forms", "agents/booking/forms"}, {"missing", "nowhere"}, {"tools", "tools"}} {
		s.visit("#/" + page[1])
		s.inspect(page[0])
	}
	s.click("orders")
	s.click("Try orders_Find")
	s.write("order", "B1001")
	s.click("Run")
	s.see(".trial-result", "B1001 was delivered")
	s.inspect("trial")
	s.press(kb.Escape)

	s.visit("#/agents/repairs")
	s.write("Instruction", "You are a patient mechanic.")
	s.save("agents/repairs.md", "You are the shop's best mechanic.\n")
	s.see(".conflict", "best mechanic")
	call[bool](s.tab, `() => !document.querySelector(".conflict").scrollIntoView({block: "center"})`)
	s.inspect("conflict")

	s.expect("401")
	s.click("Sign out")
	s.see("h1", "Sign in")
	s.inspect("sign-in")
}

func TestTheThemeFollowsTheSystemUntilItIsSwitched(t *testing.T) {
	s := start(t)
	const isDark = `(dark) => parseInt(getComputedStyle(document.body).backgroundColor.slice("rgb(".length)) < 128 === dark`
	s.prefer("light")
	s.holds(isDark, false)
	s.prefer("dark")
	s.holds(isDark, true)
	s.click("Switch between light and dark")
	s.reload()
	s.holds(isDark, false)
}

func TestOnAPhoneTheMenuIsADrawer(t *testing.T) {
	s := start(t)
	s.do(chromedp.EmulateViewport(375, 760))
	s.see(".sidebar")
	s.click("Open the menu")
	s.inspect("drawer")
	s.do(chromedp.EmulateViewport(375, 760))
	s.click("Agents")
	s.see("h1", "Agents")
	s.see(".sidebar")
}

func TestAChatNeedsNoMouse(t *testing.T) {
	s := start(t)
	opened := make(chan struct{})
	s.model.will(piece{hold: opened}, piece{tool: "refunds_Issue", arguments: `{"order":"B1001"}`})
	s.model.says("Done.")
	s.see(":focus[aria-label=Message]", "")
	s.send("Refund it")
	close(opened)
	s.see(".decision", "B1001")
	s.see("[aria-live].unseen", "waiting for a decision")
	s.until(func() error {
		if s.press(kb.Tab); !call[bool](s.tab, `() => document.activeElement.textContent === "Approve"`) {
			return errors.New("the Tab key never reaches Approve")
		}
		return nil
	})
	s.press(kb.Enter)
	s.answered("Done.")
	s.see(".verdict:focus", "Approved")
	s.see("[aria-live].unseen", "helper: Done.")
}
