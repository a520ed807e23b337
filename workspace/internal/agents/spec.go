package agents

import (
	"cmp"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/config"
	"github.com/troupe/troupe/workspace/internal/liquid"
	"github.com/troupe/troupe/workspace/internal/provider"
	"github.com/troupe/troupe/workspace/internal/source"
)

// The types of agents.
const (
	TaskType   = "task"
	RouterType = "router"
	groupType  = "group"
	guideType  = "guide"
)

// A Spec is what an agent's file says, in whichever format.
type Spec struct {
	Info catalog.AgentInfo
	File *source.File
	// Err keeps the agent from running.
	Err error

	Instruction troupe.Prompt
	// Channels holds, by lower-case channel, the instructions that replace it.
	Channels map[string]troupe.Prompt
	Samples  []troupe.Message
	// Model is zero if the agent has none of its own.
	Model           provider.Name
	toolFormat      string
	Settings        troupe.Settings
	MaxSteps        int
	Tools           []*troupe.Tool
	Utilities       []*troupe.Utility
	Disabled        []string
	MergeUtilities  bool
	ModelMiddleware []troupe.ModelMiddleware

	// InheritedFrom holds, by name, the agent that each of the parent's utilities comes from.
	InheritedFrom map[string]string
	// inherited counts the items at the end of Utilities that the agent has only through its parent.
	inherited int

	// author, limits and ignored are about what a file has from another runtime.
	author  liquid.Author
	limits  limits
	ignored []*conf.Value
	// placeholders are those of a file that does not show which runtime it is for.
	placeholders []placeholder
	// longName tells the agent from others of its name, and statedName is that of its key "name".
	longName, statedName string
	// isNested marks a Markdown file in a subfolder.
	isNested bool

	parent   Reference
	Requires []Requirement
	examples []string
	// HasExamples marks a router with an agent that has examples.
	HasExamples bool
	// Consults are the agents that it has as tools.
	Consults []Reference
	// AsksNoModel marks a group whose order is fixed.
	AsksNoModel bool
	// Compose, if set, makes the agent of its assistant and of other agents.
	Compose func(assistant *troupe.Assistant) troupe.Agent

	// Loaded is set once the agent has been linked.
	Loaded *Agent
	// inheriting and Linking are set while that step runs, to find an agent that leads to itself.
	inheriting, Linking bool
}

// A Reference is another agent's name or id, at a line of the agent's file.
type Reference struct {
	Name string
	Line int
}

// Fail reports an error in the agent's file. If the file's last good text stands in, the
// error can only be about something missing from other files, so the agent runs without that.
func (s *Spec) Fail(line int, format string, args ...any) {
	s.Check(func() { s.File.Errorf(line, format, args...) })
}

// Check runs read, and keeps the agent from running if that reports an error in its file.
func (s *Spec) Check(read func()) {
	if err := s.File.ErrorIn(read); !s.File.StandsIn {
		s.Err = cmp.Or(s.Err, err)
	}
}

// SourceOf returns the agent that a utility is inherited from, or "".
func (s *Spec) SourceOf(index int) string {
	if index < len(s.Utilities)-s.inherited {
		return ""
	}
	return s.InheritedFrom[s.Utilities[index].Name]
}

func (s *Spec) lists(utility *troupe.Utility) bool {
	return slices.ContainsFunc(s.Utilities, func(u *troupe.Utility) bool { return u.Name == utility.Name })
}

// Wish returns what the agent asks of its model.
func (s *Spec) Wish() config.Wish {
	return config.Wish{Model: s.Model, ToolFormat: s.toolFormat, ContextWindow: s.Settings.ContextWindow}
}
