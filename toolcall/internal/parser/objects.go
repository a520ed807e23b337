package parser

import (
	"fmt"
	"slices"
)

// objects reads calls that are JSON objects: one, a list, or several in a row.
func (r *bodyReader) objects() {
	defer r.unfence(r.fence())
	if r.next() == '[' {
		r.sequence(']', func(int) { r.callObject() })
		return
	}
	for r.callObject(); !r.broken; r.callObject() {
		next := r.gap(0)
		separator := r.at(next)
		if separator == ';' || separator == ',' {
			next = r.gap(next + 1)
		}
		if r.at(next) != '{' {
			if separator == ';' || separator == ',' && (!r.has(next) || r.markerAt(next, r.markup.Call.Close) != "") {
				r.take(r.gap(0) + 1)
			}
			return
		}
		r.take(next)
	}
}

// An envelope is what has been seen of the object around a call's arguments.
type envelope struct {
	named, hasArguments, nested bool
	// labels are keys that may describe the call, and strangers are all other unknown ones.
	labels, strangers []string
}

func (r *bodyReader) callObject() {
	if r.begin(); r.next() != '{' {
		r.expected("a JSON object")
		return
	}
	var e envelope
	r.envelope(&e)
	if i := slices.IndexFunc(e.labels, r.declared().Has); i >= 0 && !e.hasArguments {
		e.strangers = append(e.strangers, e.labels[i])
	}
	if r.broken || len(e.strangers) == 0 {
		return
	}
	// Leaving out what may be an argument would be a guess.
	i := slices.IndexFunc(e.strangers, r.declared().Has)
	switch {
	case r.tentative && r.calls == 0 && i < 0 && !e.hasArguments:
		r.refute()
	case e.named && (i >= 0 || !e.hasArguments):
		r.fault(fmt.Sprintf("%.40q stands outside of its arguments", e.strangers[max(i, 0)]))
	}
}

func (r *bodyReader) envelope(e *envelope) {
	r.members(func(_ int, key string) {
		switch {
		case key == "function" && r.at(0) == '{' && !e.nested:
			e.nested = true
			r.envelope(e)
		case (key == "name" || key == "function") && r.atString():
			name := r.text()
			if e.named && name != r.call.name {
				r.fault("it has two names")
			} else if !r.broken {
				r.setName(name)
			}
			e.named = true
		case holdsArguments(key):
			if e.hasArguments {
				r.fault("it has two sets of arguments")
			}
			e.hasArguments = true
			r.arguments()
		case (key == "id" || key == "type") && r.atString():
			e.labels = append(e.labels, key)
			r.ignoreValue()
		case r.doubtful():
			r.refute()
		default:
			e.strangers = append(e.strangers, key)
			r.ignoreValue()
		}
	})
}

func holdsArguments(key string) bool {
	return key == "arguments" || key == "args" || key == "parameters"
}
