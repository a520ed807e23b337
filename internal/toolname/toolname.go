// Package toolname makes names that every provider accepts for a tool.
//
//	toolname.Make("files", "read")                             // files_read
//	toolname.Unique("files", []string{"a.b", "a_b", "x.read"}) // files_a_b_HASH, files_a_b, files_x_read
//
// A name has 1 to 64 letters, digits, _ or -, and starts with a letter or _.
package toolname

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
)

const (
	maxLength  = 64
	hashLength = 8
	// keptPrefix is how much of a prefix stays however long the text is.
	keptPrefix = 20
)

// Make returns PREFIX_text. Each run of other characters becomes one "_", or
// nothing at either end. A name that is too long, or that loses letters, as 客服
// does, ends in a hash of the original. The prefix may be empty.
func Make(prefix, text string) string { return build(prefix, text, "") }

// Unique returns a different name for each text, in the same order. Where
// [Make] would give several the same name, a text that needed no change keeps it
// and the others end in a hash. So the order of the texts does not matter, except
// among equal ones.
func Unique(prefix string, texts []string) []string {
	names := make([]string, len(texts))
	claimant := make(map[string]string, len(texts))
	contested := map[string]bool{}
	for i, text := range texts {
		names[i] = Make(prefix, text)
		if other, ok := claimant[names[i]]; ok && other != text {
			contested[names[i]] = true
		}
		claimant[names[i]] = text
	}
	taken := make(map[string]bool, len(texts))
	var losers []int
	for i, text := range texts {
		if taken[names[i]] || contested[names[i]] && !unchanged(prefix, text) {
			losers = append(losers, i)
			continue
		}
		taken[names[i]] = true
	}
	attempts := map[string]int{}
	for _, i := range losers {
		for text := texts[i]; ; {
			attempts[text]++
			if names[i] = build(prefix, text, strconv.Itoa(attempts[text])); !taken[names[i]] {
				break
			}
		}
		taken[names[i]] = true
	}
	return names
}

// Describe returns a tool's description for a model. If the offered name has lost letters of
// the tool's own name, the description starts with that name and the title.
func Describe(offered, own, title, description string) string {
	title, description = strings.TrimSpace(title), strings.TrimSpace(description)
	if legal, lost := clean(own); own == "" || own == offered || legal != "" && !lost && strings.HasSuffix(offered, legal) {
		return cmp.Or(description, title)
	}
	head := "Name: " + own
	if title != "" && title != own {
		head += " (" + title + ")"
	}
	return strings.TrimSpace(head + "\n" + description)
}

func unchanged(prefix, text string) bool {
	head, _ := clean(prefix)
	tail, _ := clean(text)
	return tail == text && (head != "" || join("", tail) == text)
}

// build ends the name in a hash if it must, or if there is a salt.
func build(prefix, text, salt string) string {
	head, headLost := clean(prefix)
	tail, tailLost := clean(text)
	name := join(head, tail)
	if salt == "" && tail != "" && len(name) <= maxLength && !headLost && !tailLost {
		return name
	}
	const room = maxLength - hashLength - 1
	head = head[:min(len(head), max(keptPrefix, room-len(tail)-2))]
	name = join(head, tail)
	sum := sha256.Sum256([]byte(prefix + "\x00" + text + "\x00" + salt))
	return name[:min(len(name), room)] + "_" + hex.EncodeToString(sum[:hashLength/2])
}

func join(head, tail string) string {
	name := head + tail
	if head != "" && tail != "" {
		name = head + "_" + tail
	}
	if name != "" && name[0] != '_' && !isLetter(name[0]) { // Gemini refuses a leading digit or dash.
		return "_" + name
	}
	return name
}

// clean also reports whether characters beyond ASCII were left out.
func clean(text string) (legal string, lost bool) {
	var out strings.Builder
	gap := false
	for _, c := range []byte(text) {
		if !isLetter(c) && (c < '0' || c > '9') && c != '_' && c != '-' {
			gap, lost = true, lost || c >= 0x80
			continue
		}
		if gap && out.Len() > 0 && c != '_' && !strings.HasSuffix(out.String(), "_") {
			out.WriteByte('_')
		}
		gap = false
		out.WriteByte(c)
	}
	return out.String(), lost
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
