package catalog

import (
	"errors"
	"fmt"

	"github.com/troupe/troupe"
)

var (
	// ErrChanged is an edit of a version that is no longer the stored one.
	ErrChanged = errors.New("the file has changed on disk")
	// ErrExists is a name that an agent already has, as its name or its id.
	ErrExists = errors.New("the agent already exists")
)

// An Editor is a [Catalog] whose agents an admin can inspect and change through the server.
type Editor interface {
	// Definition describes an agent, even one that cannot run.
	Definition(nameOrID string) (Definition, error)
	// Create adds an agent. It returns [ErrExists] if the name is taken.
	Create(name, description, instruction string) (Definition, error)
	// Edit changes an agent. It returns [ErrChanged] if the version is not the latest, and
	// [troupe.ErrInvalid] if the change would break the agent.
	Edit(nameOrID string, change Edit) (Definition, error)
	// Problems returns what is wrong in the files. It is never nil.
	Problems() []Problem
	// UtilityFile returns the file that defines a utility, or "" for a built-in one.
	UtilityFile(utility *troupe.Utility) string
}

// A Definition is what an agent's files say now, even while an earlier version runs
// because they are broken.
type Definition struct {
	AgentInfo
	// Instruction is the Liquid source, with "\n" line ends. It starts on
	// InstructionLine of its file.
	Instruction     string `json:"instruction"`
	InstructionLine int    `json:"instruction_line"`
	// OwnModel is the one that the file names, if any.
	OwnModel string `json:"own_model,omitempty"`
	// Version is a hash of the files, for [Edit].
	Version        string `json:"version"`
	MergeUtilities bool   `json:"merge_utilities"`
	// Editable is false for the built-in assistant, which has no file.
	Editable  bool         `json:"editable"`
	Utilities []UtilityUse `json:"utilities"`
	Problems  []Problem    `json:"problems"`
}

// A UtilityUse is a utility that an agent lists or inherits.
type UtilityUse struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	On          bool   `json:"on"`
	// Inherited names the agent that it comes from through "inherit", or the routers
	// and groups that it is merged from, with commas between. It is empty for an
	// agent's own.
	Inherited string `json:"inherited,omitempty"`
	// Conditional marks one that is offered only while a condition holds.
	Conditional bool `json:"conditional"`
	// Unknown marks a name in the file that no utility has. It can only be removed.
	Unknown bool `json:"unknown,omitempty"`
}

// An Edit is a change to an agent's files. A nil field is left as it is.
type Edit struct {
	// Version is that of the [Definition] that the change was made to.
	Version string `json:"version"`
	// Instruction gets a final line end, unless the one that it replaces had none.
	Instruction *string `json:"instruction,omitempty"`
	// Description and Model are removed by "".
	Description    *string `json:"description,omitempty"`
	Model          *string `json:"model,omitempty"`
	MergeUtilities *bool   `json:"merge_utilities,omitempty"`
	// Utilities holds "on", "off" or "removed" by name. The first two list a utility
	// that the agent does not have yet. One that it would still have once removed,
	// by inheritance or through "*", is switched off.
	Utilities map[string]string `json:"utilities,omitempty"`
}

// A Severity says how bad a problem is.
type Severity string

const (
	// SeverityError is a fault that keeps an agent, a utility or a setting from working.
	SeverityError Severity = "error"
	// SeverityWarning is something that was ignored.
	SeverityWarning Severity = "warning"
)

// A Problem is something wrong in a file.
type Problem struct {
	Severity Severity `json:"severity"`
	// File starts with its folder, as that was given to the workspace.
	File string `json:"file"`
	// Line counts from 1. A fault of the whole file is at line 1.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Error returns "FILE:LINE: MESSAGE".
func (p Problem) Error() string { return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message) }
