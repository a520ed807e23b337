package ui_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/troupe/troupe"
)

func forbiddenHost(t *testing.T) *httptest.Server {
	host := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	t.Cleanup(host.Close)
	return host
}

func TestHostileTextStaysText(t *testing.T) {
	s := start(t)
	remote := forbiddenHost(t)
	const tag = `<img id=hit src=x onerror=hit=1>`
	hostile := tag + ` <script>hit=1</script> [a](javascript:hit=1) <javascript:hit=1> [b](JaVa&#9;Script:hit=1) [c](data:text/html,x) [d](api/me) ![e](` + remote.URL + `/pixel)`
	// inert checks that the text has reached each of the places, and done nothing.
	inert := func(places ...string) {
		t.Helper()
		for _, place := range places {
			s.holds(`(place, tag) => [...document.querySelectorAll(place)].some((e) => e.textContent.includes(tag))`, place, tag)
		}
		equal(t, call[[]string](s.tab, `(remote) => [
			...(window.hit ? ["a script ran"] : []),
			...[...document.querySelectorAll("#hit, body script, img:not([src^='ui/'])")].map((e) => e.outerHTML),
			...[...document.links].filter((a) => a.href.startsWith(remote) ? a.rel !== "noopener noreferrer" : !/^(#\/|api\/(conversations|agents)\/)/.test(a.getAttribute("href"))).map((a) => a.href),
		]`, remote.URL), []string{})
	}

	s.attach("drop", tag+".html", hostile)
	s.see(".staged", tag)
	s.model.will(piece{reasoning: hostile}, piece{tool: tag, arguments: `{}`})
	s.model.calls("refunds_Issue", `{"order":`+quote(hostile)+`}`)
	s.send(hostile)
	inert(".bubble", ".user .file", ".chats", ".top-bar", ".decision")
	chat := "#/chat/" + s.conversation()
	s.visit("#/inbox")
	inert(".card h2", ".decision")

	s.visit(chat)
	hold := make(chan struct{})
	s.model.will(piece{text: hostile}, piece{hold: hold})
	s.click("Approve")
	inert(".draft")
	close(hold)
	s.answered(tag)
	s.see(".markdown a", "Image e")
	s.click("Inspector")
	s.holds(`() => [...document.querySelectorAll("details")].every((details) => details.open = true)`)
	inert(".markdown", ".reasoning", ".call.good .pairs", ".call.good .verbatim", ".call:not(.good)", ".turn")

	s.visit("#/new/booking")
	s.model.calls("take_turn", fmt.Sprintf(`{"message":%[1]s,"artifact":{"bicycle":%[1]s},"agenda":[{"title":%[1]s,"resource":5}]}`, quote(hostile)))
	s.click("Start the conversation")
	inert(".markdown", ".timeline", ".answers")
	s.click("All forms")
	inert("td")

	s.save("agents/odd.md", "---\ndescription: "+quote(hostile)+"\n"+quote(tag)+": 1\n---\n"+hostile)
	s.save("tools/custom/orders/manifest.json", `{"functions": [{"name": "Find", "command": "true", "description": `+quote(hostile)+`}]}`)
	s.visit("#/agents")
	inert(".agent-card")
	s.visit("#/agents/odd")
	inert(".profile", ".problem", ".prompt")
	s.visit("#/new/odd")
	inert(".start")
	s.visit("#/tools")
	inert(".problem", ".utility")
	s.visit("#/new/" + tag)
	inert(".empty")
}

func TestThePolicyForbidsMarkupFromText(t *testing.T) {
	s := start(t)
	s.expect("Trusted", "Content Security Policy")
	s.holds(`() => { try { document.body.innerHTML = "<b>" } catch { return true } }`)
	s.holds(`(remote) => new Promise((resolve) => {
		addEventListener("securitypolicyviolation", (event) => event.effectiveDirective === "img-src" && resolve(true));
		new Image().src = remote;
	})`, forbiddenHost(t).URL)
}

func TestAnotherOriginChangesNothing(t *testing.T) {
	s := start(t)
	s.model.calls("refunds_Issue", `{"order":"B1001"}`)
	s.send("Refund it")
	s.see(".decision", "B1001")
	s.see(".activity")
	id, file := s.conversation(), s.file("agents/helper.md")
	log, err := s.store.Read(t.Context(), id, 0, 0)
	s.check(err)

	// Another port is the hardest case: it is the same site, so the browser sends the cookie.
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<!doctype html><body>") }))
	defer other.Close()
	s.expect("CORS", "net::ERR_", "401", "403", "frame-ancestors")
	s.do(chromedp.Navigate(other.URL))
	equal(t, call[[]string](s.tab, `async (url, id, call) => {
		const chat = "api/conversations/" + id, read = [];
		for (const [method, path, body] of [
			["GET", chat], ["POST", "api/conversations", {}], ["POST", chat + "/messages", {text: "x"}], ["POST", chat + "/calls/" + call, {approve: true}],
			["POST", chat + "/cancel"], ["PUT", chat + "/takeover"], ["DELETE", chat], ["POST", "api/agents", {name: "planted"}], ["DELETE", "api/session"],
		]) for (const mode of ["cors", "no-cors"]) {
			await fetch(url + path, {method, mode, credentials: "include", body: JSON.stringify(body)}).then((r) => r.ok && read.push(path), () => {});
		}
		const frame = Object.assign(document.createElement("iframe"), {name: "frame", src: url});
		const loaded = () => new Promise((resolve) => frame.onload = resolve);
		document.body.append(frame);
		await loaded();
		const form = Object.assign(document.createElement("form"), {method: "post", action: url + chat + "/cancel", target: "frame"});
		document.body.appendChild(form).submit();
		await loaded();
		return read;
	}`, s.url, id, troupe.Waiting(log)[0].CallID), []string{})

	all, err := s.store.List(t.Context(), troupe.Query{})
	s.check(err)
	equal(t, []int{len(all), int(all[0].Seq)}, []int{1, len(log)})
	equal(t, s.file("agents/helper.md"), file)
	s.do(chromedp.Navigate(s.url + "#/agents"))
	s.see(".agent-card h2", "booking", "desk", "helper", "panel", "repairs", "researcher", "review")
}
