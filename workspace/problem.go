package workspace

import "github.com/troupe/troupe/server/catalog"

// A Problem is something wrong in a file.
type Problem = catalog.Problem

// A Severity says how bad a problem is.
type Severity = catalog.Severity

// An error keeps something from working, and a warning is about something that was ignored.
const (
	SeverityError   = catalog.SeverityError
	SeverityWarning = catalog.SeverityWarning
)

// warnLate passes on the fault of a template that a turn goes on without. It does so
// once for a line of a file's text, since a template is rendered for every model call.
func (w *Workspace) warnLate(f *file, problem Problem, outcome string) {
	if text, _ := w.warned.Swap(Problem{File: problem.File, Line: problem.Line}, f.text); text != f.text && w.options.OnProblem != nil {
		problem.Severity, problem.Message = SeverityWarning, outcome+": "+problem.Message
		w.options.OnProblem(problem)
	}
}
