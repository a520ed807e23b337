package workspace_test

import (
	"context"
	"fmt"
	"log"
	"path/filepath"

	"github.com/troupe/troupe/workspace"
)

func Example() {
	ws, err := workspace.Load(context.Background(), workspace.Options{Dirs: []string{"testdata/shop"}})
	if err != nil {
		log.Fatal(err)
	}
	defer ws.Close()

	for _, agent := range ws.Agents() {
		fmt.Println(agent.Name, agent.Model, agent.Functions)
	}
	for _, problem := range ws.Problems() {
		fmt.Println(filepath.Base(problem.File), problem.Line, problem.Message)
	}
	// Output:
	// support openai/gpt-6-luna [calculator]
	// billing.md 2 unknown utility "calculatr" (did you mean "calculator"?)
}
