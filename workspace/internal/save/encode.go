package save

import (
	"regexp"
	"strings"

	"github.com/troupe/troupe/internal/textfile"
)

// Encode undoes textfile.Decode: it writes a text with the encoding, the byte order
// mark and the line ends of old. Each line that old has too keeps its own end.
func Encode(text string, old []byte) []byte {
	original := textfile.Decode(old, "")
	unmarked := strings.TrimLeft(original.Raw, "\ufeff")
	mark := strings.TrimSuffix(original.Raw, unmarked)
	lines, usual := splitLines(unmarked)
	var data []byte
	// A lone CR may meet a lone LF.
	plain := strings.ReplaceAll(text, "\n", usual)
	for _, written := range []string{mark + withEnds(text, lines, usual), mark + plain} {
		data, _ = original.Encoding.NewEncoder().Bytes([]byte(written)) // Unicode holds any text.
		if again := textfile.Decode(data, ""); again.String() == text && again.Err() == nil {
			break
		}
	}
	return data
}

type line struct{ text, end string }

var endedLine = regexp.MustCompile(`([^\r\n]*)(\r\r\n|\r\n|\r|\n)`)

// splitLines returns the lines that have an end, and the most usual end.
func splitLines(text string) (lines []line, usual string) {
	usual, counts := "\n", map[string]int{}
	for _, found := range endedLine.FindAllStringSubmatch(text, -1) {
		lines = append(lines, line{found[1], found[2]})
		if counts[found[2]]++; counts[found[2]] > counts[usual] {
			usual = found[2]
		}
	}
	return lines, usual
}

// withEnds pairs the lines that both texts end with, and then the others in order.
func withEnds(text string, old []line, usual string) string {
	lines := strings.Split(text, "\n")
	n := len(lines) - 1
	for ; n > 0 && len(old) > 0 && old[len(old)-1].text == lines[n-1]; n-- {
		lines[n-1] += old[len(old)-1].end
		old = old[:len(old)-1]
	}
	ends := map[string][]string{}
	for _, l := range old {
		ends[l.text] = append(ends[l.text], l.end)
	}
	for i, content := range lines[:n] {
		end := usual
		if own := ends[content]; len(own) > 0 {
			end, ends[content] = own[0], own[1:]
		}
		lines[i] += end
	}
	return strings.Join(lines, "")
}
