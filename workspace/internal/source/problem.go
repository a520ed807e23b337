package source

import (
	"cmp"
	"slices"
	"sync"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/server/catalog"
)

// ProblemOf returns a parser's fault as a problem of the file at path.
func ProblemOf(path string, found conf.Fault) catalog.Problem {
	severity := catalog.SeverityError
	if found.Warning {
		severity = catalog.SeverityWarning
	}
	return catalog.Problem{Severity: severity, File: path, Line: max(found.Line, 1), Message: found.Message}
}

// CompareProblems orders problems by file and line.
func CompareProblems(a, b catalog.Problem) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}

// SortProblems sorts problems by file and line, and drops the repeated ones.
func SortProblems(problems []catalog.Problem) []catalog.Problem {
	slices.SortStableFunc(problems, CompareProblems)
	seen := map[catalog.Problem]bool{}
	return slices.DeleteFunc(problems, func(p catalog.Problem) bool {
		repeated := seen[p]
		seen[p] = true
		return repeated
	})
}

// ReportLift says that a later folder allows what an earlier one does not.
func ReportLift(earlier, later *conf.Value, what string) {
	if earlier.File() != later.File() {
		later.Warnf("this lifts %s, which %s:%d sets", what, earlier.File(), earlier.Line())
	}
}

// LateWarnings passes on the faults that appear only when a template is rendered. It is safe for concurrent use.
type LateWarnings struct {
	// Notify may be nil.
	Notify func(catalog.Problem)
	// warned holds, by file and line, the text that the file had at the last warning.
	warned sync.Map
}

// WarnLate passes on the fault of a template that a turn goes on without. It does so
// once for a line of a file's text, since a template is rendered for every model call.
func (f *File) WarnLate(problem catalog.Problem, outcome string) {
	if text, _ := f.late.warned.Swap(catalog.Problem{File: problem.File, Line: problem.Line}, f.Text); text != f.Text && f.late.Notify != nil {
		problem.Severity, problem.Message = catalog.SeverityWarning, outcome+": "+problem.Message
		f.late.Notify(problem)
	}
}
