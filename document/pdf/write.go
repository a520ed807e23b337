package pdf

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const softHyphen = "\u00ad"

// A leader is the dots in a table of contents, which would cost a model a token each.
var leader = regexp.MustCompile(` ?(?:\. ){6,}`)

// write puts " | " between cells, and keeps the place of a table's empty ones.
func write(rows []row, pageRunsLeft bool, finder *tableFinder) string {
	tables, columns := make([]*table, len(rows)), make([][]*tableColumn, len(rows))
	for i, cells := range rows {
		tables[i], columns[i] = finder.add(cells, pageRunsLeft)
	}
	lines := make([]string, len(rows))
	for i, cells := range rows {
		var texts []string
		t, runsLeft := tables[i], cells.runsLeft(pageRunsLeft)
		if t == nil {
			for _, cell := range cells {
				texts = append(texts, cell.text)
			}
		} else {
			texts, runsLeft = make([]string, len(t.columns)), t.runsLeft
			for j, cell := range cells {
				texts[slices.Index(t.columns, columns[i][j])] = cell.text
			}
		}
		if runsLeft {
			slices.Reverse(texts)
		}
		lines[i] = strings.TrimSpace(strings.Join(texts, " | "))
	}
	return leader.ReplaceAllString(strings.ReplaceAll(joinLines(lines, "\n"), softHyphen, "-"), " ... ")
}

// joinLines mends the words that a hyphen breaks at the end of a line. The hyphen may belong to the
// word, so it stays unless it is a soft one or the text has the word without it.
func joinLines(lines []string, separator string) string {
	notLetter := func(r rune) bool { return !unicode.IsLetter(r) }
	var words map[string]bool
	var out strings.Builder
	for i, line := range lines {
		if i == len(lines)-1 {
			out.WriteString(line)
			break
		}
		hyphen, size := utf8.DecodeLastRuneInString(line)
		start := line[:len(line)-size]
		head := start[len(strings.TrimRightFunc(start, unicode.IsLetter)):]
		tail := lines[i+1][:len(lines[i+1])-len(strings.TrimLeftFunc(lines[i+1], unicode.IsLetter))]
		if !strings.ContainsRune("-\u2010\u00ad", hyphen) || head == "" || tail == "" || strings.Contains(line+lines[i+1], " | ") {
			out.WriteString(line + separator)
			continue
		}
		if words == nil {
			words = map[string]bool{}
			for word := range strings.FieldsFuncSeq(strings.ToLower(strings.Join(lines, " ")), notLetter) {
				words[word] = true
			}
		}
		if out.WriteString(start); hyphen != '\u00ad' && !words[strings.ToLower(head+tail)] {
			out.WriteByte('-')
		}
	}
	return out.String()
}
