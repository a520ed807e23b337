package spec

import (
	"fmt"
	"slices"
	"strings"
)

// A flaw is the first of a kind of oddity. Generated documents repeat theirs by the thousand.
type flaw struct {
	kind, message string
	place         []string
	more          int
}

// A flawLog collects the flaws of a document while it is read.
type flawLog struct {
	// place holds the keys that lead to what is being read.
	place []string
	flaws []*flaw
}

// note records a flaw in what is being read. Its format is its kind.
func (log *flawLog) note(format string, args ...any) {
	for _, f := range log.flaws {
		if f.kind == format {
			f.more++
			return
		}
	}
	log.flaws = append(log.flaws, &flaw{kind: format, message: fmt.Sprintf(format, args...), place: log.place})
}

func (log *flawLog) noteUnknown(key string) {
	if !strings.HasPrefix(strings.ToLower(key), "x-") {
		log.note("the unknown key %.60q is ignored", key)
	}
}

func (log *flawLog) checkKeys(n node, known ...string) {
	for key := range n.All() {
		if !slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, key) }) {
			log.noteUnknown(key)
		}
	}
}

// Flaws returns a warning for each kind of flaw in what has been read.
func (a *API) Flaws() []error {
	var warnings []error
	for _, f := range a.flaws {
		message := f.message
		switch len(f.place) {
		case 2:
			message = f.place[1] + ": " + message
		case 3:
			message = strings.ToUpper(f.place[2]) + " " + f.place[1] + ": " + message
		}
		if f.more > 0 {
			message += fmt.Sprintf(" (and %d more like it)", f.more)
		}
		warnings = append(warnings, a.root.doc.Fault(f.place, "%s", message))
	}
	return warnings
}
