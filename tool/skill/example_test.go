package skill_test

import (
	"context"
	"fmt"
	"log"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/tool/skill"
)

func Example() {
	haiku, err := skill.Load("testdata/haiku", skill.Config{})
	if err != nil {
		log.Fatal(err)
	}
	model := modeltest.New(modeltest.Call("load_skill", `{"name":"haiku"}`), modeltest.Say("An old silent pond..."))
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, Utilities: []*troupe.Utility{haiku}})
	for event, err := range runner.Send(context.Background(), "poems", troupe.User("A haiku, please.")) {
		if err != nil {
			log.Fatal(err)
		}
		if event.Type == troupe.EventToolResult {
			fmt.Println(event.Text)
		}
	}
	// Output: Write three lines, of five, seven and five syllables.
}
