package toolcall

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// A callList gathers the pieces of calls, by index.
type callList struct{ calls map[int]*troupe.Call }

func (l *callList) add(piece *troupe.CallChunk) {
	call := l.calls[piece.Index]
	if call == nil {
		if call = new(troupe.Call); l.calls == nil {
			l.calls = map[int]*troupe.Call{}
		}
		l.calls[piece.Index] = call
	}
	call.ID, call.Name, call.Problem = cmp.Or(call.ID, piece.ID), cmp.Or(call.Name, piece.Name), cmp.Or(call.Problem, piece.Problem)
	call.Arguments = append(call.Arguments, piece.Arguments...)
}

// missingFrom returns the calls that other lacks, numbered to follow other's.
func (l *callList) missingFrom(other *callList) (missing []*troupe.CallChunk) {
	if len(l.calls) == 0 {
		return nil
	}
	next, known := 0, map[string][]jsonx.Value{}
	for index, call := range other.calls {
		if next = max(next, index+1); call.Problem == "" {
			known[call.Name] = append(known[call.Name], argumentsOf(call))
		}
	}
	for _, index := range slices.Sorted(maps.Keys(l.calls)) {
		call := l.calls[index]
		arguments := argumentsOf(call)
		// A marker with no name, beside a good call, is what the server left of that call.
		if call.Name == "" && len(known) > 0 || slices.ContainsFunc(known[call.Name], func(v jsonx.Value) bool { return jsonx.Equal(v, arguments) }) {
			continue
		}
		missing = append(missing, &troupe.CallChunk{
			Index: next + len(missing), ID: call.ID, Name: call.Name, Problem: call.Problem, Arguments: string(call.Arguments),
		})
	}
	return missing
}

func argumentsOf(call *troupe.Call) jsonx.Value {
	strict, _ := jsonx.Mend(cmp.Or(strings.TrimSpace(string(call.Arguments)), "{}"))
	arguments, _ := jsonx.Parse(strict) // absent if they are unreadable
	return arguments
}
