package tree

import (
	"encoding/json"
	"sync"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/internal/jsonx"
)

// readJSON tries the strict parser first, because it is the fast one.
func (d *Document) readJSON(text string) (err error) {
	if d.Root, err = jsonx.Parse([]byte(text)); err == nil {
		d.lines = sync.OnceValue(func() lineTable { return scanLines(text) })
		return nil
	}
	var first error
	root := conf.ParseJSON(text, conf.Source{FirstLine: 1, Report: func(f conf.Fault) {
		if first == nil || !f.Warning {
			first = fault.At(d.Name, f.Line, "%s", f.Message)
		}
	}})
	if root == nil && first != nil {
		return first
	}
	if d.Root, err = jsonx.Parse(root.JSON()); err != nil {
		return fault.At(d.Name, 0, "it holds nothing but comments")
	}
	lines := lineTable{}
	lines.addValue(root, place{}, 0)
	d.lines = func() lineTable { return lines }
	return nil
}

func (t lineTable) addValue(v *conf.Value, at place, depth int) {
	if depth == lineDepth || !v.IsMapping() {
		return
	}
	for _, member := range v.Pairs() {
		at[depth] = member.Key()
		t[at] = member.Line()
		t.addValue(member, at, depth+1)
	}
}

// scanLines reads valid JSON.
func scanLines(text string) lineTable {
	lines := lineTable{}
	var at place
	var lastString string
	line, depth := 1, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\n':
			line++
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			start := i
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			lastString = text[start : i+1]
		case ':':
			if depth <= lineDepth {
				clear(at[depth:])
				_ = json.Unmarshal([]byte(lastString), &at[depth-1]) // a valid string
				lines[at] = line
			}
		}
	}
	return lines
}
