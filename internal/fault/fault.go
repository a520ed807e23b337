// Package fault places errors in the files that people write.
//
//	err := errors.Join(fault.At(path, 4, "unknown parameter %q", name), ...)
//	for _, f := range fault.All(err) {
//		fmt.Println(f.File, f.Line, f.Message)
//	}
package fault

import "fmt"

// An Error is something wrong in a file. Line counts from 1, and is 0 if unknown.
type Error struct {
	File    string
	Line    int
	Message string
}

// At returns an error at a line of a file.
func At(file string, line int, format string, args ...any) *Error {
	return &Error{file, line, fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Message
	case e.Line == 0:
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// All lists the errors that were joined into err. One with no place has only its Message.
func All(err error) []*Error {
	switch err := err.(type) { //nolint:errorlint // a wrapper's own words must be kept
	case nil:
		return nil
	case *Error:
		return []*Error{err}
	case interface{ Unwrap() []error }:
		var all []*Error
		for _, joined := range err.Unwrap() {
			all = append(all, All(joined)...)
		}
		return all
	}
	return []*Error{{Message: err.Error()}}
}
