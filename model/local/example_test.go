package local_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/local"
	"github.com/troupe/troupe/tool/calculator"
)

// The first run downloads the default model, and llama.cpp if need be.
func Example() {
	model := local.New("", local.WithProgress(os.Stderr))
	defer model.Close()

	runner := troupe.NewRunner(&troupe.Assistant{
		Name:      "helper",
		Model:     model,
		Utilities: []*troupe.Utility{calculator.New()},
	})
	for event, err := range runner.Send(context.Background(), "sums", troupe.User("What is 1234 * 5678?")) {
		if err != nil {
			log.Print(err)
			return
		}
		if event.Type == troupe.EventDelta {
			fmt.Print(event.Text)
		}
	}
}

// Start finds a mistake, or does the download, before the first user waits for it.
func ExampleModel_Start() {
	model := local.New("models/missing.gguf", local.WithContextSize(4096))
	defer model.Close()

	fmt.Println(model.ContextWindow())
	fmt.Println(model.Start(context.Background()))
	// Output:
	// 4096
	// local/models/missing.gguf: no such file
}
