package workspace

import "fmt"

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
	// File starts with its folder, as that was given in [Options].
	File string `json:"file"`
	// Line counts from 1. A fault of the whole file is at line 1.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Error returns "FILE:LINE: MESSAGE".
func (p Problem) Error() string { return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message) }

// warnLate passes on the fault of a template that a turn goes on without. It does so
// once for a line of a file's text, since a template is rendered for every model call.
func (w *Workspace) warnLate(f *file, problem Problem, outcome string) {
	if text, _ := w.warned.Swap(Problem{File: problem.File, Line: problem.Line}, f.text); text != f.text && w.options.OnProblem != nil {
		problem.Severity, problem.Message = SeverityWarning, outcome+": "+problem.Message
		w.options.OnProblem(problem)
	}
}
