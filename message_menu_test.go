package troupe_test

import (
	"bytes"
	"context"
	"encoding/json"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func offering(r *rig, name string, result troupe.Result, buttons ...troupe.Button) {
	result.Parts = []troupe.Part{{Menu: &troupe.Menu{Buttons: buttons}}}
	r.toolDoing(name, func(context.Context) (troupe.Result, error) { return result, nil })
}

func answerParts(events []troupe.Event) (texts []string) {
	messages := ofType(events, troupe.EventMessage)
	for _, part := range messages[len(messages)-1].Parts {
		texts = append(texts, part.Text)
	}
	return texts
}

func TestAMenuIsAlsoText(t *testing.T) {
	part := troupe.Menu{Title: "Pizza", Text: "Hot", Multiple: true, Buttons: []troupe.Button{
		{Label: "Two\nlines"}, {Label: "Large", Reply: "L"}, {Reply: "bad \xff"}, {Label: "Map", URL: "https://example.com/"},
	}}.Part()
	equal(t, part.Text, "Pizza\nHot\nChoose any of these:\n- Two lines\n- Large (reply \"L\")\n- bad \uFFFD\n- Map: https://example.com/")
}

func TestTheLatestMenusOfToolsJoinTheAnswer(t *testing.T) {
	r := newRig(t, modeltest.Call("sizes", "{}"), modeltest.Call("kinds", "{}").Call("kinds", "{}"), modeltest.Call("broken", "{}"), modeltest.Say("Which?"),
		modeltest.Say("Fine."), modeltest.Call("sizes", "{}"), modeltest.Call("done", "{}"))
	offering(r, "sizes", troupe.Result{}, troupe.Button{Label: "Small"})
	offering(r, "kinds", troupe.Result{}, troupe.Button{Label: "Cheese"})
	offering(r, "broken", troupe.Result{Error: true}, troupe.Button{Label: "Never"})
	r.toolDoing("done", func(context.Context) (troupe.Result, error) {
		return troupe.Result{Text: "Size?", End: troupe.EndWithResult}, nil
	})
	equal(t, answerParts(r.ask("Pizza")), []string{"- Cheese"})
	equal(t, answerParts(r.ask("Cheese")), nil)
	seen := r.lastRequest().Messages
	equal(t, seen[len(seen)-2].Parts[0].Text, "- Cheese")
	equal(t, answerParts(r.ask("More")), []string{"- Small"})
}

func TestAMenuShowsNoCredential(t *testing.T) {
	r := newRig(t, modeltest.Call("link", "{}"), modeltest.Say("Here."))
	const credential = "a-long-secret-credential"
	offering(r, "link", troupe.Result{}, troupe.Button{Label: "Open", URL: "https://example.com/?k=" + credential})
	events, err := drain(r.runner().Send(troupe.WithCredential(t.Context(), credential), "c", troupe.User("Hi")))
	wantErr(t, err, nil)
	stored, _ := json.Marshal(events)
	equal(t, []bool{bytes.Contains(stored, []byte(`"url":"https://example.com/?k=`)), bytes.Contains(stored, []byte(credential))}, []bool{true, false})
}
