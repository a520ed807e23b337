package pdf

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

const softHyphen = "\u00ad"

// maxTableColumns bounds the empty cells that are written for a row.
const maxTableColumns = 64

// A leader is the dots in a table of contents, which would cost a model a token each.
var leader = regexp.MustCompile(` ?(?:\. ){6,}`)

// write puts " | " between cells, and keeps the place of a table's empty ones.
func write(rows []row) string {
	var lines []string
	for len(rows) > 0 {
		columns, height := tableAt(rows)
		for _, cells := range rows[:height] {
			texts := make([]string, len(columns))
			for _, cell := range cells {
				texts[columnOf(columns, cell)] += cell.text
			}
			lines = append(lines, strings.TrimSpace(strings.Join(texts, " | ")))
		}
		rows = rows[height:]
	}
	return leader.ReplaceAllString(strings.ReplaceAll(joinLines(lines, "\n"), softHyphen, "-"), " ... ")
}

// tableAt returns the columns that the first rows share, and how many rows do.
func tableAt(rows []row) (columns row, height int) {
	columns = rows[0]
	for height = 1; height < len(rows) && len(columns) > 1 && len(columns) <= maxTableColumns && len(rows[height]) > 1; height++ {
		var wider row
		for _, column := range columnsOf(slices.Concat(columns, rows[height])) {
			wider = append(wider, fragment{box: extent(column)})
		}
		if len(wider) > max(len(columns), len(rows[height])) || !fits(columns, wider) || !fits(rows[height], wider) {
			break
		}
		columns = wider
	}
	return columns, height
}

// fits reports whether each cell has a column to itself.
func fits(cells, columns row) bool {
	for i := 1; i < len(cells); i++ {
		if columnOf(columns, cells[i-1]) == columnOf(columns, cells[i]) {
			return false
		}
	}
	return true
}

func columnOf(columns row, cell fragment) int {
	return max(0, sort.Search(len(columns), func(i int) bool { return columns[i].x0 > cell.x0 })-1)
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
