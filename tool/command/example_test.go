package command_test

import (
	"context"
	"fmt"
	"log"

	"github.com/troupe/troupe/tool/command"
)

func ExampleLoad() {
	// The manifest's command is: echo "Hello, {{name}}!"
	greet, err := command.Load("testdata/greet/manifest.json", command.Config{})
	if err != nil {
		log.Fatal(err)
	}
	hello := greet.Tools[0]
	fmt.Println(hello.Name)
	fmt.Print(hello.Invoke(context.Background(), `{"name": "$(whoami)"}`, nil).Text)
	// Output:
	// greet_Hello
	// Hello, $(whoami)!
}
