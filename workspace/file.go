package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

const maxFileSize = 1 << 20

// A file is one that is being loaded, with the problems found in it so far.
type file struct {
	entry *overlay.Entry
	// dir is the workspace folder that holds it.
	dir      string
	problems []Problem
	// text is what was read or, if standsIn is set, the last good text to use instead.
	text              string
	wasRead, standsIn bool
	// isDraft marks a text that is not to be read from the disk.
	isDraft bool
	// excused counts the errors that are not the fault of its text.
	excused int
}

func (f *file) broken() bool {
	return f.errors() > f.excused
}

func (f *file) errors() (count int) {
	for _, p := range f.problems {
		if p.Severity == SeverityError {
			count++
		}
	}
	return count
}

// excuse runs read, whose errors do not make the file broken.
func (f *file) excuse(read func()) {
	before := f.errors()
	read()
	f.excused += f.errors() - before
}

func (f *file) report(severity Severity, line int, format string, args ...any) {
	f.problems = append(f.problems, Problem{Severity: severity, File: f.entry.Path, Line: max(line, 1), Message: fmt.Sprintf(format, args...)})
}

// reportAll takes the errors of a package that has read the file, and maybe others.
func (f *file) reportAll(severity Severity, err error) {
	for _, found := range fault.All(err) {
		f.problems = append(f.problems, Problem{Severity: severity, File: cmp.Or(found.File, f.entry.Path), Line: max(found.Line, 1), Message: found.Message})
	}
}

// read returns the file's text, or reports why it cannot and returns "".
func (f *file) read() string {
	if f.wasRead = true; f.standsIn {
		return f.text
	}
	err := f.entry.Err
	if err == nil && !f.isDraft {
		f.text, err = textfile.Read(f.entry.Path, maxFileSize)
	}
	if err != nil {
		line := 1
		if encoding, ok := errors.AsType[*textfile.EncodingError](err); ok {
			line = encoding.Line
		}
		f.report(SeverityError, line, "%v", err)
	}
	return f.text
}

// yaml reads settings that start on firstLine.
func (f *file) yaml(text string, firstLine int) *conf.Section {
	return conf.Parse(text, conf.Source{File: f.entry.Path, FirstLine: firstLine, Report: f.reportFault}).Section()
}

func (f *file) reportFault(found conf.Fault) {
	f.problems = append(f.problems, problemOf(f.entry.Path, found))
}

func problemOf(path string, found conf.Fault) Problem {
	severity := SeverityError
	if found.Warning {
		severity = SeverityWarning
	}
	return Problem{Severity: severity, File: path, Line: max(found.Line, 1), Message: found.Message}
}

// restrictionsIn scans a file that may be broken in any way, even in its encoding.
func restrictionsIn(path string) []conf.Restriction { return conf.Restrictions(roughText(path)) }

func roughText(path string) string {
	text, err := textfile.Read(path, maxFileSize)
	if _, miscoded := errors.AsType[*textfile.EncodingError](err); miscoded {
		data, _ := os.ReadFile(path) // it was readable, and within the limit
		return strings.ReplaceAll(string(data), "\x00", "")
	}
	return text
}

// errorIn runs read, and returns the topmost error that it reported.
func (f *file) errorIn(read func()) error {
	before := len(f.problems)
	read()
	errs := slices.DeleteFunc(slices.Clone(f.problems[before:]), func(p Problem) bool { return p.Severity != SeverityError })
	if len(errs) == 0 {
		return nil
	}
	return slices.MinFunc(errs, compareProblems)
}

func compareProblems(a, b Problem) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}
