package guide_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/modeltest"
)

const tripSchema = `{"type":"object","required":["from_city","to_city"],"properties":{
"from_city":{"type":"string"},"to_city":{"type":"string"},"phone":{"type":"string","pattern":"^\\d{3}-\\d{4}$"},
"pets":{"type":"boolean"},"stops":{"type":"array","items":{"type":"string"}},"remark":{"type":"string","generated":true}}}`

// A smallModel answers each kind of step from its script, and else finds nothing. It speaks by repeating its note.
type smallModel struct {
	*modeltest.Model
	script map[string]string
	speech []modeltest.Reply
}

func (*smallModel) Describe() troupe.ModelInfo { return troupe.ModelInfo{Small: true} }

func (m *smallModel) reply(request *troupe.Request) modeltest.Reply {
	last := request.Messages[len(request.Messages)-1].Text
	step := ""
	switch system := request.System(); {
	case request.Output == nil && len(m.speech) > 0:
		next := m.speech[0]
		m.speech = m.speech[1:]
		return next
	case request.Output == nil:
		return say(last)
	case strings.Contains(system, "from a message"):
		step = "all"
	case strings.Contains(system, "for one field"):
		step = strings.Fields(last[strings.LastIndex(last, "\n- ")+3:])[0]
	case strings.Contains(system, "belong in"):
		step = "owner"
	case strings.Contains(system, "what the user does"):
		step = "act"
	default:
		step = "aside"
	}
	reply := say(cmp.Or(m.script[step], "{}"))
	reply.Chunks = append(reply.Chunks, troupe.Chunk{Usage: &troupe.Usage{Output: 1}})
	return reply
}

type trip struct {
	*rig
	small *smallModel
}

func newTrip(t *testing.T, budget guide.Budget) trip {
	r, small := newRig(t, budget), &smallModel{}
	small.Model = modeltest.Func(small.reply)
	r.guide.Assistant.Model, r.model = small, small.Model
	var err error
	r.guide.Artifact, err = troupe.ParseSchema([]byte(tripSchema))
	equal(t, err, nil)
	return trip{r, small}
}

// tell sends a message, for which the model gives pairs of a step and its answer.
func (r trip) tell(text string, script ...string) string {
	r.small.script = map[string]string{}
	for i := 0; i < len(script); i += 2 {
		r.small.script[script[i]] = script[i+1]
	}
	return r.Say(text)
}

func (r trip) form() string { return string(r.progress().Artifact) }

func TestASmallModelIsAskedOneThingAtATime(t *testing.T) {
	r := newTrip(t, guide.Budget{})
	r.small.script = map[string]string{"aside": `{"field":"to_city"}`}
	contains(t, r.Send(troupe.Begin()), "this one field:\n- to_city")
	equal(t, len(r.model.Requests()), 2) // there is nothing to read yet

	contains(t, r.tell("Oslo", "to_city", `{"to_city":"Oslo"}`), "- from_city")
	contains(t, r.tell("I start in Bergen, and stop at Voss", "all", `{"from_city":"Bergen","stops":{"words":"Voss","value":["Voss"]}}`), "- phone")
	contains(t, r.tell("555 0134", "phone", `{"phone":{"words":"555 0134","value":"555 0134"}}`), "- pets")
	contains(t, r.tell("No", "act", `{"user":"says no"}`, "pets", `{"pets":{"words":"No","value":false}}`), "read the form back")
	contains(t, r.tell("Yes, but also stop at Geilo", "all", `{"stops":{"words":"Geilo","value":["Geilo"]}}`), "read the form back")
	contains(t, r.tell("That is not right", "act", `{"user":"says no"}`), "what should be corrected")
	equal(t, r.progress().Ended, false)

	contains(t, r.tell("Fine", "act", `{"user":"says yes"}`, "aside", `{"remark":"A keen traveller."}`), "farewell")
	equal(t, r.form(), `{"from_city":"Bergen","to_city":"Oslo","phone":"555-0134","pets":false,"stops":["Voss","Geilo"],"remark":"A keen traveller."}`)
	equal(t, troupe.StateOf(r.Log())["to_city"], "Oslo")
	steps, counted := 0, 0
	for _, request := range r.model.Requests() {
		equal(t, len(request.Tools), 0)
		if request.Output != nil {
			steps++
		}
	}
	for _, event := range r.Log() {
		if event.Type == guide.EventGuide {
			counted += event.Usage.Output
		}
	}
	equal(t, counted, steps)
}

func TestWhatASmallModelFindsIsChecked(t *testing.T) {
	for name, test := range map[string]struct {
		said   string
		script []string
		form   string
	}{
		"invented":             {"I would like to go by bus", []string{"all", `{"to_city":"Oslo","phone":{"words":"bus","value":"123-4567"}}`}, `{}`},
		"a guess":              {"I would like to go by bus", []string{"all", `{"pets":{"words":"go by bus","value":true}}`}, `{}`},
		"a reading":            {"My dog is coming too", []string{"all", `{"pets":{"words":"My dog","value":true}}`, "pets", `{"pets":{"words":"My dog","value":true}}`, "owner", `{"field":"pets"}`}, `{"pets":true}`},
		"overlooked":           {"I would like to see Oslo", []string{"to_city", `{"to_city":"Oslo"}`, "owner", `{"field":"to_city"}`}, `{"to_city":"Oslo"}`},
		"another's words":      {"I would like to see Oslo", []string{"from_city", `{"from_city":"Oslo"}`, "owner", `{"field":"to_city"}`}, `{}`},
		"put in its twin":      {"I would like to see Oslo", []string{"all", `{"from_city":"Oslo"}`, "owner", `{"field":"to_city"}`}, `{"to_city":"Oslo"}`},
		"a yes to nothing":     {"Yes", []string{"all", `{"pets":{"words":"Yes","value":true},"to_city":"Yes"}`}, `{}`},
		"only the field":       {"Why do you need my city?", []string{"all", `{"to_city":"my city"}`}, `{}`},
		"a refusal":            {"Rather not", []string{"act", `{"user":"will not say"}`, "to_city", `{"to_city":"Rather not"}`, "owner", `{"field":"to_city"}`}, `{}`},
		"replies are not JSON": {"I would like to see Oslo", []string{"all", "Oslo!", "act", "hm", "aside", "["}, `{}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newTrip(t, guide.Budget{})
			contains(t, r.tell(test.said, test.script...), "this one field")
			equal(t, r.form(), test.form)
		})
	}
}

func TestInSeparateStepsAnAnswerIsCorrectedOrTakenBack(t *testing.T) {
	r := newTrip(t, guide.Budget{})
	r.tell("From Bergen to Oslo, on 555-0134", "all", `{"from_city":"Bergen","to_city":"Oslo","phone":{"words":"555-0134","value":"555-0134"}}`)
	r.tell("Make that Bodø, and forget the phone", "all", `{"from_city":"Bodø","to_city":"Bodø"}`, "owner", `{"field":"to_city"}`)
	equal(t, r.form(), `{"from_city":"Bergen","to_city":"Bodø"}`)
}

func TestAnInterviewEndsThoughNothingIsAnswered(t *testing.T) {
	r := newTrip(t, guide.Budget{})
	for range 11 {
		r.tell("Right", "act", `{"user":"says yes"}`)
	}
	equal(t, fmt.Sprintf("%q", r.progress().Asked), `["from_city" "from_city" "from_city" "to_city" "to_city" "to_city" "phone" "pets" "stops" ""]`)
	equal(t, r.progress().Ended, true)

	r = newTrip(t, exact(5))
	r.tell("Stop this", "act", `{"user":"ends the chat"}`)
	equal(t, r.progress().Ended, true)
}

func TestALessonInSeparateStepsIsPlannedOnceAndLastsItsBudget(t *testing.T) {
	r := newTrip(t, exact(4))
	contains(t, r.tell("Hello", "aside", `{"steps":["Maps","Tickets"]}`), "now is: Maps")
	contains(t, r.tell("Go on"), "now is: Maps")
	contains(t, r.tell("Go on"), "now is: Tickets")
	contains(t, r.tell("Go on"), "farewell")
	_, err := r.Try(troupe.User("More"))
	equal(t, errors.Is(err, guide.ErrEnded), true)
}

func TestInSeparateStepsAToolsResultFillsTheForm(t *testing.T) {
	r := newTrip(t, guide.Budget{})
	r.guide.Assistant.Tools = []*troupe.Tool{agenttest.Tool("locate", troupe.Result{Text: "Bergen"})}
	r.small.speech = []modeltest.Reply{modeltest.Call("locate", "{}")}
	contains(t, r.tell("From where I am now", "all", `{"from_city":"Bergen"}`, "owner", `{"field":"from_city"}`), "- to_city")
	equal(t, r.form(), `{"from_city":"Bergen"}`)
}

func TestStepsCanBeChosenAndChangedMidway(t *testing.T) {
	r := newTrip(t, guide.Budget{})
	r.guide.Steps, r.small.speech = guide.SingleStep, []modeltest.Reply{turn(`"artifact":{"to_city":"Oslo"}`, message("From where?"))}
	equal(t, r.tell("To Oslo"), "g: From where?")
	equal(t, len(r.model.Requests()), 1)

	r.guide.Steps = guide.SeparateSteps
	r.tell("From Bergen, I think so", "all", `{"from_city":"Bergen"}`)
	equal(t, r.form(), `{"from_city":"Bergen","to_city":"Oslo"}`)
	spoken, _ := json.Marshal(r.model.Requests()[len(r.model.Requests())-1].Messages)
	equal(t, strings.Contains(string(spoken), guide.TurnTool), false)

	r.guide.Steps = "many"
	contains(t, r.guide.Validate().Error(), `not "many"`)
}

func TestAShortReplyAnswersItsQuestionFirst(t *testing.T) {
	for said, form := range map[string]string{"Bergen": `{"from_city":"Bergen"}`, "Bergen via Voss": `{"from_city":"Bergen","stops":["Voss"]}`} {
		r := newTrip(t, guide.Budget{})
		r.Send(troupe.Begin())
		r.tell(said, "from_city", `{"from_city":"Bergen"}`, "all", `{"to_city":"Bergen","stops":{"words":"Voss","value":["Voss"]}}`)
		equal(t, r.form(), form)
	}
}
