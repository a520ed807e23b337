package guide_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/group"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/route"
)

var (
	say, equal, contains = modeltest.Say, agenttest.Equal, agenttest.Contains
	closing              = turn(`"message":""`)
)

const patientSchema = `{"type":"object","required":["name","born"],"$defs":{"drug":{"type":"object","required":["name"],"properties":{"name":{"type":"string"},"mg":{"type":"integer"}}}},
"properties":{"name":{"type":"string"},"born":{"type":"string","format":"date"},"zip":{"type":"string","pattern":"^\\d{5}$"},"drugs":{"type":"array","items":{"$ref":"#/$defs/drug"}}}}`

// turn is a call of take_turn whose arguments arrive three bytes at a time.
func turn(members ...string) (reply modeltest.Reply) {
	for text := "{" + strings.Join(members, ",") + "}"; text != ""; text = text[min(3, len(text)):] {
		reply.Chunks = append(reply.Chunks, troupe.Chunk{Call: &troupe.CallChunk{Name: guide.TurnTool, Arguments: text[:min(3, len(text))]}})
	}
	return reply
}

func message(text string) string { return fmt.Sprintf(`"message":%q`, text) }

// plan titles its items a, b, c and so on.
func plan(resources ...any) string {
	var items []string
	for i, resource := range resources {
		items = append(items, fmt.Sprintf(`{"title":"%c","resource":%#v}`, 'a'+i, resource))
	}
	return `"agenda":[` + strings.Join(items, ",") + "]"
}

type rig struct {
	*agenttest.Conversation
	guide *guide.Guide
	model *modeltest.Model
}

func newRig(t *testing.T, budget guide.Budget, replies ...modeltest.Reply) *rig {
	schema, err := troupe.ParseSchema([]byte(patientSchema))
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{model: modeltest.New(replies...)}
	r.guide = &guide.Guide{Assistant: &troupe.Assistant{Name: "g", Model: r.model}, Artifact: schema, Budget: budget, Rules: []string{"Be kind."}}
	r.Conversation = agenttest.New(t, r.guide)
	return r
}

func (r *rig) all() (all []guide.Progress) {
	for _, event := range r.Log() {
		if p, ok := guide.ProgressOf(event); ok {
			all = append(all, p)
		}
	}
	return all
}

func (r *rig) progress() guide.Progress { return r.all()[len(r.all())-1] }

// heard returns the end of a request: the last result or message, and the note.
func (r *rig) heard(request int) string {
	messages := r.model.Requests()[request].Messages
	return messages[len(messages)-2].Text + "\n" + messages[len(messages)-1].Text
}

func exact(turns int) guide.Budget { return guide.Budget{Turns: turns, Exact: true} }

func TestAgendasAreCheckedAndRepaired(t *testing.T) {
	numbered := strings.Replace(plan(3, 4, 3, 2), `"a"`, "1", 1)
	for name, test := range map[string]struct {
		budget    guide.Budget
		proposals []string
		complaint string
		stored    string
	}{
		"accepted":        {exact(14), []string{plan(1, 2, 2, 3, 3, 3)}, "", "[{b 2} {c 2} {d 3} {e 3} {f 3}]"},
		"numeric title":   {exact(12), []string{numbered, plan(3, 4, 3, 2)}, "item 1's title must be text, not 1", "[{a 2} {b 4} {c 3} {d 2}]"},
		"wrong sum":       {exact(11), []string{plan(4, 3)}, "", "[{a 5} {b 5}]"},
		"a fraction":      {exact(3), []string{plan("0.6 turns", 2), plan("1", 2.0)}, `not "0.6 turns"`, "[{b 2}]"},
		"a range":         {exact(3), []string{plan("5-20"), plan(3)}, `not "5-20"`, "[{a 2}]"},
		"never repaired":  {exact(11), []string{plan(4, "x"), plan(4, "x"), plan(4, 3.5)}, `not "x"`, "[{a 8} {b 2}]"},
		"too many items":  {exact(2), []string{plan(1, 1, 1)}, "", "[{b; c 1}]"},
		"under a maximum": {guide.Budget{Turns: 9}, []string{plan(2, 1)}, "", "[{a 1} {b 1}]"},
		"over a maximum":  {guide.Budget{Turns: 3}, []string{plan(9, 1)}, "", "[{a 1} {b 1}]"},
		"with no budget":  {guide.Budget{}, []string{plan("x")}, "", "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			var replies []modeltest.Reply
			for i, proposal := range test.proposals {
				replies = append(replies, turn(proposal, message(fmt.Sprint("try ", i))))
			}
			r := newRig(t, test.budget, replies...)
			equal(t, r.Send(troupe.Begin()), "g: try 0")
			equal(t, fmt.Sprint(r.progress().Agenda), test.stored)
			equal(t, len(r.model.Requests()), len(replies))
			if test.complaint != "" {
				contains(t, r.heard(1), test.complaint)
			}
		})
	}
}

func TestTenTurnsCostElevenCalls(t *testing.T) {
	replies := []modeltest.Reply{turn(plan(2, 1, 7), message("1"))}
	for i := 2; i <= 10; i++ {
		replies = append(replies, turn(message(fmt.Sprint(i))))
	}
	r := newRig(t, exact(10), append(replies, turn(`"artifact":{"name":"Ada","zip":"Ada"}`))...)
	r.Send(troupe.Begin())
	for i := 2; i <= 10; i++ {
		equal(t, r.progress().Ended, false)
		equal(t, r.Say("Ada"), fmt.Sprint("g: ", i))
	}
	equal(t, len(r.model.Requests()), 11)
	contains(t, r.heard(0), "Agenda:\nNone")
	contains(t, r.heard(1), "Agenda:\n1. [1 turn] a\n2. [1 turn] b\n3. [7 turns] c\nTotal = 9 turns")
	contains(t, r.heard(9), "last turn")
	contains(t, r.model.Requests()[0].System(), "- Be kind.")
	agenttest.ExtendEachOther(t, r.model.Requests())

	log := r.Log()
	stored, _ := json.Marshal(log[len(log)-3])
	contains(t, string(stored), `"artifact":{"name":"Ada"},"agenda":[],"remaining":0,"ended":true`)
	equal(t, r.progress().Missing, []string{"born"})
	_, err := r.Try(troupe.User("more"))
	equal(t, errors.Is(err, guide.ErrEnded), true)
	equal(t, []int{len(r.all()), len(r.model.Requests())}, []int{10, 11})
}

func TestFieldsAreCheckedOneByOne(t *testing.T) {
	r := newRig(t, guide.Budget{},
		turn(`"artifact":{"drugs":[{"name":"x","mg":"5"}],"Name":"Ada","born":"May 3rd, 1990","zip":null,"pet":"cat"}`, message("one")),
		turn(`"artifact":{"born":"1990-05-03","zip":"1"}`), turn(`"artifact":{"zip":"12"}`),
		turn(`"artifact":{"name":"","zip":"123"}`, message("two")),
		turn(`"artifact":{"zip":"12345"}`, message("three")))
	equal(t, r.Say("Ada, born May 3rd, 1990, zip 1 or 12. I take x, 5 mg."), "g: one")
	contains(t, r.heard(1), `"born"`)
	contains(t, r.heard(1), `"pet"`)
	equal(t, string(r.progress().Artifact), `{"name":"Ada","born":"1990-05-03","drugs":[{"name":"x","mg":5}]}`)
	equal(t, r.progress().Failures, map[string]int{"zip": 2})
	equal(t, r.Say("123"), "g: two")
	contains(t, r.heard(3), "Do not ask again for: zip")
	r.Say("12345")
	contains(t, string(r.progress().Artifact), `{"name":"Ada","born":"1990-05-03","zip":"12345"`)
	equal(t, []bool{r.progress().Remaining == nil, r.progress().Failures == nil}, []bool{true, true})
}

// shown returns what a listener has on its screen before the answer, with | for a reset.
func shown(events []troupe.Event) (text string) {
	for _, event := range events {
		switch event.Type {
		case troupe.EventDelta:
			text += event.Text
		case troupe.EventReset:
			text += "|"
		}
	}
	return text
}

func TestEarlyEnds(t *testing.T) {
	bye := turn(message("Bye é😀"), `"end":true`)
	for name, test := range map[string]struct {
		budget  guide.Budget
		replies []modeltest.Reply
		shown   string
		ended   bool
	}{
		"within a maximum": {guide.Budget{Turns: 5}, []modeltest.Reply{bye, closing}, "Bye é😀", true},
		"with no budget":   {guide.Budget{}, []modeltest.Reply{bye, say("Nothing to add.")}, "Bye é😀", true},
		"refused":          {exact(5), []modeltest.Reply{bye, turn(message("On."))}, "Bye é😀|On.", false},
		"insisted on":      {exact(5), []modeltest.Reply{bye, bye, bye}, "Bye é😀|Bye é😀|Bye é😀|", false},
		"by the user":      {exact(5), []modeltest.Reply{turn(message("Bye"), `"end":true,"user_quit":true`), {Err: errors.New("down")}}, "Bye", true},
		"in a repair":      {guide.Budget{}, []modeltest.Reply{turn(message("On."), `"artifact":1`), bye}, "On.", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, test.budget, test.replies...)
			events, err := r.Try(troupe.Begin())
			equal(t, []any{err, shown(events), r.progress().Ended, len(r.model.Requests())}, []any{nil, test.shown, test.ended, len(test.replies)})
		})
	}
}

func TestPlainTextIsTheMessageAndAFailedTurnIsFree(t *testing.T) {
	r := newRig(t, exact(3), say("Hello."), modeltest.Reply{Err: errors.New("down")}, modeltest.Reply{}, turn(), modeltest.Reply{},
		turn(message("First."), plan("x")), say("Second."))
	equal(t, r.Send(troupe.Begin()), "g: Hello.")
	for range 2 {
		if _, err := r.Try(troupe.User("a")); err == nil {
			t.Error("the turn did not fail")
		}
	}
	equal(t, r.Say("b"), "g: First.")
	equal(t, []int{len(r.all()), *r.progress().Remaining}, []int{2, 1})
}

func TestTimeIsWallTime(t *testing.T) {
	for name, test := range map[string]struct {
		budget guide.Budget
		pause  time.Duration
		want   string
	}{
		"minutes":       {guide.Budget{Time: 10 * time.Minute}, 3 * time.Minute, "4 1 0"},
		"exact":         {guide.Budget{Time: 10 * time.Minute, Exact: true}, 3 * time.Minute, "4 1 0 0"},
		"under a guess": {guide.Budget{Time: 30 * time.Second}, 10 * time.Second, "0 1 0"},
		"overrun":       {guide.Budget{Time: 10 * time.Minute}, time.Hour, "4 0"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, test.budget)
				r.guide.Assistant.Model = modeltest.Func(func(*troupe.Request) modeltest.Reply { return turn(message("m")) })
				var left []string
				for r.Send(troupe.Begin()); ; r.Say("ok") {
					if left = append(left, fmt.Sprint(*r.progress().Remaining)); r.progress().Ended {
						break
					}
					time.Sleep(test.pause)
				}
				equal(t, strings.Join(left, " "), test.want)
			})
		})
	}
}

func TestUtilitiesCostNoRepairs(t *testing.T) {
	look := func(n int) modeltest.Reply { return modeltest.Call("look", fmt.Sprintf(`{"n":%d}`, n)) }
	r := newRig(t, exact(4), look(1), turn(plan(1)), look(2), look(3), turn(plan("x"), message("Found.")), turn(plan(4)))
	tool := agenttest.Tool("look", troupe.Result{})
	tool.Approval = troupe.NeedApproval
	r.guide.Assistant.Tools = []*troupe.Tool{tool}
	said := r.Send(troupe.Begin())
	for waits := troupe.Waiting(r.Log()); len(waits) > 0; waits = troupe.Waiting(r.Log()) {
		said += r.Send(troupe.Approve(waits[0].CallID))
	}
	equal(t, []any{said, r.progress().Agenda, len(r.model.Requests())}, []any{"g: Found.", []guide.Item{{"a", 3}}, 6})
}

func TestInARouterControlReturnsWithTheArtifact(t *testing.T) {
	to := modeltest.Call(route.RouteTool, `{"next_action_agent":"g"}`)
	r := newRig(t, exact(2), to, turn(message("Name?")),
		modeltest.Call(route.FallbackTool, `{"reason":"other"}`), say("We open at nine."),
		to, turn(`"artifact":{"name":"Ada","zip":"12345","born":"1990-05-03"}`, message("Bye.")), closing,
		to, turn(message("Again?")))
	r.guide.Protected = []string{"born"}
	r.Conversation = agenttest.New(t, &route.Router{Agent: &troupe.Assistant{Name: "desk", Model: r.model}, Tasks: []route.Task{{Agent: r.guide}}})
	equal(t, r.Send(troupe.SetState(troupe.State{"zip": "own"}), troupe.User("hi")), "g: Name?")
	equal(t, r.Say("when?")+"|"+r.Say("Ada, 12345, 3 May 1990"), "desk: We open at nine.|g: Bye.")
	equal(t, troupe.StateOf(r.Log()), troupe.State{"name": "Ada", "zip": "own", "artifact": `{"name":"Ada","born":"1990-05-03","zip":"12345"}`})
	equal(t, r.Say("anew"), "g: Again?")
	equal(t, []any{string(r.progress().Artifact), r.progress().Turns}, []any{"{}", 1})
}

func TestInAGroup(t *testing.T) {
	r := newRig(t, exact(2), turn(message("Name?")), say("Ada"), turn(`"artifact":{"name":"Ada","zip":"12345"}`, message("Bye.")), turn(), closing)
	r.Conversation = agenttest.New(t, &group.Group{Members: []troupe.Agent{r.guide, &troupe.Assistant{Name: "pupil", Model: r.model}}, Until: group.Contains("Bye")})
	equal(t, r.Say("go to 12345"), "g: Name?; pupil: Ada; g: Bye.")
	equal(t, []any{r.progress().Ended, string(r.progress().Artifact)}, []any{true, `{"zip":"12345"}`}) // the pupil is a model too
}

func TestAStopAfterAnyEventChangesNothing(t *testing.T) {
	script := func(request *troupe.Request) modeltest.Reply {
		n := len(request.Messages)
		switch last, note := request.Messages[n-2], request.Messages[n-1].Text; {
		case strings.Contains(note, "is over"):
			return turn(`"artifact":{"zip":"12345"}`)
		case last.Error:
			return turn(plan(3))
		case last.Text == "plain":
			return say("Plain.")
		case last.Text == "Ada, 12345":
			return turn(`"artifact":{"name":"Ada"}`, message("Bye."))
		}
		return turn(plan("x"), message("Hello."))
	}
	for stop := range int64(30) {
		r := newRig(t, exact(3))
		r.guide.Assistant.Model, r.StopAt = modeltest.Func(script), stop
		said := r.Send(troupe.Begin()) + r.Say("plain") + r.Say("Ada, 12345")
		equal(t, []any{said, len(r.all()), string(r.progress().Artifact)}, []any{"g: Hello.g: Plain.g: Bye.", 3, `{"name":"Ada","zip":"12345"}`})
	}
}

func TestValidate(t *testing.T) {
	for want, budget := range map[string]guide.Budget{"above zero": {Turns: -1}, "not both": {Turns: 1, Time: 1}, "exact budget needs": {Exact: true}} {
		contains(t, fmt.Sprint(newRig(t, budget).guide.Validate()), want)
	}
	_, err := guide.For[[]string](&troupe.Assistant{})
	contains(t, fmt.Sprint(err), `type "object"`)
}

func TestTheClosingPassCannotBeSpentOnAUtility(t *testing.T) {
	r := newRig(t, exact(1), turn(message("Bye.")), closing)
	r.guide.Assistant.Tools = []*troupe.Tool{agenttest.Tool("look", troupe.Result{})}
	r.Say("hi")
	requests := r.model.Requests()
	equal(t, []troupe.ToolChoice{requests[0].ToolChoice, requests[1].ToolChoice}, []troupe.ToolChoice{{Required: true}, {Required: true, Name: guide.TurnTool}})
}

func TestTheLastTurnEndsEvenWithoutAMessage(t *testing.T) {
	blank := turn(`"artifact":{"name":"Ada"}`, message(""))
	r := newRig(t, guide.Budget{Turns: 2}, turn(message("Name?")), blank, blank, blank, turn(`"artifact":{"zip":"12345"}`, message("")))
	r.Say("hi")
	equal(t, r.Say("Ada, 12345"), "g: 👋")
	equal(t, []any{r.progress().Ended, string(r.progress().Artifact)}, []any{true, `{"name":"Ada","zip":"12345"}`})
}

func TestTheOnlyToolIsForcedByName(t *testing.T) {
	r := newRig(t, guide.Budget{}, turn(message("Name?")))
	r.Say("hi")
	equal(t, r.model.Requests()[0].ToolChoice, troupe.ToolChoice{Required: true, Name: guide.TurnTool})
}

func TestACallPaddedWithBlanksIsNoExample(t *testing.T) {
	r := newRig(t, guide.Budget{},
		turn(`"artifact":{"name":"","zip":""}`, message("Name?")), turn(`"artifact":{"name":"Ada"}`, message("Zip?")), turn(message("Well?")))
	r.Say("hi")
	r.Say("Ada")
	r.Say("hm")
	var seen []string
	for _, m := range r.model.Requests()[2].Messages {
		if m.Role == troupe.RoleAssistant {
			seen = append(seen, fmt.Sprint(m.Text, len(m.Calls)))
		}
	}
	equal(t, seen, []string{"Name?0", "1"})
	agenttest.ExtendEachOther(t, r.model.Requests())
}
