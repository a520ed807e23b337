// Package tree reads large JSON and YAML documents quickly, keeping the order of keys.
//
//	document, err := tree.Parse("pets.yaml", text)
//	...
//	title := document.Root.Get("info").Get("title").Text
//	err = document.Fault([]string{"paths", "/pets"}, "the path has no operations")
package tree

import (
	"net/url"
	"strings"

	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/internal/jsonx"
)

// lineDepth is how deep the lines of keys are known: as far as paths, PATH, METHOD.
const lineDepth = 3

// A Document is one file or download.
type Document struct {
	// Name is a file's path, or an address without its secrets.
	Name string
	// Address is where the document was downloaded from, or nil for a file.
	Address *url.URL
	// Root may share its parts, so writing out all of it can take any space.
	Root jsonx.Value

	lines func() lineTable
}

// A lineTable gives the line of each key, by the keys that lead to it.
type lineTable map[place]int

type place [lineDepth]string

// Parse reads JSON, which may have comments and trailing commas, or YAML.
// Its error is a [*fault.Error].
func Parse(name, text string) (*Document, error) {
	d := &Document{Name: name}
	text = withoutFence(text)
	start := strings.TrimSpace(text)
	var err error
	switch {
	case start == "":
		err = fault.At(name, 0, "it is empty")
	case start[0] == '<':
		err = fault.At(name, 0, "it is a web page or XML; use the API's JSON or YAML document, often at /openapi.json")
	case start[0] != '{' && start[0] != '/':
		err = d.readYAML(text)
	default:
		if err = d.readJSON(text); err != nil && start[0] == '{' && d.readYAML(text) == nil {
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// withoutFence blanks the lines of a Markdown code fence that was copied with the text.
func withoutFence(text string) string {
	before, rest, _ := strings.Cut(text, "```")
	inner, closed := strings.CutSuffix(strings.TrimSpace(rest), "```")
	if i := strings.IndexByte(inner, '\n'); closed && i >= 0 && strings.TrimSpace(before) == "" {
		return before + inner[i:]
	}
	return text
}

// Fault returns an error at the line of the last of keys that the document has.
func (d *Document) Fault(keys []string, format string, args ...any) *fault.Error {
	line := 0
	for n := min(len(keys), lineDepth); n > 0 && line == 0; n-- {
		var at place
		copy(at[:], keys[:n])
		line = d.lines()[at]
	}
	return fault.At(d.Name, line, format, args...)
}

// Find returns an object's member by a name in any letter case, and how it is spelled.
func Find(object jsonx.Value, name string) (found jsonx.Member) {
	for i := len(object.Members) - 1; i >= 0; i-- {
		if m := &object.Members[i]; m.Name == name {
			return *m
		} else if len(m.Name) == len(name) && strings.EqualFold(m.Name, name) {
			found = *m
		}
	}
	return found
}
