package agents

import (
	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/source"
)

// The built-in assistant.
const (
	AssistantName        = "assistant"
	AssistantDescription = "Answers questions and does sums."
	AssistantInstruction = "You are a helpful assistant."
	AssistantUtility     = "calculator"
)

// builtInAssistant is the agent of a workspace that has none of its own.
func (l *Loader) builtInAssistant() *Spec {
	spec := &Spec{
		File:        &source.File{},
		Info:        catalog.AgentInfo{ID: AssistantName, Name: AssistantName, Type: TaskType, Description: AssistantDescription},
		Instruction: troupe.Text(AssistantInstruction),
		Settings:    l.Config.Defaults,
	}
	if calc, err := l.Utilities.Find(AssistantUtility); err == nil {
		spec.Utilities = []*troupe.Utility{calc}
	}
	return spec
}
