package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// MaxFileSize is the most bytes that a file of settings or an instruction may have.
const MaxFileSize = 1 << 20

// A File is a file that is being loaded, with the problems found in it so far.
type File struct {
	Entry *overlay.Entry
	// Dir is the workspace folder that holds it.
	Dir      string
	Problems []catalog.Problem
	// Text is what was read or, if StandsIn is set, the last good text to use instead.
	Text              string
	WasRead, StandsIn bool
	// IsDraft marks a text that is not to be read from the disk.
	IsDraft bool
	// tolerated counts the errors that are not the fault of its text.
	tolerated int
	late      *LateWarnings
}

// Broken reports whether the file's text has an error.
func (f *File) Broken() bool { return f.Errors() > f.tolerated }

// Errors counts the errors that have been reported.
func (f *File) Errors() (count int) {
	for _, p := range f.Problems {
		if p.Severity == catalog.SeverityError {
			count++
		}
	}
	return count
}

// Tolerate runs read, whose errors do not make the file broken.
func (f *File) Tolerate(read func()) {
	before := f.Errors()
	read()
	f.tolerated += f.Errors() - before
}

// Errorf reports an error at a line.
func (f *File) Errorf(line int, format string, args ...any) {
	f.report(catalog.SeverityError, line, format, args...)
}

// Warnf reports a warning at a line.
func (f *File) Warnf(line int, format string, args ...any) {
	f.report(catalog.SeverityWarning, line, format, args...)
}

func (f *File) report(severity catalog.Severity, line int, format string, args ...any) {
	f.Problems = append(f.Problems, catalog.Problem{Severity: severity, File: f.Entry.Path, Line: max(line, 1), Message: fmt.Sprintf(format, args...)})
}

// ReportAll takes the errors of a package that has read the file, and maybe others.
func (f *File) ReportAll(severity catalog.Severity, err error) {
	for _, found := range fault.All(err) {
		f.Problems = append(f.Problems, catalog.Problem{Severity: severity, File: cmp.Or(found.File, f.Entry.Path), Line: max(found.Line, 1), Message: found.Message})
	}
}

// Read returns the file's text, or reports why it cannot and returns "".
func (f *File) Read() string {
	if f.WasRead = true; f.StandsIn {
		return f.Text
	}
	err := f.Entry.Err
	if err == nil && !f.IsDraft {
		f.Text, err = textfile.Read(f.Entry.Path, MaxFileSize)
	}
	switch encoding, inDoubt := errors.AsType[*textfile.EncodingError](err); {
	case inDoubt && encoding.Guessed:
		f.Warnf(encoding.Line, "%v", err)
	case inDoubt:
		f.Text = ""
		f.Errorf(encoding.Line, "%v", err)
	case err != nil:
		f.Errorf(1, "%v", err)
	}
	return f.Text
}

// YAML reads settings that start on firstLine.
func (f *File) YAML(text string, firstLine int) *conf.Section {
	return conf.Parse(text, conf.Source{File: f.Entry.Path, FirstLine: firstLine, Report: f.ReportFault}).Section()
}

// ReportFault takes a fault that the parser has found in the file.
func (f *File) ReportFault(found conf.Fault) {
	f.Problems = append(f.Problems, ProblemOf(f.Entry.Path, found))
}

// ErrorIn runs read, and returns the topmost error that it reported.
func (f *File) ErrorIn(read func()) error {
	before := len(f.Problems)
	read()
	errs := slices.DeleteFunc(slices.Clone(f.Problems[before:]), func(p catalog.Problem) bool { return p.Severity != catalog.SeverityError })
	if len(errs) == 0 {
		return nil
	}
	return slices.MinFunc(errs, CompareProblems)
}

// JSON returns nil for a file that is broken, or that holds only comments.
func (f *File) JSON() *conf.Value {
	return conf.ParseJSON(f.Read(), conf.Source{File: f.Entry.Path, FirstLine: 1, Report: f.ReportFault})
}
