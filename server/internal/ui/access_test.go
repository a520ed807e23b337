package ui_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/troupe/troupe/workspace"
)

func TestTheTokenBecomesACookie(t *testing.T) {
	s := start(t)
	equal(t, call[[]string](s.tab, `() => [location.href, document.cookie]`), []string{s.url, ""})
	s.expect("401")
	s.click("Sign out")
	s.write("Token", "<b>wrong")
	s.press(kb.Enter)
	s.see("[role=alert]", "not valid")
	s.write("Token", token)
	s.click("Sign in")
	s.see(".start h2", "helper")

	s.write("Message", "Half a thought")
	s.holds(`async () => (await fetch("api/session", {method: "DELETE"})).ok`)
	s.click("Agents")
	s.click("Sign in again")
	s.write("Token", token)
	s.click("Sign in")
	s.seeValue("Message", "Half a thought")
}

// startWithUsers also returns a maker of tokens. The claim "staff" makes an admin.
func startWithUsers(t *testing.T, userState ...string) (s *site, tokenOf func(jwt.MapClaims) string) {
	t.Helper()
	issuer, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = issuer.Server.Close() })
	s = start(t, func(settings *workspace.ServerSettings) {
		settings.OIDC = workspace.OIDC{Issuer: issuer.Issuer(), Audience: "troupe", AdminClaim: "staff"}
		settings.UserState = userState
	})
	return s, func(claims jwt.MapClaims) string {
		claims["iss"], claims["aud"], claims["exp"] = issuer.Issuer(), "troupe", time.Now().Add(time.Hour).Unix()
		signed, err := issuer.Keypair.SignJWT(claims)
		s.check(err)
		return signed
	}
}

func TestAUserGetsASmallerPage(t *testing.T) {
	s, tokenOf := startWithUsers(t)
	s.asAdmin("POST", "conversations", `{"title":"Not hers"}`)
	s.signIn(tokenOf(jwt.MapClaims{"sub": "ada", "name": "Ada"}))
	s.see(".sidebar a", "New chat", "Agents", "Inbox")

	s.model.will(piece{reasoning: "A secret."}, piece{tool: "refunds_Issue", arguments: `{"order":"B1001"}`})
	s.model.says("Done.")
	s.send("Refund it")
	s.click("Approve")
	s.answered("Done.")
	s.click("refunds_Issue")
	s.see(".call .caption", "ARGUMENTS")
	s.see(".reasoning, [title=Inspector]")

	s.model.calls("researcher", `{"request":"Sort it out"}`)
	s.model.calls("refunds_Issue", `{"order":"B1002"}`)
	s.send("And the other")
	s.see(".call .call .decision", "order B1002")
	s.asAdmin("PUT", "conversations/"+s.conversation()+"/takeover", "")
	s.see(".banner", "talking to a member of staff")
	s.see(".banner button, .decision")
	s.send("Hello?")
	s.asAdmin("POST", "conversations/"+s.conversation()+"/replies", `{"text":"Hello."}`)
	s.answered("Done.", "Hello.")
	equal(t, s.userMessages(), []string{"Refund it", "And the other", "Hello?"})

	s.click("3 utilities")
	s.click("orders")
	s.see(".check:has(:disabled)", "orders")
	s.press(kb.Escape)
	s.click("More")
	s.see(".menu .button", "Rename", "text", "JSON", "Delete")
	s.press(kb.Escape)

	s.click("helper")
	s.see(".card", "calculator orders refunds")
	s.see("main :is(button, input, textarea)")
	s.inspect("user-agent")
	s.visit("#/agents")
	s.see("main button")
	s.visit("#/tools")
	s.see(".empty", "no page")
}

func TestAUserIsLedOnlyToTheirAgents(t *testing.T) {
	s, tokenOf := startWithUsers(t)
	s.save("agents/desk.md", strings.Replace(s.file("agents/desk.md"), "type:", "access: users\ntype:", 1))
	s.visit("#/agents")
	s.see(".agent-card .block", "Admins only", "For users", "For users", "Admins only", "Admins only", "Admins only", "Admins only")
	s.inspect("access")

	s.signIn(tokenOf(jwt.MapClaims{"sub": "ada"}))
	s.see(".others a", "desk")
	s.click("3 utilities")
	s.click("orders")
	s.click("orders") // until the chat begins, a switch can be put back
	s.seeValue("orders", "true")
	s.press(kb.Escape)
	s.visit("#/agents")
	s.see(".agent-card h2", "desk", "helper")
	for _, route := range []string{"#/new/repairs", "#/agents/repairs"} {
		s.visit(route)
		s.see(".empty", "No agent named repairs is open to you")
	}

	s.visit("#/new/desk")
	s.see(".agent-link[href]", "desk")
	s.model.calls("route_to_agent", `{"next_action_agent":"repairs","next_action_reason":"brakes"}`)
	s.model.says("Clean them.")
	s.send("They squeal")
	s.answered("Clean them.")
	s.see(".agent-link:not([href])", "repairs")

	s.save("agents/desk.md", strings.Replace(s.file("agents/desk.md"), "access: users", "access: admins", 1))
	s.save("agents/helper.md", strings.Replace(s.file("agents/helper.md"), "utilities:", "access: admins\nutilities:", 1))
	s.visit("#/agents")
	s.see(".empty", "No agent is open to you")
	s.visit("#/")
	s.see(".empty", "No agent is open to you")
	s.inspect("no-agents")
}

func TestAssetsNeedTheCookieAndAreRevalidated(t *testing.T) {
	s := start(t)
	s.expect("401", "404")
	status := func(path, options string) int {
		return call[int](s.tab, `async (path) => {
			const etag = (await fetch("ui/main.js")).headers.get("ETag");
			return (await fetch(path, `+options+`)).status;
		}`, path)
	}
	equal(t, status("ui/main.js", `{headers: {"If-None-Match": etag}}`), http.StatusNotModified)
	equal(t, status("ui/api.js", `{headers: {"If-None-Match": etag}}`), http.StatusOK)
	equal(t, status("ui/main.js", `{credentials: "omit", cache: "no-store"}`), http.StatusUnauthorized)
	equal(t, status("ui/chat", `{}`), http.StatusNotFound)
	equal(t, status("ui/..%2Findex.html", `{}`), http.StatusNotFound)
}
