// Command formats forces a call in every tool format from a small local model that
// knows none of them, and fails unless each is valid. It shows that the real
// llama.cpp loads and obeys the grammars.
//
//	go run -C bench ./accuracy/formats [PATH.gguf | OWNER/REPO[:QUANT]]
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/local"
	"github.com/troupe/troupe/toolcall"
)

const (
	// forecast has no free text, in which so small a model goes on for ever.
	forecast = `{"type":"object","required":["city","days","units"],"properties":{
		"city":{"enum":["Oslo","São Paulo"]},"days":{"type":"integer"},
		"units":{"type":"array","minItems":1,"maxItems":2,"items":{"$ref":"#/$defs/unit"}}},"$defs":{"unit":{"enum":["C","F"]}}}`
	// note has keywords that break llama.cpp's own grammars, and values of any shape.
	note = `{"properties":{"text":{"type":"string","maxLength":65536,"pattern":"\\S"}},"additionalProperties":true}`
)

func main() {
	flag.Parse()
	if err := run(cmp.Or(flag.Arg(0), "HuggingFaceTB/SmolLM2-135M-Instruct")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ref string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, id := range toolcall.IDs() {
		if fault := try(ctx, ref, id); fault != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", id, fault))
		}
	}
	return err
}

func try(ctx context.Context, ref, id string) error {
	format, err := toolcall.Lookup(id)
	if err != nil {
		return err
	}
	schema, err := troupe.ParseSchema([]byte(forecast))
	if err != nil {
		return err
	}
	free, err := troupe.ParseSchema([]byte(note))
	if err != nil {
		return err
	}
	model := local.New(ref, local.WithFormat(format), local.WithContextSize(1024), local.WithProgress(os.Stderr))
	defer model.Close()
	request := &troupe.Request{
		Messages: []troupe.Message{troupe.User("Forecast Oslo for 3 days, in C.")},
		Tools:    []*troupe.Tool{{Name: "forecast", Parameters: schema}, {Name: "note", Parameters: free}},
		Settings: troupe.Settings{MaxTokens: 1},
	}
	// The grammar that also allows prose and notes is only loaded.
	if _, err := troupe.Collect(model.Generate(ctx, request)); err != nil {
		return err
	}
	request.ToolChoice, request.MaxTokens = troupe.ToolChoice{Required: true, Name: "forecast"}, 250
	reply, err := troupe.Collect(model.Generate(ctx, request))
	if err != nil {
		return err
	}
	calls := reply.Message().Calls
	if len(calls) == 0 {
		return fmt.Errorf("no call in %q", reply.Message().Text)
	}
	if reply.Finish == troupe.FinishLength && len(calls) > 1 {
		calls = calls[:len(calls)-1] // it was cut off while repeating itself
	}
	for _, call := range calls {
		if _, err := schema.Check(string(call.Arguments)); err != nil || call.Name != "forecast" || call.Problem != "" {
			return errors.Join(fmt.Errorf("%s%s is invalid %s", call.Name, call.Arguments, call.Problem), err)
		}
	}
	fmt.Printf("%-12s %s\n", id, calls[0].Arguments)
	return nil
}
