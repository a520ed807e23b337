package image_test

import (
	"context"
	"fmt"
	"log"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/tool/image"
)

func ExampleNewReader() {
	vision := modeltest.New(modeltest.Say("A single dot.")) // in a real program, a model that can see
	reader, err := image.NewReader(image.ReaderConfig{Model: vision})
	if err != nil {
		log.Fatal(err)
	}
	dot := troupe.File("dot.gif", []byte("GIF89a\x01\x00\x01\x00\x00\x00\x00;"))
	fmt.Println(reader.Tools[0].Invoke(context.Background(), `{"user_request": "What is this?"}`, nil, dot).Text)
	// Output: A single dot.
}

func ExampleNewGenerator() {
	generator, err := image.NewGenerator(image.GeneratorConfig{BaseAddress: "http://localhost:8080/v1", Model: "flux"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(generator.Tools[0].Name, generator.Access[0])
	// Output: generate_image connects to http://localhost:8080/v1/images/generations
}
