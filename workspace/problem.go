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
