package openai

import (
	"hash/fnv"
	"strconv"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/identifier"
)

const (
	maxIDLength     = 40
	mistralIDLength = 9
	alphanumerics   = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

// callID writes the id of the history's nth call as the server needs it, the
// same in every request.
func (e *encoder) callID(call *troupe.Call, n int) {
	id := call.ID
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
	case id == "" || len(id) > maxIDLength:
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
