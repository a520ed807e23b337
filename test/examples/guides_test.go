package examples_test

import (
	"fmt"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/agenttest"
)

func TestPoetryLessonLastsEightTurns(t *testing.T) {
	steps := []step{
		calls("write a haiku", guide.TurnTool, `{"agenda":[{"title":"Draft","resource":3},{"title":"Revise","resource":5}],"message":"1"}`),
		calls("1. [2 turns] Draft", guide.TurnTool, `{"artifact":{"first_draft":"Rain"},"message":"Done.","end":true}`),
		calls("too early to end", guide.TurnTool, `{"message":"2"}`),
	}
	for turn := 3; turn <= 8; turn++ {
		steps = append(steps, calls(fmt.Sprint("answer ", turn), guide.TurnTool, fmt.Sprintf(`{"message":"%d"}`, turn)))
	}
	c := open(t, "poetry-lesson", append(steps, calls("is over", guide.TurnTool, `{"artifact":{"final_poem":"Soft rain","note_for_teacher":"Vivid."}}`))...)
	agenttest.Equal(t, c.Send(troupe.Begin()), "lesson: 1")
	for turn := 2; turn <= 8; turn++ {
		agenttest.Equal(t, c.Say(fmt.Sprint("Soft rain, answer ", turn)), fmt.Sprint("lesson: ", turn))
	}
	form, ended, err := guide.Result[map[string]string](c.Log())
	agenttest.Equal(t, []any{form, ended, err}, []any{map[string]string{"first_draft": "Rain", "final_poem": "Soft rain", "note_for_teacher": "Vivid."}, true, nil})
}

func TestPatientIntakeKeepsOnlyValidAnswers(t *testing.T) {
	c := open(t, "patient-intake",
		calls("Give no medical advice.", guide.TurnTool, `{"message":"Who are you?"}`),
		calls("Ada, born", guide.TurnTool, `{"artifact":{"name":"Ada","date_of_birth":"May 3rd, 1990","phone":"5550132","medications":[{"dose_mg":81}]},"message":"Why have you come?"}`),
		calls("must be a date", guide.TurnTool, `{"artifact":{"date_of_birth":"1990-05-03","medications":[{"name":"aspirin","dose_mg":"81"}]}}`),
		calls("A cough.", guide.TurnTool, `{"artifact":{"reason":"cough"},"message":"Take a seat.","end":true}`),
		calls("is over", guide.TurnTool, `{"message":""}`),
	)
	agenttest.Equal(t, c.Send(troupe.Begin()), "intake: Who are you?")
	agenttest.Equal(t, c.Say("Ada, born May 3rd, 1990, on 5550132. I take aspirin, 81 mg."), "intake: Why have you come?")
	agenttest.Equal(t, c.Say("A cough."), "intake: Take a seat.")
	agenttest.Equal(t, troupe.StateOf(c.Log())["artifact"],
		`{"name":"Ada","date_of_birth":"1990-05-03","reason":"cough","medications":[{"name":"aspirin","dose_mg":81}]}`)
}
