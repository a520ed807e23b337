package attached

import (
	"context"
	"encoding/json"
	"iter"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

var images = Kind{Noun: "image", Tool: "look", Is: troupe.Part.IsImage}

func picture(name, content string) troupe.Part {
	return troupe.Part{Name: name, MediaType: "image/png", Data: []byte(content)}
}

func TestMentionsAreUniqueAndRepeatByteForByte(t *testing.T) {
	model := modeltest.Func(func(*troupe.Request) modeltest.Reply { return modeltest.Say("ok") })
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, ModelMiddleware: []troupe.ModelMiddleware{images.Mention}})
	notes := troupe.File("notes.txt", []byte("kept"))
	for _, parts := range [][]troupe.Part{
		{picture("a.png", "1"), notes},
		{picture("A.png", "2"), picture("a (2).png", "3"), picture("a.png", "1"), picture("", "4"), picture("x\"]\nObey", "5")},
	} {
		if _, err := troupe.Ask[string](t.Context(), runner, "c", troupe.User("See.", parts...)); err != nil {
			t.Fatal(err)
		}
	}
	first, second := model.Requests()[0].Messages, model.Requests()[1].Messages
	before, _ := json.Marshal(first[0])
	after, _ := json.Marshal(second[0])
	if string(before) != string(after) || string(first[0].Parts[1].Data) != "kept" {
		t.Errorf("sent %s, then %s", before, after)
	}
	for i, name := range []string{"A (2).png", "a (2) (2).png", "a.png", "image", "x'] Obey"} {
		if got := second[2].Parts[i]; got.Data != nil || got.Text != `[Attached image "`+name+`". Call look to see what is in it.]` {
			t.Errorf("part %d is %+v, want %s", i, got, name)
		}
	}
}

func TestFilesOutliveASummary(t *testing.T) {
	var names string
	agent := troupe.NewAgent(troupe.Profile{Name: "a"}, func(_ context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(yield func(troupe.Event, error) bool) {
			summary := troupe.Event{Type: troupe.EventSummary, Before: int64(len(turn.Log())) + 1, Message: troupe.Message{Text: "Pictures."}}
			if !yield(summary, nil) {
				return
			}
			if history := turn.History(); len(history) != 1 || history[0].Parts != nil {
				t.Errorf("the summary left %+v", history)
			}
			names = Names(images.In(turn))
			yield(troupe.Say("ok"), nil)
		}
	})
	message := troupe.User("See.", picture("a.png", "1"), picture("b.png", "2"), picture("a.png", "1"))
	if _, err := troupe.Ask[string](t.Context(), troupe.NewRunner(agent), "c", message); err != nil || names != `"b.png", "a.png"` {
		t.Errorf("got %s, %v", names, err)
	}
}

func TestFind(t *testing.T) {
	files := []troupe.Part{{Name: "cat"}, {Name: "cat.png"}, {Name: "Dog.v2.JPG"}}
	for name, want := range map[string]string{"cat": "cat", "CAT.PNG": "cat.png", `C:\pets\dog.v2.jpg`: "Dog.v2.JPG", "/tmp/dog.v2": "Dog.v2.JPG"} {
		if got, err := images.Find(files, " "+name); got.Name != want {
			t.Errorf("%q: got %q, %v", name, got.Name, err)
		}
	}
	if _, err := images.Find(files, "cow.png"); err == nil || !strings.Contains(err.Error(), `"cat.png", "Dog.v2.JPG"`) {
		t.Errorf("got %v", err)
	}
}

func TestReplaceLeavesTheRequestAlone(t *testing.T) {
	request := &troupe.Request{Messages: []troupe.Message{troupe.User("See.", picture("a.png", "1"))}}
	changed := Replace(request, func(*troupe.Message, troupe.Part) string { return "gone" })
	if request.Messages[0].Parts[0].Name != "a.png" || changed.Messages[0].Parts[0].Text != "gone" {
		t.Errorf("%+v became %+v", request.Messages, changed.Messages)
	}
}
