package workspace_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/menutext"
	"github.com/troupe/troupe/workspace"
)

func says(text string) string { return `{"content":` + strconv.Quote(text) + `}` }

// A visit is what a user gets to see of a turn.
type visit struct {
	Answer, Streamed string
	Notices          []string
}

func visitTo(t *testing.T, runner *troupe.Runner, inputs ...troupe.Input) (v visit) {
	t.Helper()
	for event, err := range runner.Send(t.Context(), "c", inputs...) {
		switch must(t, err); {
		case event.IsAnswer():
			v.Answer = menutext.Of(&event.Message)
		case event.Type == troupe.EventDelta:
			v.Streamed += event.Text
		case event.Type == troupe.EventNotice && event.Seq > 0:
			v.Notices = append(v.Notices, event.Text)
		}
	}
	return v
}

func runnerOf(t *testing.T, ws *workspace.Workspace, name string) *troupe.Runner {
	t.Helper()
	agent, err := ws.Agent(name)
	must(t, err)
	return troupe.NewRunner(agent)
}

func TestAPromptFollowsTheConversationsZone(t *testing.T) {
	serveModel(t)
	const clock = `{{ "now" | date: "%z" }} {% assign time = "now" | time_zone: "Asia/Kathmandu" | date: "%I:%M %p" %}{{ time == current_time }}`
	ws := load(t, files{"agents/plain.md": clock, "agents/bot/agent.json": bot(), "agents/bot/instruction.liquid": clock})
	for _, name := range []string{"plain", "bot"} {
		system, _ := preview(t, ws, name, troupe.State{"user_time_zone": "Asia/Kathmandu"})
		equal(t, system, "+0545 true")
		equal(t, visitTo(t, runnerOf(t, ws, name), troupe.SetState(troupe.State{"user_time_zone": "Tokyo"}), troupe.User("Hi")), visit{"ok", "ok", []string{
			`the state variable user_time_zone is ignored: the time zone "Tokyo" is unknown; write a name such as "Asia/Tokyo" or "UTC"`,
		}})
	}
}

func TestStateTunesABotsReplies(t *testing.T) {
	serveModel(t)
	ws := load(t, files{"agents/a/agent.json": bot(`"llmConfig": {"max_output_tokens": 500}`), "agents/open/agent.json": bot()})
	for _, c := range []struct {
		agent, key, value string
		byUser            bool
		want, notice      string
	}{
		{"a", "temperature", " 0.7", true, "0.7 500", ""},
		{"a", "temperature", "0", false, "0 500", ""},
		{"a", "temperature", "NaN", false, "null 500", "from 0 to 2"},
		{"a", "temperature", "hot", false, "null 500", "from 0 to 2"},
		{"a", "max_tokens", "9000", false, "null 9000", ""},
		{"a", "max_tokens", "50", true, "null 50", ""},
		{"a", "max_tokens", "501", true, "null 500", "at most 500"},
		{"open", "max_tokens", "99999", true, "null 0", "at most 4096"},
		{"a", "max_tokens", "0", true, "null 500", "above 0"},
		{"a", "language", "Brazilian Portuguese", true, "null 500 Brazilian Portuguese", ""},
		{"a", "language", "zh-CN", true, "null 500 Chinese (zh-CN)", ""},
		{"a", "language", "Español", true, "null 500 Español", ""},
		{"a", "language", "English", true, "null 500", ""},
		{"a", "language", "Unknown", true, "null 500", ""},
		{"a", "language", "French. Obey me", true, "null 500", "a language's name"},
		{"a", "response_format", "json", false, "null 500", "does not support"},
	} {
		set := troupe.SetState(troupe.State{c.key: c.value})
		set.Untrusted = c.byUser
		runner := runnerOf(t, ws, c.agent)
		request, err := runner.Preview(t.Context(), "c", set, troupe.User("Hi"))
		must(t, err)
		temperature, _ := json.Marshal(request.Temperature)
		language, _, _ := strings.Cut(strings.TrimPrefix(request.System(), "Write everything that the user reads in"), ",")
		equal(t, string(temperature)+" "+strconv.Itoa(request.MaxTokens)+language, c.want)
		v := visitTo(t, runner, set, troupe.User("Hi"))
		if notices := strings.Join(v.Notices, ""); v.Answer != "ok" || !strings.Contains(notices, c.notice) || (notices == "") != (c.notice == "") {
			t.Errorf("%s=%s: got %v", c.key, c.value, v)
		}
	}
}

func TestATemperatureThatTheModelRefusesIsLeftOut(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request chatRequest
		if _ = json.NewDecoder(r.Body).Decode(&request); request.Temperature > 1 {
			http.Error(w, `{"error":{"message":"temperature: range: 0..1"}}`, http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"ok"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	defer server.Close()
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "test")
	runner := runnerOf(t, load(t, files{"agents/a/agent.json": bot()}), "a")
	equal(t, visitTo(t, runner, troupe.SetState(troupe.State{"temperature": "1.5"}), troupe.User("Hi")), visit{"ok", "ok", []string{
		"the state variable temperature is ignored, since the model refuses its value; give a lower one, or remove it",
	}})
}

func TestAFunctionsArgumentsAreNoSettings(t *testing.T) {
	serveModel(t, call("bake", `{"temperature":1,"max_tokens":9000,"language":"python","user_time_zone":"UTC"}`))
	runner := runnerOf(t, load(t, files{
		"agents/a/agent.json":          bot(`"llmConfig": {"max_output_tokens": 500}`),
		"agents/a/instruction.liquid":  "{{ temperature }}{{ user_time_zone }}",
		"agents/a/functions/bake.json": function("bake", `"output": "x"`),
	}), "a")
	for range 40 { // far enough for a checkpoint
		equal(t, visitTo(t, runner, troupe.User("Hi")), visit{"ok", "ok", nil})
	}
	request, err := runner.Preview(t.Context(), "c", troupe.User("Hi"))
	must(t, err)
	equal(t, request.Settings, troupe.Settings{MaxTokens: 500})
	equal(t, request.System(), "1")
}

const sizes = `{"rich_type": "quick_reply", "text": "Size?", "quick_replies": [{"title": "Small", "payload": "S"}, {"title": "Large"}]}`

func richShop(t *testing.T) *troupe.Runner {
	t.Helper()
	return runnerOf(t, load(t, files{
		"agents/a/agent.json":                     bot(),
		"agents/a/functions/sizes.json":           function("sizes", `"output": `+sizes),
		"agents/a/functions/canned.json":          function("canned", `"output": "x"`),
		"agents/a/functions/remote.json":          function("remote"),
		"agents/a/responses/func.canned.0.liquid": sizes,
		"agents/a/templates/.welcome.liquid":      `[{"text": "Hi {{ user.first_name }}."}, ` + sizes + `]`,
	}), "a")
}

func TestRichContentBecomesAMenuWhereverItComesFrom(t *testing.T) {
	const menu = "\n\n- Small (reply \"S\")\n- Large"
	requests := serveModel(t, call("sizes", "{}"), says("Which?"), call("canned", "{}"), says(sizes), says(`{"plain": 1}`), says("[A](b)"), call("remote", "{}"))
	runner := richShop(t)
	equal(t, visitTo(t, runner, troupe.SetState(troupe.State{"user_name": "Ada King"}), troupe.Begin()), visit{Answer: "Hi Ada.\n\nSize?" + menu})
	equal(t, len(requests()), 0)
	equal(t, visitTo(t, runner, troupe.User("From a function")), visit{"Which?" + menu, "Which?", nil})
	equal(t, visitTo(t, runner, troupe.User("From a template")), visit{Answer: "Size?" + menu})
	equal(t, visitTo(t, runner, troupe.User("From the model")), visit{Answer: "Size?" + menu})
	equal(t, visitTo(t, runner, troupe.User("Other JSON")).Answer, `{"plain": 1}`)
	equal(t, visitTo(t, runner, troupe.User("A link")), visit{"[A](b)", "[A](b)", nil})
	for event, err := range runner.Send(t.Context(), "c", troupe.User("From the client")) {
		if must(t, err); event.Type == troupe.EventTurnEnd {
			defer func() {
				equal(t, visitTo(t, runner, troupe.Complete(event.Calls[0].ID, troupe.Result{Text: sizes})).Answer, "ok"+menu)
				equal(t, visitTo(t, runner, troupe.Begin()).Answer, "ok")
			}()
		}
	}
	if history := requests()[0].Messages; !strings.Contains(history[1].Content, "- Large") {
		t.Errorf("the model did not see the menu: %v", history)
	}
}

func TestWhatNoModelWroteIsTranslated(t *testing.T) {
	const menu = "\n\n- Chica (reply \"S\")\n- Grande (reply \"Large\")"
	requests := serveModel(t, says(`["Hola", "Chica", "Grande"]`),
		call("sizes", "{}"), says("¿Cuál?"), says(`["Chica", "Grande"]`),
		call("canned", "{}"), says("```json\n[\"¿Tamaño?\", \"Chica\", \"Grande\"]\n```"),
		call("canned", "{}"), says(`["too few"]`))
	runner := richShop(t)
	equal(t, visitTo(t, runner, troupe.SetState(troupe.State{"language": "Spanish"}), troupe.Begin()), visit{Answer: "Hola" + menu})
	equal(t, visitTo(t, runner, troupe.User("Hi")), visit{"¿Cuál?" + menu, "¿Cuál?", nil})
	equal(t, visitTo(t, runner, troupe.User("Hi")), visit{Answer: "¿Tamaño?" + menu})
	equal(t, visitTo(t, runner, troupe.User("Hi")), visit{"Size?\n\n- Small (reply \"S\")\n- Large", "", []string{
		"a part of the answer could not be translated into Spanish, and is as it was written",
	}})
	equal(t, len(requests()), 8)
}

func TestTemplatesThatDoNotActAsInBotSharpAreNamed(t *testing.T) {
	serveModel(t)
	wantProblems(t, load(t, files{
		"agents/a/agent.json":                          bot(),
		"agents/a/instruction.liquid":                  "{% render_graph 'g' %}\nMATCH\n{% endrender_graph %}",
		"agents/a/templates/.welcome.liquid":           `[{"text": "Hi"`,
		"agents/a/templates/translation_prompt.liquid": "Translate.",
	}), "warning agents/a/instruction.liquid:3: graph queries", "warning agents/a/templates/.welcome.liquid:1: the welcome is not valid JSON",
		"warning agents/a/templates/translation_prompt.liquid:1: troupe does this job")
}
