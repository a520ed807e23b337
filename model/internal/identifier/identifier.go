// Package identifier mends the names and ids in a request that a provider would refuse.
// It leaves a legal one as it is.
package identifier

import (
	"strconv"
	"strings"
)

// MaxLength is the longest name, in bytes, that every provider accepts.
const MaxLength = 64

// MaxIDLength is the longest id of a call that every provider accepts. The log replaces a longer one.
const MaxIDLength = 40

// IfLong returns a call's id if the log would replace it for its length, or else "".
func IfLong(id string) string {
	if len(id) > MaxIDLength {
		return id
	}
	return ""
}

// Legal returns name with "_" for all but ASCII letters, digits and the marks, cut to 64 bytes.
func Legal(name, ifEmpty, marks string) string {
	if name == "" {
		return ifEmpty
	}
	for i := range len(name) {
		if !allowed(rune(name[i]), marks) {
			name = strings.Map(func(r rune) rune {
				if allowed(r, marks) {
					return r
				}
				return '_'
			}, name)
			break
		}
	}
	return name[:min(len(name), MaxLength)]
}

func allowed(r rune, marks string) bool {
	return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || strings.ContainsRune(marks, r)
}

// Unique adds a number to a name that is taken, and marks the result as taken.
func Unique(name string, taken map[string]bool) string {
	free := name
	for n := len(taken); taken[free]; n++ {
		suffix := "_" + strconv.Itoa(n)
		free = name[:min(len(name), MaxLength-len(suffix))] + suffix
	}
	taken[free] = true
	return free
}
