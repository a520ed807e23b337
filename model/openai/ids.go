package openai

import (
	"hash/fnv"
	"strconv"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/wire"
)

const (
	maxIDLength     = 40
	maxNameLength   = 64
	mistralIDLength = 9
	alphanumerics   = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

// callID writes the id of the history's nth call as the server needs it, the
// same in every request.
func (e *encoder) callID(call *troupe.Call, n int) {
	id := call.ID
	e.raw(`"`)
	switch {
	case e.has(mistralIDs):
		if len(id) == mistralIDLength && isAlphanumeric(id) {
			e.raw(id)
		} else {
			e.out = appendDigest(e.out, id, n)
		}
	case e.has(kimiIDs):
		e.raw("functions.")
		e.out = append(appendLegalName(e.out, call.Name), ':')
		e.int(n)
	case id == "" || len(id) > maxIDLength:
		e.out = appendDigest(append(e.out, "call_"...), id, n)
	default:
		e.escaped(id)
	}
	e.raw(`"`)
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

// appendLegalName mends the name of a tool that a model made up.
func appendLegalName(dst []byte, name string) []byte {
	if name == "" {
		name = "unnamed"
	}
	start := len(dst)
	dst = append(dst, name[:min(len(name), maxNameLength)]...)
	for i := start; i < len(dst); i++ {
		if dst[i] != '-' && !isAlphanumeric(wire.View(dst[i:i+1])) {
			dst[i] = '_'
		}
	}
	return dst
}

func isAlphanumeric(text string) bool {
	for i := range len(text) {
		if c := text[i]; c-'0' > 9 && c|0x20-'a' > 25 {
			return false
		}
	}
	return true
}
