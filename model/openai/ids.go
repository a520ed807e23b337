package openai

import (
	"hash/fnv"
	"slices"
	"strconv"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/identifier"
)

const (
	mistralIDLength = 9
	alphanumerics   = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

// ownIDs are the ids that a model gave to a reply's calls, by position, or "" where the log's will do.
// The log replaces an id that is long or not new. But an id may hold a signature, as LiteLLM's
// do, or be named by one, as OpenRouter's are. Such ids are kept in the message's Native.
type ownIDs []string

func (ids ownIDs) at(position int) string {
	if position < len(ids) {
		return ids[position]
	}
	return ""
}

// with leaves out an id that an earlier call of the reply has, since results could not tell the two apart.
func (ids ownIDs) with(position int, id string) ownIDs {
	if id == "" || slices.Contains(ids, id) {
		return ids
	}
	return append(append(ids, make(ownIDs, position-len(ids))...), id)
}

// ownIDs returns those that must go back unchanged.
func (cs calls) ownIDs(signed bool) (ids ownIDs) {
	for position, c := range cs {
		if signed || len(c.id) > identifier.MaxIDLength {
			ids = ids.with(position, c.id)
		}
	}
	return ids
}

// callID writes the id of an exchange's call as the server needs it, the same in every request.
func (e *encoder) callID(call *troupe.Call, position int) {
	id, n := call.ID, e.calls+position
	e.Raw(`"`)
	switch {
	case e.has(mistralIDs):
		if len(id) == mistralIDLength && isAlphanumeric(id) {
			e.Raw(id)
		} else {
			e.Out = appendDigest(e.Out, id, n)
		}
	case e.has(kimiIDs):
		e.Raw("functions.")
		e.Raw(legalName(call))
		e.Raw(":")
		e.Number(n)
	case e.ids.at(position) != "":
		e.Escaped(e.ids.at(position))
	case id == "" || len(id) > identifier.MaxIDLength:
		e.Out = appendDigest(append(e.Out, "call_"...), id, n)
	default:
		e.Escaped(id)
	}
	e.Raw(`"`)
}

// appendDigest appends nine letters or digits that stand for id, or for n if there is no id.
func appendDigest(dst []byte, id string, n int) []byte {
	start := len(dst)
	if dst = append(dst, id...); id == "" {
		dst = strconv.AppendInt(dst, int64(n), 10)
	}
	hash := fnv.New64a()
	hash.Write(dst[start:])
	dst = dst[:start]
	for sum := hash.Sum64(); len(dst) < start+mistralIDLength; sum /= uint64(len(alphanumerics)) {
		dst = append(dst, alphanumerics[sum%uint64(len(alphanumerics))])
	}
	return dst
}

// legalName mends the name of a tool that a model made up.
func legalName(call *troupe.Call) string { return identifier.Legal(call.Name, "unnamed", "_-") }

func isAlphanumeric(text string) bool {
	for i := range len(text) {
		if c := text[i]; c-'0' > 9 && c|0x20-'a' > 25 {
			return false
		}
	}
	return true
}
