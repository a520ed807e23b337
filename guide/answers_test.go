package guide_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/route"
)

type contact struct {
	Name    string   `json:"name"`
	Phone   string   `json:"phone"`
	Guests  int      `json:"guests,omitempty"`
	Dishes  []string `json:"dishes,omitempty"`
	Verdict string   `json:"verdict,omitempty" jsonschema:"how it went,generated"`
}

func contactRig(t *testing.T, budget guide.Budget, replies ...modeltest.Reply) *rig {
	r := newRig(t, budget, replies...)
	var err error
	if r.guide.Artifact, err = troupe.SchemaFor[contact](); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *rig) form() string { return string(r.progress().Artifact) }

func fills(members string) string { return `"artifact":{` + members + `}` }

const inventedPhone = `"name":"Ada","phone":"123-456-7890"`

func TestAnInventedPhoneNumberIsAskedForAgain(t *testing.T) {
	readBack, bye := turn(fills(inventedPhone), message("I have (123) 456 7890.")), turn(fills(inventedPhone), message("Bye."), `"end":true`)
	for name, test := range map[string]struct {
		replies []modeltest.Reply
		said    string
	}{
		"the model asks":        {[]modeltest.Reply{readBack, turn(message("Your number?"))}, "Your number?"},
		"it reads it back":      {[]modeltest.Reply{readBack, readBack, readBack}, "Phone?"},
		"in plain text":         {[]modeltest.Reply{readBack, say("It is 123-456-7890.")}, "Phone?"},
		"it ends":               {[]modeltest.Reply{bye, bye, turn(message("Bye."), `"end":true`)}, "Phone?"},
		"it insists and asks":   {[]modeltest.Reply{bye, turn(fills(inventedPhone), message("Your number?"))}, "Your number?"},
		"it quotes other words": {[]modeltest.Reply{bye, turn(fills(inventedPhone), `"quotes":{"phone":"I am Ada"}`, message("Well?"))}, "Well?"},
	} {
		t.Run(name, func(t *testing.T) {
			r := contactRig(t, guide.Budget{Turns: 5}, test.replies...)
			events, err := r.Try(troupe.User("I am Ada"))
			equal(t, []any{err, shown(events), events[len(events)-2].Text}, []any{nil, "", test.said})
			contains(t, r.heard(1), `the user has not said "123-456-7890" for phone`)
			p := r.progress()
			equal(t, []any{r.form(), p.Ended, p.Unsupported, len(p.Failures), len(r.model.Requests())}, []any{`{"name":"Ada"}`, false, []string{"phone"}, 0, len(test.replies)})
		})
	}
}

func TestAnInventionOutlastsNeitherAYesNorTheClosingPass(t *testing.T) {
	r := contactRig(t, exact(2), say("Is it 123-456-7890?"))
	r.Say("I am Ada")
	r.guide.Assistant.Model = modeltest.Func(func(*troupe.Request) modeltest.Reply {
		return turn(fills(inventedPhone), `"quotes":{"phone":"yes"}`, message("I will call 123-456-7890."))
	})
	equal(t, r.Say("yes"), "g: 👋")
	equal(t, troupe.StateOf(r.Log()), troupe.State{"name": "Ada", "artifact": `{"name":"Ada"}`})
	equal(t, r.progress().Missing, []string{"phone"})
	contains(t, r.Log()[len(r.Log())-4].Text, "left without phone")
}

func TestInvalidInventionsDoNotStopTheAsking(t *testing.T) {
	bad := turn(fills(`"zip":"000"`), message("Well?"))
	r := newRig(t, guide.Budget{}, bad, bad, bad, bad)
	r.Say("hi")
	r.Say("hi")
	equal(t, len(r.progress().Failures), 0)
}

func TestAQuoteSupportsAReadingAndTheFirstMessageStands(t *testing.T) {
	r := contactRig(t, guide.Budget{}, turn(fills(`"guests":2`), message("A table for 2. Name?")), turn(fills(`"guests":2`), `"quotes":{"guests":"me and my wife"}`))
	equal(t, r.Say("Just me and my wife."), "g: A table for 2. Name?")
	equal(t, r.form(), `{"guests":2}`)
}

func TestAListLosesOnlyItsInventedEntries(t *testing.T) {
	r := contactRig(t, guide.Budget{}, turn(fills(`"dishes":["soup","caviar"]`), message("Soup and caviar.")), turn(message("More?")))
	equal(t, r.Say("Soup, please.")+r.form(), `g: More?{"dishes":["soup"]}`)
}

func TestTheGuideWritesGeneratedFieldsItself(t *testing.T) {
	r := contactRig(t, guide.Budget{}, turn(fills(`"verdict":"A polite guest."`), message("Name?")))
	r.Say("hi")
	equal(t, r.form(), `{"verdict":"A polite guest."}`)
	contains(t, r.heard(0), "Write yourself, by the end: verdict")
	equal(t, strings.Contains(string(r.model.Requests()[0].Tools[0].Parameters.JSON()), "generated"), false)
}

func TestALaterAnswerCorrectsOrEmpties(t *testing.T) {
	const both, emptied = `{"name":"Ada","phone":"555-0199"}`, `{"name":"Ada"}`
	for says, test := range map[string]struct{ call, want string }{
		"That is all.":                 {fills(`"name":"","phone":null`), both},
		"Don't forget my phone.":       {fills(`"phone":null`), both},
		"Thanks a lot.":                {`"clear":["phone"],"quotes":{"phone":"Thanks a lot"}`, both},
		"Forget the phone number.":     {fills(`"name":null,"phone":null`), emptied},
		"Please remove 555 0199.":      {`"clear":["phone"]`, emptied},
		"I'd rather you didn't call.":  {`"clear":["phone"],"quotes":{"phone":"rather you didn't call"}`, emptied},
		"Drop that phone, use 5550111": {`"clear":["phone"],` + fills(`"phone":"555-0111"`), `{"name":"Ada","phone":"555-0111"}`},
	} {
		t.Run(says, func(t *testing.T) {
			r := contactRig(t, exact(3), turn(fills(`"name":"Ada","phone":"555-0134"`), message("1")), turn(fills(`"phone":"555-0199"`), message("2")))
			r.Say("Ada, 555 0134")
			r.Say("Sorry, it is 555 0199.")
			r.guide.Assistant.Model = modeltest.Func(func(request *troupe.Request) modeltest.Reply {
				if strings.Contains(request.Messages[len(request.Messages)-1].Text, "is over") && test.want == emptied {
					return turn(fills(`"phone":"555-0199"`))
				}
				return turn(test.call, message("3"))
			})
			r.Say(says)
			equal(t, r.form(), test.want)
		})
	}
}

func TestWordsFromBeforeACheckpointStillCount(t *testing.T) {
	r := contactRig(t, guide.Budget{})
	r.guide.Assistant.Model = modeltest.Func(func(*troupe.Request) modeltest.Reply { return turn(message("Go on.")) })
	r.Send(troupe.User("See my card.", troupe.File("card.txt", []byte("Ada Lovelace, tel. 555 0134"))))
	for i := range 40 {
		r.Say(fmt.Sprint("hm ", i))
	}
	r.guide.Assistant.Model = modeltest.New(turn(fills(`"name":"Ada Lovelace","phone":"555-0134"`), message("Thanks.")))
	r.Say("That is all.")
	equal(t, r.form(), `{"name":"Ada Lovelace","phone":"555-0134"}`)
}

func TestWhatIsReadInAPictureCountsOnceTheUserAgrees(t *testing.T) {
	read := turn(fills(`"phone":"555-0134"`), message("Is it 555-0134?"))
	r := contactRig(t, guide.Budget{}, read, read, turn(fills(`"phone":"555-0134"`), message("Thanks.")))
	equal(t, r.Send(troupe.User("My card.", troupe.Part{MediaType: "image/png", URL: "https://example.com/card.png"}))+r.form(), "g: Is it 555-0134?{}")
	r.Say("Yes")
	equal(t, r.form(), `{"phone":"555-0134"}`)
}

func TestASecondFormTakesOlderWordsOnlyIfTheUserSaysSo(t *testing.T) {
	to, phone := modeltest.Call(route.RouteTool, `{"next_action_agent":"g"}`), fills(`"phone":"555-0134"`)
	r := contactRig(t, guide.Budget{}, to, turn(phone, message("Bye."), `"end":true`), closing,
		to, turn(phone, message("Name?")), turn(message("Number?")), turn(phone, message("Name?")))
	r.Conversation = agenttest.New(t, &route.Router{Agent: &troupe.Assistant{Name: "desk", Model: r.model}, Tasks: []route.Task{{Agent: r.guide}}})
	r.Say("555 0134")
	equal(t, r.Say("Now one for my friend.")+r.form(), "g: Number?{}")
	r.Say("The same as before.")
	equal(t, r.form(), `{"phone":"555-0134"}`)
}

func TestACorrectedAnswerComesBackOnlyAtTheUsersWord(t *testing.T) {
	const corrected, restored = `{"phone":"555-0199","guests":4}`, `{"phone":"555 0134","guests":3}`
	for says, want := range map[string]string{
		"That is all.":                   corrected,
		"It was 3 after all, 555 0134.":  restored,
		"Go back to my original answers": restored,
	} {
		t.Run(says, func(t *testing.T) {
			r := contactRig(t, exact(3), turn(fills(`"phone":"555-0134","guests":3`), message("Name?")), turn(`"artifact":`+corrected, message("Name?")))
			r.Say("3 of us, on 555 0134")
			r.Say("No, 4 not 3. And 555 0199 replaces 555 0134.")
			r.guide.Assistant.Model = modeltest.Func(func(*troupe.Request) modeltest.Reply {
				return turn(`"artifact":`+restored, fmt.Sprintf(`"quotes":{"phone":%q}`, says), message("Bye."))
			})
			r.Say(says)
			equal(t, r.form(), want)
		})
	}
}

func TestAQuoteThatIsGivenForAnInventionSupportsNothingElse(t *testing.T) {
	const says = "for me and my wife"
	padded := turn(fills(`"guests":2,"phone":"555-0100"`), `"quotes":{"guests":"`+says+`","phone":"`+says+`"}`, message("Name?"))
	r := contactRig(t, guide.Budget{}, padded, padded)
	r.Say(says)
	equal(t, r.form(), `{}`)
}

func TestSummarisedWordsCountAndTheSummaryDoesNot(t *testing.T) {
	r := contactRig(t, guide.Budget{})
	reply, summarised := turn(message("Go on.")), false
	r.guide.Assistant.Settings.ContextWindow = 2000
	r.guide.Assistant.Model = modeltest.Func(func(request *troupe.Request) modeltest.Reply {
		if request.Summary {
			summarised = true
			return say("The user's number is 555-0100.")
		}
		return reply
	})
	r.Say("I am Ada Lovelace.")
	for range 20 {
		r.Say(strings.Repeat("hm ", 200))
	}
	reply = turn(fills(`"name":"Ada Lovelace","phone":"555-0100"`), message("Thanks."))
	r.Say("That is all.")
	equal(t, []any{summarised, r.form()}, []any{true, `{"name":"Ada Lovelace"}`})
}
